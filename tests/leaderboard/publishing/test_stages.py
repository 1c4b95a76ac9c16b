import csv
from unittest.mock import patch

import pytest

from audits.jobs import audit_what_is_due
from audits.scheduling import schedule
from benchmarks.catalogue import WHO_AND_WHEN
from benchmarks.formats.loading import load_traces
from benchmarks.models import Split
from benchmarks.splits.importing import import_benchmark, import_own
from benchmarks.splits.versions import add_version, read_traces
from leaderboard.boards.lookup import find_publication, read_document, read_live
from leaderboard.models import Board, Publication
from leaderboard.pipeline import advance, catch_up
from leaderboard.publishing import stages
from leaderboard.publishing.item_sets import ItemSets
from leaderboard.publishing.stages import publish
from submissions.intake.declarations import describe_method
from submissions.intake.submitting import set_visibility
from submissions.models import Prediction, ResourceClass
from tests.support.servers.latex import list_overflows
from tests.support.servers.workers import always, report_of, work
from tests.support.site import make_member, make_splits, make_trace, submit_archive

HEADLINES = {"step", "agent", "both"}


@pytest.fixture
def member(transactional_db):
    ResourceClass.objects.create(name="standard")
    return make_member()


@pytest.fixture
def split(member):
    return make_splits()


def enter(member, method=None, **order):
    submission = submit_archive(member, **{"settings": ["with-answer"], "is_public": True, **order})
    work(method)
    return submission


def board(slug="own", setting="with-answer"):
    catch_up()
    return read_document(find_publication("attribution", slug, setting))


def correct(row, scope="hidden"):
    return row.results[scope].metrics["step"].correct


def relabelled(version, **label):
    return [
        t.model_copy(update={"label": t.label.model_copy(update=label)})
        for t in read_traces(version)
    ]


def test_an_entry_has_its_score_and_interval_on_its_own_setting_alone(member, split):
    enter(member)
    [entry] = board().entries
    figure = entry.results["hidden"].metrics["step"]
    assert (entry.rank, figure.value, figure.correct) == (1, 1, 12)
    assert 0.7 < figure.low < 0.8
    assert board(setting="without-answer").entries == []


def test_equal_scores_share_a_rank(member, split):
    low, first, second = (enter(member, always(step=step)).pk for step in (0, 1, 1))
    assert [(e.submission, e.rank) for e in board().entries] == [(first, 1), (second, 1), (low, 3)]


def test_a_result_is_on_the_board_only_while_its_team_wants(member, split):
    submission = enter(member, is_public=False)
    assert board().entries == []
    set_visibility(submission, is_public=True)
    assert len(board().entries) == 1
    set_visibility(submission, is_public=False)
    assert board().entries == []


def test_a_dev_only_submission_is_never_an_entry(member, split):
    enter(member, dev_only=True)
    assert board().entries == []


def test_a_corrected_label_rescores_with_no_run(member, split):
    submission = enter(member)
    assert correct(board().entries[0]) == 12
    predictions = Prediction.objects.count()
    add_version(
        split, [*relabelled(split.version, step=3)[:2], *list(read_traces(split.version))[2:]]
    )
    assert correct(board().entries[0]) == 10
    assert report_of(submission).runs[2].result.metrics["step"].correct == 10
    assert Prediction.objects.count() == predictions


def test_a_new_input_means_needs_a_run_and_no_rank(member, split):
    old = enter(member)
    add_version(split, [*read_traces(split.version), make_trace("new")])
    new = enter(member, always(step=0))
    entries = board().entries
    assert [(entry.submission, entry.rank) for entry in entries] == [(new.pk, 1), (old.pk, None)]
    assert "Needs a run" in entries[1].note and "hidden" not in entries[1].results
    assert "needs a new run" in report_of(old).runs[2].note


def test_a_version_is_not_published_before_everyone_is_rescored(member, split):
    enter(member)
    catch_up()
    add_version(split, relabelled(split.version, step=3))
    schedule()
    audit_what_is_due()
    publish(Board.objects.get(setting="with-answer"), ItemSets(Split.objects.get(pk=split.pk)))
    assert find_publication("attribution", "own", "with-answer").version.number == 1
    assert board().split.version == 2


def test_publishing_again_changes_nothing(member, split):
    enter(member)
    advance()
    with patch.object(stages, "render_board") as again:
        advance()
    again.assert_not_called()
    Board.objects.update(sources="")
    advance()
    assert Publication.objects.count() == 2


