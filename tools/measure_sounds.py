"""Measure the acoustic method: `python -m tools.measure_sounds FOLDER`.

FOLDER has a folder for each person, with a two-channel WAV file for each seating. In order of name, the
first, third, fifth and so on are the people on whom the constants were chosen.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.signal import resample_poly

from iriscap import ear
from iriscap.errors import BadInput, DeviceFault
from iriscap.evaluate.layouts import LabelledImage, find_samples
from iriscap.evaluate.scores import Scores
from iriscap.formats.sounds import Sound, read_sound
from iriscap.sim import Earphone
from iriscap.traits.ear import EAR
from iriscap.traits.ear.acoustic.response import BEFORE_S, cut_out
from iriscap.traits.methods import TraitTemplate
from tools.measure_traits import among, at_thresholds, figures

CLEAR_DB = 30
EARS = {"both": [0, 1], "left": [0], "right": [1]}


def at_rate(rate_hz: int) -> Callable[[Sound, int], Sound]:
    return lambda sound, _: Sound(resample_poly(sound.samples, rate_hz, round(sound.rate_hz)), rate_hz)


def direct_sound(sound: Sound, _: int) -> Sound:
    """Later echoes may be of the shoulders, the chair or the room, which would differ on another day."""
    response = cut_out(sound).sound
    times_s = np.arange(len(response.samples)) / response.rate_hz - BEFORE_S
    fade = np.cos(np.pi / 2 * np.clip(times_s / 0.001 - 1, 0, 1)) ** 2
    return Sound(response.samples * fade[:, None], response.rate_hz)


def through_earphone(room_db: float) -> Callable[[Sound, int], Sound | None]:
    def measure(sound: Sound, seed: int) -> Sound | None:
        random = np.random.default_rng(seed)
        drift_ppm, delay_s = random.uniform(-100, 100), random.uniform(0.01, 0.3)
        try:
            return ear.listen(
                2, Earphone(sound, room_db=room_db, delay_s=delay_s, drift_ppm=drift_ppm, seed=seed)
            )
        except DeviceFault:
            return None

    return measure


CONDITIONS: dict[str, Callable[[Sound, int], Sound | None]] = {
    "as recorded": lambda sound, _: sound,
    "first 2 ms": direct_sound,
    "16 kHz": at_rate(16_000),
    "room at 50 dB": through_earphone(50),
    "room at 70 dB": through_earphone(70),
}


def is_clear(path: Path) -> bool:
    """A few files of the set hold only noise, or only what leaked over from the other ear."""
    sound = read_sound(path)
    return all(cut_out(Sound(each, sound.rate_hz)).clarity_db > CLEAR_DB for each in sound.samples.T)


def encoded(sounds: Sequence[Sound | None], ears: list[int], **options: Path) -> dict[int, TraitTemplate]:
    templates = {}
    for index, sound in enumerate(sounds):
        with suppress(BadInput, IndexError):  # The second is for an ear that gave no clear response.
            if sound:
                templates[index] = ear.encode(
                    Sound(sound.samples[:, ears if len(ears) == 1 else slice(None)], sound.rate_hz),
                    "acoustic",
                    **options,
                )
    return templates


def scored(samples: Sequence[LabelledImage], templates: dict[int, TraitTemplate]) -> Scores:
    """A sound that was refused matches nothing."""
    distances = np.full((len(samples), len(samples)), np.inf, np.float32)
    distances[np.ix_([*templates], [*templates])] = ear.distances(
        [*templates.values()], [*templates.values()]
    )
    np.fill_diagonal(distances, np.inf)
    return Scores(samples, distances, {})


def main(folder: Path, conditions: list[str], scratch: Path) -> None:
    everyone = find_samples(folder, takes=EAR.using("acoustic").takes)
    people = sorted({sample.subject for sample in everyone})
    halves = {
        name: [sample for sample in everyone if sample.subject in people[start::2]]
        for start, name in enumerate(("tuned", "unseen"))
    }
    for name, others in zip(halves, reversed(halves.values()), strict=True):
        templates = encoded([read_sound(each.path) for each in others], EARS["both"])
        ear.adapt([*templates.values()], [others[index].subject for index in templates], scratch / name)
    for condition in conditions or CONDITIONS:
        for name, samples in halves.items():
            if name == "tuned" and condition.startswith("room"):  # The simulated earphone is slow.
                continue
            sounds = [CONDITIONS[condition](read_sound(each.path), seed) for seed, each in enumerate(samples)]
            print(f"{condition}, {name}: {len(sounds)} sounds")
            clear = [index for index, each in enumerate(samples) if is_clear(each.path)]
            for fitted, options in (("nothing fitted", {}), ("adapted", {"adaptation": scratch / name})):
                for label, ears in EARS.items():
                    scores = scored(samples, templates := encoded(sounds, ears, **options))
                    limits = at_thresholds(scores, EAR.using("acoustic", options).threshold)
                    refused = len(samples) - len(templates)
                    print(f"  {fitted}, {label}: {figures(scores)}, {refused} refused; {limits}")
                    print(f"    on the {len(clear)} clear files: {figures(among(scores, clear))}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), sys.argv[2:], Path(scratch))
