"""The live view, the simulator's panel and enrolment."""

import re
import threading

import pytest
from playwright.sync_api import expect

from iriscap import DeviceFault
from iriscap.config import Access
from tests.service.console.browser.pages import MARKUP, SIZES, assert_fits, button, shows, sign_in, visit
from tests.service.console.clients import PATIENCE_S, eventually

pytestmark = pytest.mark.long

STEPS = ("before any sample", 1, 2, 3, "in the write")


def start_enrolling(page, name="visitor-1"):
    page.locator("#enrol").get_by_label("Name").fill(name)
    button(page, "Enrol").dblclick()


def test_the_tour(page, register):
    shows(sign_in(page), "#hint", "Well placed")
    for mark, number in ((".band", 1), (".glints", 2), ("circle", 4)):
        expect(page.locator(f"#frame {mark}")).to_have_count(number)
    for meter, reading in (("Distance", r"^(2[89]|3[01])\d mm"), ("Focus", r"^0\.\d\d mm")):
        expect(page.get_by_role("meter", name=meter)).to_have_attribute("aria-valuetext", re.compile(reading))

    page.get_by_label("They agree").check()
    start_enrolling(page, MARKUP)
    shows(page, "#enrol .notice", re.escape(f"Enrolled {MARKUP}"))
    expect(page.locator("#samples image")).to_have_count(6)
    assert register.person(MARKUP).consent.by == "administrator"
    button(page, "Press the button").click()
    shows(page, "#simulator .notice", re.escape(f"Let in: {MARKUP}"))
    assert_fits(page)

    page.get_by_label("Who stands there").select_option("Person 2")
    button(page, "Identify").click()
    shows(page, "#try .notice", r"^Turned away. These eyes were not recognised.\s*Details$")
    page.locator("#try").get_by_text("Details").click()
    shows(page, "#try .notice", r"Difference between the irises: 0\.\d+, limit")
    page.get_by_label("Shown as").select_option("print")
    button(page, "Press the button").click()
    shows(page, "#simulator .notice", r"Turned away. This looks like a photo\D*$")

    visit(page, "Log")
    shows(page, "#lines", "Turned away.*The button.*Turned away.*A test.*Let in.*The button.*Enrolled")
    expect(page.locator("#today b")).to_have_text(["1", "1", "0"])
    assert_fits(page)
    visit(page, "People")
    expect(page.get_by_role("rowheader")).to_have_text(MARKUP)
    assert_fits(page)
    visit(page, MARKUP)
    button(page, "Verify").click()
    expect(page.locator("#person-notice")).to_be_in_viewport()
    shows(page, "#person-notice", "photo")
    assert_fits(page)


class Hold:
    """Stops each enrolment at one step until it is cancelled, however slowly the browser runs."""

    def __init__(self, reader, monkeypatch):
        self.step, self.reached = None, threading.Event()
        enrol = reader.enrol

        def held(name, on_progress, cancelled, **options):
            def pass_by(step):
                if step == self.step:
                    self.reached.set()
                    eventually(cancelled)

            def tell(progress):
                on_progress(progress)
                pass_by(progress.taken)

            pass_by("before any sample")
            enrolled = enrol(name, tell, cancelled=cancelled, **options)
            pass_by("in the write")
            return enrolled

        monkeypatch.setattr(reader, "enrol", held)

    def at(self, step, start):
        self.step = step
        self.reached.clear()
        start()
        assert self.reached.wait(PATIENCE_S)


@pytest.mark.parametrize("way_out", ["cancel", "leave"])
def test_whoever_leaves_at_any_step_enrols_nobody(
    page, admin, running_reader, register, monkeypatch, way_out
):
    hold = Hold(running_reader, monkeypatch)
    sign_in(page)
    for step in STEPS:
        button(page, "Pause").click()
        hold.at(step, lambda: start_enrolling(page))
        assert ("visitor-1" in register) == (step == "in the write")
        if way_out == "cancel":
            button(page, "Cancel").click()
            shows(page, "#enrol .notice", "Cancelled. Nobody was enrolled")
            button(page, "Resume").click()
        else:
            page.reload()  # It hangs up as closing the tab does, and keeps the session.
            admin.post("/api/identify")  # It waits for the camera, and so for the enrolment.
            eventually(lambda: "visitor-1" not in register)
        assert register.people() == []


def test_closing_the_tab_in_the_write_enrols_nobody(page, running_reader, register, monkeypatch):
    Hold(running_reader, monkeypatch).at("in the write", lambda: start_enrolling(sign_in(page)))
    assert "visitor-1" in register
    page.close()
    eventually(lambda: "visitor-1" not in register)


