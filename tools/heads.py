"""Render heads of ICT-FaceKit as photographs might show them, with the ears marked.

ICT-FaceKit is a morphable model by the USC Institute for Creative Technologies, under the MIT licence. It has
shapes only, so skin, hair, light and surroundings are drawn at random here. Lengths are in its centimetres:
x runs to the head's left, y up and z forwards.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from numba import njit
from numpy.random import Generator
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_SKIN_QUADS, _EYE_QUADS = slice(0, 11144), np.r_[21496:22296, 23094:23894]
"""From the table of parts in the model's README."""
_SKIN_VERTICES = 11248
_MODES = 60
EAR_CENTRE, _EAR_LENGTH = np.array([8.0, 0.75, -0.25]), 5.6
"""Of the mean head's left ear."""
_PALE, _DARK = np.array([0.9, 0.62, 0.5]), np.array([0.2, 0.09, 0.05])
_HAIRS = np.array([[0.02, 0.02, 0.02], [0.1, 0.05, 0.03], [0.5, 0.33, 0.15], [0.5, 0.5, 0.5]])


@dataclass(frozen=True)
class Person:
    vertices: Array
    albedo: Array
    hair: Array
    """Its colour."""
    hairy: Array
    """For each vertex, from 0 to 1."""
    hair_length: float


@dataclass(frozen=True)
class View:
    size: tuple[int, int]
    rotation: Array
    pixels_per_cm: Array
    """Across and down. They differ in a picture that has been stretched."""
    target: Array
    """The point that is in the middle of the picture."""

    def project(self, points: Array) -> Array:
        """Columns, rows, and nearness to the camera."""
        turned = (points - self.target) @ self.rotation.T
        return np.asarray(turned * [*self.pixels_per_cm * [1, -1], 1] + [*np.divide(self.size, 2), 0])


@dataclass(frozen=True)
class Render:
    photo: Array
    ear: Array
    """For each pixel: 1 on a left ear, -1 on a right one, else 0."""


