"""A picture of an ear's response, its transfer function and its signature."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from iriscap.traits.charts import pixels_of
from iriscap.traits.ear.acoustic.response import BEFORE_S, Response
from iriscap.traits.ear.acoustic.signature import BANDS_HZ, describe, spectrum_db

_COLOURS = ("#0072b2", "#d55e00")
_TICKS_KHZ = (0.5, 1, 2, 4, 8, 16)


def draw(response: Response) -> NDArray[np.uint8]:
    figure = Figure((8, 7), dpi=100, layout="constrained")
    in_time, in_frequency, compared = figure.subplots(3, height_ratios=(2, 3, 2))
    samples, spectra = response.sound.samples.T, spectrum_db(response)
    times_ms = 1000 * (np.arange(samples.shape[1]) / response.sound.rate_hz - BEFORE_S)
    bands_khz = BANDS_HZ[: spectra.shape[1]] / 1000
    labels = ("Left ear", "Right ear") if len(samples) == 2 else ("One ear",)
    for ear, signature in enumerate(describe(response)):
        in_time.plot(times_ms, samples[ear], color=_COLOURS[ear], label=labels[ear], linewidth=1)
        in_frequency.plot(bands_khz, spectra[ear] - np.median(spectra[ear]), color=_COLOURS[ear])
        compared.plot(bands_khz[1:-1], signature, color=_COLOURS[ear], linewidth=1)
    in_time.set(title="Impulse response", xlabel="ms from the peak", xlim=(-1, 5))
    in_time.legend(loc="upper right")
    in_frequency.set(title="Transfer function", ylabel="dB")
    compared.set(title="Signature: the curvature, evened out", xlabel="kHz")
    for axes in (in_frequency, compared):
        axes.set(xscale="log", xlim=(_TICKS_KHZ[0], _TICKS_KHZ[-1]))
        axes.set_xticks(_TICKS_KHZ, [f"{each:g}" for each in _TICKS_KHZ])
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    return pixels_of(figure)
