"""An ear known by how it shapes a sound, after Akkermans, Kevenaar and Schobben."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import InstanceOf, PositiveFloat, PositiveInt

from iriscap.formats.sounds import Sound, SoundSource
from iriscap.formats.suffixes import SOUNDS
from iriscap.traits.adaptation import read_adaptation
from iriscap.traits.ear.acoustic import matching
from iriscap.traits.ear.acoustic.response import Response, find_response
from iriscap.traits.ear.acoustic.signature import BANDS_HZ, describe, spectrum_db
from iriscap.traits.methods import Limit, Medium, Method
from iriscap.traits.photos import not_found

# On half of the people of the ARI set (tools/measure_sounds.py).
_LIMIT, _ADAPTED_LIMIT = Limit(0.42, 0.06), Limit(0.49, 0.08)
_PEOPLE, _MARGINS = (20, 40), (0.1, 0)
"""Beside the mean of few people, strangers seem more alike, so the limit of their adaptation is lowered."""
_FLAT_DB = 1.0
"""The probe itself ripples by up to 0.85."""


def by_correlation(
    adaptation: Path | None = None,
    probe: Path | InstanceOf[Sound] | None = None,
    rate_hz: PositiveFloat | None = None,
    measurement: PositiveInt | None = None,
) -> Method:
    medium = Medium(
        "ear-sound",
        takes=lambda path: path.suffix.lower() in SOUNDS,
        find=partial(_find, probe=probe, rate_hz=rate_hz, measurement=measurement),
        draw=_draw,
        to_file=lambda response: response.sound.to_wav(),
        from_file=find_response,
        facts=_facts,
    )
    if adaptation is None:
        return Method(
            medium, describe, matching.compare, matching.classify, limit=_LIMIT, adapt=matching.adapt
        )
    fitted = read_adaptation(adaptation, "acoustic")
    compare = partial(matching.compare, model=fitted.arrays)
    margin = float(np.interp(fitted.arrays["people"], _PEOPLE, _MARGINS))
    limit = replace(_ADAPTED_LIMIT, at_one_percent=_ADAPTED_LIMIT.at_one_percent - margin)
    return Method(medium, describe, compare, limit=limit, variant=f"adaptation {fitted.digest}")


def by_discriminant() -> Method:
    """Always fitted on the references, so that an evaluation can measure that."""
    return replace(by_correlation(), compare=None, fitted=True, limit=None, adapt=None)


def _find(source: SoundSource, **reading: Any) -> Response:
    response = find_response(source, **reading)
    if np.ptp(spectrum_db(response), axis=1).min() < _FLAT_DB:
        raise not_found(source, "the response is flat, as that of a cable is: no ear has shaped it")
    return response


def _draw(response: Response) -> NDArray[np.uint8]:
    from iriscap.traits.ear.acoustic.drawing import draw

    return draw(response)


def _facts(response: Response) -> dict[str, str | float]:
    spectra = spectrum_db(response)
    return {
        "ears": len(spectra),
        "sample_rate_hz": round(response.sound.rate_hz),
        "highest_band_hz": round(BANDS_HZ[spectra.shape[1] - 1]),
        "strongest_band_hz": round(BANDS_HZ[spectra.mean(axis=0).argmax()]),
        "peak_over_noise_db": round(response.clarity_db),
    }
