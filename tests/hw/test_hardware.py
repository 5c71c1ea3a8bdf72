import pytest
from gpiozero import pi_info

from hw import build, design
from iriscap.config import LightLimits
from iriscap.eye_safety import stuck_on_dose
from iriscap.optics import Rig


@pytest.mark.parametrize("name", design.BUILDS)
def test_both_leds_stuck_on_are_safe_wherever_an_eye_can_be(name):
    rig = Rig.preset(name)
    assert design.greatest_led_current_ma() <= 100  # At which the rig states its LEDs' intensity.
    assert all(stuck_on_dose(rig, distance).safe for distance in range(design.NEAREST_EYE_MM, 1000))
    assert rig.working_range_mm[0] > design.HOOD_DEPTH_MM


def test_the_hardware_limit_never_cuts_a_pulse_that_the_firmware_allows():
    longest = LightLimits.model_json_schema()["properties"]["max_on_s"]["maximum"]
    assert 0.85 * design.cut_off_s() > longest  # With the capacitor 10% low and the resistor 5%.


def test_the_pins_are_the_firmwares_and_lie_where_a_pi_has_them():
    header = pi_info("c03111").headers["J8"].pins
    used = {*dict(design.PINS).values(), design.RELAY_PIN}
    assert {header[pin].name for pin in design.HEADER_PIN_OF.values()} == {f"GPIO{gpio}" for gpio in used}
    readme = (build.FOLDER / "README.md").read_text("utf-8")
    for gpio, pin in design.HEADER_PIN_OF.items():
        assert header[pin].name == f"GPIO{gpio}" and f"| {gpio} | {pin} |" in readme


def test_the_readmes_figures_are_the_models():
    readme = (build.FOLDER / "README.md").read_text("utf-8")
    assert build.builds_table() in readme and build.safety_table() in readme, "run: python -m hw.build"


def test_every_picture_can_be_drawn_from_source(tmp_path):
    build.draw(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {path.name for path in build.FOLDER.glob("*.svg")}
