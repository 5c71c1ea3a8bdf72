"""People, the log, backups and settings."""

import csv
import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from iriscap import Register
from iriscap.access import Origin, acting, audit
from iriscap.access.site_policy import SitePolicy
from tests.access.visitors import PASSPHRASE, enrol, put_made_up
from tests.service.console.browser.pages import (
    FORGERY,
    assert_fits,
    button,
    downloaded,
    shows,
    sign_in,
    visit,
)

pytestmark = pytest.mark.long

OBRIEN = "O\N{RIGHT SINGLE QUOTATION MARK}Brien"
ZONES = ("America/Chicago", "Europe/Oslo", "Asia/Tokyo")
NAMES = ("Alice Johnson", OBRIEN, "Søren")


def names_in(page, selector):
    return expect(page.locator(f"{selector} bdi"))


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(40):
        if target.evaluate("element => element.matches(':focus-visible')"):
            return page.keyboard
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {target}")


def test_people_follows_the_reader_and_finds_names_in_plain_spelling(page, register):
    shows(sign_in(page, "people"), "#everyone", "Nobody is enrolled yet")
    with Register.open(register.store.folder) as elsewhere:
        for name in (*NAMES, *(f"visitor-{number:02}" for number in range(60))):
            put_made_up(elsewhere.store, name, 10)
    shows(page, "#head-count", "^63$")
    names_in(page, "#everyone").to_have_count(50)
    button(page, "Show more").click()
    visit(page, "visitor-59")
    button(page, "Verify").click()
    expect(page.locator("#person-notice")).to_be_in_viewport()
    register.remove("visitor-59")
    shows(page, "#person-failure", "no longer enrolled")

    visit(page, "People")
    for search, name in (("soren", "Søren"), ("o'brien", OBRIEN), ("alice john", "Alice Johnson")):
        page.get_by_label("Find a name").fill(search)
        names_in(page, "#everyone").to_have_text([name])
    page.get_by_label("Find a name").fill("")
    page.get_by_label("Whom to show").select_option("Locked out")
    shows(page, "#everyone", "Nobody fits")
    for _ in range(6):
        register.refuse("Søren", FORGERY)
    shows(page, "#lock-outs", "1 person is locked out")
    visit(page, "Søren")
    shows(page, "#standing", r"again in \d+ s")
    expect(page.locator("#standing")).not_to_have_text(page.locator("#standing").text_content())
    button(page, "Unlock").click()
    shows(page, "#standing", "Welcome")


def test_terms_cards_groups_a_new_name_suspension_and_an_export(page, register):
    SitePolicy(groups=("workshop",)).keep(register.store)
    enrol(register, 1)
    visit(sign_in(page, "people"), "visitor-1")
    form = page.locator("#terms")
    form.get_by_label("Hours", exact=True).fill("now and then")
    button(page, "Save").click()
    expect(page.locator("#person-notice")).to_have_attribute("data-tone", "bad")
    expect(page.locator("#person-notice")).to_be_in_viewport()

    typed = {"Hours": "Mon-Fri 08:00-18:00", "Last day": "1 Mar 2020", "Member number": "007", "Card": "324"}
    typed |= {"Door groups": "workshop, office", "Name": "Zoë", "How they gave": "Signed form"}
    for label, text in typed.items():
        form.get_by_label(re.compile(f"^{label}")).fill(text)
    register.amend("visitor-1", note="From elsewhere")
    expect(form.get_by_label("Note")).to_have_value("From elsewhere")
    button(page, "Save").click()
    shows(page, "#person-notice", "Saved. No door is in the group office")
    shows(page, "#record", "Zoë.*Lapsed.*Formerly visitor-1.*Recorded by administrator")
    kept = register.person("Zoë").as_dict()
    keys = ("valid_until", "hours", "member_number", "card", "groups", "note")
    expected = ["2020-03-01", "Mon-Fri 08:00-18:00", "007", 324, ["office", "workshop"], "From elsewhere"]
    assert [kept[key] for key in keys] == expected
    assert_fits(page)

    for label in ("Hours", "Last day", "Card"):
        form.get_by_label(re.compile(f"^{label}")).fill("")
    button(page, "Save").click()
    shows(page, "#standing", "Welcome")
    shows(page, "#person-notice", "Saved")
    assert register.person("Zoë").card is None
    for action, standing in (("Suspend", "Suspended"), ("Resume", "Welcome")):
        button(page, action).click()
        shows(page, "#person-notice", action)
        shows(page, "#standing", standing)
    export = downloaded(page, "Export").read_text()
    assert all(fact in export for fact in ("Zoë", "Signed form", "data:image"))
    assert register.log(last=1)[0].by == "administrator"


def test_saving_one_field_leaves_text_of_several_lines_as_it_is(page, register):
    put_made_up(register.store, "visitor-1")
    before = register.amend("visitor-1", note="Lathe\nLaser", consent="Signed form\nBlue folder")
    visit(sign_in(page, "people"), "visitor-1")
    page.get_by_label("Member number").fill("7")
    button(page, "Save").click()
    shows(page, "#person-notice", "Saved")
    after = register.person("visitor-1")
    assert (after.member_number, after.note, after.consent) == ("7", before.note, before.consent)


