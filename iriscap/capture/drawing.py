"""A burst's stages as one picture."""

import cv2
import numpy as np
from numpy.typing import NDArray

from iriscap.capture.findings import Findings, Sighting
from iriscap.capture.focus import WIDEST_EDGE_MM
from iriscap.capture.frames import Point, around, cut
from iriscap.capture.limits import FASTEST_MM_S, limits_of
from iriscap.capture.registration import STILL
from iriscap.capture.relief import LEAST_RELIEF, Relief
from iriscap.iris.pictures import BAD, GOOD, INK, Colour, draw_circle, write
from iriscap.values import Circle, Grey

Picture = NDArray[np.uint8]

WIDTH = 1024
TILE = 204
AROUND_EYE_MM = 9
GREY_PER_SLOPE = 160
NOTE = (255, 200, 60)
UNMEASURED = (20, 30, 70)
_LINE = 22


def draw(findings: Findings) -> Picture:
    """RGB: the verdict, the frame with its candidates, the registered difference, and each eye seen."""
    rows = [_verdict(findings), _overview(findings), _difference(findings)]
    return np.vstack(rows + [_close_up(findings, sighting) for sighting in findings.sightings[:2]])


def _verdict(findings: Findings) -> Picture:
    picture = np.zeros((2 * _LINE + 10, WIDTH, 3), np.uint8)
    eyes = "One living eye" if len(findings.eyes) == 1 else "Two living eyes"
    _write(picture, [str(findings.retry or eyes)], BAD if findings.retry else GOOD)
    levels = f"Band: grey level {findings.lit_level:.0f} lit, {findings.ambient_level:.0f} with the LEDs off"
    _write(picture, ["", levels])
    return picture


def _overview(findings: Findings) -> Picture:
    picture, zoom = _fitted(findings.frames.right)
    for row in findings.rig.band:
        cv2.line(picture, (0, round(row * zoom)), (WIDTH, round(row * zoom)), NOTE)
    for x, y in findings.candidates:
        cv2.drawMarker(picture, (round(x * zoom), round(y * zoom)), NOTE, cv2.MARKER_SQUARE, 16)
    for sighting in findings.sightings:
        _outline(picture, sighting, (0, 0), zoom)
    _write(picture, ["Second frame, with the band and the candidates"])
    return picture


def _difference(findings: Findings) -> Picture:
    """Of the band, and of the rows round any eye that lies outside it."""
    rig, sightings = findings.rig, findings.sightings
    shift, width = sightings[0].shift if sightings else STILL, rig.width
    reach = limits_of(rig).pixels(AROUND_EYE_MM)
    rows = [*rig.band, *(round(each.centre[1]) + by for each in sightings for by in (-reach, reach))]
    top, bottom = max(min(rows), 0), min(max(rows), rig.height)
    left = cut(findings.frames.left, round(shift.x), top + round(shift.y), width, bottom - top)
    picture, _ = _fitted(_halved_difference(findings.frames.right[top:bottom], left))
    _write(picture, ["Right LED less left LED, registered"])
    return picture


def _close_up(findings: Findings, sighting: Sighting) -> Picture:
    frames, centre, limits = findings.frames, sighting.centre, limits_of(findings.rig)
    reach = round(1.3 * sighting.iris.radius) if sighting.iris else limits.pixels(AROUND_EYE_MM)
    eye = _tile(around(frames.right, centre, reach))
    _outline(eye, sighting, (round(centre[0]) - reach, round(centre[1]) - reach), TILE / (2 * reach + 1))
    _write(eye, ["Circles"])
    near = limits.pixels(2)
    glints = _tile(
        _halved_difference(
            around(frames.right, centre, near), around(frames.left, sighting.shift.of(centre), near)
        )
    )
    _write(glints, ["Glints"])
    result = _tile(sighting.eye.image if sighting.eye else np.zeros((1, 1), np.uint8))
    _write(result, ["To the encoder" if sighting.eye else ""])

    notes = np.zeros((TILE, WIDTH - 4 * TILE, 3), np.uint8)
    measures = (
        ("glints {:.1f} px apart", sighting.pair and sighting.pair.spacing),
        ("distance {:.0f} mm", sighting.distance_mm),
        (f"speed {{:.1f}} of {FASTEST_MM_S:.0f} mm/s", sighting.speed_mm_s),
        (f"edge {{:.2f}} of {WIDEST_EDGE_MM} mm", sighting.edge_mm),
        (f"relief {{:.3f}}, least {LEAST_RELIEF}", sighting.relief and sighting.relief.strength),
        ("pupil radius {:.1f} px", sighting.pupil and sighting.pupil.radius),
        ("iris radius {:.1f} px", sighting.iris and sighting.iris.radius),
    )
    _write(notes, ["", *(text.format(value) for text, value in measures if value is not None)])
    _write(notes, [sighting.retry.reason.name if sighting.retry else "LIVE"], BAD if sighting.retry else GOOD)
    return np.hstack([eye, glints, _relief(sighting.relief), result, notes])


def _relief(relief: Relief | None) -> Picture:
    """Bright where the face turns to the right, dark to the left, and blue where nothing was measured."""
    picture = np.zeros((TILE, TILE, 3), np.uint8)
    if relief and relief.comparisons:
        levels = np.clip(128 + GREY_PER_SLOPE * (relief.slopes - np.nanmedian(relief.slopes)), 0, 255)[
            ..., None
        ]
        points = np.where(np.isnan(levels), UNMEASURED, levels).astype(np.uint8)
        height = TILE * len(points) // points.shape[1]
        picture[(TILE - height) // 2 :][:height] = cv2.resize(
            points, (TILE, height), interpolation=cv2.INTER_NEAREST
        )
        _write(picture, ["Relief"])
    return picture


def _outline(picture: Picture, sighting: Sighting, origin: Point, zoom: float) -> None:
    for circle in (sighting.pupil, sighting.iris or Circle(*sighting.centre, 20 / zoom)):
        if circle:
            draw_circle(picture, circle.moved(-origin[0], -origin[1]), zoom, BAD if sighting.retry else GOOD)


def _halved_difference(right: Grey, left: Grey) -> Grey:
    return np.asarray(cv2.addWeighted(right, 0.5, left, -0.5, 127), np.uint8)


def _fitted(image: Grey) -> tuple[Picture, float]:
    zoom = WIDTH / image.shape[1]
    return _resized(image, WIDTH, max(round(zoom * len(image)), 1)), zoom


def _tile(image: Grey) -> Picture:
    side = min(image.shape)
    return _resized(
        cut(image, (image.shape[1] - side) // 2, (len(image) - side) // 2, side, side), TILE, TILE
    )


def _resized(image: Grey, width: int, height: int) -> Picture:
    resized = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(resized, cv2.COLOR_GRAY2RGB), np.uint8)


def _write(picture: Picture, lines: list[str], colour: Colour = INK) -> None:
    for row, line in enumerate(lines, 1):
        if line:
            write(picture, line, 8, row * _LINE, colour)
