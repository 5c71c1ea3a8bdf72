"""What the browser's tests share."""

import re

from playwright.sync_api import expect

from iriscap import Reason, Retry
from iriscap.service.console import password
from tests.service.console.clients import PASSWORD

SIZES = {"phone": {"width": 360, "height": 740}, "desktop": {"width": 1280, "height": 800}}
MARKUP = '<img src=x onerror="document.title=1">&amp;' + "W" * 55
FORGERY = Retry(Reason.NOT_LIVE, "glints", 0, 2)


def sign_in(page, at="live", name=None):
    """Only a test of the live view should start at it, since drawing its frames is slow."""
    if (name or password.SHARED) not in password.everyone():
        password.store(PASSWORD, name or password.SHARED)
    page.goto(f"/#{at}")
    if name:
        page.get_by_label("Your name").fill(name)
    page.locator("#sign-in [name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator(f"[data-page={at}]")).to_be_visible()
    return page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def visit(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def shows(page, selector, text):
    """Only what is in sight counts, and so no details that are closed."""
    expect(page.locator(selector)).to_contain_text(re.compile(text, re.S), use_inner_text=True)


def downloaded(page, name):
    with page.expect_download() as download:
        button(page, name).click()
    return download.value.path()


def assert_fits(page):
    assert page.locator("html").evaluate("root => root.scrollWidth <= root.clientWidth")