class Heads:
    def __init__(self, kit: Path) -> None:
        model = kit / "FaceXModel"
        self.mean = _numbers(model / "generic_neutral_mesh.obj", "v ")
        self.modes = np.array([_numbers(model / f"identity{n:03}.obj", "v ") for n in range(_MODES)])
        self.modes -= self.mean
        quads = _numbers(model / "generic_neutral_mesh.obj", "f ").astype(np.int64) - 1
        quads = np.concatenate([quads[_SKIN_QUADS], quads[_EYE_QUADS]])
        self.triangles = np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]])
        self.folded = np.c_[abs(self.mean[:, 0]), self.mean[:, 1:]]
        """Both sides as the left one."""
        self.chart = (EAR_CENTRE - self.mean)[:, [2, 1]] / _EAR_LENGTH
        """How far back and down each vertex is from the ear's centre, in lengths of the ear."""
        self.ear = self._ear()
        directions = _unit(np.random.default_rng(0).normal(size=(96, 3)))
        normals = self._normals(self.mean)
        open_sky = [self._lit(self.mean, each) * (normals @ each).clip(0) for each in directions]
        self.sky = np.sum(open_sky, axis=0) / ((normals @ directions.T).clip(0).sum(axis=1) + 1e-9)

    def person(self, random: Generator) -> Person:
        x, y, z = self.folded.T
        vertices = self.mean + np.tensordot(random.normal(0, 0.7, _MODES), self.modes, 1)
        # The model's ears differ less than real ones do, so they are bent further.
        near_ear = np.exp(-((np.linalg.norm(self.folded - EAR_CENTRE, axis=1) / 4) ** 4))
        bend = np.transpose(
            [0.06 * self._waves(random, 0.6) + 0.04 * self._waves(random, 1.8) for _ in "xyz"]
        )
        bend[:, 0] += self.ear * (x - 7.4).clip(0) * random.uniform(-0.2, 0.4)
        bend[:, 0] *= np.sign(self.mean[:, 0])
        vertices += near_ear[:, None] * bend
        # Its folds are shallower too.
        relief = vertices - self._smoothed(vertices, 4)
        vertices[:, 0] += self._smoothed(self.ear[:, None], 2)[:, 0] * relief[:, 0] * random.uniform(0.4, 1)

        def spot(centre: tuple[float, ...], radii: tuple[float, ...]) -> Array:
            return np.asarray(np.exp(-(np.square((self.folded - centre) / radii).sum(axis=1) ** 2)))

        skin = _PALE + (_DARK - _PALE) * random.uniform() ** 1.6
        albedo = skin * (1 + 0.05 * self._waves(random, 1)[:, None] * [0.5, 1, 1])
        albedo *= 1 - spot((0, -3.5, 11.3), (2.4, 1, 2.5))[:, None] * [0.15, 0.45, 0.35]
        albedo *= 1 - self.ear[:, None] * random.uniform(0, 0.2) * [0, 1, 1]
        iris = spot((3.2, 3.6, 10), (0.62, 0.62, 1.5))[:, None]
        albedo[_SKIN_VERTICES:] = (0.7 - 0.67 * iris)[_SKIN_VERTICES:]
        albedo[y + 0.4 * z < random.uniform(-13, -8.5)] = random.uniform(0, 1, 3) ** 3
        hairline = np.interp(z, [-6, -2.5, 0, 2, 3.5, 5.5, 9], [-5, -1, 3.8, 1.5, 2.5, 8, 10.5])
        scalp = (y - hairline + random.uniform(-1, 1)).clip(0, 1) * (random.uniform() < 0.85)
        beard = (-1 - y).clip(0, 1) * (z - 2.5).clip(0, 1) * (y + 9).clip(0, 1) * (random.uniform() < 0.2)
        beard *= 1 - spot((0, -3.5, 11.3), (2.4, 1, 2.5))
        hairy = (scalp + 0.7 * beard + spot((3.6, 6, 9.5), (2.3, 0.45, 3))).clip(0, 1) * (1 - self.ear)
        length = random.uniform(5, 25) if random.uniform() < 0.35 else random.uniform(0.5, 2.5)
        hair = _HAIRS[random.integers(len(_HAIRS))] * random.uniform(0.6, 1.4)
        return Person(vertices, albedo, hair, hairy, length)

    def render(self, person: Person, view: View, random: Generator) -> Render:
        points = view.project(person.vertices)
        marks = self.ear * np.sign(self.mean[:, 0])
        values = np.c_[self._normals(person.vertices), person.albedo, self.sky, person.hairy, marks]
        light = _unit(random.normal(0, 0.4, 3) + np.array([0, 0.4, 1])) @ view.rotation
        # Light bounces about in an ear and passes through it, so its shadows are soft and weak.
        shadow = self._smoothed(1 - self._lit(person.vertices, light)[:, None], 2) * random.uniform(0.3, 0.9)
        values = np.c_[values, 1 - shadow]
        nearness, planes = _rasterise(points, self.triangles, values, *view.size)
        normal, albedo, sky, hairy, side, lit = np.split(planes, [3, 6, 7, 8, 9], axis=2)
        normal, scale = _unit(normal), view.pixels_per_cm.mean()

        albedo = albedo * (1 + 0.04 * _noise(view.size, max(0.06 * scale, 0.5), random))
        albedo += hairy * (person.hair * (1 + 0.4 * _noise(view.size, 0.6, random)).clip(0) - albedo)
        ambient = random.uniform(0.1, 0.5)
        direct = (normal @ light).clip(0)[..., None] * lit
        # Light scatters in skin, so its shadows are red.
        shade = (ambient * sky ** random.uniform(0.3, 0.9) + (1 - ambient) * direct + 0.01) ** np.array(
            [0.8, 1, 1.05]
        )
        gloss = (normal @ _unit(light + view.rotation[2])).clip(0)[..., None] ** random.uniform(10, 60)
        head = (albedo * shade + random.uniform(0.03, 0.2) * gloss * lit * (1 - hairy)).clip(0, 1) ** (
            1 / 2.2
        )
        photo = np.where(np.isfinite(nearness)[..., None], 255 * head, backdrop(view.size, random))
        photo, ear = photo.astype(np.uint8), np.rint(side[..., 0]).astype(np.int8)
        self._dress(photo, ear, nearness, person, view, random)
        return Render(developed(photo, random), ear)

    def _dress(
        self, photo: Array, ear: Array, nearness: Array, person: Person, view: View, random: Generator
    ) -> None:
        """Draw strands of hair and an earring. What thick hair hides of an ear is no longer marked."""
        roots = np.flatnonzero((person.hairy > 0.9) & (self.folded[:, 2] < 6) & (self.folded[:, 1] > -1))
        if len(roots):
            strand = person.vertices[random.choice(roots, 2500)] + random.normal(0, 0.3, (2500, 3))
            steps, comb = [strand], np.array([0, -1, random.uniform(-1, -0.2)])
            for _ in range(6):
                outwards = _unit(steps[-1] - [0, 4, 0])
                along = comb - outwards * (outwards @ comb).clip(max=0)[:, None]
                along = _unit(along + 0.15 * outwards + random.normal(0, 0.15, strand.shape))
                steps.append(steps[-1] + along * person.hair_length / 6)
            drawn = photo.copy()
            for line in view.project(np.stack(steps, 1)):
                column, row = np.clip(line[3, :2], 0, np.subtract(view.size, 1)).astype(int)
                if line[3, 2] > nearness[row, column] and (not ear[row, column] or random.uniform() < 0.1):
                    colour = 255 * (person.hair * random.uniform(0.2, 1.5)).clip(0, 1) ** (1 / 2.2)
                    cv2.polylines(
                        drawn, [line[:, :2].astype(np.int32)], False, colour.tolist(), 1, cv2.LINE_AA
                    )
            kept = (ear != 0) & (person.hair_length > 5) & (random.uniform() < 0.6)
            hidden = (drawn != photo).any(axis=2) & ~kept
            photo[hidden] = drawn[hidden]
            ear[cv2.blur(hidden.astype(np.float32), (7, 7)) > 0.9] = 0
        if random.uniform() < 0.15:
            lobe = np.argmax(self.ear * (self.chart[:, 1] + 0.1 * self.mean[:, 0] * view.rotation[2, 0]))
            centre = view.project(person.vertices[lobe] + [0, 0.4, 0])[:2].astype(int).tolist()
            radius = round(random.uniform(0.15, 0.5) * view.pixels_per_cm.mean())
            cv2.circle(photo, centre, radius, random.uniform(120, 255, 3).tolist(), -1, cv2.LINE_AA)

    def _ear(self) -> Array:
        """1 for the vertices that stand off the skull around the ear, and for the hollow among them."""
        back, down = self.chart.T
        radius = np.hypot((back + 0.22 * down) / 0.34, down / 0.52)
        beside = (self.folded[:, 0] > 5) & (np.arange(len(radius)) < _SKIN_VERTICES)
        terms = np.c_[np.ones_like(back), back, down, back**2, down**2, back * down]
        around = beside & (radius > 1.3) & (radius < 1.9)
        skull = terms @ np.linalg.lstsq(terms[around], self.folded[around, 0], rcond=None)[0]
        stands_off = (self.folded[:, 0] - skull > 0.35) & (radius < 1.3)
        hollow = np.hypot((back + 0.05 + 0.22 * down) / 0.22, down / 0.42) < 1
        return np.asarray(beside & (stands_off | hollow), float)

    def _waves(self, random: Generator, per_cm: float) -> Array:
        """A smooth random field over the head, the same on both sides, with a deviation of 1."""
        phases = self.folded @ random.normal(0, per_cm, (3, 8)) + random.uniform(0, 2 * np.pi, 8)
        return np.asarray(np.sin(phases).sum(axis=1) / 2)

    def _smoothed(self, values: Array, rounds: int) -> Array:
        corners = self.triangles.T.ravel()
        counts = np.bincount(corners, minlength=len(values)).clip(1)
        for _ in range(rounds):
            means = np.tile(values[self.triangles].mean(axis=1), (3, 1))
            values = np.transpose([np.bincount(corners, axis, len(values)) / counts for axis in means.T])
        return values

    def _normals(self, vertices: Array) -> Array:
        a, b, c = vertices[self.triangles.T]
        facets = np.tile(np.cross(b - a, c - a), (3, 1))
        sums = [np.bincount(self.triangles.T.ravel(), axis, len(vertices)) for axis in facets.T]
        return _unit(np.transpose(sums))

    def _lit(self, vertices: Array, light: Array) -> Array:
        """How much of a distant light reaches each vertex."""
        across = _unit(np.cross(light, [0.1, 1, 0]))
        view = View(
            (384, 384), np.array([across, np.cross(light, across), light]), np.full(2, 8), np.zeros(3)
        )
        points = view.project(vertices)
        nearness, _ = _rasterise(points, self.triangles, points[:, :0], *view.size)
        columns, rows = points[:, :2].clip(0, 383).astype(int).T
        return np.asarray((1.5 + (points[:, 2] - nearness[rows, columns]) / 0.4).clip(0, 1))


