from pathlib import Path

import pytest
from gpiozero import pi_info

from hw import design, tables
from hw.design import NEAREST_EYE_MM, greatest_current_a, worst_dose
from hw.netlist import CABLE, COMPONENTS
from iriscap.config import LightLimits
from iriscap.eye_safety import stuck_on_dose
from iriscap.optics import Rig

PAGES = sorted(Path(design.__file__).parent.glob("*.md"))


def test_the_worst_single_failure_is_safe_wherever_an_eye_can_be():
    current_a = greatest_current_a(shorted=1)
    assert all(
        worst_dose(current_a, distance).share_of_limit < 0.9 for distance in range(NEAREST_EYE_MM, 1000)
    )


def test_each_assumption_may_be_as_wrong_as_the_readme_says(monkeypatch):
    assert worst_dose(greatest_current_a(shorted=1), NEAREST_EYE_MM, reflectance=0.16).safe
    assert worst_dose(greatest_current_a(), NEAREST_EYE_MM, reflectance=0.3).safe
    assert worst_dose(greatest_current_a(shorted=1), 112).safe
    for name, value in {"LED_LEAST_DROP_V": 2.3, "LED_ALLOWANCE": 1.4, "HIGHEST_SUPPLY_V": 5.5}.items():
        with monkeypatch.context() as patch:
            patch.setattr(design, name, value)
            assert worst_dose(greatest_current_a(shorted=1), NEAREST_EYE_MM).safe, name


@pytest.mark.parametrize("name", design.BUILDS)
def test_every_build_has_the_same_head_and_works_clear_of_its_hood(name):
    rig, nose_mm = Rig.preset(name), 25
    assert (rig.led_spacing_mm, rig.led_intensity_mw_sr) == (
        design.RIG.led_spacing_mm,
        design.RIG.led_intensity_mw_sr,
    )
    assert stuck_on_dose(rig, NEAREST_EYE_MM).safe
    assert rig.working_range_mm[0] - nose_mm >= design.HOOD_DEPTH_MM


def test_no_supply_rail_leaves_the_board():
    assert not {"5V", "3V3"} & {*CABLE}


def test_the_hardware_limit_never_cuts_a_pulse_that_the_firmware_allows():
    longest = LightLimits.model_json_schema()["properties"]["max_on_s"]["maximum"]
    assert 0.85 * design.cut_off_s() > longest  # With the capacitor 10% low and the resistor 5%.


def test_the_pins_are_the_firmwares_and_lie_where_a_pi_has_them():
    header = pi_info("c03111").headers["J8"].pins
    used = {*dict(design.PINS).values(), design.RELAY_PIN}
    assert {gpio: header[pin].name for gpio, pin in design.HEADER_PIN_OF.items()} == {
        gpio: f"GPIO{gpio}" for gpio in used
    }
    assert all(header[pin].name == net for pin, net in enumerate(COMPONENTS["J1"].nets, 1) if net)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_tables_are_the_models(page):
    text = page.read_text("utf-8")
    assert "<!-- computed" in text and tables.filled(text) == text, "run: python -m hw.build"
