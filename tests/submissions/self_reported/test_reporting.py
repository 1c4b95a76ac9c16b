import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template.loader import render_to_string

from benchmarks.catalogue import WHO_AND_WHEN
from benchmarks.errors import InputError
from benchmarks.models import Split
from benchmarks.splits.importing import import_benchmark, import_own
from benchmarks.splits.versions import add_version, read_traces
from submissions.models import ReportedRun
from submissions.self_reported import writes
from submissions.self_reported.results import reported_on, reported_state
from submissions.self_reported.writes import MAX_FILE_BYTES
from tests.support.site import api_client, make_maintainer, make_member, make_splits, make_trace

pytestmark = pytest.mark.django_db
CRAFTED = "who-and-when-hand-crafted"


def import_public(step_of_first=1):
    traces = [
        make_trace(f"{subset}/{n}", question=f"Q{n}", source=subset, step=1 if n else step_of_first)
        for subset in ("Hand-Crafted", "Algorithm-Generated")
        for n in range(16)
    ]
    import_benchmark(WHO_AND_WHEN, traces)
    return Split.objects.get(slug=CRAFTED)


def file_of(ids, step=1):
    return ("id,agent,step\n" + "".join(f"{id},Bob,{step}\n" for id in ids)).encode()


def send(data, split=CRAFTED, team=None, **said):
    claim = writes.Claim(**{"split": split, "method": "M", "source": "A paper", **said})
    return writes.report(claim, "run.csv", data, team=team)[0]


def files_on(split, setting="with-answer"):
    return [row for row in reported_on(split, setting) if row.id]


def test_a_public_benchmark_is_scored_whole_and_missing_items_are_wrong():
    split = import_public()
    send(file_of([*range(10), "Algorithm-Generated/12"]))
    [row] = files_on(split)
    assert (row.result.items, row.result.metrics["step"].correct, row.missing) == (16, 10, 6)


def test_a_new_import_rescores_and_a_review_does_not():
    split = import_public()
    send(file_of(range(16)))
    reviewed = [make_trace(trace.id, step=3) for trace in read_traces(split.version)]
    add_version(split, reviewed, review="Relabelled.")
    assert files_on(split)[0].result.metrics["step"].correct == 16
    before = reported_state()
    split = import_public(step_of_first=3)
    assert files_on(split)[0].result.metrics["step"].correct == 15
    assert json.dumps(reported_state()) != json.dumps(before)


def test_a_secret_split_is_scored_on_its_dev_items_and_a_hidden_id_is_like_any_unknown_one():
    split = make_splits()
    dev = [trace.id for trace in read_traces(split.dev_twin.version)]
    send(file_of(dev), "own")
    assert files_on(split)[0].result.items == len(dev)
    refusals = set()
    for id in (split.version.items.first().name, "Own-999"):
        with pytest.raises(InputError, match=r"^run\.csv, line") as refusal:
            send(file_of([dev[0], id]), "own")
        refusals.add(str(refusal.value).replace(repr(id), "ID"))
    assert len(refusals) == 1
    assert "--data" not in refusals.pop()


def test_a_secret_split_with_no_dev_split_takes_no_report():
    import_own("Closed", [make_trace(n) for n in range(4)])
    with pytest.raises(InputError, match="cannot be reported"):
        send(file_of(range(4)), "closed")


def test_only_a_file_with_no_stated_setting_is_on_both_boards():
    split = import_public()
    send(file_of([1]), method="Unstated")
    send(file_of([1]), method="With", setting="with-answer")
    assert [row.method for row in files_on(split)] == ["Unstated", "With"]
    assert [row.setting for row in files_on(split, "without-answer")] == [None]


def test_the_papers_figures_are_cited_and_have_no_interval():
    rows = reported_on(import_public(), "without-answer")
    assert [row.result.metrics["step"].value for row in rows] == [0.0351, 0.0877, 0.069]
    page = render_to_string("reported/section.html", {"reported": rows})
    assert page.count("arXiv:2505.00212") == 1
    assert page.count(">published<") == 6


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ({"paper_url": "ftp://example.org/a"}, "paper_url"),
        ({"setting": "both"}, "setting"),
        ({"method": " "}, "method"),
        ({"method": "two\nlines"}, "one line"),
        ({"source": " "}, "Credit"),
    ],
)
def test_a_bad_claim_is_refused(said, cause):
    import_public()
    with pytest.raises(InputError, match=cause):
        send(file_of([1]), **said)


def test_a_team_has_a_limit_and_may_still_replace_or_withdraw(monkeypatch):
    monkeypatch.setattr(writes, "MAX_OF_A_TEAM", 1)
    split, team = import_public(), make_member().team
    send(file_of([1]), team=team)
    before = reported_state()
    run = send(file_of([2], step=2), team=team, steps_from_1=True)
    assert reported_state() != before
    assert [row.result.metrics["step"].correct for row in files_on(split)] == [1]
    with pytest.raises(InputError, match="limit"):
        send(file_of([1]), team=team, method="Other")
    writes.withdraw(run)
    send(file_of([1]), team=team, method="Other")
    assert [row.method for row in files_on(split)] == ["Other"]