def rotation(yaw: float, pitch: float, roll: float) -> Array:
    """In degrees. A yaw of -90 shows the left ear."""
    x, y, z = (cv2.Rodrigues(axis)[0] for axis in np.diag(np.radians([pitch, yaw, roll])))
    return np.asarray(z @ x @ y)


def backdrop(size: tuple[int, int], random: Generator) -> Array:
    """Overlapping shapes and letters of every size, some of them in the colours of skin."""
    image = np.full((*size[::-1], 3), random.uniform(0, 255, 3), np.uint8)
    for extent in np.sort(max(size) * random.uniform(0.1, 0.9, random.choice([2, 15, 80, 300])) ** 3)[::-1]:
        skin = 255 * (_PALE + (_DARK - _PALE) * random.uniform()) ** (1 / 2.2) * random.uniform(0.4, 1)
        other = random.uniform(0, 255) + random.normal(0, 40, 3)
        colour = (skin if random.uniform() < 0.3 else other).tolist()
        at, stroke = random.uniform(0, size).astype(int), int(1 + extent * random.uniform(0, 0.2))
        if (kind := random.uniform()) < 0.5:
            axes = (extent * random.uniform(0.1, 0.6, 2)).astype(int).tolist()
            end, width = (360.0, -1) if kind < 0.35 else (random.uniform(90, 360), stroke)
            cv2.ellipse(image, at.tolist(), axes, random.uniform(0, 180), 0, end, colour, width, cv2.LINE_AA)
        elif kind < 0.85:
            corners = (at + random.normal(0, extent / 2, (4, 2))).astype(np.int32)
            cv2.fillPoly(image, [corners], colour, cv2.LINE_AA)
        else:
            cv2.putText(
                image, str(random.integers(999)), at.tolist(), 0, extent / 60, colour, stroke // 2 + 1
            )
    textured = image * (1 + random.uniform(0, 0.2) * _noise(size, random.uniform(0.5, 6), random))
    return cv2.GaussianBlur(textured.clip(0, 255), (0, 0), 0.4 + 5 * random.uniform() ** 3).astype(np.uint8)


