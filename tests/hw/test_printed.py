"""The printed parts, as solids."""

import math
from collections import Counter
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from hw import design
from iriscap.optics import IRIS_RADIUS_MM, Rig

pytestmark = pytest.mark.long

FOLDER = Path(design.__file__).parent
PARTS = ("hood", "body", "lid", "carrier", "wall_mount", "handheld_case")
SMALLEST_HEAD_MM = 100
"""Across. Assumed: a ball that is smaller than the head of any child who can stand."""
PUPIL_SETBACKS_MM = {"hq16": (15, 32), "gs16": (15, 32), "module3": (9, 14)}
"""How far behind the LEDs each lens's entrance pupil may lie. Assumed."""


def overlap(one, other):
    """In cubic millimetres."""
    if not one.bounding_box().overlaps(other.bounding_box()):
        return 0
    return sum(piece.volume for piece in one.intersect(other) or [])


def collisions(pairs):
    return [(a, b) for (a, one), (b, other) in pairs if overlap(one, other) > 0.01]


def named(*makers):
    return [(make.__name__, make()) for make in makers]


@pytest.fixture(scope="module")
def shell(kit):
    return named(kit.printed.hood, kit.printed.body, kit.printed.lid)


@pytest.fixture(scope="module")
def head(kit, shell):
    bought = kit.bought
    return shell + named(
        kit.printed.carrier, bought.leds, bought.mirror, bought.band_pass_filter, bought.camera, bought.button
    )


@pytest.mark.parametrize("name", PARTS)
def test_a_part_is_one_solid_and_its_file_is_that_solid(kit, name):
    part = getattr(kit.printed, name)()
    assert part.is_valid and len(part.solids()) == 1
    triangles = np.fromfile(FOLDER / f"files/{name}.stl", "3<f4, (3,3)<f4, <u2", offset=84)["f1"].astype(
        float
    )
    edges = Counter((*each[i], *each[i - 1]) for each in triangles.round(3) for i in range(3))
    assert all(edges[edge[3:] + edge[:3]] == count for edge, count in edges.items())  # It is watertight.
    assert np.linalg.det(triangles).sum() / 6 == approx(part.volume, rel=0.001), "run: python -m hw.build"
    assert triangles.min() == approx(0, abs=0.1) and triangles.max() < 200  # It fits a common printer.


def test_nothing_in_the_head_collides(kit, head):
    assert not collisions(combinations(head + named(kit.bought.ribbon), 2))


@pytest.mark.parametrize("degrees", [-30, -15, 0, 15, 30])
def test_the_head_and_its_ribbon_tilt_freely_on_the_wall(kit, shell, degrees):
    tilted = [(name, kit.dimensions.tilted(degrees) * part) for name, part in shell]
    fixed = [("ribbon", kit.bought.ribbon(degrees)), *named(kit.printed.wall_mount)]
    assert not collisions([*product(tilted, fixed), fixed])


def test_a_collision_would_be_seen(kit):
    assert overlap(kit.dimensions.tilted(130) * kit.printed.body(), kit.printed.wall_mount()) > 1


def test_nothing_in_the_handheld_collides(kit, shell):
    inside = named(kit.printed.handheld_case, kit.bought.pi, kit.bought.battery)
    assert not collisions([*combinations(inside, 2), *product(inside, shell)])


@pytest.mark.parametrize("name", design.BUILDS)
def test_nothing_blocks_the_view_or_the_beams(kit, shell, name):
    """A 16 mm lens must see its whole frame, and `module3` an eye 40 mm aside and 25 mm up or down."""
    cad, d, rig = kit.build123d, kit.dimensions, Rig.preset(name)
    filter_ring = kit.bought.band_pass_filter() - d.rod(d.FILTER_CLEAR, 0, 0, (d.JOINT_Z, d.FILTER_Z))
    blockers = [*shell, ("filter's ring", filter_ring)]
    nearest_mm = min(rig.working_range_mm[0], rig.ideal_distance_mm - (0 if rig.motorised else 80))
    scale = rig.pixels_per_mm(nearest_mm)
    room = (2 * (40 + IRIS_RADIUS_MM), 2 * (25 + IRIS_RADIUS_MM))
    field = room if rig.motorised else (rig.width / scale, rig.height / scale)

    def cone(start, width_mm, end_z):
        return cad.loft([start * cad.Rectangle(width_mm, width_mm), cad.Pos(Z=end_z) * cad.Rectangle(*field)])

    views = [
        ("view", cone(cad.Pos(Z=-back), rig.aperture_mm, nearest_mm - back))
        for back in PUPIL_SETBACKS_MM[name]
    ]
    beams = [("beam", cone(d.led_place(side), 2, nearest_mm)) for side in d.SIDES]
    assert not collisions(product(views + beams, blockers))


def test_the_seats_aim_the_leds_at_the_focus_and_their_light_misses_the_mirror(kit):
    cad, d = kit.build123d, kit.dimensions
    for side in d.SIDES:
        led = d.led_place(side)
        reach = math.hypot(design.RIG.led_spacing_mm / 2, design.RIG.ideal_distance_mm)
        assert tuple((led * cad.Pos(Z=reach)).position) == approx(
            (0, 0, design.RIG.ideal_distance_mm), abs=1e-6
        )
        far_edge = (-side * d.FILTER_CLEAR / 2, 0, d.MIRROR_Z)
        assert kit.printed.hood().distance_to(cad.Line(led.position, far_edge)) < 1e-6
    assert kit.printed.hood().distance_to(kit.bought.leds()) == approx(0, abs=1e-6)


def test_no_eye_comes_nearer_than_the_calculation_assumes(kit):
    """From every side, the hood either stops the head or hides the LED from it."""
    cad, hood = kit.build123d, kit.printed.hood()
    led = kit.dimensions.led_place(1).position

    def kept_off(distance_mm, yaw_deg, pitch_deg):
        towards = (cad.Rot(pitch_deg, yaw_deg) * cad.Pos(Z=1)).position
        middle, eye = (led + towards * (distance_mm + more) for more in (SMALLEST_HEAD_MM / 2, 0))
        return hood.distance_to(middle) < SMALLEST_HEAD_MM / 2 or hood.distance_to(cad.Line(led, eye)) < 1e-6

    ways = product([-85, -60, -40, *range(-30, 16, 5), 30, 60, 85], [-60, -20, -10, -5, 0, 5, 10, 20, 60])
    assert not [way for way in ways if not kept_off(design.NEAREST_EYE_MM, *way)]
    assert not kept_off(design.HOOD_DEPTH_MM, -5, 0)


def test_every_file_and_picture_is_made_from_source(kit, tmp_path):
    kit.build.make(tmp_path)
    for folder in ("files", "images"):
        assert {each.name for each in (tmp_path / folder).iterdir()} == {
            each.name for each in (FOLDER / folder).iterdir()
        }