def test_the_api_takes_lists_and_withdraws_a_teams_own_files():
    import_public()
    ada, bo = api_client(make_member()), api_client(make_member("bo", "Boas"))

    def post(data):
        file = SimpleUploadedFile("run.csv", data)
        return ada.post("/api/v1/reported/", {"predictions": file, "method": "M", "split": CRAFTED})

    assert "limit of 10 MB" in post(b"x" * (MAX_FILE_BYTES + 1)).json()["detail"]
    receipt = post(file_of(range(8))).json()
    assert (receipt["reported_by"], receipt["result"]["metrics"]["step"]["value"]) == (
        "Adders",
        0.5,
    )
    assert bo.get("/api/v1/reported/").json() == {"reported": []}
    assert bo.delete(f"/api/v1/reported/{receipt['id']}/").status_code == 404
    assert len(ada.get("/api/v1/reported/").json()["reported"]) == 1
    assert ada.delete(f"/api/v1/reported/{receipt['id']}/").status_code == 204
    assert ada.get("/api/v1/reported/").json() == {"reported": []}


@pytest.mark.parametrize(
    ("make_user", "url", "credit"),
    [(make_member, "/report/", "Adders"), (make_maintainer, "/manage/reported/import/", "Them")],
)
def test_the_forms_report_and_withdraw(client, make_user, url, credit):
    split, user = import_public(), make_user()
    client.force_login(user)
    file = SimpleUploadedFile("run.csv", file_of([1]))
    form = {"predictions": file, "method": "<b>M</b>", "split": CRAFTED, "source": "Them"}
    page = client.post(url, form, follow=True).text
    assert "&lt;b&gt;M" in page
    assert "<b>M" not in page
    assert [row.reported_by for row in files_on(split)] == [credit]
    withdrawal = f"/reported/{ReportedRun.objects.get().pk}/withdraw/"
    client.force_login(make_member("bo", "Boas"))
    assert client.post(withdrawal).status_code == 404
    client.force_login(user)
    assert "cannot be undone" in client.get(withdrawal).text
    assert files_on(split)
    client.post(withdrawal)
    assert not files_on(split)


STRANGERS = file_of(range(16)).replace(b"Bob", b"WebSurfer")


def test_the_form_asks_before_it_publishes_a_file_for_other_data_and_keeps_the_file(client):
    split = import_public()
    client.force_login(make_member())
    form = {"method": "M", "split": CRAFTED}
    asked = client.post("/report/", form | {"predictions": SimpleUploadedFile("r.csv", STRANGERS)})
    assert "16 of 16 predictions name an agent that never speaks" in asked.text
    yes = {"kept_file": asked.context["form"]["kept_file"].value()}
    yes["confirm"] = asked.context["question"]
    assert client.post("/report/", form | yes | {"method": "Changed"}).context["doubts"]
    assert not ReportedRun.objects.exists()
    client.post("/report/", form | yes)
    assert files_on(split)[0].result.metrics["step"].correct == 16


@pytest.mark.parametrize(
    ("header", "row"),
    [("question_id", "{question}"), ("id,question_id", "run-x,{question}"), ("id,file", "x,{n}")],
)
def test_a_kept_file_names_the_same_traces_as_the_file_did(header, row):
    traces = [make_trace(f"Hand-Crafted/{n}", source="Hand-Crafted") for n in range(16)]
    traces = [t.model_copy(update={"question_id": str(15 - n)}) for n, t in enumerate(traces)]
    import_benchmark(WHO_AND_WHEN, traces)
    split = Split.objects.get(slug=CRAFTED)
    rows = [f"{row.format(n=n, question=15 - n)},Bob,{n % 4}" for n in range(16)]
    data = "\n".join([f"{header},agent,step", *rows]).encode()
    file = writes.read_reported(split, "run.csv", data, 0)
    kept = writes.read_reported(split, "Your file", file.to_text().encode(), 0)
    assert file.predictions["Hand-Crafted/1"]["step"] == 1
    assert kept.predictions == file.predictions


def test_a_teammates_file_is_replaced_only_on_purpose_and_keeps_its_links():
    split = import_public()
    ada, bo = api_client(make_member()), api_client(make_member("bo"))

    def post(sender, count, **more):
        file = SimpleUploadedFile("run.csv", file_of(range(count)))
        form = {"predictions": file, "method": "M", "split": CRAFTED}
        return sender.post("/api/v1/reported/", form | more)

    post(ada, 1, paper_url="https://example.org/paper")
    assert post(ada, 2).status_code == 201
    assert "ada reported 'M'" in post(bo, 3).json()["detail"]
    assert files_on(split)[0].missing == 14
    post(bo, 3, confirm=True)
    [row] = files_on(split)
    assert (row.missing, row.paper_url) == (13, "https://example.org/paper")


def test_a_files_limit_follows_from_the_split_and_a_sheets_empty_rows_are_free():
    split = import_public()  # 32 items, with the other subset.
    send(file_of([1] * 260) + b",,\n" * 1_000_000)
    assert files_on(split)[0].missing == 15
    with pytest.raises(InputError, match=r"limit of 260 records\. .* is scored on 16 items"):
        send(file_of([1] * 261))
