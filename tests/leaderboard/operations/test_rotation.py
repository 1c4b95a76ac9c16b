import pytest

from benchmarks.errors import InputError
from benchmarks.models import Split
from benchmarks.splits.scripted import import_causal, import_causal_tracks
from leaderboard.models import Publication
from leaderboard.operations.rotation import rotate_causal_seed
from leaderboard.pipeline import catch_up
from leaderboard.site.home import create_home, read_earlier_seeds, read_secrets, replace_causal_seed
from tests.support.servers.workers import work
from tests.support.site import make_member, make_splits, submit_archive


def inputs(split):
    return set(split.version.items.values_list("input", flat=True))


@pytest.mark.django_db(transaction=True)
def test_rotation_renews_the_hidden_causal_splits_and_nothing_else(settings, tmp_path, client):
    settings.HOME, settings.CAUSAL_SEED = tmp_path, "a" * 32
    create_home(tmp_path)
    make_splits(), import_causal(5), import_causal_tracks(2), catch_up()
    submit_archive(make_member(), is_public=True, splits=["causal"], settings=["without-answer"])
    work(), catch_up()
    board = "/boards/attribution/causal/without-answer/"
    assert "needs a run" not in client.get(board).text.lower()
    before = {split.slug: inputs(split) for split in Split.objects.all()}
    published, secrets = list(Publication.objects.values()), read_secrets(tmp_path)

    renewed = {split.slug for split in rotate_causal_seed()}

    assert renewed == {"causal", "causal-detection", "causal-early-warning", "causal-repair"}
    for split in Split.objects.all():
        assert split.version.number == 1 + (split.slug in renewed)
        assert len(inputs(split)) == len(before[split.slug])
        assert inputs(split).isdisjoint(before[split.slug]) == (split.slug in renewed)
    assert read_secrets(tmp_path) == secrets | {"causal_seed": settings.CAUSAL_SEED} != secrets
    assert read_earlier_seeds(tmp_path) == [secrets["causal_seed"]]
    assert list(Publication.objects.values())[: len(published)] == published
    assert "needs a run" in client.get(board).text.lower()


@pytest.mark.django_db
def test_there_must_be_splits_to_renew():
    with pytest.raises(InputError, match="no causal splits"):
        rotate_causal_seed()


def test_every_earlier_seed_is_kept_the_environments_too(tmp_path, monkeypatch):
    create_home(tmp_path)
    first = read_secrets(tmp_path)["causal_seed"]
    replace_causal_seed(tmp_path, "second")
    monkeypatch.setenv("BLAMEBOARD_CAUSAL_SEED", "given")
    replace_causal_seed(tmp_path, "third")
    replace_causal_seed(tmp_path, "fourth")
    assert read_earlier_seeds(tmp_path) == [first, "second", "given", "third"]
