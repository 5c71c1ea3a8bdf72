"""How often a clip that passes through focus gets in, and how fast frames are taken.

    python -m tools.measure_streams SET [--people 40]

SET has a folder for each eye. Each is enrolled from three images, and its clip is made from the next two.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from iriscap import Duplicate, Outcome, Register, Retry, Stream
from iriscap.access.samples import Sources
from iriscap.formats.images import read_image
from iriscap.values import Grey

FRAMES = 21
WIDEST_BLUR = 0.2  # The radius of the blur circle, in iris radii, at either end of a clip.
NOISE = 1.5  # grey levels
HD = (720, 1280)


def blurred(image: Grey, radius: float, rng: np.random.Generator) -> Grey:
    y, x = np.mgrid[-int(radius) - 1 : int(radius) + 2, -int(radius) - 1 : int(radius) + 2]
    disc = np.clip(radius + 0.5 - np.hypot(x, y), 0, 1)
    soft = cv2.filter2D(image.astype(np.float32), -1, disc / disc.sum())
    noisy: Grey = (soft + NOISE * rng.standard_normal(image.shape, np.float32)).clip(0, 255).astype(np.uint8)
    return noisy


def through_focus(shots: list[Grey], iris_radius: float, nearest: float) -> Iterator[Grey]:
    """The eye changes at the sharpest frame, which has a blur of `nearest`."""
    rng = np.random.default_rng(0)
    for along in np.linspace(-1, 1, FRAMES):
        yield blurred(
            shots[int(along > 0)], iris_radius * (nearest + abs(along) * (WIDEST_BLUR - nearest)), rng
        )


def outcome(register: Register, name: str, sources: Sources) -> Outcome | None:
    """Of identifying. None stands for a Retry."""
    try:
        decision = register.identify(sources)
    except Retry:
        return None
    assert decision.name in (name, None), f"{name} was taken for {decision.name}"
    return decision.outcome


def measure_entries(folders: list[Path], register: Register) -> None:
    clips = {}
    for folder in folders:
        if len(shots := sorted(folder.iterdir())) >= 5:
            with suppress(Retry, Duplicate):
                register.enrol(folder.name, shots[:3])
                clips[folder.name] = list(map(read_image, shots[3:5]))
    for nearest in (0.0, 0.07):
        counts = Counter[str]()
        for name, pair in clips.items():
            frames = list(through_focus(pair, register.eyes(name)[0].iris.radius, nearest))
            for way, sources in (("stream", Stream(frames)), ("sharpest frame", frames[FRAMES // 2])):
                register.unlock()
                counts[way] += outcome(register, name, sources) is Outcome.ACCEPTED
            register.unlock()
            ends = (Outcome.ACCEPTED, Outcome.LOCKED_OUT)
            end = next((each for frame in frames if (each := outcome(register, name, frame)) in ends), None)
            counts["one by one"] += end is Outcome.ACCEPTED
            counts["locked out one by one"] += end is Outcome.LOCKED_OUT
        print(f"Least blur {nearest}, of {len(clips)}:", dict(counts), flush=True)


def measure_speed(image: Grey, clip: Path) -> None:
    """Processor time, with the decoding of MPEG-4."""
    rng = np.random.default_rng(0)
    frame = np.pad(image, [((to - side) // 2,) * 2 for to, side in zip(HD, image.shape, strict=True)], "edge")
    for scene, picture, blur in (
        ("Sharp", frame, 0),
        ("Blurred", frame, 10),
        ("No eye", frame[:1, :1] + 0 * frame, 0),
    ):
        writer = cv2.VideoWriter(str(clip), cv2.VideoWriter.fourcc(*"mp4v"), 30, HD[::-1], False)
        for _ in range(30):
            writer.write(blurred(picture, blur, rng))
        writer.release()
        with suppress(Retry):
            Stream([picture]).best()  # Loads the kernels.
        start = time.process_time()
        with suppress(Retry):
            Stream(clip).best()
        print(f"{scene}: {30 / (time.process_time() - start):.0f} frames a second", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--people", type=int, default=40)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    folders = sorted(arguments.set.iterdir())[: arguments.people]
    with TemporaryDirectory() as scratch, Register.open(scratch) as register:
        measure_speed(read_image(min(folders[0].iterdir())), Path(scratch, "clip.mp4"))
        measure_entries(folders, register)


if __name__ == "__main__":
    main()
