"""Hours, dates and names as people type them."""

from contextlib import suppress
from datetime import date, datetime
from itertools import permutations
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iriscap import BadInput
from iriscap.access.dates import read_when
from iriscap.access.hours import read_hours
from iriscap.access.names import finder

OSLO = ZoneInfo("Europe/Oslo")
NOW = datetime(2027, 3, 10, 14, 30, tzinfo=OSLO)
OFFICE = "Mon-Fri 08:00-18:00"
HOURS = {
    OFFICE: [
        *("mon-fri 8-18", "Mon \u2013 Fri 8:00 \u2013 18:00", "MO-FR 08.00-18.00", "Mon-Fri: 0800-1800"),
        *("Monday to Friday, 8am to 6pm", "weekdays from 8 a.m. until 6 p.m.", "8-18 Mon-Fri", "M-F 8-6pm"),
        *("Mon.-Fri. 8h-18h", "Mon,Tue,Wed,Thurs,Fri 8h00-18h00", "Mon\u2013Fri\u00a008:00:00\u201318:00:00"),
        *("Mon-Fri 8am-6", "Mon-Fri 8:00\u202fAM - 6:00\u202fPM", " Mon-Fri 800-1800; "),
    ],
    "Mon-Fri 08:00-18:00; Sat 10:00-14:00": [
        *("Mon-Fri 8-18, Sat 10-14", "Mon-Fri 8-18 Sat 10am-2pm", "Sat 10-14\nMon-Fri 8-18"),
        "8-18 on weekdays and 10-14 on Saturdays",
    ],
    "Mon, Wed, Fri 09:00-12:00, 13:00-17:00": ["Mon/Wed/Fri 9-noon & 1-5pm"],
    "Mon-Sun 22:00-06:00": ["22-6", "10pm-6am", "daily 22:00-6:00", "10-6am every day"],
    "Fri 18:00-24:00": ["Fri 18:00-00:00", "Fridays 6pm-midnight", "Fri 18-24", "Fri 18h-24h"],
    "Sat-Sun 00:00-24:00": ["weekends", "Sat and Sun", "Sat-Sun all day", "Sat-Sun 24h"],
    "Mon, Fri-Sun 12:00-13:00": ["Fri-Mon 12-1pm"],
    "Mon-Sun 00:00-24:00": ["24/7"],
    "Fri 9:00pm-10:30am": ["Fri 9pm-10:30am", "Fri 21h-10h30"],
    "Sat 9:00am-1:00am": ["Sat 9am-1am"],
    "Tue 06:00-09:00": ["Tue 06-09", "Tue 6-9am"],
}


