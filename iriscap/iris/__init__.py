"""Image to template, a file per stage.

candidates, circles:         where a pupil and an iris might be (`locate` runs them)
likeness, refusal:           whether they are one, and what to tell the person if not
eyelids, segment:            what covers them, and their true outlines
unwrap, texture:             the iris as a strip, less lashes and glints
gabor:                       the strip as bits
detail:                      pupil and iris as the camera saw them, for telling what lies over them
patterns:                    what is not the iris's own: taken out, or refused
eyes, given:                 every eye of an image; boundaries and a mask that the caller has found
"""

import numpy as np

from iriscap.iris.eyes import analyse_eyes, encode_eyes
from iriscap.iris.locate import crop_eye, find_eye, locate_near
from iriscap.iris.patterns import check_speckle
from iriscap.iris.pictures import draw, outline
from iriscap.iris.pipeline import Analysis, analyse, encode
from iriscap.iris.quality import Quality, measure_quality

__all__ = [
    "Analysis",
    "Quality",
    "analyse",
    "analyse_eyes",
    "check_speckle",
    "crop_eye",
    "draw",
    "encode",
    "encode_eyes",
    "find_eye",
    "locate_near",
    "measure_quality",
    "outline",
    "warm",
]


def warm() -> None:
    """Compile or load every kernel now, so that no later call waits for one."""
    radius = np.hypot(*np.mgrid[-80:80, -80:80])
    crypts = np.random.default_rng(0).integers(0, 30, radius.shape)
    stripes = 20 * (np.indices(radius.shape)[0] % 2)  # Taking them out has a kernel of its own.
    encode((np.select([radius < 20, radius < 55], [15, 90 + crypts], 180) + stripes).astype(np.uint8))
