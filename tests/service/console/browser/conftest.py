"""The page in headless Chromium. Any script error, or any request to another origin, fails a test."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.console.browser.pages import SIZES
from tests.service.console.clients import PATIENCE_S

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        yield playwright.chromium.launch(
            executable_path=chromium, args=FLAGS, chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture(params=SIZES)
def size(request):
    return SIZES[request.param]


@pytest.fixture
def new_page(browser):
    faults = []

    def opened(url, size, **options):
        # A zone that is no test's own, since the page must show the reader's time.
        context = browser.new_context(base_url=url, viewport=size, timezone_id="Pacific/Chatham", **options)
        page = contexts.enter_context(context).new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", faults.append)
        page.on("console", lambda note: "Content Security" in note.text and faults.append(note.text))
        page.on(
            "request", lambda sent: sent.url.startswith((url, "data:", "blob:")) or faults.append(sent.url)
        )
        return page

    with ExitStack() as contexts:
        yield opened
    assert faults == []


@pytest.fixture
def page(console, size, new_page):
    return new_page(console.url, size)


@pytest.fixture
def register(running_reader):
    return running_reader.register
