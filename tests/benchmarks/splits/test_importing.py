from types import SimpleNamespace

import pytest

from benchmarks.catalogue import WHO_AND_WHEN
from benchmarks.errors import InputError
from benchmarks.formats.loading import load_traces
from benchmarks.models import Item, Split, SplitVersion
from benchmarks.splits.importing import import_benchmark, import_own
from benchmarks.splits.scripted import choose_new_size, import_causal, import_causal_tracks
from benchmarks.splits.versions import read_groups, read_traces
from tests.support.site import make_splits, make_trace

pytestmark = pytest.mark.django_db


def groups(**where):
    return set(Item.objects.filter(**where).values_list("group", flat=True))


def test_a_who_and_when_question_is_on_one_side_in_both_subsets(data):
    splits = import_benchmark(WHO_AND_WHEN, load_traces(data / "who-and-when"))
    sizes = [(s.version.item_count, s.dev_twin.version.item_count) for s in splits]
    assert [sum(pair) for pair in sizes] == [126, 58]
    assert all(0.2 < dev / (hidden + dev) < 0.3 for hidden, dev in sizes)
    assert not groups(version__split__is_hidden=True) & groups(version__split__is_hidden=False)
    generated, crafted = (groups(version__split__in=[s, s.dev_twin]) for s in splits)
    assert len(generated & crafted) == 45
    assert {s.dev_twin.readers for s in splits} == {"signed-in"}


def test_importing_again_changes_nothing_even_under_another_key(settings):
    make_splits()
    settings.SPLIT_KEY = "another"
    make_splits()
    assert SplitVersion.objects.count() == 2


def test_the_secret_seed_decides_the_hidden_causal_split_alone(settings):
    first = import_causal(5)
    settings.CAUSAL_SEED = "another"
    second = import_causal(5)
    assert not set(read_groups(first.version)) & set(read_groups(second.version))
    assert (second.version.number, second.dev_twin.version.number) == (2, 1)


def test_a_split_that_was_all_hidden_gives_no_dev_split_and_says_why():
    traces = [make_trace(n) for n in range(16)]
    import_own("Own", traces)
    with pytest.raises(InputError, match=r"no dev traces.*keeps its side"):
        import_own("Own", traces, with_dev=True)
    assert Split.objects.count() == 1


@pytest.mark.parametrize("name", ["", "日本", "x" * 61, "Causal", "Own dev", "Who and When 2"])
def test_an_unusable_or_reserved_name_is_refused(name):
    with pytest.raises(InputError, match="name"):
        import_own(name, [make_trace(1)])


def test_no_hidden_trace_is_in_two_generated_splits():
    import_causal(4)
    import_causal_tracks(4)
    hidden = [t for s in Split.objects.filter(is_hidden=True) for t in read_traces(s.version)]
    assert len({trace.scenario["seed"] for trace in hidden}) == len(hidden) == 16


def test_secret_traces_cannot_enter_a_second_split():
    import_own("Own", [make_trace(1), make_trace(2)])
    renamed = make_trace(2).model_copy(update={"id": "again"})
    with pytest.raises(InputError, match="such as 'again', are in the hidden split 'Own' too"):
        import_own("Other", [renamed, make_trace(3)])
    assert [split.slug for split in Split.objects.all()] == ["own"]


@pytest.mark.parametrize("name", ["CAUSAL_ITEMS", "TRACK_ITEMS"])
def test_default_splits_keep_their_detail_when_items_are_excluded(settings, name):
    version = SplitVersion(split=Split(is_hidden=True), item_count=getattr(settings, name) - 50)
    assert not version.is_small_secret


@pytest.mark.parametrize(("size", "renewed"), [(20, 20), (500, 550), (800, 800)])
def test_a_renewed_split_gains_room_only_if_it_is_at_the_threshold(size, renewed):
    assert choose_new_size(SimpleNamespace(upstream=SplitVersion(item_count=size))) == renewed
