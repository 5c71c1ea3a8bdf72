"""Lays the board's tracks on two layers: a maze router, which joins one net after another on a grid."""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import shapely

from hw import layout
from hw.layout import Pad, Point

Node = tuple[int, int, int]
"""Layer, column and row."""

TOP, BOTTOM = LAYERS = (0, 1)
CLEARANCE_MM = 0.2
EDGE_CLEARANCE_MM = 0.5
TRACK_MM = 0.4
POWER_NETS = ("TAP", "5V", "ANODES", "RIGHT_K", "LEFT_K")
"""The beginnings of their names. They carry the LEDs' current, so they get the first choice of way."""
VIA_MM, VIA_DRILL_MM = 1.0, 0.5

_SPARE_MM = 0.03
"""A track between two clear points of the grid can pass this much nearer to a corner than they do."""
_CROSSWISE_COST, _VIA_COST = 2, 10
_COLUMNS, _ROWS = range(-13, 90), range(-80, 8)
_X, _Y = np.array([[layout.on_grid(column, row) for row in _ROWS] for column in _COLUMNS]).transpose(2, 0, 1)


@dataclass(frozen=True)
class Track:
    net: str
    layer: int
    start: Point
    end: Point

    @property
    def shape(self) -> shapely.Polygon:
        return shapely.LineString([self.start, self.end]).buffer(TRACK_MM / 2)


@dataclass
class Copper:
    pads: list[Pad]
    vias: list[Pad] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)

    def on(self, layer: int) -> list[Pad | Track]:
        pads = [pad for pad in self.pads + self.vias if pad.drill_mm or layer == TOP]
        return [*pads, *(track for track in self.tracks if track.layer == layer)]


def route(pads: list[Pad]) -> Copper:
    copper = Copper(pads)
    nets = {pad.net for pad in pads} - {""}
    for net in sorted(nets, key=lambda net: (not net.startswith(POWER_NETS), net)):
        _join(copper, net)
    return copper


def _join(copper: Copper, net: str) -> None:
    """Grow a tree from the net's first pad, always to the nearest pad that is still apart."""
    foreign = [[each.shape for each in copper.on(layer) if each.net != net] for layer in LAYERS]
    free = np.array([_clear_of(shapes, TRACK_MM) for shapes in foreign])
    via_free = _clear_of([*foreign[TOP], *foreign[BOTTOM], *(pad.shape for pad in copper.pads)], VIA_MM)
    tree, *apart = (_nodes_in(pad) for pad in copper.pads if pad.net == net)
    while apart:
        path = _cheapest_path(tree, set().union(*apart), free, via_free)
        if path is None:
            raise RuntimeError(f"no way is left for {net}: move a component")
        reached = next(nodes for nodes in apart if path[0] in nodes)
        apart.remove(reached)
        tree |= {*path, *reached}
        for start, end in pairwise(_corners(path)):
            if start[0] == end[0]:
                copper.tracks.append(Track(net, start[0], _point(start), _point(end)))
            else:
                copper.vias.append(Pad(net, _point(start), (VIA_MM, VIA_MM), VIA_DRILL_MM, square=False))


def _clear_of(shapes: list[shapely.Polygon], width_mm: float) -> np.ndarray:
    """The points of the grid at which copper of this width keeps its distance from the shapes and edges."""
    screws = shapely.MultiPoint(layout.HOLES).buffer(layout.SCREW_HEAD_MM / 2)
    taken = shapely.union_all([*shapes, screws]).buffer(width_mm / 2 + CLEARANCE_MM + _SPARE_MM)
    room = layout.outline().buffer(-width_mm / 2 - EDGE_CLEARANCE_MM) - taken
    return np.asarray(shapely.contains_xy(room, _X, _Y))


def _nodes_in(pad: Pad) -> set[Node]:
    column, row = np.unravel_index(np.hypot(_X - pad.at[0], _Y - pad.at[1]).argmin(), _X.shape)
    return {(layer, int(column), int(row)) for layer in (LAYERS if pad.drill_mm else [TOP])}


def _cheapest_path(
    starts: set[Node], goals: set[Node], free: np.ndarray, via_free: np.ndarray
) -> list[Node] | None:
    """By Dijkstra's method. The path runs from its goal back to its start."""
    queue = [(0, node, node) for node in sorted(starts) if free[node]]
    came_from: dict[Node, Node] = {}
    while queue:
        cost, node, previous = heapq.heappop(queue)
        if node in came_from:
            continue
        came_from[node] = previous
        if node in goals:
            path = [node]
            while path[-1] not in starts:
                path.append(came_from[path[-1]])
            return path
        for step_cost, following in _steps(node, via_free):
            if free[following] and following not in came_from:
                heapq.heappush(queue, (cost + step_cost, following, node))
    return None


def _steps(node: Node, via_free: np.ndarray) -> Iterator[tuple[int, Node]]:
    """The top favours tracks that run across and the bottom those that run up, so that few block another."""
    layer, column, row = node
    for step in (-1, 1):
        yield (1 if layer == TOP else _CROSSWISE_COST), (layer, column + step, row)
        yield (_CROSSWISE_COST if layer == TOP else 1), (layer, column, row + step)
    if via_free[column, row]:
        yield _VIA_COST, (1 - layer, column, row)


def _corners(path: list[Node]) -> list[Node]:
    bends = zip(path, path[1:], path[2:], strict=False)
    return [path[0], *(node for before, node, after in bends if math.dist(before, after) < 2), path[-1]]


def _point(node: Node) -> Point:
    return float(_X[node[1:]]), float(_Y[node[1:]])
