"""A real server, worker, engine and browser, with Who&When and the causal split."""

import hashlib
import json
import re
import time
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.servers import images
from tests.support.servers.browser import open_page, sign_in
from tests.support.servers.instances import PASSWORD, Instance
from tests.support.servers.services import wait_for

HIDDEN = ["who-and-when-algorithm-generated", "who-and-when-hand-crafted", "causal"]
# The other tracks' dev items are public too, and may open with the same words as a hidden one.
DEV = [f"{s}-dev" for s in [*HIDDEN, "causal-detection", "causal-early-warning", "causal-repair"]]
CONTRADICTORY = [f"Algorithm-Generated/{n}" for n in (14, 15, 59)]
CONTRADICTORY += [f"Hand-Crafted/{n}" for n in (20, 22, 49)]

SECOND_STEP = """
import json, sys
for line in sys.stdin:
    item = json.loads(line)
    print(json.dumps({"id": item["id"], "agent": item["steps"][1]["agent"], "step": 1}))
"""

# Says all it is told by every way out: log, output, reply, a malformed reply and a crash.
ECHO = """
import hashlib, json, os, sys
for count, line in enumerate(sys.stdin):
    item = json.loads(line)
    print("ENV", dict(os.environ), "GOT", line.strip(), file=sys.stderr)
    print("OUT", item["question"][:2000].replace("\\n", " "))
    if count == 12 and len(line) % 3:
        sys.exit(item["question"])
    rest = json.dumps({key: item[key] for key in item if key != "id"}, sort_keys=True)
    reason = hashlib.sha256(rest.encode()).hexdigest() + line
    reply = {"agent": item["question"][:400], "step": 0, "reason": reason}
    if count == 12:
        reply["step"] = item["question"]
    print(json.dumps({"id": item["id"], **reply}))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory, data, engine_address, python_base):
    site = Instance(tmp_path_factory.mktemp("site"), DOCKER_HOST=engine_address, SIGNUP="open")
    site.json("setup", "--data", data / "who-and-when")
    with site.serving():
        yield site
    assert "Traceback" not in site.log


@pytest.fixture(scope="module")
def traces(site):
    """Split → its traces, as only a maintainer can get them."""
    login = {"username": "maintainer", "password": PASSWORD}
    token = httpx.post(f"{site.url}/api/v1/tokens/", json=login, timeout=60).json()["token"]
    found = {}
    for slug in [*HIDDEN, *DEV]:
        url = f"{site.url}/api/v1/splits/{slug}/traces/"
        lines = httpx.get(
            url, headers={"Authorization": f"Bearer {token}"}, timeout=60
        ).text.splitlines()
        found[slug] = [json.loads(line) for line in lines]
    return found


def entries(site, split):
    url = f"{site.url}/api/v1/boards/attribution/{split}/without-answer/"
    return {
        entry["method"]["name"]: entry for entry in httpx.get(url, timeout=60).json()["entries"]
    }


def test_a_submitted_image_gets_its_true_score_on_the_board(
    site, traces, engine, python_base, chromium
):
    site.add_member("ada", "Adders")
    image = images.script_image(engine, python_base, SECOND_STEP)
    options = ("--name", "Second step", "--training-data", "none", "--setting", "without-answer")
    report = site.json("submit", image, *options)
    assert report["state"] == "finished"
    assert "Second step" not in entries(site, "causal")

    site.json("publish", report["id"])
    wait_for(lambda: all("Second step" in entries(site, split) for split in HIDDEN))
    with open_page(chromium) as page:
        for split in HIDDEN:
            right = [t["label"]["step"] == 1 for t in traces[split] if t["id"] not in CONTRADICTORY]
            page.goto(f"{site.url}/boards/attribution/{split}/without-answer/")
            row = page.get_by_role("row").filter(has_text="Second step")
            expect(row.locator("b").first).to_have_text(f"{100 * sum(right) / len(right):.1f}")
            expect(page.locator(".baselines tr")).to_have_count(3)

        # Step 1 is the label of 34 of the 126, whichever of them this instance hides.
        page.goto(f"{site.url}/boards/attribution/{HIDDEN[0]}/without-answer/")
        expect(page.get_by_role("columnheader", name="All 184")).to_be_visible()
        expect(row.locator("b").nth(3)).to_have_text("27.0")


def test_no_label_goes_in_and_nothing_hidden_comes_out(site, traces, engine, python_base):
    api = site.add_member("eve", "Echoes")
    image = images.script_image(engine, python_base, ECHO)
    options = ("--name", "Echo", "--training-data", "none", "--setting", "without-answer")
    submitted = site.run("submit", image, *options, "--public")
    assert submitted.returncode == 0, submitted.stderr
    report = api.get("submissions/").json()["submissions"][0]
    wait_for(lambda: all("Echo" in entries(site, split) for split in HIDDEN))

    received = site.python(
        "from submissions.models import Prediction\n"
        f"rows = Prediction.objects.filter(run__submission={report['id']}, run__kind='hidden')\n"
        "rows = rows.filter(input__probes=None)\n"
        "print(json.dumps([p.reply['reason'] for p in rows if p.reply]))"
    )
    hidden = [trace for split in HIDDEN for trace in traces[split]]
    assert len(received) > len(hidden) / 2
    # Each reason opens with a hash of the whole request, so nothing else can have been in it.
    assert {reason[:64] for reason in received} <= {label_free_hash(trace) for trace in hidden}

    seen = submitted.stdout + submitted.stderr + everything_shown(site, api, report)
    dev = [trace for split in DEV for trace in traces[split]]
    seen, dev_text = letters(seen), letters(json.dumps(dev))
    assert any(letters(trace["question"])[:60] in seen for trace in dev)
    marks = [letters(t["question"])[:60] for t in hidden]
    marks += [letters(t["label"]["reason"])[:60] for t in hidden]
    marks = [mark for mark in marks if mark not in dev_text]
    assert len(marks) > len(hidden)
    assert [mark for mark in marks if mark in seen] == []
    errors = [run["errors"] for run in report["runs"] if run["kind"] == "hidden"]
    assert all(errors)
    assert {kind for each in errors for kind in each} <= {"crash", "malformed-reply"}
    assert all(count % 10 == 0 for each in errors for count in each.values())


def label_free_hash(trace):
    fields = ("question", "source", "agents", "tools", "policy", "steps", "parents_inferred")
    request = {"task": "attribute", "answer": None} | {k: trace[k] for k in fields if k in trace}
    return hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()


def letters(text):
    """The text without what HTML and JSON would escape."""
    return re.sub(r"&#?\w+;|\\+(u[0-9a-f]{4}|n)|[^A-Za-z0-9]", "", text)


def everything_shown(site, api, report):
    """Every page that links lead the team to, and each run's routes, linked or not."""
    with httpx.Client(base_url=site.url, follow_redirects=True, timeout=60) as web:
        web.get("/sign-in/")
        login = {"username": "eve", "password": PASSWORD}
        web.post("/sign-in/", data={**login, "csrfmiddlewaretoken": web.cookies["csrftoken"]})
        waiting = ["/", "/team/", "/api/v1/submissions/", "/api/v1/account/", "/api/v1/splits/"]
        waiting += [f"/api/v1/splits/{split}/traces/" for split in HIDDEN]
        for run in report["runs"]:
            waiting += [f"/runs/{run['id']}/", f"/api/v1/runs/{run['id']}/items/"]
        pages = {}
        while waiting:
            if (path := waiting.pop()) not in pages:
                response = web.get(path)
                assert response.status_code < 500, path
                pages[path] = response.text
                waiting += re.findall(r'<a [^>]*href="(/[^"]*)"', response.text)
    assert f"/submissions/{report['id']}/" in pages
    return "".join(pages.values())


