"""Measure the `learned` method: `python -m tools.measure_learned SETS detect|recognise [OPTION=VALUE...]`.

SETS holds ear-awe, ear-ami, ear-iitd and ear-iitd-raw, each with a numbered folder for each subject, and
ear-scenes, with AWE's whole photographs in train/ and their ears' rectangles in trainannot_rect/.
Parameters were chosen on every second subject or picture, starting with the first odd-numbered one.
"""

import sys
import time
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from rich.progress import track

from iriscap import ear
from iriscap.evaluate.layouts import LabelledImage, find_samples
from iriscap.evaluate.scores import Scores, encode_all, score_all
from iriscap.traits.ear import EAR
from iriscap.traits.methods import Method
from iriscap.traits.photos import Photo, whole_photo
from tools.measure_traits import at_thresholds, figures

SETS = ("ear-awe", "ear-ami", "ear-iitd-raw", "ear-iitd")
WITH_EARS = ("astronaut", "camera", "chelsea")
"""Of scikit-image's sample pictures."""


def overlap(first: tuple[int, ...], second: tuple[int, ...]) -> float:
    """Intersection over union."""
    a, b = np.reshape(first, (2, 2)), np.reshape(second, (2, 2))
    shared = (np.minimum(a.sum(axis=0), b.sum(axis=0)) - np.maximum(a[0], b[0])).clip(0).prod()
    return float(shared / (a[1].prod() + b[1].prod() - shared))


def marked(picture: Path) -> list[tuple[int, ...]]:
    mask = whole_photo(picture.parents[1] / "trainannot_rect" / picture.name)
    boxes = cv2.connectedComponentsWithStats(np.asarray(np.atleast_3d(mask).any(axis=2), np.uint8))[2][1:, :4]
    return [tuple(box) for box in boxes]


def without_ears(pictures: list[Path]) -> Iterator[Photo]:
    """What lies well below the ears in the scenes, such as chins, collars and hands, and other things."""
    for picture in pictures:
        photo, top = whole_photo(picture), max(int(y + 1.3 * height) for _, y, _, height in marked(picture))
        if top < 2 / 3 * len(photo):
            yield photo[top:]
    samples = Path(str(files("skimage") / "data")).glob("*.[jp][np]g")
    yield from (whole_photo(path) for path in sorted(samples) if path.stem not in WITH_EARS)


def measure_detection(root: Path) -> None:
    pictures = sorted((root / "ear-scenes/train").glob("*.png"))[1::2]
    ear.detect(pictures[0])
    best, start = [], time.process_time()
    for picture in track(pictures, "Scenes"):
        boxes = ear.detect(picture)
        best += [max((overlap(box, true) for box in boxes), default=0) for true in marked(picture)]
    seconds = (time.process_time() - start) / len(pictures)
    print(f"{len(best)} ears in {len(pictures)} pictures, {seconds:.2f} s each")
    print(*(f"{np.mean(np.array(best) >= least):.1%} at IoU {least}" for least in (0.5, 0.6, 0.7)), sep=", ")
    false = [bool(ear.detect(photo)) for photo in track(list(without_ears(pictures[::2])), "No ears")]
    print(f"a false box in {sum(false)} of {len(false)} pictures without ears")


def halves(folder: Path) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """The subjects that were tuned on, and the others. Those of AWE all have odd numbers."""
    samples = find_samples(folder, sided=False)
    period = 2 if any(int(each.subject) % 2 == 0 for each in samples) else 4
    tuned = [each for each in samples if int(each.subject) % period == 1]
    return tuned, [each for each in samples if int(each.subject) % period != 1]


def report(label: str, scores: Scores, method: Method) -> None:
    thresholds = at_thresholds(scores, method.threshold) if method.limit else "no threshold"
    print(f"  {label}: {figures(scores)}; {len(scores.failures)} failed; {thresholds}", flush=True)


def measure_recognition(folder: Path, options: dict[str, str]) -> None:
    def quiet(*_: int) -> None: ...

    print(folder.name)
    shipped, start = EAR.using("learned", options), time.process_time()
    tuned, others = ((half, *encode_all(half, shipped, quiet)) for half in halves(folder))
    print(f"  {(time.process_time() - start) / (len(tuned[0]) + len(others[0])):.3f} s a picture")
    report("tuned half", score_all(*tuned, shipped, quiet), shipped)
    report("other half", score_all(*others, shipped, quiet), shipped)
    with_cohort = EAR.using("learned", options | {"cohort": "true"})
    report("other half, with a cohort", score_all(*others, with_cohort, quiet), with_cohort)
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "adaptation.npz")
        file.write_bytes(shipped.adaptation([*tuned[1].values()], [tuned[0][i].identity for i in tuned[1]]))
        adapted = EAR.using("learned", {**options, "adaptation": file})
    scores = score_all(others[0], *encode_all(others[0], adapted, quiet), adapted, quiet)
    report("other half, adapted to the tuned", scores, adapted)


def main(root: Path, task: str, *options: str) -> None:
    if task == "detect":
        measure_detection(root)
    else:
        for name in SETS:
            measure_recognition(root / name, dict(option.split("=", 1) for option in options))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
