"""How much room a visitor has: who gets in within a second, and with no hint, from anywhere in a box.

    python -m tools.measure_reach [--rig NAME] [--images FOLDER] [--people N] [--each N] [--map FILE]

Visitors stand at random within 80 mm of the best distance and 25 mm of the mark both ways. They sway at up to
50 mm/s, tilt their heads by up to 30 degrees, and follow no hint. With --images they are real eyes, relit and
enrolled from another image. --map draws where simulated people get in, over a box that is larger still.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rich.progress import track

from iriscap.errors import Retry
from iriscap.optics import PRESETS, Rig
from iriscap.sim import Person, Scene
from iriscap.testing import Bench, Delivery, Signal
from tools.measure_capture import DEPTH_MM, OFFSET_MM, glance
from tools.measure_presses import subjects

WITHIN_S = 1.0
IN = "in within 1 s, with no hint"
GREEN, PALE = (26, 127, 75), 240
MAP_STEP_MM, MAP_CELL_PX, MAP_MARGIN_PX = (20, 10), (44, 34), 70


def bench_of(rig: Rig) -> Bench:
    """Frames arrive as late as they are expected to on a Pi. An attempt that runs on has already failed."""
    return Bench.of(rig=rig, delivery=Delivery(delay_s=0.02), access={"attempt_s": WITHIN_S})


def outcome(bench: Bench, scene: Scene) -> tuple[str, float]:
    """What comes of one press, and after how many seconds."""
    bench.present(scene)
    decision = bench.press()
    assert decision is not None and bench.answered_in_s is not None
    seconds, hinted = bench.answered_in_s, bench.signals() != [Signal.ACCEPTED]
    counted = bench.reader.register.log(last=1)[0].outcome == "denied"
    bench.reader.register.unlock()
    bench.advance(1.1)  # Until the LEDs have rested.
    if decision:
        return "in, but late" if hinted or seconds > WITHIN_S else IN, seconds
    return f"{'counted as a failure: ' * counted}{decision.reason.split(' (')[0]}", seconds


def glances(rig: Rig, people: range, each: int, images: Path | None) -> Iterator[tuple[str, float]]:
    """Everyone stays enrolled, so the last are identified among all."""
    with bench_of(rig) as bench:
        for number in track(people, "Pressing", transient=True):
            visitors = subjects(images, number)
            try:
                bench.enrol(f"visitor-{number}", next(visitors))
            except Retry as retry:
                yield from [(f"no enrolment: {retry.hint}", WITHIN_S)] * each
                continue
            for seed in range(number * each, (number + 1) * each):
                yield outcome(bench, glance(next(visitors), rig, 100_000 + seed))


def shares(rig: Rig, each: int) -> dict[tuple[int, int], float]:
    """The share who get in at each distance from the best, and each height. All else is as in a glance."""
    depths, heights = range(-120, 161, MAP_STEP_MM[0]), range(-50, 51, MAP_STEP_MM[1])
    found = dict.fromkeys(product(depths, heights), 0.0)
    with bench_of(rig) as bench:
        for number in range(each):
            bench.enrol(f"visitor-{number}", Person(number))
            for seed, (depth, height) in enumerate(track(found, f"Person {number + 1}", transient=True)):
                scene = glance(Person(number), rig, 200_000 + number * len(found) + seed)
                place = rig.ideal_distance_mm + depth, (scene.offset_mm[0], -height)
                scene = replace(scene, distance_mm=place[0], offset_mm=place[1])
                found[depth, height] += (outcome(bench, scene)[0] == IN) / each
    return found


def draw_map(found: dict[tuple[int, int], float], rig: Rig) -> Image.Image:
    """A view from the side, with the reader to the left."""
    depths, heights = (sorted({place[axis] for place in found}) for axis in (0, 1))
    (wide, high), margin = MAP_CELL_PX, MAP_MARGIN_PX
    size = len(depths) * wide + margin + 20, len(heights) * high + 2 * margin
    picture = Image.new("RGB", size, "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(14)

    def at(depth: float, height: float) -> tuple[float, float]:
        across, down = (depth - depths[0]) / MAP_STEP_MM[0], (heights[-1] - height) / MAP_STEP_MM[1]
        return margin + (across + 0.5) * wide, margin + (down + 0.5) * high

    def write(place: tuple[float, float], text: str, anchor: str = "mm") -> None:
        pen.text(place, text, "black", font, anchor)

    colours = {
        share: tuple(round(PALE + share * (full - PALE)) for full in GREEN) for share in found.values()
    }
    for place, share in found.items():
        x, y = at(*place)
        pen.rectangle((x - wide / 2, y - high / 2, x + wide / 2, y + high / 2), colours[share], "white")
    pen.rectangle((*at(-DEPTH_MM, OFFSET_MM), *at(DEPTH_MM, -OFFSET_MM)), outline="#f0a000", width=2)
    for place, share in found.items():
        ink = "white" if share > 0.6 else "#333"
        pen.text(
            at(*place), f"{100 * share:.0f}", ink, font, "mm", stroke_width=3, stroke_fill=colours[share]
        )
    for depth in depths:
        write((at(depth, 0)[0], size[1] - margin + 14), f"{rig.ideal_distance_mm + depth:.0f}")
    for height in heights:
        write((margin - 8, at(0, height)[1]), f"{height:+} mm" if height else "mark", "rm")
    write((size[0] / 2, size[1] - margin + 42), "Distance from the lens, in mm")
    write(
        (size[0] / 2, 22),
        f"Per cent of simulated visitors who get in within 1 s on {rig.name},",
    )
    write((size[0] / 2, 46), "by distance, and by the height of their eyes above the mark")
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rig", choices=PRESETS, default="hq16")
    parser.add_argument("--images", type=Path, help="a folder of images for each eye")
    parser.add_argument("--people", type=int, default=50)
    parser.add_argument("--first", type=int, default=50, help="the people before were used for tuning")
    parser.add_argument("--each", type=int, default=8, help="presses by each person, or at each place")
    parser.add_argument("--map", type=Path)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    rig = Rig.preset(args.rig)
    if args.map:
        draw_map(shares(rig, args.each), rig).save(args.map, optimize=True)
        return
    presses = list(glances(rig, range(args.first, args.first + args.people), args.each, args.images))
    for what, count in Counter(what for what, _ in presses).most_common():
        print(f"{count} of {len(presses)}: {what}")
    if seconds := [seconds for what, seconds in presses if what == IN]:
        print(f"They took {np.median(seconds):.2f} s, or at the slowest {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
