"""The board as its maker gets it: the committed Gerber files, read back and held against the netlist."""

from collections import defaultdict
from itertools import combinations
from pathlib import Path

import pytest
from pytest import approx

import hw.design
from hw.netlist import COMPONENTS, Kind

pytestmark = pytest.mark.long

ARCHIVE = Path(hw.design.__file__).parent / "files/board.zip"
SIDES = ("top", "bottom")


@pytest.fixture(scope="module")
def stack(kit):
    return kit.gerbonara.LayerStack.open(ARCHIVE)


@pytest.fixture(scope="module")
def shapes(kit):
    def shape(item):
        aperture, shapely = item.aperture, kit.shapely
        if hasattr(aperture, "w"):
            return kit.layout.rectangle((item.x, item.y), (aperture.w, aperture.h))
        path = (
            shapely.LineString([item.p1, item.p2]) if hasattr(item, "p1") else shapely.Point(item.x, item.y)
        )
        return path.buffer(aperture.diameter / 2)

    return lambda file: [shape(item) for item in file.objects]


@pytest.fixture(scope="module")
def islands(kit, stack, shapes):
    """Each side's separate pieces of copper."""
    return {side: list(kit.shapely.union_all(shapes(stack[side, "copper"])).geoms) for side in SIDES}


def test_the_copper_joins_exactly_the_nets_of_the_netlist(kit, stack, shapes, islands):
    def island_at(side, point):
        (index,) = (index for index, island in enumerate(islands[side]) if island.contains(point))
        return side, index

    conductor = {(side, index): (side, index) for side in SIDES for index in range(len(islands[side]))}
    for hole in shapes(stack.drill_pth):
        above, below = (conductor[island_at(side, hole.centroid)] for side in SIDES)
        conductor = {island: above if whose == below else whose for island, whose in conductor.items()}

    joined, wanted = defaultdict(set), defaultdict(set)
    for name in kit.layout.PLACES:
        for pin, pad in enumerate(kit.layout.pads_of(COMPONENTS[name])):
            joined[conductor[island_at("top", pad.shape.centroid)]].add((name, pin))
            wanted[COMPONENTS[name].nets[pin] or (name, pin)].add((name, pin))
    assert sorted(map(sorted, joined.values())) == sorted(map(sorted, wanted.values()))
    assert set(conductor.values()) == set(joined)  # No stray copper.


def test_every_component_is_on_the_board_or_at_the_end_of_the_cable(kit):
    for name, each in COMPONENTS.items():
        assert name in kit.layout.PLACES or {*each.nets} <= {*COMPONENTS["J2"].nets}
        assert name in kit.layout.PLACES or each.kind is not Kind.RESISTOR


def test_copper_keeps_clear_of_other_copper_the_edge_and_the_screws(kit, stack, shapes, islands):
    edge, screws = shapes(stack.outline), [hole.centroid.buffer(3.1) for hole in shapes(stack.drill_npth)]
    assert kit.shapely.union_all(edge).bounds == approx((0, 0, 65, 56), abs=0.1) and len(screws) == 4
    for pieces in islands.values():
        assert min(one.distance(other) for one, other in combinations(pieces + screws, 2)) >= 0.2
        assert min(piece.distance(line) for piece in pieces for line in edge) >= 0.4


def test_every_hole_has_a_ring_and_every_pad_is_bare(kit, stack, shapes, islands):
    holes = shapes(stack.drill_pth)
    assert min(one.distance(other) for one, other in combinations(holes, 2)) >= 0.5
    for side in SIDES:
        copper, bare = (kit.shapely.union_all(each) for each in (islands[side], shapes(stack[side, "mask"])))
        assert all(copper.contains(hole.buffer(0.2)) for hole in holes)
        assert all(bare.contains(pad.shape) for pad in kit.layout.all_pads() if pad.drill_mm or side == "top")


def test_no_two_components_overlap(kit):
    bodies = [kit.layout.body_of(name) for name in kit.layout.PLACES]
    assert not any(one.intersects(other) for one, other in combinations(bodies, 2))
    assert all(kit.layout.outline().contains(body) for body in bodies)
