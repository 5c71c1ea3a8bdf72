"""What `iriscap inspect` learns of a file, in words and as a picture."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from iriscap import iris
from iriscap.cli.output import table
from iriscap.errors import BadInput, Retry
from iriscap.formats import pixels
from iriscap.formats.files import replacing
from iriscap.formats.images import read_images
from iriscap.formats.recording import is_recording, read_recording
from iriscap.values import Eye, Grey

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
_REFUSED_SIZE = (512, 512)
_UNITS = {"hz": "Hz", "db": "dB", "mm": "mm"}
_LEAST_HEIGHT = 384
"""A smaller cut-out of an ear or a face is enlarged."""


@dataclass(frozen=True)
class InspectedEye:
    eye: Eye
    bits: int
    quality: iris.Quality

    @property
    def objection(self) -> str | None:
        """Why it cannot be enrolled."""
        flaw = self.quality.flaw_for_enrolment()
        return str(flaw) if flaw else None

    def describe(self) -> list[tuple[str, str]]:
        circles = {"Pupil": self.eye.pupil, "Iris": self.eye.iris}
        rows = [
            (name, f"({each.x:.1f}, {each.y:.1f}), radius {each.radius:.1f}")
            for name, each in circles.items()
        ]
        if self.eye.distance_mm:
            rows.append(("Distance", f"{self.eye.distance_mm:.0f} mm"))
        rows.append(("Liveness", "passed" if self.eye.live else "not checked"))
        rows.append(("Usable bits", f"{self.bits:,}"))
        for measure, value in asdict(self.quality).items():
            rows.append((measure.replace("_", " ").capitalize(), f"{value:.1f}"))
        return [*rows, ("Good enough to enrol", f"no: {self.objection}" if self.objection else "yes")]

    def as_dict(self) -> dict[str, object]:
        return {
            "pupil": asdict(self.eye.pupil),
            "iris": asdict(self.eye.iris),
            "distance_mm": self.eye.distance_mm,
            "liveness_checked": self.eye.live,
            "bits": self.bits,
            "quality": asdict(self.quality),
            "enrolable": not self.objection,
            "objection": self.objection,
        }


@dataclass
class Inspection:
    file: Path
    eyes: list[InspectedEye] = field(default_factory=list)
    refusals: list[Retry] = field(default_factory=list)
    reliefs: list[float] = field(default_factory=list)
    """Around each eye of a burst that was measured, left to right."""
    facts: dict[str, str | float] = field(default_factory=dict)
    """Of an ear or a face."""
    rows: list[list[NDArray[np.uint8]]] = field(default_factory=list)
    """The picture's RGB panels."""

    def add(self, sources: Sequence[Eye | Grey]) -> None:
        panels = []
        for source in sources:
            try:
                analyses = iris.analyse_eyes(source)
            except Retry as retry:
                self.refusals.append(retry)
                image = Image.fromarray(source.image if isinstance(source, Eye) else source)
                panels.append(np.asarray(ImageOps.pad(image, _REFUSED_SIZE).convert("RGB")))
            else:
                self.eyes += [
                    InspectedEye(each.eye, each.template.bits, iris.measure_quality(each))
                    for each in analyses
                ]
                panels += map(iris.draw, analyses)
        self.rows.append(panels)

    def describe(self) -> str:
        if self.facts:
            return table([(_in_words(name), str(fact)) for name, fact in self.facts.items()])
        parts = [f"Eye {number}\n{table(eye.describe())}" for number, eye in enumerate(self.eyes, 1)]
        if self.reliefs:
            parts.append(f"Relief around each eye: {', '.join(f'{each:.3f}' for each in self.reliefs)}")
        return "\n\n".join([*parts, *(f"Another eye was refused: {retry}" for retry in self.refusals)])

    def as_dict(self) -> dict[str, object]:
        return {**self.facts} or {
            "eyes": [eye.as_dict() for eye in self.eyes],
            "refused": list(map(str, self.refusals)),
            "relief": self.reliefs,
        }

    def save(self, path: Path) -> None:
        if path.suffix.lower() not in _FORMATS:
            raise BadInput(f"{path}: the picture's name must end in {' or '.join(_FORMATS)}")
        if path.exists() and path.samefile(self.file):
            raise BadInput(f"{path}: the picture would replace the file that it shows")
        picture = _joined([_joined(row, axis=1) for row in self.rows if row], axis=0)
        with replacing(path) as file:
            file.write(pixels.encode(picture, _FORMATS[path.suffix.lower()]))


def inspect_file(file: Path, burst: int) -> Inspection:
    inspection = Inspection(file)
    if not is_recording(file):
        inspection.add(read_images(file))
        return inspection

    from iriscap import capture

    recording = read_recording(file)
    if burst > len(recording.bursts):
        raise BadInput(f"{file}: there is no burst {burst}, as it holds {len(recording.bursts)}")
    findings = capture.examine(recording.bursts[burst - 1], recording.rig)
    inspection.rows.append([capture.draw(findings)])
    inspection.refusals += filter(None, [findings.retry])
    sightings = sorted(findings.sightings, key=lambda each: each.centre)
    inspection.reliefs += [each.relief.strength for each in sightings if each.relief]
    inspection.add(findings.eyes)
    return inspection


def inspect_second_trait(file: Path, name: str, method: str | None, options: Mapping[str, str]) -> Inspection:
    from iriscap.traits.trait import second_trait

    trait = second_trait(name)
    chosen = trait.using(method or trait.method_for(file), options)
    found = chosen.find(file)
    picture = Image.fromarray(chosen.draw(found)).convert("RGB")
    if picture.height < _LEAST_HEIGHT:
        picture = ImageOps.scale(picture, _LEAST_HEIGHT / picture.height)
    facts = {"trait": name, "method": chosen.name, **chosen.medium.facts(found)}
    return Inspection(file, facts=facts, rows=[[np.asarray(picture)]])


def _in_words(key: str) -> str:
    whole = key.replace("_", " ").capitalize()
    words, _, last = whole.rpartition(" ")
    return f"{words}, {_UNITS[last]}" if last in _UNITS else whole


def _joined(panels: list[NDArray[np.uint8]], axis: int) -> NDArray[np.uint8]:
    """Panels in a line, padded with black to the same breadth."""
    breadth = max(panel.shape[1 - axis] for panel in panels)
    padded = []
    for panel in panels:
        padding = [(0, 0)] * 3
        padding[1 - axis] = (0, breadth - panel.shape[1 - axis])
        padded.append(np.pad(panel, padding))
    return np.concatenate(padded, axis)
