"""From a withheld column to a score and back, in a real browser, with a real worker judging."""

import httpx
from playwright.sync_api import expect

from tests.support.judging import FAIR, GOOD
from tests.support.servers.browser import open_page, sign_in
from tests.support.servers.instances import Instance
from tests.support.servers.provider import scripted_provider
from tests.support.servers.services import wait_for

BOARD = "/boards/attribution/own/with-answer/"


def test_a_judged_score_appears_only_while_its_judge_is_calibrated(tmp_path, chromium):
    site = Instance(tmp_path, CAUSAL_ITEMS=5)
    site.json("setup", "--no-download")
    with scripted_provider(FAIR) as provider:
        site.python(
            "from leaderboard.site.embedded_broker import prepare_broker; prepare_broker()\n"
            "from tests.support import judging, model_runs, site\n"
            f"judging.enter_explaining(48); model_runs.register({provider.url!r}, output_price=1)\n"
            "site.make_maintainer(); from judges.models import Bench\n"
            "Bench.load(); Bench.objects.update(policy_fields={'items': 30, 'overlap': 5})"
        )
        with site.serving("--no-worker"), open_page(chromium) as page:

            def column_once(ready):
                url = f"{site.url}/api/v1{BOARD}"
                wait_for(
                    lambda: any(map(ready, httpx.get(url, timeout=60).json().get("entries", []))),
                    60,
                )
                page.goto(site.url + BOARD)
                return page.locator(".entries .judged")

            expect(column_once(bool)).to_have_text("withheld")
            sign_in(page, site.url, "maintainer")
            page.goto(f"{site.url}/manage/judges/new/")
            page.get_by_label("Model").select_option("1")
            page.get_by_role("button", name="Save").click()
            page.get_by_label("Examples").fill("30")
            page.get_by_label("for several people").fill("10")
            page.get_by_role("button", name="Draw a sample").click()
            label(page, site, 30)
            sign_in(page, site.url, "maud")
            label(page, site, 10)

            page.goto(f"{site.url}/manage/judges/")
            page.get_by_role("button", name="Calibrate").click()
            expect(column_once(lambda entry: entry["judged"])).to_contain_text("uncorrected")
            page.get_by_role("link", name="agrees with people").click()
            expect(page.locator(".verdict")).to_contain_text("Pass: explanations v1")

            page.goto(f"{site.url}/manage/judges/1/")
            page.get_by_label("Prompt").fill("Be strict. {reference} {explanation} {rubric}")
            page.get_by_role("button", name="Save").click()
            expect(column_once(lambda entry: not entry["judged"])).to_have_text("withheld")
    assert "Traceback" not in site.log


def label(page, site, count):
    def press(key, done):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.locator("#progress")).to_have_text(f"{done} of {count}")

    page.goto(f"{site.url}/label/")
    press("y", 1)
    press("u", 0)
    for done in range(1, count + 1):
        press("y" if page.get_by_text(GOOD).count() else "n", done)
