"""Hours of the week, read as people write them: "Mon-Fri 8:00-18:00; Sat 10am-2pm"."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import groupby

from iriscap.errors import BadInput

DAY_MINUTES = 24 * 60
NOON = DAY_MINUTES // 2
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
LONGEST_TEXT = 500
_EARLY = 8 * 60
"""A bare "6-9" or "1-5" that begins before this is as likely to mean the evening or the afternoon."""

TIME = r"(?:noon|midnight|\d{1,2}(?:[:.h]?\d\d)?(?::00)? ?(?:[ap]\.?m\b\.?|h\b)?)"
_TOKEN = re.compile(
    rf"(?P<start>{TIME})-(?P<end>{TIME})(?![\d:])"
    r"|(?P<first>[a-z]+)\.?(?:-(?P<last>[a-z]+)\.?)?|(?P<stop>;)|[ ,:&/+]"
)
_SYNONYMS = {
    r"[\u2010-\u2015\u2212~]|\b(to|till?|until|through|thru)\b": "-",
    r" *- *": "-",
    r"\b(all day|24 ?(h|hrs|hours)(?!-))(?<!-24h)\b": "00:00-24:00",
    r"\b24/7\b": "mon-sun",
    r"\b(daily|every ?day)\b": "mon-sun",
    r"\b(week|work)days?\b": "mon-fri",
    r"\bweekends?\b": "sat-sun",
    r"\b(and|from|on|only)\b": " ",
    r"[\n|]": ";",
    r"\s+": " ",
}
_EXAMPLE = 'Write them like "Mon-Fri 08:00-18:00; Sat 10:00-14:00".'
_WHOLE_DAY = (0, DAY_MINUTES)

Span = tuple[int, int]
"""Minutes from the start of a day. Its end is not part of it, and may lie in the next day."""


@dataclass(frozen=True)
class Hours:
    """Times as a clock on the wall shows them, so they move with daylight saving."""

    week: tuple[tuple[Span, ...], ...]
    """The spans that begin on each day, from Monday."""

    def __contains__(self, time: datetime) -> bool:
        day, minute = time.weekday(), time.hour * 60 + time.minute
        return any(start <= minute < end for start, end in self.week[day]) or any(
            minute + DAY_MINUTES < end for _, end in self.week[day - 1]
        )

    def __str__(self) -> str:
        """The one spelling in which hours are stored. A door reads it again at each press."""
        days_by_spans: dict[tuple[Span, ...], list[int]] = {}
        for day, spans in enumerate(self.week):
            if spans:
                days_by_spans.setdefault(spans, []).append(day)
        return "; ".join(
            f"{_spell_days(days)} {', '.join(map(_spell_span, spans))}"
            for spans, days in days_by_spans.items()
        )


@lru_cache(1024)
def read_hours(text: str) -> Hours:
    """Raises BadInput for anything that could mean two things."""
    if len(text) > LONGEST_TEXT:
        raise BadInput(f"Hours may have up to {LONGEST_TEXT} characters. {_EXAMPLE}")
    words = unicodedata.normalize("NFKC", text).lower()
    for pattern, meaning in _SYNONYMS.items():
        words = re.sub(pattern, meaning, words)
    week: list[set[Span]] = [set() for _ in DAYS]
    try:
        for days, spans in _clauses(words):
            for day in days or range(len(DAYS)):
                week[day].update(spans or [_WHOLE_DAY])
        if not any(week):
            raise ValueError("there is no day or time in them")
        if len(str(hours := Hours(tuple(tuple(sorted(spans)) for spans in week)))) > LONGEST_TEXT:
            raise ValueError("they have too many spans")
    except ValueError as error:
        raise BadInput(f"Cannot read the hours {text!r}: {error}. {_EXAMPLE}") from None
    return hours


def meanings_of_time(text: str) -> list[int]:
    """Minutes since midnight, for a match of TIME. A bare "5" or "5:30" could be twelve hours later too."""
    if text in ("noon", "midnight"):
        return [NOON if text == "noon" else 0]
    digits = re.match(r"(\d\d?)(?:[:.h]?(\d\d))?(?!\d)", text)
    assert digits, text
    hour, minute, half = int(digits[1]), int(digits[2] or 0), re.search("[ap]", text)
    if minute > 59 or hour * 60 + minute > DAY_MINUTES or (half and not 1 <= hour <= 12):
        raise ValueError(f"{text.strip()} is no time of day")
    morning = hour % 12 * 60 + minute
    if half:
        return [morning + NOON * (half[0] == "p")]
    if digits[1].startswith("0") or hour > 12 or "h" in text:
        return [hour * 60 + minute]
    return [hour * 60 + minute, (hour * 60 + minute + NOON) % DAY_MINUTES]


def _clauses(words: str) -> list[tuple[list[int], list[Span]]]:
    """Days with their times. Either may come first, and the other order then starts the next clause."""
    clauses: list[tuple[list[int], list[Span]]] = []
    tokens, position = [], 0
    while position < len(words):
        if not (token := _TOKEN.match(words, position)):
            raise ValueError(f"{words[position:]!r} is neither a day nor a span of time")
        position = token.end()
        if token.lastgroup:
            tokens.append(token)
    is_open = False
    for kind, run in groupby(tokens, lambda each: "stop" if each["stop"] else bool(each["first"])):
        if kind == "stop":
            is_open = False
            continue
        if not is_open:
            clauses.append(([], []))
        days, spans = clauses[-1]
        for token in run:
            if token["first"]:
                days += _days(token["first"], token["last"] or token["first"])
            else:
                spans.append(_span(token["start"], token["end"]))
        is_open = not (days and spans)
    # After "Mon 8-12;" a lone "14-18" may be meant for Monday, and "Sat" may have lost its times.
    if len(clauses) > 1 and not all(days for days, _ in clauses):
        raise ValueError("some of the times have no days")
    if len({bool(spans) for _, spans in clauses}) > 1:
        raise ValueError('some of the days have no times (for a whole day, write "all day")')
    return clauses


def _days(first: str, last: str) -> list[int]:
    start, end = _day(first), _day(last)
    return [(start + step) % len(DAYS) for step in range((end - start) % len(DAYS) + 1)]


def _day(word: str) -> int:
    found = [
        day for day, name in enumerate(DAYS) if name.startswith(word) or word in (f"{name}s", f"{name[:3]}s")
    ]
    if len(found) != 1:
        raise ValueError(f"{word!r} is no day of the week")
    return found[0]


def _span(start_text: str, end_text: str) -> Span:
    starts, ends = meanings_of_time(start_text), meanings_of_time(end_text)
    if not re.search("[ap]|n", start_text + end_text):  # With no am, pm, noon or midnight: a 24-hour clock.
        if doubt := _doubt(starts, ends):
            raise ValueError(f"{start_text}-{end_text} may {doubt}, so add am or pm")
        starts, ends = starts[:1], ends[:1]
    # Otherwise the time without am or pm is the one that makes the span short.
    length, start = min(((end - start - 1) % DAY_MINUTES + 1, start) for start in starts for end in ends)
    if start == DAY_MINUTES:
        raise ValueError("a day begins at 00:00, not at 24:00")
    if length == DAY_MINUTES and start:
        raise ValueError(f"{start_text}-{end_text} ends when it begins")
    return start, start + length


def _doubt(starts: list[int], ends: list[int]) -> str:
    """What else a span without am or pm may mean, to someone who goes by a 12-hour clock."""
    start, end = starts[0], ends[0]
    if len(starts) > 1 and len(ends) > 1 and start < min(end, _EARLY):
        return "be before noon or after it"
    may_be_pm = len(ends) > 1 or (end >= 60 and start < NOON + 60)  # Some write 09:00-05:00 for a day's work.
    return "end on the same day, or the next" if may_be_pm and end < start < end + NOON else ""


def _spell_days(days: list[int]) -> str:
    runs = ([day for _, day in run] for _, run in groupby(enumerate(days), lambda each: each[1] - each[0]))
    names = ((DAYS[day][:3].title() for day in sorted({run[0], run[-1]})) for run in runs)
    return ", ".join("-".join(ends) for ends in names)


def _spell_span(span: Span) -> str:
    start, end = span
    times = [divmod(each, 60) for each in (start, (end - 1) % DAY_MINUTES + 1)]
    texts = [f"{hour:02}:{minute:02}" for hour, minute in times]
    if _doubt(*map(meanings_of_time, texts)):
        texts = [f"{hour % 12 or 12}:{minute:02}{'pm' if hour >= 12 else 'am'}" for hour, minute in times]
    return "-".join(texts)