def test_someone_who_is_meant_for_other_doors_is_not_shown_as_welcome(page, register):
    SitePolicy(groups=("workshop",)).keep(register.store)
    put_made_up(register.store, "visitor-1")
    register.set_groups("visitor-1", ["office"])
    register.rename("visitor-1", "Zoë")
    sign_in(page, "people").get_by_label("Find a name").fill("visitor")
    shows(page, "#everyone", "Zoë.*Not this door")
    register.set_groups("Zoë", ["workshop"])
    shows(page, "#everyone", "Zoë.*Welcome")


def test_a_removal_by_keyboard_alone_and_of_a_damaged_record(page, register):
    put_made_up(register.store, "visitor-1")
    register.store.rows("UPDATE people SET sealed = zeroblob(99)")
    put_made_up(register.store, "Zoë")
    register.suspend("Zoë")
    (damaged,) = register.roll().damaged
    sign_in(page, "people")
    tab_to(page, page.get_by_role("link", name="Zoë")).press("Enter")
    for way_out in ("Escape", "Enter"):  # The safe choice has the focus.
        tab_to(page, button(page, "Remove…")).press("Enter")
        page.keyboard.press(way_out)
        expect(page.get_by_role("dialog")).to_be_hidden()
    assert "Zoë" in register
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_label("out of the log")).press("Space")
    tab_to(page, button(page, "Remove")).press("Enter")
    shows(page, "#people-notice", "Removed Zoë")
    assert {line.name for line in register.log()} == {None}

    expect(page.get_by_role("row", name=damaged)).to_contain_text("Damaged")
    button(page, f"Remove {damaged}").click()
    button(page, "Remove").click()
    shows(page, "#everyone", "Nobody is enrolled yet")


def test_the_log_has_today_at_a_glance_and_exports_what_is_filtered(page, register, monkeypatch):
    def attempt(name, outcome, source=Origin.BUTTON):
        with acting("", source):
            audit.note(register.store, "identify", name, outcome=outcome)

    # A zone in which it is daytime, so that no run straddles midnight.
    register.configure(time_zone=min(ZONES, key=lambda zone: abs(datetime.now(ZoneInfo(zone)).hour - 12)))
    now = register.now().time
    for name in (*NAMES, "Alice"):
        put_made_up(register.store, name, 10)
    with monkeypatch.context() as patch:
        patch.setattr(audit, "wall_time", lambda: now - timedelta(days=3))
        attempt(OBRIEN, "accepted")
    for name in ("Alice Johnson", "Søren", "Alice Johnson", "Alice"):
        attempt(name, "accepted")
    attempt(OBRIEN, "accepted", Origin.TEST)
    arrived = register.log(name="Søren")[0].time
    shows(sign_in(page, "log"), "#today", rf"3 people came in.*Søren\s*{arrived:%H:%M}")
    attempt(None, "denied")
    attempt(None, "fault")
    expect(page.locator("#today b")).to_have_text(["4", "1", "1"])
    assert_fits(page)

    page.get_by_label("Who", exact=True).fill("alice")
    names_in(page, "#lines").to_have_text(["Alice", "Alice Johnson", "Alice Johnson"])
    with downloaded(page, "Export these").open(encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file)] == ["Alice Johnson", "Alice Johnson", "Alice"]
    button(page, "Show all").click()
    page.get_by_label("Until").fill(f"{now - timedelta(days=1):%Y-%m-%d}")
    names_in(page, "#lines").to_have_text([OBRIEN])
    page.get_by_role("button", name="turned away").click()
    expect(page.locator("#lines .badge")).to_have_text(["Turned away"])

    visit(page, "People")
    visit(page, "Alice")
    button(page, "Show their log").click()
    names_in(page, "#lines").to_have_text(["Alice"])


def test_a_backup_a_restore_and_the_settings(page, register, service_home, tmp_path):
    with Register.open(tmp_path / "other") as other:
        enrol(other, 2)
        other.backup(tmp_path / "theirs", PASSPHRASE + "é")
    enrol(register, 1)
    shows(sign_in(page, "settings"), "#last-backup", "No backup has been made")
    page.get_by_label("A passphrase").fill(PASSPHRASE)
    page.get_by_label("The same again").fill("another")
    button(page, "Download a backup").click()
    shows(page, "#backup .notice", "differ")
    page.get_by_label("The same again").fill(PASSPHRASE)
    with Register.open(tmp_path / "blank") as blank:
        assert blank.restore(downloaded(page, "Download a backup"), PASSPHRASE).people == ("visitor-1",)
    shows(page, "#last-backup", "The last was made on")

    page.get_by_label("The backup").set_input_files(tmp_path / "theirs")
    for passphrase, answer in (("a wrong one", "^ ?That file"), (PASSPHRASE + "é", "Restored 1 person")):
        page.get_by_label("Its passphrase").fill(passphrase)
        button(page, "Restore").click()
        shows(page, "#restore .notice", answer)
    assert "visitor-2" in register and not (service_home / "transfer").exists()
    shows(page, "#last-backup", "People have changed since")
    assert_fits(page)

    page.get_by_label("Time zone").fill("Asia/Tokyo")
    page.get_by_label("Days to keep").fill("90")
    page.once("dialog", lambda question: question.accept())
    button(page, "Save").click()
    shows(page, "#choices .notice", "Saved")
    assert (register.settings().time_zone, register.settings().log_days) == ("Asia/Tokyo", 90)
