"""What happens in the demo."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

from iriscap.access import Decision, Enrolled
from iriscap.capture import Findings
from iriscap.iris import encode
from iriscap.testing import Bench, Person, Print, Scene

T = TypeVar("T")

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


class Story:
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
    templates, encode_ms = _timed(lambda: [encode(eye) for eye in findings.eyes])
    _, search_ms = _timed(lambda: bench.reader.register.matcher.identify(templates, 1))
    return findings.timings | {"encode": encode_ms, "search": search_ms}


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.thread_time()
    return work(), (time.thread_time() - start) * 1000
