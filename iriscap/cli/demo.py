"""The demo: a few visits to a simulated reader, in words and in pictures."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from iriscap import capture, iris
from iriscap.access import Decision, Enrolled
from iriscap.access.samples import encode_sources
from iriscap.capture import Findings
from iriscap.cli.bench import Timings
from iriscap.formats import pixels
from iriscap.formats.files import replacing
from iriscap.iris.pictures import BAD, GOOD, PAPER, caption, draw_circle, write
from iriscap.testing import Bench, Person, Print, Scene
from iriscap.values import Grey

WIDTH = 512

PEOPLE = {"visitor-1": Person(1), "visitor-2": Person(2)}

VISITS = (
    # Who presses the button, and as whom they should be let in.
    ("visitor-1", Scene(PEOPLE["visitor-1"], roll_deg=3, seed=11), "visitor-1"),
    ("visitor-1 with glasses", Scene(PEOPLE["visitor-1"], glasses=True, seed=12), "visitor-1"),
    ("visitor-1 in sunlight", Scene(PEOPLE["visitor-1"], sunlight=1.0, seed=13), "visitor-1"),
    ("a stranger", Scene(Person(3), seed=14), None),
    ("a print of visitor-1", Scene(Print(PEOPLE["visitor-1"]), seed=15), None),
)


@dataclass(frozen=True)
class Visit:
    who: str
    decision: Decision
    as_expected: bool
    seconds: float
    """From the press to the decision, on the camera's simulated clock."""
    findings: Findings
    stages_ms: dict[str, float]

    def as_dict(self) -> dict[str, object]:
        return {"who": self.who, "seconds": self.seconds} | self.decision.as_dict()


class Demo:
    def __init__(self, say: Callable[[str], object]) -> None:
        self.enrolled: list[Enrolled] = []
        self.visits: list[Visit] = []
        self._say = say

    def play(self) -> None:
        with Bench() as bench:
            rig = bench.reader.config.rig
            self._say(f"A simulated reader: rig {rig.name}, {rig.width} x {rig.height} pixels.\n")
            for name, person in PEOPLE.items():
                self.enrolled.append(enrolled := bench.enrol(name, person))
                self._say(f"Enrolled {name}: {enrolled.eyes} eyes, {enrolled.samples} samples.")
            self._say("\nAt the button, with the time that the camera took:")
            for who, scene, expected in VISITS:
                self.visits.append(visit := _visit(bench, who, scene, expected))
                decision = visit.decision
                detail = (
                    f"as {decision.name}, distance {decision.distance:.3f}" if decision else decision.reason
                )
                self._say(f"  {who:24}{visit.seconds:4.2f} s  {decision.outcome.value.upper():9}{detail}")

    def stages_ms(self) -> dict[str, float]:
        """The median of each stage, over the bursts that went through all of them."""
        timed = [visit.stages_ms for visit in self.visits if visit.stages_ms]
        return {stage: median(each.get(stage, 0) for each in timed) for stage in (timed[0] if timed else ())}


def _visit(bench: Bench, who: str, scene: Scene, expected: str | None) -> Visit:
    bench.present(scene)
    # A press keeps no picture, so take a burst of the same scene to draw and to time.
    with bench.reader.controller.testing() as imager:
        findings = imager.capture().findings
    stages_ms = _time_stages(bench, findings) if findings.eyes else {}
    bench.advance(1)
    decision = bench.press()
    assert decision is not None and bench.answered_in_s is not None
    admitted = decision.name if decision else None
    return Visit(who, decision, admitted == expected, bench.answered_in_s, findings, stages_ms)


def _time_stages(bench: Bench, findings: Findings) -> dict[str, float]:
    timings = Timings()
    probes, _ = timings.of("encode", encode_sources, findings.eyes)
    timings.of("search", bench.reader.register.matcher.identify, probes, 1)
    return findings.timings | timings.medians()


def save_pictures(visits: list[Visit], folder: Path) -> list[Path]:
    """One picture of the whole demo, and the capture stages of each visit."""
    pictures = {"demo.png": _overview(visits)}
    for number, visit in enumerate(visits, 1):
        pictures[f"{number}-{visit.who.replace(' ', '-')}.png"] = capture.draw(visit.findings)
    for name, picture in pictures.items():
        with replacing(folder / name) as file:
            file.write(pixels.encode(picture, "PNG", compress_level=1))
    return [folder / name for name in pictures]


def _overview(visits: list[Visit]) -> Grey:
    """Each visit on the left; on the right, how the first one's eye becomes a code."""
    stages = iris.draw(iris.analyse(visits[0].findings.eyes[0]))
    height = len(stages) // len(visits)
    sheet = np.full((len(stages), WIDTH + 8, 3), PAPER, np.uint8)
    sheet[: height * len(visits), :WIDTH] = np.vstack([_strip(visit, height) for visit in visits])
    return np.hstack([sheet, stages])


def _strip(visit: Visit, height: int) -> Grey:
    findings, colour = visit.findings, GOOD if visit.decision else BAD
    zoom = WIDTH / findings.rig.width
    small = cv2.resize(findings.frames.right, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    picture = np.asarray(cv2.cvtColor(small, cv2.COLOR_GRAY2RGB), np.uint8)
    for circle in (circle for eye in findings.eyes for circle in (eye.pupil, eye.iris)):
        draw_circle(picture, circle, zoom, colour)
    bar = caption(visit.who)
    verdict = "accepted" if visit.decision else "denied: no match" if findings.eyes else "denied: not live"
    write(bar, verdict, 370, 17, colour)
    rows = height - len(bar)
    top = round(findings.rig.mark[1] * zoom - rows / 2)
    return np.vstack([bar, picture[top : top + rows]])
