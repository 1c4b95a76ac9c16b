import json

import pytest

from benchmarks import models
from benchmarks.catalogue import AGENTRX
from benchmarks.catalogue.agentrx import read_tau_bench
from benchmarks.splits.importing import import_benchmark
from benchmarks.splits.scripted import import_causal
from leaderboard.pipeline import advance
from submissions.models import ResourceClass
from tests.support.inputs.archives import docker_archive
from tests.support.servers.workers import work
from tests.support.site import make_maintainer, make_member, make_splits, submit_archive

pytestmark = pytest.mark.django_db(transaction=True)


def saying(reason):
    return lambda request: {"agent": "Bob", "step": 1, "reason": reason, "layer": "planning"}


def test_a_trace_is_shown_to_those_who_may_read_its_split(client):
    hidden = make_splits()
    secret, dev = (s.version.items.first().get_absolute_url() for s in (hidden, hidden.dev_twin))
    paths = [dev, "/splits/own-dev/", secret, "/splits/own/"]
    assert [client.get(path).status_code for path in paths] == [302] * 4
    client.force_login(make_member())
    assert [client.get(path).status_code for path in paths] == [200, 200, 403, 403]
    client.force_login(make_maintainer())
    assert [client.get(path).status_code for path in paths] == [200] * 4


def test_a_name_with_a_nul_is_not_looked_for(client, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert client.get("/splits/causal-dev/traces/a%00/").status_code == 404


def test_a_trace_shows_published_predictions_and_the_readers_own(client):
    url = make_splits().dev_twin.version.items.first().get_absolute_url()
    submit_archive(make_member(), is_public=True)
    work(saying("in the open"))
    private = submit_archive(bo := make_member("bo", "Others"), docker_archive({"a": b"b"}))
    work(saying("in private"))
    advance()
    own = f"{url}?run={private.runs.filter(kind='dev').first().pk}"
    client.force_login(make_member("cy", "Third"))
    assert "in the open" in client.get(url).text
    assert "in private" not in client.get(url).text
    assert client.get(own).status_code == 404
    client.force_login(bo)
    assert "in private" in client.get(own).text


@pytest.mark.parametrize(("small_below", "scope", "items"), [(500, "dev", 4), (20, "hidden", 20)])
def test_breakdowns_of_a_small_secret_split_come_from_its_twin(
    client, monkeypatch, small_below, scope, items
):
    monkeypatch.setattr(models, "SMALL_SECRET_ITEMS", small_below)
    import_causal(20)
    ResourceClass.objects.create(name="standard")
    submission = submit_archive(make_member(), is_public=True, settings=["with-answer"])
    work(saying("because"))
    advance()
    listing = client.get("/api/v1/boards/attribution/causal/with-answer/").json()
    board = client.get(f"/api/v1/publications/{listing['publication']}/").json()
    (entry,) = board["entries"]
    assert board["breakdown_scope"] == scope
    assert ("layer" in entry["results"]["hidden"]["metrics"]) == (scope == "hidden")
    assert entry["results"][scope]["metrics"]["layer"]["value"] < 1
    sizes = [row["items"] for rows in entry["breakdowns"].values() for row in rows.values()]
    assert sum(sizes) == 4 * items if scope == "dev" else all(size >= 10 for size in sizes)
    assert client.get(f"/boards/attribution/causal/with-answer/{submission.pk}/").status_code == 200


def test_the_dev_suite_downloads_whole_with_its_card_and_replays(client):
    twin = import_causal(40).dev_twin
    lines = client.get("/api/v1/splits/causal-dev/traces/").getvalue().splitlines()
    failed = [json.loads(line)["failed"] for line in lines]
    card = client.get("/api/v1/splits/causal-dev/card/").json()
    assert (failed.count(True), sum(card["outcomes"].values())) == (8, len(failed))
    assert False in failed
    assert set(card["teams"]["shapes"]) == {"pipeline", "orchestrator", "group_chat"}
    assert "Succeeds with no fault" in client.get("/splits/causal-dev/").text
    assert (
        "corrected: it succeeds" in client.get(twin.version.items.first().get_absolute_url()).text
    )


def test_a_list_of_traces_has_only_columns_that_tell_them_apart(client):
    make_splits()
    import_causal(40)
    client.force_login(make_member())
    assert "<th>Fault</th>" in client.get("/splits/causal-dev/").text
    assert "<th>Fault</th>" not in client.get("/splits/own-dev/").text


def test_agentrx_becomes_a_split(data):
    [split] = import_benchmark(AGENTRX, read_tau_bench(data / "agentrx"))
    assert split.version.item_count + split.dev_twin.version.item_count == 29
    assert split.labels_are_public
