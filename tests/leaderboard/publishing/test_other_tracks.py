import pytest

from audits import review
from audits.checks.findings import Finding, Raised, Severity
from audits.jobs import flag_item
from audits.models import Flag
from audits.review import Ruling, decide
from benchmarks.causal.repair.patches import vocabulary
from benchmarks.errors import InputError
from benchmarks.models import Split
from benchmarks.scoring import score_predictions
from benchmarks.splits.scripted import import_causal, import_causal_tracks
from benchmarks.splits.versions import read_traces
from benchmarks.traces import traces_digest
from benchmarks.tracks import REPAIR
from leaderboard.pipeline import advance
from submissions.intake.options import read_options
from submissions.models import ResourceClass
from submissions.status.items import describe_items
from tests.methods.in_process import predict
from tests.support.servers.workers import work
from tests.support.site import make_member, make_splits, submit_archive


@pytest.fixture
def member(transactional_db):
    ResourceClass.objects.create(name="standard")
    import_causal(10)
    import_causal_tracks(10)
    return make_member()


def method(request):
    if request["task"] != "repair":
        return {"failed": True, "alarm": False}
    return {"patch": {"prompts": dict.fromkeys(request["agents"], vocabulary()["checks"][:2])}}


def test_an_item_of_another_track_is_excluded_but_never_relabelled(member):
    split = Split.objects.get(slug="causal-repair-dev")
    assert traces_digest(read_traces(split.version)) == split.version.digest
    item = split.version.items.first()
    flag_item(item, Raised(item.name, "user-report", Severity.NOTE, Finding("Odd.")))
    with pytest.raises(InputError, match="only attribution items are relabelled"):
        decide(member, [Ruling(Flag.objects.get(), "correct", {"agent": "A", "step": 0})], "Why")
    decide(member, [Ruling(Flag.objects.get(), "exclude")], "Why")
    assert Split.objects.get(pk=split.pk).version.item_count == 1


def test_a_review_that_costs_a_split_its_detail_says_so(db, monkeypatch):
    monkeypatch.setattr(review, "SMALL_SECRET_ITEMS", 11)
    split, member, told = make_splits(), make_member(), []
    for item in split.version.items.all()[:3]:
        flag_item(item, Raised(item.name, "user-report", Severity.NOTE, Finding("Odd.")))
        decide(member, [Ruling(Flag.objects.get(item=item.name), "exclude")], "Why")
        version = Split.objects.get(pk=split.pk).version
        told.append((version.item_count, "no longer shown" in version.notes))
    assert told == [(11, False), (10, True), (9, False)]


def test_a_method_is_ranked_on_the_tasks_that_it_declares(member, client):
    assert [split.slug for split in read_options({}).splits] == ["causal"]
    with pytest.raises(InputError, match="needs the task attribute"):
        read_options({}, tasks=["warn"], splits=["causal"])
    tasks = ["detect", "warn", "repair"]
    first, _ = (submit_archive(member, name=name, tasks=tasks, is_public=True) for name in "AB")
    assert first.runs.filter(kind="hidden", setting="without-answer").count() == 3
    assert first.runs.count() == 9
    for _ in range(2):  # The second round replays.
        work(method)
        advance()
    assert not client.get("/api/v1/boards/attribution/causal/with-answer/").json()["entries"]
    client.force_login(member)
    for track, metric, value in [
        ("detection", "auroc", 0.5),
        ("early-warning", "right", 0.5),
        ("repair", "regression", 0),
    ]:
        path = f"/boards/{track}/causal-{track}/without-answer/"
        board = client.get(f"/api/v1{path}").json()
        entry = board["entries"][0]
        figure = entry["results"]["hidden"]["metrics"][metric]
        assert figure["low"] <= figure["value"] == value < figure["high"]
        assert (entry["rank_range"], entry["beats_constant"]) == ([1, 2], False)
        assert entry["reproduction"]["state"] == "reproduced"
        item = Split.objects.get(slug=f"causal-{track}-dev").version.items.first()
        run = first.runs.get(kind="dev", version=item.version)
        pages = [path + end for end in ("", f"{first.pk}/", "compare/", "plots/")]
        pages += [f"/publications/{board['publication']}/board.{end}" for end in ("csv", "tex")]
        for page in [*pages, f"/runs/{run.pk}/", f"/api/v1/runs/{run.pk}/bundle/"]:
            assert client.get(page).status_code == 200, page
        assert describe_items(run)[0].said in client.get(item.get_absolute_url()).text.replace(
            "&#x27;", "'"
        )
    assert next(iter(board["metrics"])) == "first_patch_net"
    hidden = list(read_traces(Split.objects.get(slug="causal-repair").version))
    blind = {trace.id: predict("blind-search", REPAIR, trace) for trace in hidden}
    scores = score_predictions(hidden, blind, REPAIR).scores
    pinned = {row["name"]: row["results"]["hidden"]["metrics"] for row in board["baselines"]}
    for key in ("first_patch_net", "net"):
        assert pinned["Blind search"][key]["value"] == round(scores[key].value, 3)
    repair_page = client.get(item.get_absolute_url()).text
    assert "With the patch: it" in repair_page and vocabulary()["checks"][0] in repair_page
    for page in ("/", "/team/", "/submit/", "/benchmark-health/", first.get_absolute_url()):
        assert client.get(page).status_code == 200, page
