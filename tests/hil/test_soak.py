"""Many presses, with faults that come and go at any moment."""

import gc
import logging
import math
import random
import sys
import threading
import tracemalloc
from collections import Counter
from contextlib import suppress
from functools import cache, partial

import pytest

from iriscap import DeviceFault
from iriscap.sim import canvas, eye, face, pins, shading, stroma
from iriscap.testing import Delivery, Fault, Person, Print, Scene, Screen

VISITS = [
    # A scene, whom it may let in, and how often it comes.
    (Scene(Person(1), seed=1), "visitor-1", 6),
    (Scene(Person(1), seed=2, glasses=True), "visitor-1", 2),
    (Scene(Person(2), seed=3), "visitor-2", 6),
    (Scene(Person(2), seed=4, sunlight=1.0), "visitor-2", 2),
    (Scene(Person(3), seed=5), None, 2),
    (Scene(Person(4), seed=6), None, 2),
    (Scene(Print(Person(1)), seed=7), None, 2),
    (Scene(Screen(Person(2)), seed=8), None, 1),
    (Scene(Person(1), seed=9, distance_mm=380), "visitor-1", 1),
    (Scene(None), None, 1),
]
LONGEST_PRESS_S = 15
PICTURES = (canvas.paint, eye._pattern, face.face, face.skin_around, shading.lighting, stroma._shadings)
"""The simulator's own caches, whose size depends on who came last."""


def draw_each_frame_once(simulator):
    """Scenes repeat their first moments, at exposures rounded to a stop, so that few frames differ."""
    rig, row = simulator.rig, sum(simulator.rig.band) // 2

    @cache
    def frame(scene, moment, right, left, stops):
        return scene.frame(rig, moment * rig.frame_period_us / 1e6, right, left, 2.0**stops)

    def film(shot):
        moment = round(shot.time_ns / 1000 / rig.frame_period_us) % 2
        lights = round(shot.right[row], 2), round(shot.left[row], 2)
        return partial(frame, simulator.scene, moment, *lights, round(math.log2(shot.exposure)))

    simulator.camera.film = film
    return frame


def held_bytes(frames):
    for pictures in (frames, *PICTURES):
        pictures.cache_clear()
    sys._clear_type_cache()  # It keeps up to 4,096 of the attribute names that C code has looked up.
    gc.collect()
    return sum(each.size for each in tracemalloc.take_snapshot().traces if not is_intern_table(each))


def is_intern_table(block):
    """Python moves it now and then as pathlib interns names. Its older copy predates the tracing."""
    return block.size > 500_000 and "pathlib" in block.traceback[0].filename


@pytest.mark.parametrize("presses", [60, pytest.param(2000, marks=pytest.mark.long)])
def test_no_wrong_accept_no_hang_no_led_left_on_and_flat_memory(make_bench, monkeypatch, presses):
    monkeypatch.setattr(pins, "REMEMBERED_EDGES", 256)  # So that the histories are full before the measure.
    monkeypatch.setattr(logging.getLogger("iriscap"), "disabled", True)  # pytest would keep each record.
    bench, rng = make_bench(delivery=Delivery(jitter_s=0.01, loss=0.02)), random.Random(presses)
    bench.enrol("visitor-1", Person(1))
    bench.enrol("visitor-2", Person(2))
    frames = draw_each_frame_once(bench.simulator)
    opened, accepted, threads = Counter(), Counter(), threading.active_count()
    bench.reader.when_accepted = lambda decision: opened.update([decision.name])

    step, events = bench.reader.step, []

    def noted_step():
        """`press` gives only the first answer, and a faulty button can start another attempt meanwhile."""
        events.append(event := step())
        return event

    monkeypatch.setattr(bench.reader, "step", noted_step)

    def visit():
        [(scene, name, _)] = rng.choices(VISITS, [weight for *_, weight in VISITS])
        bench.present(scene)
        if rng.random() < 0.3:
            bench.clock.call_later(rng.uniform(0, 0.2), partial(bench.inject, rng.choice(list(Fault))))
        with suppress(DeviceFault):
            bench.press(hold_s=rng.uniform(0.01, 0.5))
        assert (bench.answered_in_s or 0) < LONGEST_PRESS_S
        bench.advance(0.25)
        bench.repair()
        bench.advance(rng.uniform(0.1, 3))
        for pin in ("right_led", "left_led"):
            assert not bench.history(pin).high
            assert all(pulse.seconds <= 0.35 for pulse in bench.pulses(pin))
        names = [event.name for event in events if event and not isinstance(event, DeviceFault)]
        assert set(names) <= {name}
        accepted.update(names)
        faulted = any(isinstance(event, DeviceFault) for event in events)
        events.clear()  # A fault's traceback holds frames.
        return faulted

    tracemalloc.start()
    try:
        faults = sum(visit() for _ in range(presses // 2))
        halfway = held_bytes(frames)
        faults += sum(visit() for _ in range(presses // 2))
        growth = held_bytes(frames) - halfway
    finally:
        tracemalloc.stop()
    print(f"{presses} presses: {accepted.total()} accepted, {faults} faults, {growth} bytes of growth")
    assert opened == accepted and accepted.total() > presses / 3 and faults > presses / 20
    assert growth < 100_000
    assert threading.active_count() <= threads
