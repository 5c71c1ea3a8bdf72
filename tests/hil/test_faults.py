"""What goes wrong with real readers."""

from dataclasses import replace

import pytest

from iriscap import DeviceFault, Outcome
from iriscap.capture import examine
from iriscap.device import faults
from iriscap.device.controller import State
from iriscap.sim import Dirt, Speckle
from iriscap.testing import Delivery, Fault, Parts, Person, Scene, Screen, Signal
from tests.hil.conftest import SMALL

BROKEN = {
    Fault.RIGHT_LED_DEAD: "right LED: dead",
    Fault.LEFT_LED_DEAD: "left LED: dead",
    Fault.RIGHT_LED_STUCK: "right LED: stuck on",
    Fault.LEFT_LED_STUCK: "left LED: stuck on",
    Fault.LEDS_SWAPPED: "swapped; set pins.right_led = 27",
    Fault.LEDS_STROBE: "right LED and left LED: the light flickers",
    Fault.CAMERA_FROZEN: "camera: it repeats one frame",
    Fault.CAMERA_UNPLUGGED: "camera: no frame came",
    Fault.LOST_FRAMES: "lost or mixed frames",
}


def test_broken_hardware_is_a_fault_that_names_the_part_and_counts_against_nobody(bench):
    for fault, message in BROKEN.items():
        bench.inject(fault)
        with pytest.raises(DeviceFault, match=message):
            bench.press()
        assert bench.signals() == [Signal.FAULT]
        assert not bench.history("right_led").high and not bench.history("left_led").high
        bench.repair()
        bench.advance(3)
    assert [line.outcome for line in bench.reader.register.log()[1:]] == ["fault"] * len(BROKEN)
    assert bench.press()


def kill_both_leds(bench):
    bench.inject(Fault.RIGHT_LED_DEAD)
    bench.inject(Fault.LEFT_LED_DEAD)


def test_two_dead_leds_are_a_fault_and_no_forgery_where_daylight_shows_a_face(bench):
    kill_both_leds(bench)
    bench.present(Person(1), sunlight=0.5)
    with pytest.raises(DeviceFault, match=r"right LED and left LED: both dead.*a face is in view"):
        bench.press()
    assert [line.outcome for line in bench.reader.register.log()[1:]] == ["fault"]


def test_presses_that_return_no_light_are_no_fault_since_an_empty_doorway_returns_none(make_bench, caplog):
    bench = make_bench(access={"attempt_s": 1.0})
    bench.present(None)
    assert all("No eye" in bench.press().reason for _ in range(4))
    assert "No light" not in caplog.text  # The far wall sent some back.
    kill_both_leds(bench)  # The same frames as with no wall.
    assert all("No eye" in bench.press().reason for _ in range(4))
    assert Signal.FAULT not in bench.signals() and bench.reader.controller.fault is None
    assert caplog.text.count("either nobody was in view, or both LEDs are dead") == 1


def test_a_video_whose_glints_run_backwards_is_a_forgery_and_no_swap_of_the_leds(bench):
    config, backwards = bench.reader.config, 0
    for seed in range(5):
        findings = examine(Scene(Screen(Person(1), video=True), seed=seed).burst(config.rig), config.rig)
        backwards += any(each.pair and each.pair.spacing < 0 for each in findings.sightings)
        assert faults.in_wrong_order(findings, config.pins) is None
    assert backwards


def test_a_stall_with_an_led_on_ends_with_the_led_off_and_the_camera_reopened(bench):
    bench.clock.call_later(0.01, lambda: bench.inject(Fault.CAMERA_STALL))
    with pytest.raises(DeviceFault, match="no frame came"):
        bench.press()
    assert [pulse.seconds for pulse in bench.pulses("right_led")] == [0.35]
    assert bench.answered_in_s < 1.2
    bench.advance(0.5)
    assert bench.simulator.camera.openings == 2
    assert bench.press()


def test_a_stall_is_mended_before_a_visitor_meets_it(bench):
    faults = []
    bench.reader.when_fault = faults.append
    bench.inject(Fault.CAMERA_STALL)
    bench.advance(4)
    assert len(faults) == 1
    assert bench.press()


def test_a_camera_that_stays_away_starves_the_watchdog_and_is_signalled_once(bench):
    beats = []
    bench.reader.controller.imager.when_alive = lambda: beats.append(bench.clock.now_ns())
    bench.advance(10)
    assert len(beats) >= 4
    beats.clear()
    bench.forget_history()
    bench.inject(Fault.CAMERA_UNPLUGGED)
    bench.advance(30)
    assert not beats and bench.reader.controller.state is State.FAULT
    assert bench.signals() == [Signal.FAULT]
    bench.repair()
    bench.advance(3)
    assert beats and bench.reader.controller.state is State.IDLE


@pytest.mark.parametrize("line_us", [0.0, 50.0], ids=["global shutter", "rolling shutter"])
def test_late_jittery_and_lost_frames_cost_only_time(bench, make_bench, line_us):
    rough = Delivery(delay_s=0.04, jitter_s=0.015, stamp_jitter_s=0.0004, loss=0.1, seed=1)
    bench = make_bench(replace(bench.reader.config.rig, line_us=line_us), delivery=rough)
    bench.enrol("visitor-1", Person(1))
    bursts = 0
    for _ in range(5):
        assert bench.press()
        bursts += len(bench.pulses("right_led"))
    assert bursts > 5