@pytest.mark.parametrize("meant", HOURS)
def test_hours_in_any_common_spelling(meant):
    assert {text: str(read_hours(text)) for text in HOURS[meant]} == dict.fromkeys(HOURS[meant], meant)
    assert str(read_hours(meant)) == meant


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Mon-Fri 9-5", "same day, or the next"),
        ("Mon-Fri 9:00-5:30", "same day, or the next"),
        ("Mon-Fri 09:00-5:00", "same day, or the next"),
        ("Mon-Fri 09:00-05:00", "same day, or the next"),
        ("Mon-Fri 9-12, 1-5", "before noon or after it"),
        ("Tue 6:30-9", "before noon or after it"),
        ("Mon 12-1", "same day, or the next"),
        ("Mon 13-5", "same day, or the next"),
        ("Mon 18-12", "same day, or the next"),
        ("Mon 08:00-08:00", "ends when it begins"),
        ("Mon 8-25", "no time of day"),
        ("Mon 8:61-9", "no time of day"),
        ("Mon 8", "neither a day nor a span"),
        ("T 8-18", "no day of the week"),
        ("Mon-Fri 8-18 except Wed", "no day of the week"),
        ("Mon-Fri 8-18, Sat closed", "no day of the week"),
        ("Mon-Fri 8-18, Sat", "have no times"),
        ("Mon 8-12; 14-18", "have no days"),
        ("Mon-Fri 8-18 UTC", "no day of the week"),
        (";", "no day or time"),
        (",".join(f"{hour:02}-{hour + 1},{hour:02}-{hour + 2}" for hour in range(22)), "too many spans"),
    ],
)
def test_hours_that_could_mean_two_things_or_nothing_are_refused(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_hours(text)


WORDS = st.sampled_from([*"0123456789-:., ;/h", "mon", "fri", "am", "pm", "noon", "mar", "2027", "24", "d"])


@given(st.lists(WORDS, max_size=12).map("".join))
def test_any_text_is_read_or_refused_and_hours_read_back_the_same(text):
    with suppress(BadInput):
        read_when(text, NOW)
    try:
        hours = read_hours(text)
    except BadInput:
        return
    assert read_hours(str(hours)) == hours


def test_every_span_that_can_be_stored_can_be_read_at_the_door():
    halves = [
        f"{hour}:{minute}{half}" for half in ("am", "pm") for hour in range(1, 13) for minute in ("00", "30")
    ]
    for start, end in permutations(halves, 2):
        hours = read_hours(f"Fri {start}-{end}")
        assert read_hours(str(hours)) == hours


def test_a_span_of_time_after_a_date_is_not_taken_for_an_offset_from_utc():
    for text in ("2027-03-31 09:00-17:00", "2027-03-31 09:00-12", "2027-03-31 09-17", "2027-03-31 0900-1700"):
        with pytest.raises(BadInput, match="span of time"):
            read_when(text, NOW)
    for text in ("2027-03-31T09:00-07:00", "2027-03-31 09:00:00-07:00"):
        assert read_when(text, NOW) == datetime(2027, 3, 31, 18, tzinfo=OSLO)


DATES = {
    date(2027, 3, 31): [
        *("2027-03-31", "2027/3/31", "20270331", "31/03/2027", "3/31/2027", "31.3.2027", "31-Mar-2027"),
        *("31 March 2027", "March 31st, 2027", "Wed, 31 Mar 2027", "the 31st of march 2027", "2027年3月31日"),
        *("in 3 weeks", "+21d", "21 days", " 2027\u201303\u201331 "),
    ],
    date(2027, 4, 4): ["04/04/2027"],
    date(2027, 9, 1): ["1 Sept 2027"],
    date(2028, 3, 10): ["in 1 year", "12 months", "+1y"],
    date(2027, 3, 9): ["Yesterday", "1 day ago"],
    datetime(2027, 3, 31, 18, tzinfo=OSLO): [
        *("2027-03-31 18:00", "2027-03-31T18:00:00", "2027-03-31T16:00Z", "31 Mar 2027 at 6pm"),
        *("3/31/2027 6:00:00 PM", "31.03.2027, 18:00"),
    ],
    datetime(2027, 3, 10, 17, tzinfo=OSLO): ["17:00", "today 5 pm", "in 150 min"],
}


@pytest.mark.parametrize("meant", DATES)
def test_dates_in_any_common_spelling(meant):
    assert {text: read_when(text, NOW) for text in DATES[meant]} == dict.fromkeys(DATES[meant], meant)


def test_a_month_from_the_31st_ends_with_a_shorter_month():
    assert read_when("in 1 month", NOW.replace(month=1, day=31)) == date(2027, 2, 28)
    assert read_when("1 month", NOW.replace(day=31), past=True) == date(2027, 2, 28)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("01/02/2027", "2 January or 1 February"),
        ("31/12/27", "four digits"),
        ("31 March", "four digits"),
        ("2027-03", "four digits"),
        ("46477", "four digits"),
        ("2027-02-29", "no such day"),
        ("Mon 31 March 2027", "no such day"),
        ("2027-03-31 25:00", "no time of day"),
        ("0027-03-31", "its year"),
        ("9999-12-31", "its year"),
        ("in 99999 years", "year"),
        (5, "neither text nor a date"),
    ],
)
def test_dates_that_could_mean_two_days_or_none_are_refused(text, cause):
    with pytest.raises(BadInput, match=cause):
        read_when(text, NOW)


@pytest.mark.parametrize(
    ("name", "queries"),
    [
        ("Alice Johnson", ["Alice", "alice johnson", "JOHN", "Johnson, Alice", " lic "]),
        ("Søren Müller", ["soren", "soeren", "SØREN", "mueller", "muller", "Mu\u0308ller"]),
        ("Siobhán O\u2019Brien", ["o'brien", "obrien", "o brien", "siobhan"]),
        ("Anne-Marie Strauß", ["anne marie", "annemarie", "strauss"]),
        ("Łukasz İnan", ["lukasz", "inan"]),
        ("Иван 山田", ["иван", "ivan", "山田"]),
    ],
)
def test_part_of_a_name_is_found_in_any_case_and_plain_spelling(name, queries):
    assert [query for query in queries if not finder(query)(name)] == []
    assert not any(finder(query)(name) for query in ("bob", f"{name} bob", "%", "?"))
