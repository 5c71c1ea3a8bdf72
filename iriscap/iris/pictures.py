"""The stages of an analysis as RGB pictures, and the lettering and circles of every other picture."""

import cv2
import numpy as np

from iriscap.iris.fixed import GREY, PIXEL, Ints
from iriscap.iris.pipeline import Analysis
from iriscap.template import CELL_BITS, COARSE, CODES, LONG, MASK, SHORT, TRACKS
from iriscap.values import Circle, Grey

Colour = tuple[int, int, int]

_WIDTH = 512
_PUPIL, _LIMBUS, _LID = (90, 230, 120), (255, 210, 70), (90, 190, 255)
_MASKED = (70, 40, 50)
PAPER, INK, GOOD, BAD = (24, 24, 28), (220, 220, 220), (90, 230, 120), (255, 100, 90)
_FONT = cv2.FONT_HERSHEY_SIMPLEX, 0.45


def outline(analysis: Analysis) -> Grey:
    """The eye, 512 px wide, with its pupil, limbus and lids drawn in."""
    image, boundaries = analysis.eye.image, analysis.boundaries
    scale = _WIDTH / image.shape[1]
    size = (_WIDTH, max(round(image.shape[0] * scale), 1))
    picture = _rgb(cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC))

    def line(points: Ints, colour: Colour, closed: bool) -> None:
        scaled = ((points + PIXEL / 2) * scale - PIXEL / 2).astype(np.int32)
        cv2.polylines(picture, [scaled], closed, colour, 1, cv2.LINE_AA, shift=8)

    iris = boundaries.limbus.disc
    xs = (iris.x + np.linspace(-1.2, 1.2, 33) * iris.radius).astype(np.int32)
    for lid in (boundaries.lids.upper, boundaries.lids.lower):
        line(np.stack([xs, lid.y_at(xs)], 1), _LID, closed=False)
    line(boundaries.pupil.points(128), _PUPIL, closed=True)
    line(boundaries.limbus.points(128), _LIMBUS, closed=True)
    return picture


def draw(analysis: Analysis) -> Grey:
    """Every stage under its name, from the eye down to its codes."""
    texture, words = analysis.texture, analysis.template.words
    detail = _rgb(np.clip(128 + texture.values.T * (24 / max(texture.spread, 1)), 0, 255))
    detail[texture.usable.T == 0] = _MASKED
    # One row for each of a track's phase bits would be unreadably fine, so show the first.
    bits = words[:, None] >> (np.arange(TRACKS, dtype=np.uint64) * np.uint64(CELL_BITS))[:, None] & np.uint64(
        1
    )
    codes = [np.where(bits[MASK, ..., None], _rgb(bits[code] * 255), _MASKED) for code in CODES]
    strips = {
        "Unwrapped, clockwise from 12 o'clock": _rgb(analysis.strip.samples.T // GREY),
        "Texture, less lids, lashes and glints": detail,
        "Long code": codes[LONG],
        "Short code": codes[SHORT],
        "Coarse code": codes[COARSE],
    }
    panels = [caption("Pupil, limbus and lids"), outline(analysis)]
    for name, strip in strips.items():
        panels += [caption(name), strip.repeat(48 // len(strip), 0).repeat(_WIDTH // strip.shape[1], 1)]
    return np.vstack(panels).astype(np.uint8)


def _rgb(grey: np.ndarray) -> Grey:
    return np.repeat(grey.astype(np.uint8)[..., None], 3, 2)


def caption(text: str) -> Grey:
    """A bar with one line of text, as wide as the stages' picture."""
    bar = np.full((24, _WIDTH, 3), PAPER, np.uint8)
    write(bar, text, 6, 17)
    return bar


def write(picture: Grey, text: str, x: int, baseline: int, colour: Colour = INK) -> None:
    """The ground behind the text is dimmed to the paper's tone, so that it can be read over anything."""
    (width, _), _ = cv2.getTextSize(text, *_FONT, 1)
    ground = picture[baseline - 16 : baseline + 6, x - 4 : x + width + 4]
    np.minimum(ground, np.array(PAPER, np.uint8), out=ground)
    cv2.putText(picture, text, (x, baseline), *_FONT, colour, 1, cv2.LINE_AA)


def draw_circle(picture: Grey, circle: Circle, zoom: float, colour: Colour) -> None:
    """On a picture that has been resized by `zoom`, to a sixteenth of a pixel."""
    x, y = (round(16 * ((at + 0.5) * zoom - 0.5)) for at in (circle.x, circle.y))
    cv2.circle(picture, (x, y), round(16 * zoom * circle.radius), colour, 1, cv2.LINE_AA, shift=4)
