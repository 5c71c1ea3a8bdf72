"""The calls about people and the log. None of them needs the camera."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field

from iriscap.access import Line, Origin, Person, Register
from iriscap.access.names import clean_name, finder
from iriscap.access.site_policy import SitePolicy
from iriscap.config import Config
from iriscap.outputs.cards import set_card
from iriscap.service import results
from iriscap.service.results import if_any
from iriscap.service.roster import Entry, Roster
from iriscap.site import publish
from iriscap.site.groups import warning_about
from iriscap.store import Damage

TURNED_AWAY = ("denied", "locked_out", "no_usable_eye")


class RegisterCalls:
    """A part of `Api`."""

    def __init__(self, register: Register, config: Config) -> None:
        self._register, self._config = register, config
        self._roster = Roster(register.store)

    def people(
        self,
        search: str = "",
        only: Literal["refused", "locked_out", "no_consent"] | None = None,
        id: str | None = None,
        first: Annotated[int, Field(ge=1)] | None = None,
    ) -> results.PeopleList:
        """Everyone enrolled, or the `first` few that fit. `search` takes parts of names and of numbers."""
        now, waits, fits = self._register.now(), self._register.waits(), finder(search)

        def is_wanted(entry: Entry) -> bool:
            person = entry.person
            return (
                id in (None, entry.id)
                and (not search or fits(entry.words))
                and (person is None or only is None or tests[only](person))
            )

        tests = {
            "refused": lambda person: now.bar(person) is not None,
            "locked_out": lambda person: person.id in waits,
            "no_consent": lambda person: person.consent is None,
        }
        everyone = self._roster.entries()
        found = sorted(filter(is_wanted, everyone), key=lambda entry: entry.person is not None)
        shown = [self._roster.afresh(entry) for entry in found[:first]]
        at_door = self._door_bars()
        people = [
            each.as_dict()
            | {"id": each.id, "wait_s": waits.get(each.id, 0), "bar": now.bar(each) or at_door(each)}
            for entry in shown
            if (each := entry.person)
        ]
        damaged = [entry.name for entry in shown if entry.person is None]
        counts = {"found": len(found), "enrolled": len(everyone), "locked_out": len(waits)}
        listing = {"people": people} | if_any(damaged=damaged, counts=first and counts)
        return results.PeopleList.model_validate(listing, from_attributes=True)

    def amend(self, name: str, details: results.Edits) -> results.Changed:
        """Change a person's dates, hours, numbers, note, consent, groups or name: all or none."""
        register, given, warning = self._register, details.given(), None
        with register.store.writing():
            if "card" in given:
                set_card(register, name, given.pop("card"), self._config.osdp)
            if "groups" in given:
                warning = warning_about(register.store, register.set_groups(name, given.pop("groups")).groups)
            if "name" in given:
                name = register.rename(name, given.pop("name")).name
            person = register.amend(name, **given)
        return self._changed(person, warning)

    def suspend(self, name: str) -> results.Changed:
        """Refuse a person until `resume`. They stay enrolled."""
        return self._changed(self._register.suspend(name))

    def resume(self, name: str) -> results.Changed:
        """End a person's suspension."""
        return self._changed(self._register.resume(name))

    def remove(self, name: str, forget: bool = False) -> results.Removed:
        """Erase a person. `forget` also takes their name out of the log."""
        self._register.remove(name, forget)
        publish(self._register)
        return results.Removed(removed=name, forgotten=forget)

    def unlock(self, name: str | None = None) -> results.Unlocked:
        """Clear one person's failures, or without a name everyone's and the reader's."""
        self._register.unlock(name)
        return results.Unlocked(unlocked=True, name=name)

    def log(
        self,
        name: str | None = None,
        last: Annotated[int, Field(ge=1, le=10**6)] = 100,
        search: str | None = None,
        since: str | None = None,
        until: str | None = None,
        outcome: tuple[str, ...] = (),
        source: str | None = None,
    ) -> results.Log:
        """The newest lines that fit, oldest first. `name` is one person's, and `search` any part of one."""
        filters = if_any(search=search, since=since, until=until, outcome=outcome, source=source)
        lines = self._register.log(name=name, last=last, **filters)
        return results.Log.model_validate({"lines": [line.as_dict() for line in lines]})

    def today(self) -> results.Today:
        """Who has been let in since midnight, and how many were not. Only presses of the button count."""
        lines = self._register.log(since="today", source=Origin.BUTTON)
        counts = Counter(line.outcome for line in lines)
        arrivals: dict[str, Line] = {}
        for line in lines:
            if line.outcome == "accepted" and line.name:
                arrivals.setdefault(line.name, line)
        return results.Today(
            let_in=counts["accepted"],
            turned_away=sum(counts[outcome] for outcome in TURNED_AWAY),
            faults=counts["fault"],
            arrivals=[results.Arrival(name=name, time=line.time) for name, line in arrivals.items()],
        )

    def configure(self, time_zone: str, log_days: int | None) -> results.Settings:
        """Set the zone that dates and hours follow, and the age at which lines of the log expire."""
        settings = self._register.configure(time_zone=time_zone, log_days=log_days)
        publish(self._register)
        return results.Settings.model_validate(settings, from_attributes=True)

    def confirm_time(self) -> results.Clock:
        """Vouch for the reader's clock, until its next boot."""
        self._register.confirm_time()
        return results.Clock.model_validate(self._register.now(), from_attributes=True)

    def _door_bars(self) -> Callable[[Person], results.Bar | None]:
        """Someone whose terms admit them may still be meant for other doors than this one."""
        policy, owner = SitePolicy(), self._config.access.owner
        with suppress(Damage):  # The list of people is needed most then, and the status tells of it.
            policy = SitePolicy.of(self._register.store)

        def bar(person: Person) -> results.Bar | None:
            if owner and person.name != clean_name(owner):
                return results.Bar(kind="other_doors", reason=f"This door opens only for {owner}.")
            if not policy.admits(person):
                return results.Bar(kind="other_doors", reason="They are not admitted at this door.")
            return None

        return bar

    def _changed(self, person: Person, warning: str | None = None) -> results.Changed:
        publish(self._register, person.name)
        return results.Changed.model_validate({"name": person.name} | if_any(warning=warning))
