"""Eigen-ears: principal components of the references' pixels."""

import numpy as np

from iriscap.errors import BadInput
from iriscap.traits.ear.locate import normalised
from iriscap.traits.methods import Features, euclidean, unit
from iriscap.traits.photos import Floats
from iriscap.values import Grey

_COMPONENTS = 63


def describe(cut_out: Grey) -> Floats:
    pixels = normalised(cut_out).astype(np.float32)
    return unit(pixels - pixels.mean())


def compare(probes: Features, references: Features) -> Floats:
    from sklearn.decomposition import PCA

    gallery = np.array(references)
    if not np.ptp(gallery, axis=0).any():
        raise BadInput("the pca method is fitted on the references, so it needs two different ones or more")
    basis = PCA(min(_COMPONENTS, len(gallery) - 1), random_state=0).fit(gallery)
    return euclidean(basis.transform(np.array(probes)), basis.transform(gallery))
