"""The visitor's, the researcher's and the maintainer's paths, in Chromium, checked by axe.

The browser tests that upload and run real images are in test_main_job.py and test_audits.py.
"""

import os

import pytest
from playwright.sync_api import expect

from benchmarks.splits.scripted import import_causal
from leaderboard.pipeline import catch_up
from methods import causal_walk
from methods.kit import Trace
from submissions.models import ResourceClass
from tests.support.inputs.archives import docker_archive
from tests.support.servers.browser import check_page, open_page, sign_in
from tests.support.servers.workers import always, work
from tests.support.site import make_maintainer, make_member, submit_archive

PHONE_IN_THE_DARK = {"viewport": {"width": 375, "height": 740}, "color_scheme": "dark"}


def walk(request):
    return causal_walk.attribute(Trace.from_json(request)).to_json() | {"confidence": 0.9}


@pytest.fixture
def url(live_server, monkeypatch):
    monkeypatch.setitem(os.environ, "DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright's event loop.
    ResourceClass.objects.create(name="standard")
    import_causal(30)
    make_maintainer()
    order = {"splits": ["causal"], "settings": ["without-answer"], "is_public": True}
    for username, team, name, method in [
        ("ada", "Adders", "Walker", walk),
        ("bo", "Boas", "Step one <b>", always()),
    ]:
        submit_archive(
            make_member(username, team), docker_archive({"method": name.encode()}), name, **order
        )
        work(method)
    catch_up()
    return live_server.url


def follow(page, name, role="link"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()
    check_page(page)


def test_each_path_is_free_of_errors_and_serious_findings(url, chromium):
    with open_page(chromium, **PHONE_IN_THE_DARK) as page:
        page.goto(url)
        check_page(page)
        for name in ("Causal suite", "Walker"):
            follow(page, name)
        follow(page, "Compare with this", "button")
    with open_page(chromium, java_script_enabled=False) as page:
        page.goto(url)
        page.get_by_role("link", name="Causal suite").first.click()
        page.get_by_role("searchbox").fill("boas")
        page.keyboard.press("Enter")
        expect(page.locator(".entries tr")).to_have_count(1)
    with open_page(chromium, viewport={"width": 1280, "height": 800}) as page:
        visitor(page, url)
        researcher(page, url)
        maintainer(page, url)


def visitor(page, url):
    page.goto(url)
    check_page(page)
    for first_screen in ("Real traces", "How to enter"):
        expect(page.get_by_text(first_screen).first).to_be_in_viewport()
    expect(page.locator(".scripted")).to_contain_text("Clearly ahead")
    follow(page, "Causal suite")
    board = page.url
    for box in page.get_by_role("checkbox").all():
        box.check()
    follow(page, "Compare the two ticked entries", "button")
    expect(page.locator(".verdict")).to_contain_text("Walker is better than Step one <b>")
    follow(page, "causal/")
    expect(page.get_by_text("Walker #").first).to_be_visible()
    page.goto(board)
    follow(page, "Walker")
    expect(page.get_by_text("Brier score of")).to_be_visible()
    page.goto(board)
    follow(page, "Plots")
    page.goto(board)
    follow(page, "Permanent link")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert "Walker,Adders" in download.value.path().read_text()
    for name in ("Every publication", "Methods", "Splits", "Health", "Judges", "Manual", "Sign in"):
        follow(page, name)
    page.goto(f"{url}/nowhere/")
    check_page(page)
    page.get_by_role("link", name="API").click()  # A library's page, under our policy.
    page.locator(".opblock-summary", has_text="/api/v1/splits/").first.click()
    for name in ("Try it out", "Execute"):
        page.get_by_role("button", name=name).click()
    expect(page.locator(".live-responses-table")).to_contain_text("causal-dev")


def researcher(page, url):
    sign_in(page, url, "ada")
    check_page(page)
    follow(page, "Submit a method")
    follow(page, "Team")
    follow(page, "Walker")
    follow(page, "Its rank, and how to cite it")
    page.go_back()
    follow(page, "Make private", "button")
    catch_up()
    follow(page, "Boards")
    follow(page, "Causal suite")
    expect(page.locator("#withdrawn")).to_contain_text("Withdrawn by its team")
    follow(page, "Sign out", "button")


def maintainer(page, url):
    sign_in(page, url, "maud")
    follow(page, "Manage")
    tabs = page.locator("main nav.tabs").first.get_by_role("link")
    links = [link.get_attribute("href") for link in tabs.all()]
    assert len(links) > 4
    for link in links:
        assert page.goto(url + link).ok
        check_page(page)
