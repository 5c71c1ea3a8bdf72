"""The demo's pictures."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from iriscap import capture, iris
from iriscap.cli.story import Visit
from iriscap.values import Grey

WIDTH = 512
CAPTION = 24
PAPER, INK, ACCEPTED, DENIED = (24, 24, 28), (220, 220, 220), (90, 230, 120), (255, 100, 90)


def save_pictures(visits: list[Visit], folder: Path) -> list[Path]:
    """One picture of the whole story, and the capture stages of each visit."""
    pictures = {"demo.png": _overview(visits)}
    for number, visit in enumerate(visits, 1):
        pictures[f"{number}-{visit.who.replace(' ', '-')}.png"] = capture.draw(visit.findings)
    for name, picture in pictures.items():
        Image.fromarray(picture).save(folder / name, compress_level=1)
    return [folder / name for name in pictures]


def _overview(visits: list[Visit]) -> Grey:
    """Each visit on the left; on the right, how the first one's eye becomes a code."""
    stages = iris.draw(iris.analyse(visits[0].findings.eyes[0]))
    height = len(stages) // len(visits)
    sheet = np.full((len(stages), WIDTH + 8, 3), PAPER, np.uint8)
    sheet[: height * len(visits), :WIDTH] = np.vstack([_strip(visit, height) for visit in visits])
    return np.hstack([sheet, stages])


def _strip(visit: Visit, height: int) -> Grey:
    findings, colour = visit.findings, ACCEPTED if visit.decision else DENIED
    zoom = WIDTH / findings.rig.width
    small = cv2.resize(findings.frames.right, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    picture = cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)
    for circle in (circle for eye in findings.eyes for circle in (eye.pupil, eye.iris)):
        x, y, radius = (round(16 * zoom * value) for value in (circle.x, circle.y, circle.radius))
        cv2.circle(picture, (x, y), radius, colour, 1, cv2.LINE_AA, shift=4)
    top = round(findings.rig.mark[1] * zoom - (height + CAPTION) / 2)
    strip = np.array(picture[top : top + height], np.uint8)
    strip[:CAPTION] = PAPER
    verdict = "accepted" if visit.decision else "denied: no match" if findings.eyes else "denied: not live"
    for text, x, ink in ((visit.who, 6, INK), (verdict, 370, colour)):
        cv2.putText(strip, text, (x, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.45, ink, 1, cv2.LINE_AA)
    return strip
