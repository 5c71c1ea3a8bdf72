"""Signing in, and a header that tells the truth."""

import signal

import pytest
from playwright.sync_api import expect

from iriscap.config import Access
from iriscap.service import monitor
from iriscap.service.api import Api
from iriscap.service.console import certificate, folder, password
from iriscap.service.console.server import serving
from iriscap.service.console.settings import Endpoint
from tests.access.visitors import put_made_up
from tests.service.console.browser.pages import FORGERY, SIZES, assert_fits, button, shows, sign_in, visit
from tests.service.console.clients import PASSWORD, eventually
from tests.service.test_run import service

pytestmark = pytest.mark.long


def test_locked_then_a_wrong_password_then_in_and_out_with_the_reason(page):
    page.goto("/")
    expect(page.get_by_text("sudo iriscap setup")).to_be_visible()
    password.store("another password")
    page.reload()
    expect(page.get_by_label("Password", exact=True)).to_be_focused()
    expect(page.get_by_label("Your name")).to_be_hidden()
    page.keyboard.type(PASSWORD + "\n")
    shows(page, "#entrance", "not the password")

    password.store(PASSWORD)
    sign_in(page, "log").reload()
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("#sign-in")).to_be_visible()
    expect(page.locator("#entrance .notice")).to_be_hidden()
    sign_in(page, "log")
    password.store("another password")
    shows(page, "#entrance", "your password has been changed")


def test_over_https_a_named_administrator_works_and_a_restart_is_explained(
    running_reader, register, size, new_page, monkeypatch
):
    monkeypatch.setattr(Endpoint, "needs_tls", True)  # So that the test stays on loopback.
    folder.save(certificate.FILE, certificate.self_signed(["127.0.0.1"]))
    put_made_up(register.store, "visitor-1")
    with serving(Api(running_reader), Endpoint(port=0)) as console:
        page = sign_in(new_page(console.url, size, ignore_https_errors=True), "people", name="Keeper Ö")
        assert page.url.startswith("https:")
        visit(page, "visitor-1")
        button(page, "Suspend").click()
        shows(page, "#standing", "Suspended")
        button(page, "Show their log").click()
        shows(page, "#lines", "Suspended.*visitor-1.*The console, by Keeper Ö")
        visit(page, "Live")
        shows(page, "#hint", "Well placed")
    shows(page, "#state", "No answer")
    with serving(Api(running_reader), console):
        shows(page, "#entrance", "The reader has restarted")


def test_a_hung_service_shows_within_seconds_and_no_request_waits_for_ever(service_home, new_page):
    with service(service_home, "--console-port", "0") as (process, _):
        url = next(line for line in process.stderr if "http" in line).split()[-1]
        pages = [sign_in(new_page(url, size)) for size in SIZES.values()]
        for page in pages:
            shows(page, "#state", "Ready")
        process.send_signal(signal.SIGSTOP)
        for page in pages:
            button(page, "Identify").click()
        for page in pages:
            shows(page, "#state", "No answer")
            shows(page, "#veil", "does not answer")
            expect(page.get_by_text("What you see is from")).to_be_in_viewport()
            assert_fits(page)
        for page in pages:
            shows(page, "#try", "did not answer")
        process.send_signal(signal.SIGCONT)
        for page in pages:
            shows(page, "#state", "Ready")
            expect(page.locator("#silence")).to_be_empty()


def test_silence_shows_after_4_seconds_by_the_pages_clock(page):
    page.clock.install()
    shows(sign_in(page, "log"), "#state", "Ready")
    page.route("**/state", lambda _: None)
    page.evaluate("import('/static/api.js').then((api) => api.giveUp())")
    page.clock.fast_forward(4000)
    page.clock.run_for(300)
    assert page.locator("#state").inner_text() == "No answer"


def test_the_header_says_when_the_door_cannot_work(page, running_reader, register, monkeypatch):
    simulator, controller = running_reader.simulator, running_reader.controller
    monkeypatch.setattr(monitor, "STUCK_S", 0.5)
    put_made_up(register.store, "visitor-1")
    shows(sign_in(page, "log"), "#state", "Ready")

    simulator.inject("button_stuck")
    shows(page, "#problems", "The button is stuck")
    shows(page, "#state", "Door not working")
    simulator.repair()
    shows(page, "#state", "Ready")

    with monkeypatch.context() as patch, controller.testing():  # The reader's loop gets no turn.
        patch.setattr(monitor, "HUNG_S", 0.5)
        shows(page, "#problems", "stopped taking pictures")
        shows(page, "#state", "Door not working")

    owned = running_reader.config.model_copy(update={"access": Access(owner="visitor-1")})
    monkeypatch.setattr(running_reader, "config", owned)
    for _ in range(7):
        register.refuse("visitor-1", FORGERY)
    shows(page, "#problems", "visitor-1 is locked out")
    shows(page, "#state", r"Locked out for \d+ s")
    first = page.locator("#state").inner_text()
    expect(page.locator("#state")).not_to_have_text(first)
    assert_fits(page)
    button(page, "Unlock").click()
    shows(page, "#state", "Ready")

    monkeypatch.setattr("iriscap.access.timekeeping.clock_is_set", lambda: False)
    shows(page, "#problems", "cannot be sure of the time")
    register.amend("visitor-1", valid_from="2020-01-01")
    shows(page, "#problems", "only for visitor-1, who may not come in")
    page.get_by_role("button", name="is right").click()
    shows(page, "#state", "Ready")


def test_a_dead_led_shows_until_a_test_that_could_find_it_passes(page, running_reader):
    simulator = running_reader.simulator
    simulator.inject("left_led_dead")
    shows(sign_in(page), "#problems", "wrong with the left LED")
    shows(page, "#state", "Door not working")

    visit(page, "Run the self-test")
    simulator.present(None)
    page.get_by_label("Nobody is at the reader").check()
    button(page, "Run the self-test").click()
    shows(page, "#last-test", r"not tested: .*left LED.*Tested on .* at \d\d:\d\d")
    shows(page, "#state", "Door not working")
    assert_fits(page)

    page.get_by_label("Simulated fault").select_option("None")
    eventually(lambda: not simulator.faults)
    Api(running_reader).present(person=1)
    page.get_by_label("Nobody is at the reader").uncheck()
    button(page, "Run the self-test").click()
    shows(page, "#last-test", "The reader is in order")
    shows(page, "#state", "Ready")
    expect(page.locator("#problems")).to_be_hidden()


def test_a_page_that_nobody_watches_says_that_it_is_paused_and_the_leds_stop(page, running_reader):
    simulator = running_reader.simulator

    def assert_dark_until(resume):
        expect(page.locator("#veil")).to_contain_text("Paused")
        eventually(lambda: not simulator.pin("right_led").history.pulses(simulator.clock.now_ns() - 10**9))
        since_ns = simulator.clock.now_ns()
        resume()
        shows(page, "#hint", "Well placed")
        assert simulator.pin("right_led").history.pulses(since_ns)

    def hide(hidden):
        script = "value => Object.defineProperty(document, 'hidden', {value, configurable: true}) && 0"
        page.evaluate(script, hidden)

    page.clock.install()
    shows(sign_in(page), "#hint", "Well placed")
    button(page, "Pause").click()
    assert_dark_until(button(page, "Resume").click)
    visit(page, "Log")
    assert_dark_until(lambda: visit(page, "Live"))
    hide(True)
    assert_dark_until(lambda: hide(False))
    page.clock.fast_forward("11:00")
    shows(page, "#state", "Paused")
    shows(page, "#silence", "This page is paused")
    assert_dark_until(lambda: page.keyboard.press("Shift"))
