"""Labels against the truth: each frame's "pixels" are the light that its rows really got from the pins."""

import random
from dataclasses import replace

import numpy as np
import pytest

from iriscap.config import Config, LightLimits
from iriscap.device import Light, Settings
from iriscap.device.bursts import SEQUENCE, burst_of, label, take_frames
from iriscap.device.illuminator import GpioLights, Illuminator
from iriscap.optics import PRESETS, Rig
from iriscap.sim.camera import Delivery
from iriscap.sim.device import Simulator


class Stream:
    def __init__(self, rig, delivery):
        simulator = Simulator(Config(rig=rig), delivery=delivery)
        self.rig, self.clock, self.camera, self.pins = rig, simulator.clock, simulator.camera, simulator.pins
        self.illuminator = Illuminator(
            GpioLights(17, 27, simulator.factory), self.clock, LightLimits(max_duty=0.9)
        )
        self.frames = 0
        self.camera.film = self._film
        self.camera.open(Settings(rig.exposure_us))

    def _film(self, shot):
        self.frames += 1
        rows = slice(*self.rig.lit_rows)
        shares = tuple((share[rows].min(), share[rows].max()) for share in (shot.right, shot.left))
        truth = {((1, 1), (0, 0)): Light.RIGHT, ((0, 0), (1, 1)): Light.LEFT, ((0, 0), (0, 0)): Light.OFF}
        return lambda: truth.get(shares)

    def burst(self):
        self.clock.sleep(self.illuminator.rest_s())
        frames = take_frames(self.camera, self.illuminator, self.clock, self.rig.lit_rows)
        return frames and burst_of(frames)


def random_stream(rng):
    rig = rng.choice(list(PRESETS.values()))
    rig = replace(rig, exposure_us=rng.randint(100, rig.frame_period_us))
    delivery = Delivery(
        delay_s=rng.uniform(0, 0.06),
        jitter_s=rng.uniform(0, 0.04),
        stamp_jitter_s=rng.uniform(0, 0.0009),
        loss=rng.uniform(0, 0.2),
        seed=rng.getrandbits(32),
    )
    return Stream(rig, delivery)


SIZES = [3000, pytest.param(100_000, marks=pytest.mark.long)]


@pytest.mark.parametrize("frames", SIZES)
def test_no_frame_gets_a_wrong_label_whenever_the_leds_switch(frames):
    rng, labels = random.Random(frames), []
    while len(labels) < frames:
        stream = random_stream(rng)
        for _ in range(100):
            if rng.random() < 0.4:
                light = rng.choice(list(Light))
                stream.clock.call_later(rng.uniform(0, 0.07), lambda g=stream.illuminator, x=light: g.set(x))
            frame = stream.camera.read(1.0)
            labels.append(label(frame, stream.rig.lit_rows, stream.illuminator))
            assert labels[-1] in (None, frame.pixels())
    assert 0.05 < labels.count(None) / frames < 0.4


@pytest.mark.parametrize("frames", SIZES)
def test_no_burst_holds_a_wrongly_lit_frame_under_random_delay_and_loss(frames):
    rng, seen, bursts = random.Random(frames), 0, []
    while seen < frames:
        stream = random_stream(rng)
        bursts += [stream.burst() for _ in range(15)]
        seen += stream.frames
    whole = [burst for burst in bursts if burst]
    assert {burst.frames for burst in whole} == {SEQUENCE}
    assert 0.2 < len(whole) / len(bursts) < 0.9


@pytest.mark.parametrize(("rig", "periods"), [("hq16", 4), ("gs16", 4), ("module3", 4), ("park2008", 6)])
def test_no_frame_is_wasted_where_the_leds_can_switch_between_exposures(rig, periods):
    stream = Stream(Rig.preset(rig), Delivery(delay_s=0.005))
    for _ in range(10):
        stream.clock.sleep(0.0137)
        stamps = stream.burst().timestamps_ns
        assert round((stamps[-1] - stamps[0]) / 1000 / stream.rig.frame_period_us) == periods


def test_a_burst_with_a_lost_frame_is_given_up():
    stream = Stream(Rig.preset("hq16"), Delivery(loss=0.15))
    bursts = [stream.burst() for _ in range(50)]
    assert None in bursts
    spans = {round(np.ptp(burst.timestamps_ns) / 33_333_000) for burst in bursts if burst}
    assert spans == {4}


def test_a_burst_has_one_exposure_which_is_the_one_that_the_sensor_reports():
    stream = Stream(Rig.preset("hq16"), Delivery(settings_lag=11))
    stream.camera.adjust(Settings(2000))
    bursts = [stream.burst() for _ in range(3)]
    assert [burst and burst.exposure_us for burst in bursts] == [10_000, None, 2000]
