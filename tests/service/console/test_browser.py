"""The page in headless Chromium. Any script error, or any request to another origin, fails a test."""

import os
import re
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from iriscap import Reason, Retry
from iriscap.service.console import password
from tests.access.visitors import put_made_up
from tests.service.console.clients import PASSWORD, PATIENCE_S, eventually

CHROMIUM = shutil.which("chromium")
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
]
MARKUP = '<img src=x onerror="document.title=1">&amp;' + "W" * 55
FORGERY = Retry(Reason.NOT_LIVE, "glints", 0, 2)

pytestmark = [pytest.mark.long, pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")]


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=FLAGS, chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture
def page(console, browser):
    with browser.new_context(base_url=console.url, viewport={"width": 1280, "height": 800}) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", faults.append)
        page.on("console", lambda note: "Content Security" in note.text and faults.append(note.text))
        page.on(
            "request", lambda sent: sent.url.startswith((console.url, "data:")) or faults.append(sent.url)
        )
        yield page
    assert faults == []


def sign_in(page):
    password.store(PASSWORD)
    page.goto("/")
    expect(page.get_by_label("password")).to_be_focused()
    page.keyboard.type(PASSWORD + "\n")
    expect(page.locator("#state")).to_have_text(re.compile("Ready|Locked out"))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def visit(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def assert_fits(page):
    assert page.locator("html").evaluate("root => root.scrollWidth <= root.clientWidth")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(40):
        if target.evaluate("element => element.matches(':focus-visible')"):
            return page.keyboard
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {target}")


def test_locked_then_a_wrong_password_then_in_and_out(page):
    page.goto("/")
    expect(page.get_by_text("sudo iriscap setup")).to_be_visible()
    expect(page.get_by_label("password")).to_be_hidden()
    password.store("another password")
    page.reload()
    page.get_by_label("password").fill(PASSWORD)
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("not the password")

    sign_in(page)
    page.reload()
    button(page, "Sign out").click()
    expect(page.get_by_label("password")).to_be_visible()
    sign_in(page)
    password.store("another password")
    expect(page.get_by_label("password")).to_be_visible()
    expect(page.locator("#frame image")).to_have_count(0)


@pytest.mark.parametrize(
    "size", [{"width": 340, "height": 740}, {"width": 1280, "height": 800}], ids=["phone", "desktop"]
)
def test_the_tour(page, size):
    page.set_viewport_size(size)
    sign_in(page)
    expect(page.locator("#hint")).to_contain_text("Well placed")
    for mark, number in ((".band", 1), (".glints", 2), ("circle", 4)):
        expect(page.locator(f"#frame {mark}")).to_have_count(number)
    expect(page.get_by_role("meter", name="Distance")).to_have_attribute(
        "aria-valuetext", re.compile(r"^(2[89]|3[01])\d mm")
    )
    expect(page.get_by_role("meter", name="Focus")).to_have_attribute(
        "aria-valuetext", re.compile(r"^0\.\d\d mm")
    )

    page.get_by_label("Name", exact=True).fill(MARKUP)
    button(page, "Enrol").click()
    expect(page.locator("#enrol .notice")).to_contain_text(f"Enrolled {MARKUP}")
    expect(page.locator("#samples li")).to_have_text([re.compile(r"Quality \d+ · \d+")] * 3)
    expect(page.locator("#samples image")).to_have_count(6)
    button(page, "Press the button").click()
    expect(page.locator("#simulator .notice")).to_contain_text(f"Accepted: {MARKUP}")
    assert_fits(page)
    page.get_by_label("Shown as").select_option("print")
    button(page, "Press the button").click()
    expect(page.locator("#simulator .notice")).to_contain_text("Denied")
    expect(page.locator("#hint")).to_contain_text("living eye")

    visit(page, "People")
    expect(page.get_by_role("rowheader")).to_have_text(MARKUP)
    assert_fits(page)
    visit(page, "Log")
    expect(page.locator("#lines .badge")).to_have_text(["Denied", "Accepted", "Done"])
    expect(page.get_by_role("rowheader", name=MARKUP)).to_have_count(2)
    assert_fits(page)
    visit(page, "Self-test")
    page.get_by_label("Simulated fault").select_option("camera_unplugged")
    button(page, "Run the self-test").click()
    expect(page.locator("#checks tr", has_text="Failed").first).to_contain_text("Camera")
    expect(page.locator("#problems")).to_contain_text("camera")
    assert_fits(page)


def test_by_keyboard_alone(page, running_reader):
    register = running_reader.register
    sign_in(page)
    tab_to(page, page.get_by_label("Who stands there")).press("ArrowDown")
    tab_to(page, page.get_by_label("Name", exact=True)).type("Zoë\n")
    expect(page.locator("#enrol .notice")).to_contain_text("Enrolled Zoë")
    tab_to(page, button(page, "Press the button")).press("Space")
    expect(page.locator("#simulator .notice")).to_contain_text("Accepted: Zoë")

    for name in [None] * 6 + ["Zoë"] * 5:
        register.refuse(name, FORGERY)
    tab_to(page, page.get_by_role("link", name="People")).press("Enter")
    expect(page.locator("#lock-outs")).to_contain_text(re.compile("identifies nobody.*One person must wait"))
    tab_to(page, page.get_by_label("Find a name")).type("zoe")
    tab_to(page, button(page, "Unlock Zoë")).press("Enter")
    expect(page.locator("#people-notice")).to_contain_text("Unlocked Zoë")
    assert not register.wait_s("Zoë")
    tab_to(page, button(page, "Unlock all")).press("Enter")
    expect(page.locator("#lock-outs")).to_contain_text("Nobody is locked out")
    tab_to(page, button(page, "Verify Zoë")).press("Enter")
    expect(page.locator("#people-notice")).to_contain_text("Accepted")

    for way_out in ("Escape", "Enter"):  # The safe choice has the focus.
        tab_to(page, button(page, "Remove Zoë")).press("Enter")
        page.keyboard.press(way_out)
        expect(page.get_by_role("dialog")).to_be_hidden()
    assert "Zoë" in register
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_label("out of the log")).press("Space")
    tab_to(page, button(page, "Remove")).press("Enter")
    expect(page.get_by_text("Nobody is enrolled yet")).to_be_visible()
    assert {line.name for line in register.log()} == {None}


@pytest.mark.parametrize("too_late", [False, True])
def test_cancelling_at_the_last_sample_tells_the_truth(page, running_reader, monkeypatch, too_late):
    register, enrol, clicked = running_reader.register, running_reader.register.enrol, threading.Event()

    def enrol_round_the_click(*arguments, cancelled, **named):
        if too_late:
            enrolled = enrol(*arguments, **named)
            clicked.wait(30)
            return enrolled
        eventually(cancelled)
        return enrol(*arguments, cancelled=cancelled, **named)

    monkeypatch.setattr(register, "enrol", enrol_round_the_click)
    sign_in(page)
    page.get_by_label("Name", exact=True).fill("visitor-1")
    button(page, "Enrol").dblclick()
    expect(page.locator("#enrol .notice")).to_contain_text("Sample 3 of 3")
    button(page, "Cancel").click()
    clicked.set()
    expect(page.locator("#enrol .notice")).to_contain_text("too late" if too_late else "Nobody was enrolled")
    assert ("visitor-1" in register) == too_late


def test_the_simulators_controls_reach_it_and_an_enrolment_can_be_cancelled(page, running_reader):
    sign_in(page)
    page.get_by_label("Stands at").fill("400")
    expect(page.locator("#hint")).to_contain_text("Come closer")
    page.get_by_label("Name", exact=True).fill("visitor-1")
    button(page, "Enrol").click()
    expect(page.locator("#enrol .notice")).to_contain_text("Come closer")
    button(page, "Cancel").click()
    expect(page.locator("#enrol .notice")).to_contain_text("Cancelled")

    page.get_by_label("Glasses").check()
    page.get_by_label("Sunlight").check()
    page.get_by_label("Who stands there").select_option("Nobody")
    expect(page.locator("#hint")).to_contain_text("No eye")
    scene = running_reader.simulator.scene
    assert (scene.subject, scene.glasses, scene.sunlight) == (None, True, 1)
    page.reload()
    expect(page.get_by_label("Glasses")).to_be_checked()
    assert running_reader.register.people() == []


def test_the_leds_stop_when_nobody_watches(page, running_reader):
    simulator = running_reader.simulator

    def assert_dark_until(resume):
        expect(page.locator("#veil")).to_contain_text("Paused")
        since_ns = simulator.clock.now_ns()
        eventually(lambda: simulator.clock.now_ns() > since_ns + 2e9)
        assert simulator.pin("right_led").history.pulses(since_ns) == []
        resume()
        expect(page.locator("#hint")).to_contain_text("Well placed")
        assert simulator.pin("right_led").history.pulses(since_ns)

    def hide(hidden):
        page.evaluate(
            "value => Object.defineProperty(document, 'hidden', {value, configurable: true}) && 0", hidden
        )

    page.clock.install()
    sign_in(page)
    expect(page.locator("#hint")).to_contain_text("Well placed")  # Until then, the veil may be an old one.
    button(page, "Pause").click()
    assert_dark_until(button(page, "Resume").click)
    visit(page, "Log")
    assert_dark_until(lambda: visit(page, "Live"))
    hide(True)
    assert_dark_until(lambda: hide(False))
    page.clock.fast_forward("11:00")
    assert_dark_until(lambda: page.keyboard.press("Shift"))


def test_a_damaged_record_is_shown_and_can_be_removed(page, running_reader):
    store = running_reader.register.store
    put_made_up(store, "visitor-1")
    store.rows("UPDATE people SET sealed = zeroblob(99)")
    put_made_up(store, "visitor-2")
    (id,) = running_reader.register.roll().damaged
    sign_in(page)
    visit(page, "People")
    expect(page.get_by_role("row", name=id)).to_contain_text("Damaged")
    expect(button(page, "Verify visitor-2")).to_be_visible()
    button(page, f"Remove {id}").click()
    button(page, "Remove").click()
    expect(page.locator("#head-count")).to_have_text("1")