def developed(photo: Array, random: Generator) -> Array:
    """As some camera might give it: tinted or grey, soft, noisy and compressed."""
    tones = (photo / 255) ** random.uniform(0.9, 1.6) * random.uniform(0.8, 1.15) * random.normal(1, 0.04, 3)
    grey = tones.mean(axis=2, keepdims=True)
    tones = cv2.GaussianBlur(
        tones + (grey - tones) * random.uniform(-0.4, 0.4), (0, 0), random.uniform(0.4, 0.8)
    )
    tones += random.normal(0, random.uniform(0, 0.012), grey.shape)
    if random.uniform() < 0.2:
        tones[:] = tones.mean(axis=2, keepdims=True)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(70, 100))]
    file = cv2.imencode(".jpg", (255 * tones).clip(0, 255).astype(np.uint8), quality)[1]
    return np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR))


def _noise(size: tuple[int, int], grain: float, random: Generator) -> Array:
    noise = cv2.GaussianBlur(random.standard_normal(size[::-1], np.float32), (0, 0), grain)
    return np.asarray(noise / noise.std())[..., None]


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _numbers(mesh: Path, prefix: str) -> Array:
    """The vertices or the faces of an OBJ file. A triangle's last corner is repeated, to make a quad."""
    lines = (line.split()[1:] for line in mesh.read_text().splitlines() if line.startswith(prefix))
    if prefix == "f ":
        lines = ([corner.partition("/")[0] for corner in (*line, line[-1])[:4]] for line in lines)
    return np.array(list(lines), float)


@njit(cache=True)
def _rasterise(
    points: Array, triangles: Array, values: Array, width: int, height: int
) -> tuple[Array, Array]:
    """For each pixel, the nearness of the nearest triangle, and its corners' values interpolated."""
    nearness = np.full((height, width), -np.inf)
    planes = np.zeros((height, width, values.shape[1]), np.float32)
    for a, b, c in triangles:
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = points[a], points[b], points[c]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay) + 1e-12
        for y in range(max(int(min(ay, by, cy)), 0), min(int(max(ay, by, cy)) + 1, height)):
            for x in range(max(int(min(ax, bx, cx)), 0), min(int(max(ax, bx, cx)) + 1, width)):
                u = ((bx - x) * (cy - y) - (cx - x) * (by - y)) / area
                v = ((cx - x) * (ay - y) - (ax - x) * (cy - y)) / area
                w = 1 - u - v
                if min(u, v, w) >= 0 and u * az + v * bz + w * cz > nearness[y, x]:
                    nearness[y, x] = u * az + v * bz + w * cz
                    for k in range(values.shape[1]):
                        planes[y, x, k] = u * values[a, k] + v * values[b, k] + w * values[c, k]
    return nearness, planes