def test_a_publisher_that_was_overtaken_does_not_put_the_older_board_back(member, split):
    submission = enter(member)
    catch_up()
    describe_method(member, submission, {"description": "Older"})
    overtaken, sets = Board.objects.get(setting="with-answer"), ItemSets(split)
    older = stages.gather_sources(overtaken, sets)
    describe_method(member, submission, {"description": "Newer"})
    catch_up()
    newer = stages.gather_sources(overtaken, sets)
    with patch.object(stages, "gather_sources", side_effect=[older, newer]):
        publish(overtaken, sets)
    assert read_live(overtaken.pk).document.entries[0].method.description == "Newer"


def test_a_new_description_reaches_the_board(member, split):
    submission = enter(member)
    assert not board().entries[0].method.trained_on_who_and_when
    describe_method(member, submission, {"trained_on_who_and_when": True})
    assert board().entries[0].method.trained_on_who_and_when


def test_a_private_upload_under_its_name_leaves_an_entry_as_it_is(member, split):
    name = enter(member).name
    before, published = board().entries[0].method, Publication.objects.count()
    secret = {"description": "Secret", "training_data": "Secret", "trained_on_who_and_when": True}
    private = submit_archive(member, name=name, method=secret, dev_only=True)
    assert board().entries[0].method == before
    describe_method(member, private, {"name": "Secret", "paper_url": "https://example.org/"})
    assert board().entries[0].method == before
    assert Publication.objects.count() == published


def test_the_constant_is_chosen_on_dev_alone(split):
    add_version(split, relabelled(split.version, agent="Alice", step=2))
    constant, random, _ = board().baselines
    assert "Always Bob and step 1" in constant.description
    assert (correct(constant), correct(constant, "dev")) == (0, 4)
    shares = {key: figure.value for key, figure in random.results["hidden"].metrics.items()}
    assert shares == {"step": 0.25, "agent": 0.5, "both": 0.125}


def test_a_split_with_no_twin_borrows_its_constant_or_has_none(member):
    import_own("Lone", [make_trace(n, agent="Alice", step=2) for n in range(4)])
    assert board("lone").baselines[0].results == {}
    make_splits()
    assert "Always Bob and step 1" in board("lone").baselines[0].description


@pytest.mark.parametrize(("items", "metrics"), [(499, 3), (500, 8)])
def test_only_a_large_secret_split_shows_curves(db, items, metrics):
    import_own("Own", [make_trace(n) for n in range(items)])
    assert len(board().baselines[1].results["hidden"].metrics) == metrics


def test_who_and_when_gives_the_papers_totals_and_no_curve_to_subtract_from(
    member, data, client, tmp_path
):
    import_benchmark(WHO_AND_WHEN, load_traces(data / "who-and-when"))
    enter(member, always(step=1))
    generated, crafted = (
        board(f"who-and-when-{n}") for n in ("algorithm-generated", "hand-crafted")
    )
    assert (generated.scopes["subset"], crafted.scopes["subset"]) == (126, 58)
    [first], [second] = generated.entries, crafted.entries
    assert correct(first, "subset") == 34
    assert first.results["benchmark"].items == 184
    assert correct(first, "benchmark") == 34 + correct(second, "subset")
    for row in [first, second, *generated.baselines[:2], *crafted.baselines[:2]]:
        shown = {scope: set(result.metrics) for scope, result in row.results.items()}
        assert shown.pop("dev") > HEADLINES
        assert shown == dict.fromkeys(["hidden", "subset", "benchmark"], HEADLINES)
    publication = find_publication("attribution", generated.split.slug, "with-answer")
    table, latex = (
        client.get(f"/publications/{publication.pk}/board.{k}").text for k in ("csv", "tex")
    )
    row = next(csv.DictReader(table.splitlines()))
    assert float(row["all_126_step"]) == 34 / 126
    assert float(row["all_184_step"]) == correct(first, "benchmark") / 184
    assert "All 184" in latex
    assert list_overflows(latex, tmp_path) == []


def test_anyone_reads_a_board_in_one_query(member, split, client, django_assert_num_queries):
    for _ in range(3):
        enter(member)
    catch_up()
    with django_assert_num_queries(1):
        link = client.get("/api/v1/boards/").json()["boards"][0]
    with django_assert_num_queries(2):
        client.get(link["url"])
    with django_assert_num_queries(1):
        response = client.get(link["url"])
    assert len(response.json()["entries"]) == 3
    assert split.version.digest not in response.text
    assert client.get(link["url"].replace("/own/", "/own-dev/")).status_code == 404
