"""Made-up impulse responses of ears under headphones: a direct sound, and resonances that die away."""

import numpy as np

from iriscap.ear import Sound

RATE = 48_000


def response(seed, seating=0):
    """Each seating moves the resonances a little, and changes their strength."""
    own, moved = np.random.default_rng(seed), np.random.default_rng((seed, seating))
    shape, times = (16, 2), np.arange(1500)[:, None, None] / RATE
    pitches = np.exp(own.uniform(np.log(600), np.log(15_000), shape) + moved.normal(0, 0.005, shape))
    strengths = own.normal(0, 0.5, shape) * moved.uniform(0.8, 1.2, shape) * pitches / RATE
    ringing = strengths * np.exp(-times * pitches / 2.5) * np.cos(2 * np.pi * pitches * times)
    return Sound(np.pad(ringing.sum(axis=1) + (times[:, 0] == 0), ((200, 0), (0, 0))), RATE)
