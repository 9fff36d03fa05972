"""Headless Chromium, which may load nothing but the page itself."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.programs import require


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"))


@pytest.fixture
def visit(browser):
    """Open a review's page. An error, a dialog or a request for anything else fails the test."""
    faults = []

    def open_page(folder, **options):
        address = Path(folder, "report.html").absolute().as_uri()
        page = pages.enter_context(browser.new_context(offline=True, **options)).new_page()
        page.on("request", lambda sent: sent.url == address or faults.append(sent.url))
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        return page

    with ExitStack() as pages:
        yield open_page
    assert faults == []
