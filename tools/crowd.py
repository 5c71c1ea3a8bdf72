"""Large registers for benchmarks, and their measures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from iriscap import Register, sim
from iriscap.access.audit import note
from iriscap.access.enrol import Chosen, choose
from iriscap.access.timekeeping import wall_time
from iriscap.store import Person
from iriscap.store.records import new_id
from iriscap.template import CODES, SECTORS, Template
from iriscap.values import Grey, Source


def pictures(seed: int, shots: range = range(3)) -> list[Grey]:
    person = sim.Person(seed)
    return [person.eye_image(side="left", shot=shot) for shot in shots] + [
        person.eye_image(side="right", shot=shot) for shot in shots
    ]


def by_side(samples: Sequence[Source]) -> dict[str, Any]:
    """What `pictures` gave, or its eyes, as arguments for an enrolment."""
    return {"left": samples[: len(samples) // 2], "right": samples[len(samples) // 2 :]}


@cache
def _model() -> Chosen:
    return choose(**by_side(pictures(0)))


def grow(register: Register, people: int) -> None:
    """Fill up with people who share one simulated person's six pictures, and have random codes."""
    model, store = _model(), register.store
    for start in range(len(store.people), people, 100):
        with store.writing():
            for number in range(start, min(start + 100, people)):
                person = Person(new_id(), f"crowd-{number}", wall_time(), model.eyes, len(model.samples))
                store.people.put(person, model.samples)
                chance = np.random.default_rng(number)
                register.codes.keep(person.id, [_scrambled(each, chance) for each in model.templates])
                note(store, "enrol", person.name)


def _scrambled(template: Template, chance: np.random.Generator) -> Template:
    words = template.words.copy()
    words[list(CODES)] = chance.integers(2**64, size=(len(CODES), SECTORS), dtype=np.uint64)
    return replace(template, words=words)


def peak_mb(status: str = "") -> float:
    """Of this process, or of the one whose status file is given. getrusage would carry over a parent's."""
    status = status or Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024
