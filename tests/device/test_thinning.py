"""A large sensor's burst is kept small, and shows all the same."""

import weakref

import numpy as np
import pytest

from iriscap import Reader, Rig
from iriscap.capture import examine
from iriscap.config import Config
from iriscap.device.camera import Frame
from iriscap.device.thinning import rows_kept, thinned
from iriscap.sim import Person, Scene

RIG = Rig.preset("module3")


def shown(frames):
    findings = examine(frames, RIG)
    return [eye.image.tobytes() for eye in findings.eyes], str(findings.retry)


@pytest.mark.parametrize(
    ("conditions", "usable"),
    [
        ({"distance_mm": 162, "offset_mm": (0, -12), "sunlight": 1.0, "speed_mm_s": 6}, True),
        ({"distance_mm": 162, "offset_mm": (0, 12), "glasses": True}, True),
        ({"offset_mm": (0, 45)}, False),
        ({"speed_mm_s": 60}, False),
    ],
    ids=["at the band's top", "at its bottom", "far off it", "in haste"],
)
def test_a_thinned_burst_gives_the_same_eyes_and_hints(conditions, usable):
    whole = Scene(Person(1), **conditions).burst(RIG)
    frames = [Frame(lambda each=each: each, 0, 0, 0, 0, 1.0) for each in whole]
    thin = [thinned(RIG, index, frame).pixels() for index, frame in enumerate(frames)]
    assert [np.array_equal(*pair) for pair in zip(whole, thin, strict=True)] == [
        False,
        True,
        False,
        True,
        True,
    ]
    assert shown(thin) == shown(whole) and bool(shown(thin)[0]) == usable


@pytest.mark.parametrize("name", ["hq16", "gs16", "park2008"])
def test_a_small_sensors_frames_stay_whole(name):
    assert rows_kept(Rig.preset(name)) == slice(None)


@pytest.mark.parametrize("job", ["identify", "record"])
def test_no_more_than_three_whole_frames_are_ever_alive(job, tmp_path):
    alive, counts = [], []

    def copy_at_once(shot):  # As a driver does.
        frame = film(shot)()
        alive.append(weakref.ref(frame))
        counts.append(sum(each() is not None for each in alive))
        return lambda: frame

    with Reader.simulated(Config(rig=RIG)) as reader:
        film, reader.simulator.camera.film = reader.simulator.camera.film, copy_at_once
        getattr(reader, job)(*([tmp_path / "visit.zip", 2] if job == "record" else []))
    assert max(counts) == 3
