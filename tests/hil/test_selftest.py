import re
from dataclasses import replace

import cv2
import numpy as np
import pytest

from iriscap.device.checks import SelfTest, Verdict
from iriscap.optics import EYE_LEVEL
from iriscap.testing import Delivery, Fault, Parts, Person, Print
from tests.hil.conftest import SMALL

QUICK = {"attempt_s": 1.0}


def failures(bench, **options):
    checks = bench.reader.self_test(**options)
    return {check.name: f"{check.measured}; {check.fix}" for check in checks if check.verdict is Verdict.FAIL}


@pytest.mark.parametrize(
    ("fault", "name", "words"),
    [
        (Fault.RIGHT_LED_DEAD, "right LED", "wire to pin 17"),
        (Fault.LEFT_LED_STUCK, "left LED", "stuck on"),
        (Fault.LEDS_SWAPPED, "LED order", "pins.right_led = 27"),
        (Fault.LEDS_STROBE, "steady light", "flickers"),
        (Fault.IR_CUT_FILTER, "infrared", "infrared-cut filter"),
        (Fault.CAMERA_UNPLUGGED, "camera", "cable"),
        (Fault.CAMERA_FROZEN, "camera", "repeats one frame"),
        (Fault.LOST_FRAMES, "lost frames", "limit 3"),
        (Fault.EXPOSURE_IGNORED, "exposure", "the sensor reports 10000"),
        (Fault.BUTTON_STUCK, "GPIO", "the button is down"),
    ],
)
def test_each_fault_is_the_first_failure_with_its_fix(make_bench, fault, name, words):
    bench = make_bench(access=QUICK)
    bench.inject(fault)
    bench.clock.sleep(0.1)
    found = failures(bench)
    assert next(iter(found)) == name
    assert words in found[name]


@pytest.mark.parametrize(("led", "efficiency"), [(1, 1), (0.7, 0.5), (0.7, 2), (1.39, 2)])
def test_the_light_is_reported_beside_the_models_and_no_good_part_is_blamed(make_bench, led, efficiency):
    bench = make_bench()
    bench.simulator.camera.parts = Parts(led, led, efficiency)
    checks = {check.name: check for check in bench.reader.self_test()}
    found, expected = map(
        int, re.search(r"(\d+) electrons.*expects (\d+)", checks["infrared"].measured).groups()
    )
    assert found / expected == pytest.approx(led * efficiency, rel=0.15)
    if advice := checks.pop("infrared").fix:
        advised = float(re.search(r"rig.efficiency = ([\d.]+)", advice)[1])
        assert advised == pytest.approx(SMALL.efficiency * led * efficiency, rel=0.15)
    assert {check.verdict for check in checks.values()} == {Verdict.OK}


def test_relief_is_reported_and_a_print_lacks_it(make_bench):
    bench = make_bench(access=QUICK)
    assert "around the eye" in {check.name: check.measured for check in bench.reader.self_test()}["relief"]
    bench.present(Print(Person(1), glints=0, contact_lens=True))
    assert list(failures(bench)) == ["relief"]


def test_a_lens_that_is_out_of_focus_is_found(make_bench):
    bench = make_bench(access=QUICK)
    bench.present(Person(1), defocus_mm=1.3)
    found = failures(bench)
    assert list(found) == ["focus"] and "focus the lens on an eye at 300 mm" in found["focus"]


def test_the_calibration_that_it_gives_a_motorised_lens_is_right(make_bench):
    rig = replace(make_bench().reader.config.rig, motorised=True)
    bench = make_bench(rig, access=QUICK)
    bench.inject(Fault.LENS_OFF_SCALE)
    assert float(failures(bench)["lens scale"].split("camera.lens_offset = ")[1]) == pytest.approx(
        0.75, abs=0.25
    )


def test_late_frames_are_found(make_bench):
    assert "frame delay" in failures(make_bench(delivery=Delivery(delay_s=0.3)), unattended=True)


def test_with_nobody_there_only_an_unattended_test_passes(make_bench):
    bench = make_bench(access=QUICK)
    bench.present(None)
    assert failures(bench, unattended=True) == {}
    assert "look into the reader" in failures(bench)["infrared"]


def speckle(bench, grain):
    rig = bench.reader.config.rig
    field = np.random.default_rng(0).normal(size=(rig.height, rig.width))
    field = cv2.GaussianBlur(field, (0, 0), grain)
    return field / field.std()


def spoil(bench, change):
    """Change the light of each frame, counted in the grey levels that it makes on an iris."""
    tone = bench.reader.config.rig.tone
    slope = tone.slope(EYE_LEVEL)
    camera = bench.simulator.camera
    film = camera.film

    def spoilt(shot):
        draw = film(shot)
        return lambda: tone.to_grey(change(tone.to_light(draw()) * slope) / slope).round().astype(np.uint8)

    camera.film = spoilt


@pytest.mark.parametrize(("grain", "level"), [(0.1, 3), (1, 1.5)], ids=["fine", "coarse"])
def test_a_fixed_speckle_is_found_with_nobody_there(make_bench, grain, level):
    bench = make_bench()
    bench.present(None)
    field = level * speckle(bench, grain)
    spoil(bench, lambda frame: frame + field)
    assert list(failures(bench, unattended=True)) == ["fixed pattern"]


def test_a_pattern_in_the_gain_is_found_behind_a_face(make_bench):
    bench = make_bench()
    field = 1 + 0.03 * speckle(bench, 1)  # The tone curve makes that 2% of the grey level.
    spoil(bench, lambda frame: frame * field)
    assert failures(bench, unattended=True) == {}
    assert list(failures(bench)) == ["fixed pattern"]


@pytest.mark.parametrize("conditions", [{"noise": 5}, {"speed_mm_s": 0}, {"sunlight": 1, "speed_mm_s": 0}])
def test_neither_noise_nor_a_still_face_is_a_fixed_pattern(make_bench, conditions):
    bench = make_bench(access=QUICK)
    bench.present(Person(1), **conditions)
    verdicts = {check.name: check.verdict for check in bench.reader.self_test()}
    assert verdicts["fixed pattern"] is (Verdict.SKIP if "sunlight" in conditions else Verdict.OK)


@pytest.mark.parametrize("rows", [1, 8])
def test_a_thin_band_has_its_fixed_pattern_measured(make_bench, rows):
    top = sum(SMALL.band) // 2
    bench = make_bench(replace(SMALL, band=(top, top + rows)))
    bench.present(None)
    assert failures(bench, unattended=True) == {}
    field = 3 * speckle(bench, 0.1)
    spoil(bench, lambda frame: frame + field)
    assert list(failures(bench, unattended=True)) == ["fixed pattern"]


def test_a_test_says_what_it_left_out_and_clears_only_a_fault_that_it_could_have_found(make_bench):
    bench = make_bench(access=QUICK)
    controller = bench.reader.controller
    bench.inject(Fault.LEFT_LED_DEAD)
    assert not SelfTest.of(bench.reader.self_test()).ok and "left LED" in controller.fault
    bench.present(None)
    blind = SelfTest.of(bench.reader.self_test(unattended=True))
    assert re.match("Nothing failed, but .* not tested: .*left LED", blind.summary)
    assert "left LED" in controller.fault
    bench.repair()
    bench.present(Person(1))
    assert SelfTest.of(bench.reader.self_test()).summary == "The reader is in order."
    assert controller.fault is None

    bench.inject(Fault.CAMERA_UNPLUGGED)
    assert failures(bench, unattended=True) and "camera" in controller.fault
    bench.repair()
    assert not failures(bench, unattended=True) and controller.fault is None