def test_exposure_comes_down_in_strong_sun_and_goes_back_afterwards(bench):
    bench.present(Person(1), sunlight=8.0)
    assert bench.press()
    assert len(bench.pulses("right_led")) > 1
    bench.advance(1)
    assert bench.reader.controller.imager.frame().exposure_us == bench.reader.config.rig.exposure_us


def test_gain_goes_up_for_a_dark_picture_but_the_exposure_stays_short(make_bench):
    bench = make_bench()
    resting = bench.reader.controller.imager.frame()
    bench.simulator.camera.parts = Parts(efficiency=1 / 4)
    bench.enrol("visitor-1", Person(1))
    bench.simulator.press()
    assert bench.reader.step()
    frame = bench.reader.controller.imager.frame()
    assert 2.5 < frame.gain / resting.gain < 8 and frame.exposure_us == 10_000
    assert len(bench.history("right_led").pulses(frame.timestamp_ns - 10**9)) > 1


@pytest.mark.parametrize("efficiency", [1 / 50, 50], ids=["black", "clipped"])
def test_the_exposure_is_found_from_black_or_clipped_frames_in_one_attempt(make_bench, efficiency):
    """The rig promises far more light, or far less, than there is."""
    bench = make_bench(replace(SMALL, led_intensity_mw_sr=SMALL.led_intensity_mw_sr / efficiency))
    bench.simulator.camera.parts = Parts(efficiency=efficiency)
    bench.reader.register.enrol("visitor-1", Person(1).eye_image())
    bench.present(Person(1))
    assert bench.press()


def test_flickering_leds_are_a_fault_and_lock_nobody_out(bench):
    bench.inject(Fault.LEDS_FLICKER)
    named = 0
    for _ in range(8):
        try:
            assert bench.press()  # By chance, a burst may be steady.
        except DeviceFault as fault:
            named += "LED" in fault.part and "flickers" in fault.measured
        bench.advance(3)
    assert named >= 4 and bench.reader.register.wait_s() == 0


def test_an_exposure_that_is_never_applied_is_not_believed(make_bench):
    bench = make_bench(access={"attempt_s": 2.0})
    bench.inject(Fault.EXPOSURE_IGNORED)
    bench.present(Person(1), sunlight=8.0)
    assert "Too bright" in bench.press().reason
    # Scaling its own requests, and not the sensor's report, would have run down to the shortest.
    with bench.reader.controller.testing() as imager:
        for _ in range(5):
            imager.adapt(look := imager.capture())
        assert look.burst.exposure_us == 10_000 and imager.settings.exposure_us >= 2500


def test_a_motorised_lens_follows_the_glints_and_its_calibration(bench, make_bench):
    rig = replace(bench.reader.config.rig, motorised=True, f_number=2.0, working_range_mm=(260.0, 380.0))
    bench = make_bench(rig, camera={"lens_offset": 0.75})
    bench.inject(Fault.LENS_OFF_SCALE)
    bench.enrol("visitor-1", Person(1))
    bench.present(Person(1), distance_mm=350)
    with bench.reader.controller.testing() as imager:
        at_rest = imager.capture().findings
    assert not at_rest.eyes
    assert bench.press()


def test_a_bouncing_button_makes_one_attempt(bench):
    bench.inject(Fault.BUTTON_BOUNCE)
    assert bench.press(hold_s=0.6)
    assert bench.advance(3) == []
    assert len(bench.pulses("right_led")) == 1


def test_a_stuck_button_makes_one_attempt_and_keeps_no_administrator_out(bench):
    bench.inject(Fault.BUTTON_STUCK)
    assert len(bench.advance(20)) == 1
    assert bench.reader.controller.state is State.AWAITING_RELEASE
    assert bench.press() is None
    assert bench.reader.verify("visitor-1")
    bench.repair()
    assert bench.advance(0.2) == []
    assert bench.press()


def test_a_screen_is_denied(bench):
    bench.present(Screen(Person(1)))
    assert bench.press().outcome is Outcome.DENIED


@pytest.mark.parametrize("part", ["iriscap.device.acquisition.examine", "iriscap.iris.analyse_eyes"])
def test_a_crashed_check_is_a_fault_and_never_a_match(bench, monkeypatch, part):
    opened = []
    bench.reader.when_accepted = opened.append
    with monkeypatch.context() as patch:
        patch.setattr(part, lambda *_: 1 / 0)
        with pytest.raises(DeviceFault, match="ZeroDivisionError"):
            bench.press()
    assert not opened and bench.signals() == [Signal.FAULT]
    assert bench.press()


@pytest.mark.parametrize("marks", [{"dirt": Dirt(0.12)}, {"speckle": Speckle(6)}], ids=["dirt", "speckle"])
def test_a_camera_that_marks_every_picture_is_a_fault_and_enrols_nobody(make_bench, marks):
    bench = make_bench()
    with pytest.raises(DeviceFault, match="clean the window") as fault:
        bench.enrol("visitor-1", Person(1), **marks)
    assert fault.value.part == "camera" and not bench.reader.register.people()


def test_a_plain_pattern_stops_a_press_and_counts_against_nobody(bench):
    bench.present(Person(1), speckle=Speckle(20))
    with pytest.raises(DeviceFault, match="fixed pattern"):
        bench.reader.identify()
    assert bench.reader.register.wait_s() == 0