def test_an_enrolment_that_runs_out_of_time_says_so(page, running_reader, monkeypatch):
    monkeypatch.setattr(running_reader.controller, "_access", Access.model_construct(enrolment_s=1))
    sign_in(page).get_by_label("Who stands there").select_option("Nobody")
    shows(page, "#hint", "No eye")
    start_enrolling(page)
    shows(page, "#enrol .notice", r"^Nobody was enrolled. No eye was seen\D*$")


def test_one_eye_is_a_warning_with_the_other_on_offer_and_samples_can_be_replaced(
    page, running_reader, register, monkeypatch
):
    sign_in(page).get_by_label("Across").fill("60")
    shows(page, "#hint", "only one eye")
    start_enrolling(page)
    shows(page, "#enrol", "Add the other eye.*with one eye only")
    page.get_by_label("Across").fill("-60")
    eventually(lambda: running_reader.simulator.scene.offset_mm[0] < 0)
    button(page, "Start").click()
    shows(page, "#enrol .notice", "Both eyes are stored")
    assert register.person("visitor-1").eyes == 2

    page.get_by_label("Across").fill("0")
    visit(page, "People")
    visit(page, "visitor-1")
    button(page, "Enrol again").click()
    expect(button(page, "Start")).to_be_in_viewport()
    store, hold = register.store.people, Hold(running_reader, monkeypatch)
    before = store.samples(id := register.person("visitor-1").id)
    for step, words in ((3, "Cancelled. Nothing was changed"), ("in the write", "too late to cancel")):
        hold.at(step, button(page, "Start").click)
        button(page, "Cancel").click()
        shows(page, "#enrol .notice", words)
        assert (store.samples(id) == before) == (step == 3)


def test_a_view_that_races_an_enrolment_is_never_shown_as_live(page, admin, running_reader):
    shows(sign_in(page), "#hint", "Well placed")
    view = eventually(lambda: (reply := admin.post("/api/preview")).json()["ready"] and reply.text)
    with page.expect_request("**/api/preview"):
        held = []
        page.route("**/api/preview", lambda route: held.append(route))
    shows(page, "#veil", "Waiting for a picture")  # Though its request has had no answer.
    shows(page, "#hint", "No live picture")

    running_reader.simulator.present(None)
    start_enrolling(page)
    shows(page, "#veil", "Enrolling")
    observer = "new MutationObserver(() => (window.bared ||= !veil.textContent))"
    page.locator("#veil").evaluate(f"veil => {observer}.observe(veil, {{childList: true}})")
    with page.expect_request_finished(lambda request: request.url.endswith("preview")):
        held.pop().fulfill(body=view)  # Taken before the enrolment, and delivered during it.
    button(page, "Cancel").click()
    shows(page, "#enrol .notice", "Cancelled")
    assert not page.evaluate("window.bared")


def test_the_simulators_panel_raises_every_hint_and_a_second_tab_follows(console, new_page):
    page, other = (sign_in(new_page(console.url, size)) for size in SIZES.values())
    button(other, "Pause").click()
    for control, value, usual, hint in (
        ("Away", "480", "300", "Come closer"),
        ("Away", "170", "300", "further away"),
        ("Up", "-30", "0", "Move up"),
        ("Up", "30", "0", "Move down"),
        ("With", "glare", "", "Glare"),
        ("With", "harsh_sun", "", "Too bright"),
        ("With", "moving", "", "Hold still"),
        ("With", "squinting", "", "Open your eye"),
        ("With", "blurred", "", "out of focus"),
    ):
        field, twin = (
            each.locator("#simulator").get_by_label(re.compile(f"^{control}")) for each in (page, other)
        )
        choose = field.select_option if control == "With" else field.fill
        choose(value)
        shows(page, "#hint", hint)
        expect(twin).to_have_value(value)
        choose(usual)
    page.get_by_label(re.compile("^With")).select_option("wide_pupils")
    start_enrolling(page)
    shows(page, "#enrol .notice", "pupil is too wide")
    button(page, "Cancel").click()
    shows(page, "#enrol .notice", "Cancelled")


def test_a_site_that_is_away_is_not_taken_for_a_failed_enrolment(page, register, monkeypatch):
    def away(*_):
        raise DeviceFault("The doors do not know yet. The change is kept here.")

    monkeypatch.setattr("iriscap.service.api.publish", away)
    start_enrolling(sign_in(page))
    shows(page, "#enrol .notice", "^ ?The doors do not know yet")
    assert "visitor-1" in register