def test_a_wrong_format_fails_the_dev_check_with_its_log_and_uses_no_quota(
    site, engine, python_base
):
    api = site.add_member("max", "Misfits")
    source = SECOND_STEP.replace('"step": 1', '"step": "first"').replace(
        "    print(", "    print('thinking hard', file=sys.stderr)\n    print("
    )
    image = images.script_image(engine, python_base, source)
    done = site.run("submit", image, "--name", "Wordy", "--training-data", "none")
    assert done.returncode == 1
    assert '"step" must be a whole number' in done.stdout
    assert "thinking hard" in done.stdout
    assert set(api.get("account/").json()["hidden_runs_left"].values()) == {10}


def test_a_newcomer_goes_from_sign_up_to_the_board_in_the_browser(
    site, engine, busybox_base, chromium, tmp_path
):
    source = """while read -r line; do
      echo "${line%%,*}"', "agent": "nobody", "step": 0}'
    done"""
    archive = tmp_path / "method.tar"
    image = engine.images.get(images.script_image(engine, busybox_base, source))
    archive.write_bytes(b"".join(image.save()))
    with open_page(chromium) as page:
        page.goto(f"{site.url}/sign-up/")
        page.get_by_label("Username").fill("noor")
        page.get_by_label("Email").fill("noor@example.org")
        for field in page.locator("[type=password]").all():
            field.fill(PASSWORD)
        page.get_by_role("button", name="Make my account").click()
        page.get_by_label("Team name").fill("Newcomers")
        page.get_by_role("button", name="Start the team").click()
        page.get_by_role("button", name="Sign out").click()
        sign_in(page, site.url, "noor")
        page.get_by_role("link", name="Submit a method").click()
        page.get_by_label("Image archive").set_input_files(archive)
        page.get_by_label("Name", exact=True).fill("Shell <script>")
        page.get_by_label("Training data").fill("none")
        for subset in ("Algorithm-Generated", "Hand-Crafted"):
            page.get_by_label(subset).uncheck()
        with page.expect_request(lambda request: request.method == "PATCH"):
            page.get_by_role("button", name="Upload and run").click()
        expect(page.locator("h1 .mark")).to_have_text("finished", timeout=120_000)
        page.get_by_role("button", name="Put on the board").click()
        wait_for(lambda: "Shell <script>" in entries(site, "causal"))
        page.goto(f"{site.url}/boards/attribution/causal/without-answer/")
        page.get_by_role("link", name="Shell <script>").click()
        expect(page.get_by_text("standard: 1 CPU")).to_be_visible()


def test_pulled_dev_splits_serve_try(site, traces):
    site.add_member("pia", "Pullers")
    files = site.json("data", "pull")["files"]
    others = {
        f"data/causal-{name}-dev.jsonl": count
        for name, count in (("detection", 2), ("early-warning", 2), ("repair", 1))
    }
    assert files == others | {f"data/{s}-dev.jsonl": len(traces[f"{s}-dev"]) for s in HIDDEN}
    tried = site.json("try", "before-error", "--local", "--data", "data/causal-dev.jsonl")
    failed = [trace["failed"] for trace in traces["causal-dev"]]
    assert (tried["run"], tried["items"], tried["errors"]) == (len(failed), sum(failed), {})


def test_a_connection_is_open_for_as_long_as_a_client_would_use_it_again(site):
    # Not httpx, which would open another connection if it saw this one closed.
    with closing(HTTPConnection("127.0.0.1", site.port, timeout=60)) as connection:
        connection.request("GET", "/api/v1/splits/")
        before = connection.getresponse().read()
        time.sleep(httpx.Limits().keepalive_expiry)
        connection.request("GET", "/api/v1/splits/")
        after = connection.getresponse()
        assert (after.status, after.read()) == (200, before)
