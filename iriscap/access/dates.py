"""Days and times, read as people write them. One that could mean two days is refused."""

import re
import unicodedata
from calendar import monthrange
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from iriscap.access.hours import DAYS, TIME, meanings_of_time
from iriscap.errors import BadInput

When = date | datetime
"""A whole day, or a moment."""

YEARS = range(1970, 9999)
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_NAMED_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1}
_DISTANCE = re.compile(
    r"(?P<ahead>in |\+)?(?P<count>\d{1,5}) ?((?P<minutes>min(ute)?)|(?P<hours>h|h(ou)?r)|(?P<days>d|day)"
    r"|(?P<weeks>w|week)|(?P<months>month)|(?P<years>y|year))s?(?P<ago> ago)?"
)
_TIME_AT_END = re.compile(rf"(?:^|,? (?:at )?)(?=\d\d?(?::| ?[ap]\.?m\b)|noon)({TIME}|\d\d?:\d\d:\d\d)$")
_SPAN_AT_END = re.compile(r"\d{4}-?\d\d-?\d\d \d\d(:?\d\d)? ?- ?\d\d(:?\d\d)?$")
"""ISO 8601 would take the end of 09:00-17:00 for an offset from UTC."""
_EXAMPLE = 'Write it like 2027-03-31, "31 March 2027" or "2027-03-31 18:00".'


def read_when(given: When | str, now: datetime, *, past: bool = False) -> When:
    """A moment comes in the time zone of `now`. `past` says that "7 days" means seven days ago."""
    try:
        when = _parse(given, now, past) if isinstance(given, str) else given
        if not isinstance(when, date):
            raise ValueError("it is neither text nor a date")
        if when.year not in YEARS:
            raise ValueError(f"its year is not from {YEARS[0]} to {YEARS[-1]}")
    except (ValueError, OverflowError) as error:
        raise BadInput(f"Cannot read the date {given!r}: {error}. {_EXAMPLE}") from None
    if not isinstance(when, datetime):
        return when
    return when.astimezone(now.tzinfo) if when.tzinfo else when.replace(tzinfo=now.tzinfo)


def start_of(when: When, zone: tzinfo | None) -> datetime:
    """In UTC, since Python compares two times of one zone by the wall clock, which repeats an hour."""
    moment = when if isinstance(when, datetime) else datetime.combine(when, time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def end_of(when: When, zone: tzinfo | None) -> datetime:
    """The first moment after it."""
    return start_of(when if isinstance(when, datetime) else when + timedelta(days=1), zone)


def _parse(text: str, now: datetime, past: bool) -> When:
    words = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    if words == "now":
        return now
    if found := _DISTANCE.fullmatch(words):
        sign = -1 if found["ago"] or (past and not found["ahead"]) else 1
        count = sign * int(found["count"])
        if found["months"] or found["years"]:
            return _months_from(now.date(), count * (12 if found["years"] else 1))
        if found["days"] or found["weeks"]:
            return now.date() + timedelta(days=count * (7 if found["weeks"] else 1))
        return now.astimezone(UTC) + timedelta(minutes=count * (60 if found["hours"] else 1))
    if _SPAN_AT_END.search(words):
        raise ValueError("it ends in a span of time, which belongs in hours")
    for kind in (date, datetime):
        with suppress(ValueError):
            return kind.fromisoformat(words.upper())
    if not (found := _TIME_AT_END.search(words)):
        return _day(words, now.date())
    day = _day(words[: found.start()] or "today", now.date())
    return datetime.combine(day, time()) + timedelta(minutes=meanings_of_time(found[1])[0])


def _months_from(day: date, months: int) -> date:
    """The same day of the month, or the last of a shorter month."""
    year, month = divmod(12 * day.year + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _day(words: str, today: date) -> date:
    if words in _NAMED_DAYS:
        return today + timedelta(days=_NAMED_DAYS[words])
    parts = re.findall(r"\d+|[a-z\u00c0-\u052f]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|\b(of|the)\b", " ", words))
    weekday = _number_in(DAYS, parts[0]) if parts else None
    if len(parts := parts[bool(weekday) :]) != 3 or not any(re.fullmatch(r"\d{4}", each) for each in parts):
        raise ValueError("it needs a day, a month and a year of four digits")
    first, second, third = parts
    orders = [parts] if re.fullmatch(r"\d{4}", first) else [[third, second, first], [third, first, second]]
    days = set()
    for year, month, day in orders:
        with suppress(ValueError, OverflowError):
            days.add(date(int(year), _number_in(_MONTHS, month) or int(month), int(day)))
    days = {day for day in days if weekday in (None, day.isoweekday())}
    if len(days) > 1:
        raise ValueError(f"it could be {' or '.join(f'{day.day} {day:%B}' for day in sorted(days))}")
    if not days:
        raise ValueError("there is no such day")
    return days.pop()


def _number_in(names: tuple[str, ...], word: str) -> int | None:
    """Counted from 1. Three letters are enough."""
    return next((n for n, name in enumerate(names, 1) if len(word) >= 3 and name.startswith(word)), None)
