"""Chromium, driven by Playwright."""

import os
from contextlib import contextmanager, suppress

from playwright.sync_api import sync_playwright

from tests.support.instances import PASSWORD
from tests.support.services import Unavailable, program


def chromium_path():
    for name in (os.environ.get("BLAMEBOARD_TEST_BROWSER"), "chromium", "chromium-browser"):
        with suppress(Unavailable):
            if name:
                return program(name)
    raise Unavailable("chromium is not installed; or set BLAMEBOARD_TEST_BROWSER")


@contextmanager
def open_page(executable, **options):
    """A page on which any script error fails the test."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=["--disable-quic"])
        page = browser.new_page(**options)
        errors = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
        browser.close()
    assert not errors


def sign_in(page, url, username, password=PASSWORD):
    page.goto(f"{url}/sign-in/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
