"""The eyelids, as the two parabolas along which a Hough transform gathers the most evidence."""

from dataclasses import dataclass

import cv2
import numpy as np

from iriscap.iris.fixed import LOG, UNIT, Disc, Flags, Ints, Samples, ratios
from iriscap.iris.sampling import Pyramid
from iriscap.kernel import kernel

# The search runs in a box scaled to the iris, held column by column.
_RADIUS = 48
_HALF_WIDTH = 60
_HALF_HEIGHT = 64
_XS = np.arange(-_HALF_WIDTH, _HALF_WIDTH + 1)
_YS = np.arange(-_HALF_HEIGHT, _HALF_HEIGHT + 1)
_ROWS = ratios(0, 1, len(_YS))
_FROM_CENTRE = _XS[:, None] ** 2 + _YS**2

P = dict(
    rim=3,
    smooth=9,
    close=5,
    vclose=1,
    pupil=100,
    prim=3,
    lev=0,
    u_cap=90,
    u_pos=16,
    u_neg=16,
    u_sclera=8,
    u_region=6,
    u_dark=60,
    u_bright=80,
    u_bias=100,
    u_open=25,
    u_margin=1,
    u_bend=11,
    u_stiff=3,
    u_tilt=3,
    u_max=150,
    u_out=25,
    l_cap=90,
    l_pos=16,
    l_neg=16,
    l_sclera=8,
    l_region=6,
    l_dark=10,
    l_bright=30,
    l_bias=100,
    l_open=25,
    l_margin=0,
    l_bend=6,
    l_stiff=3,
    l_tilt=3,
    l_max=150,
    l_out=25,
)


@dataclass(frozen=True)
class Lid:
    """A parabola round an iris, in 1/48 of its radius: y = height + tilt x / 32 + bend x^2 / 2048."""

    iris: Disc
    height: int
    tilt: int
    bend: int

    def y_at(self, x: Ints) -> Ints:
        across = (x - self.iris.x).astype(np.int64) * (_RADIUS * 16) // self.iris.radius
        down = self.height * 2048 * 256 + across * (self.tilt * 64 * 16 + self.bend * across)
        return (self.iris.y + down * self.iris.radius // (_RADIUS * 2048 * 256)).astype(np.int32)


@dataclass(frozen=True)
class Lids:
    upper: Lid
    lower: Lid

    def between(self, x: Ints, y: Ints) -> Flags:
        return (y > self.upper.y_at(x)) & (y < self.lower.y_at(x))


def find_lids(pyramid: Pyramid, pupil: Disc, iris: Disc) -> Lids:
    xs = iris.x + _XS * iris.radius // _RADIUS
    reach = _HALF_HEIGHT * iris.radius // _RADIUS
    tops, bottoms = (
        np.stack([xs, np.full_like(xs, iris.y + way * reach)], 1).astype(np.int32) for way in (-1, 1)
    )
    box = LOG[pyramid.along(tops, bottoms, _ROWS, iris.radius // _RADIUS)]
    px, py, pr = (v * _RADIUS // iris.radius for v in (pupil.x - iris.x, pupil.y - iris.y, pupil.radius))
    from_pupil = (_XS[:, None] - px) ** 2 + (_YS - py) ** 2
    inside = _FROM_CENTRE < (_RADIUS - P["rim"]) ** 2
    ring = (from_pupil > (pr + P["prim"]) ** 2) & inside
    sclera = _FROM_CENTRE > (_RADIUS + P["rim"]) ** 2
    black = from_pupil < (pr - 2) ** 2
    safe = np.sort(box[ring & (_YS > py - pr // 2 + P["lev"]) & (_YS < py + pr + 4 + P["lev"])])
    level = int(safe[len(safe) // 2]) if len(safe) else 0
    closed = cv2.morphologyEx(box, cv2.MORPH_CLOSE, np.ones((P["close"], P["vclose"]), np.uint8))
    smooth = cv2.blur(closed, (1, P["smooth"])).astype(np.int32)
    slope = np.zeros_like(smooth)
    slope[:, 2:-2] = (smooth[:, 4:] + smooth[:, 3:-1] - smooth[:, 1:-3] - smooth[:, :-4]) // 2
    diff = (box - level).astype(np.int32)
    lids = []
    for way, k in ((1, "u_"), (-1, "l_")):
        Q = {n[2:]: v for n, v in P.items() if n.startswith(k)}
        s = (np.clip(slope, -Q["cap"], Q["cap"]) * (ring * 16 + sclera * Q["sclera"] + black * 16) // 16)[
            :, ::way
        ] * way
        odd = np.minimum(np.maximum(diff * Q["bright"], -diff * Q["dark"]) // 100, Q["max"])
        odd = (odd - Q["bias"]) * ring - black * (diff < -400) * P["pupil"]
        evidence = (
            np.maximum(s * Q["pos"], -s * Q["neg"]) // 16 + np.cumsum(odd[:, ::way], 1) * Q["region"] // 256
        )
        evidence += (~inside & ~sclera) * Q["open"]
        height, tilt, bend = _best_parabola(
            np.ascontiguousarray(evidence, np.int32),
            _HALF_HEIGHT + way * py + (pr // 2 if way == 1 else -pr // 2),
            Q["bend"],
            Q["stiff"],
            Q["tilt"],
        )
        lids.append(Lid(iris, way * (height - _HALF_HEIGHT + Q["margin"]), way * tilt, way * bend))
    return Lids(*lids)


@kernel
def _best_parabola(evidence: Ints, lowest: int, usual: int, stiff: int, upright: int) -> tuple[int, int, int]:
    columns, rows = evidence.shape
    total = np.empty(lowest, np.int32)
    best = (-(1 << 40), 0, 0, 0)
    margin = 32
    padded = np.zeros((columns, rows + 3 * margin), np.int32)
    for column in range(columns):
        for row in range(rows):
            padded[column, margin + row] = evidence[column, row]
    for bend in range(0, 25, 2):
        for tilt in range(-12, 13):
            total[:] = -(stiff * (bend - usual) ** 2 + upright * tilt * tilt)
            for column in range(0, columns, 2):
                x = column - columns // 2
                crossing = padded[column, margin + ((64 * tilt + bend * x) * x + 1024 >> 11) :]
                for height in range(lowest):
                    total[height] += crossing[height]
            for height in range(lowest):
                if total[height] > best[0]:
                    best = (total[height] + 0, height, tilt, bend)
    return best[1], best[2], best[3]
