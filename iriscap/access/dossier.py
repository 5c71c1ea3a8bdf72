"""Everything that a register holds about one person, as one page that any browser shows and prints."""

import mimetypes
from base64 import b64encode
from collections.abc import Iterable, Sequence
from datetime import datetime
from html import escape

from iriscap.access.settings import Settings
from iriscap.access.terms import SiteTime
from iriscap.formats.suffixes import suffix_of_sample
from iriscap.store import Line, Person, PersonRecord, Sample
from iriscap.store.records import spelled

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>What is held about {name}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem }}
table {{ border-collapse: collapse; width: 100% }}
th, td {{ text-align: left; vertical-align: top; padding: .3rem .5rem; border-bottom: 1px solid #ccc }}
td {{ white-space: pre-line; overflow-wrap: break-word }}
body > table td {{ overflow-wrap: anywhere }}
div {{ overflow-x: auto }}
figure {{ display: inline-block; margin: 0 1rem 1rem 0 }}
img {{ width: 16rem; max-width: 100% }}
</style>
<h1>What is held about {name}</h1>
<p>This is everything that one iris reader held about you on {now}. Times are those of {zone}.{elsewhere}
<h2>Your record</h2>
<table>{record}</table>
<h2>Your samples</h2>
<p>The reader makes a code from each picture of an iris, and recognises you by comparing codes. The codes hold
nothing that is not in these pictures. It keeps no picture of your visits.
<p>{samples}
<h2>Your lines in the log</h2>
<p>{retention}
<div><table>{lines}</table></div>
</html>
"""
_ELSEWHERE = " The other readers of its site hold the same record and samples, and their own logs."


def facts_of(person: Person, now: SiteTime) -> dict[str, str]:
    """A person's record in words, by heading."""
    consent, bar = person.consent, now.bar(person)
    return {
        "Name": person.name,
        "Former names": ", ".join(person.former_names),
        "Member number": person.member_number,
        "Enrolled": _time(person.enrolled, now),
        "Eyes": str(person.eyes),
        "Consent": f"{consent.how} (recorded {_time(consent.time, now)} by {consent.by})" if consent else "",
        "Valid from": spelled(person.valid_from) or "",
        "Valid until": spelled(person.valid_until) or "",
        "Hours": person.hours and f"{person.hours} ({now.zone})",
        "Doors": ", ".join(person.groups) or "all",
        "Card": "" if person.card is None else str(person.card),
        "Note": person.note,
        "Now": bar.reason if bar else "Their terms admit them.",
    }


def dossier(
    record: PersonRecord, lines: Sequence[Line], now: SiteTime, settings: Settings, shared: bool
) -> bytes:
    """`shared` says that the reader is in a site."""
    facts = facts_of(record.person, now) | {"Id of the record": record.person.id}
    header = "".join(f"<th>{title}" for title in ("Time", "Event", "Outcome", "From", "By", "Detail"))
    page = _PAGE.format(
        name=escape(record.person.name),
        now=_time(now.time, now),
        zone=escape(now.zone),
        elsewhere=_ELSEWHERE * shared,
        record="\n".join(f"<tr><th>{title}{_cells([fact or '-'])}" for title, fact in facts.items()),
        samples="\n".join(map(_figure, record.samples)),
        retention=f"Lines are erased after {settings.log_days} days."
        if settings.log_days
        else "Lines are kept until newer ones take their place.",
        lines="\n".join([f"<tr>{header}", *(f"<tr>{_cells(_row(line))}" for line in lines)]),
    )
    return page.encode(errors="replace")


def _row(line: Line) -> list[str]:
    time = f"{line.time:%Y-%m-%d %H:%M:%S}{'' if line.clock_set else ' (the clock was not set)'}"
    return [time, line.event, line.outcome.replace("_", " "), line.source, line.by, line.detail]


def _cells(cells: Iterable[str]) -> str:
    return "".join(f"<td>{escape(cell)}</td>" for cell in cells)


def _figure(sample: Sample) -> str:
    """A picture is shown. Any sample can be saved, just as it is stored."""
    suffix = suffix_of_sample(sample.content)
    kind = mimetypes.guess_type(f"sample{suffix}")[0] or "application/octet-stream"
    label = escape(f"{sample.trait} {sample.part + 1}")
    data = f"data:{kind};base64,{b64encode(sample.content).decode()}"
    picture = f'<img alt="{label}" src="{data}">' if kind.startswith("image") else ""
    link = f'<a download="{label}{suffix}" href="{data}">Save</a>'
    return f"<figure>{picture}<figcaption>{label.capitalize()}. {link}</figcaption></figure>"


def _time(time: datetime, now: SiteTime) -> str:
    return f"{time.astimezone(now.time.tzinfo):%Y-%m-%d %H:%M}"
