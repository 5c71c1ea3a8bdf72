"""Simulated eyes, a clock and made-up records for the tests of the register."""

import random
import re
import subprocess
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from iriscap.store import Person, Sample
from iriscap.store.records import new_id

PASSPHRASE = "a passphrase for tests"


class ManualClock:
    def __init__(self, seconds=1000.0):
        self.seconds = seconds

    def now_ns(self):
        return round(self.seconds * 1e9)

    def sleep(self, seconds):
        self.seconds += seconds


@cache
def picture(seed, shot=0, side="left"):
    from iriscap import sim

    return sim.Person(seed).eye_image(side=side, shot=shot)


@cache
def eye(seed, shot=0, side="left"):
    from iriscap.iris import find_eye

    return find_eye(picture(seed, shot, side))


def eyes(seed, side="left", shots=(0, 1, 2)):
    return [eye(seed, shot, side) for shot in shots]


def fresh(seed, side="left"):
    """A shot that no test enrols."""
    return eye(seed, 3, side)


def live(each):
    return replace(each, live=True)


def enrol(register, *seeds):
    for seed in seeds:
        register.enrol(f"visitor-{seed}", eyes(seed))


def names(register):
    return [person.name for person in register.people()]


def put_made_up(store, name, size=3000):
    """A person whose one sample is random bytes, for tests that match nothing."""
    person = Person(new_id(), name, datetime.now(UTC), 1, 1)
    store.people.put(person, [Sample("ear", random.Random(name).randbytes(size))])
    return person


def on_disk(folder):
    """Read by a child, since closing a database's file here would drop this process's locks on it."""
    return subprocess.check_output(["cat", *sorted(folder.glob("register.db*"))])


def two_eyes(seed, shot=0, other=None, apart=1000):
    """One picture with both eyes of a person, or with the right eye of an `other`."""
    gap = np.full((480, apart - 640), 150, np.uint8)
    return np.hstack([picture(other or seed, shot, "right"), gap, picture(seed, shot)])


def focusing(seed, shot=3, blurs=(9, 8, 7, 6, 5, 4, 3, 2, 1, 0.1, 1, 2, 4, 6, 8)):
    """The frames of an eye that passes through focus."""
    return [cv2.GaussianBlur(picture(seed, shot), (0, 0), blur) for blur in blurs]


def write_clip(path, frames):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 30, frames[0].shape[::-1], False)
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def example(page, number=0):
    """A Python example from the manual."""
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)[number]
