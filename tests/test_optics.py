from dataclasses import asdict, replace

import pytest
from pytest import approx

from iriscap.errors import BadInput
from iriscap.optics import CORNEA_REFLECTANCE, HAND_SPEED_MM_S, PRESETS, RIG_LIMITS, Rig, virtual_size_mm

PARK = Rig.preset("park2008")


def test_the_leds_virtual_image_is_the_papers():
    assert virtual_size_mm(10, 400) == approx(0.096, abs=0.001)
    assert virtual_size_mm(10, 250) == approx(0.154, abs=0.001)
    assert approx(0.025, abs=0.0005) == CORNEA_REFLECTANCE


def test_glints_are_the_papers_size():
    assert PARK.glint_diameter_px(400) == approx(1.4, abs=0.1)
    assert PARK.glint_diameter_px(250) == approx(3.7, abs=0.1)
    assert PARK.glint_diameter_px(400, blur_mm=0.2) == approx(4.4, abs=0.15)


def test_pupils_are_the_papers_size():
    assert PARK.pixels_per_mm(315) == approx(19.3, abs=0.05)
    assert [2 * radius for radius in PARK.pupil_radii_px(315)] == approx([39, 154], abs=0.5)


def test_a_moving_glint_is_longer_and_dimmer():
    width, length = PARK.glint_axes_px(315)
    assert length - width == approx(0.453 * 19.3, abs=0.1)
    assert 2 < PARK.glint_brightness(315, 0.2, HAND_SPEED_MM_S) < PARK.glint_brightness(315)


def test_the_pair_is_7_to_19_pixels_apart():
    assert [round(PARK.glint_spacing_px(distance)) for distance in (400, 250)] == [7, 19]


@pytest.mark.parametrize("rig", PRESETS.values(), ids=PRESETS)
def test_spacing_gives_the_distance_back(rig):
    for distance in (100, *rig.working_range_mm, 600):
        assert rig.distance_mm(rig.glint_spacing_px(distance)) == approx(distance)


@pytest.mark.parametrize(("name", "scale"), [("module3", 11.5), ("hq16", 18.2), ("gs16", 16.3)])
def test_pi_cameras_have_a_thin_lens_scale(name, scale):
    assert replace(Rig.preset(name), focus_mm=300).pixels_per_mm(300) == approx(scale, abs=0.05)


@pytest.mark.parametrize("rig", PRESETS.values(), ids=PRESETS)
def test_presets_show_a_large_iris_whose_blur_can_be_undone_throughout_their_range(rig):
    for distance in rig.working_range_mm:
        assert sum(rig.iris_radii_px(distance)) >= 140
        assert rig.defocus_mm(distance, distance if rig.motorised else None) <= 0.8


@pytest.mark.parametrize("name", [name for name in RIG_LIMITS if name != "working_range_mm"])
def test_an_absurd_rig_is_bad_input(name):
    with pytest.raises(BadInput, match="rig: "):
        replace(PARK, **{name: 10**9})


def test_the_light_on_a_photosite_is_as_calculated_by_hand():
    """Skin under 0.85 W/m2 sends 250 photons through f/5.6 to a photosite of 1.55 um in 10 ms."""
    rig = replace(
        Rig.preset("hq16"), pixel_um=1.55, led_intensity_mw_sr=76.5, led_typical_share=1, efficiency=1
    )
    assert rig.skin_electrons(300) == approx(250, abs=2)
    assert rig.skin_electrons(600) == approx(250 / 4, abs=1)


def test_depth_of_field():
    assert replace(Rig.preset("hq16"), f_number=4).depth_of_field_mm() == approx(30)


def test_a_rig_survives_a_trip_through_lists():
    assert {Rig(**asdict(PARK) | {"band": list(PARK.band)})} == {PARK}


@pytest.mark.parametrize(
    "change",
    [
        {"width": 0},
        {"height": 1536.5},
        {"band": (900, 800)},
        {"band": (0, 2000)},
        {"band": (0.5, 100)},
        {"band": 5},
        {"working_range_mm": (400, 250)},
        {"pixel_um": float("nan")},
        {"f_number": "4"},
        {"focus_mm": 10},
        {"motorised": True},
        {"line_us": -1},
        {"exposure_us": 50_000},
        {"name": None},
    ],
    ids=str,
)
def test_a_bad_rig_is_refused_by_field(change):
    with pytest.raises(BadInput, match=next(iter(change))):
        replace(PARK, **change)


def test_an_unknown_preset_lists_the_known():
    with pytest.raises(BadInput, match="park2008, module3"):
        Rig.preset("nope")
