"""Speckle that stays on the same pixels must be refused, and noise that changes must not."""

import numpy as np
import pytest

from iriscap import Reason, Register, Retry
from iriscap.sim import Person

Y, X = np.mgrid[:480, :640]


def noise(seed):
    return np.random.default_rng(seed).normal(size=X.shape)


def shots(pattern_of):
    spoilt = (Person(3).eye_image(shot=shot) + pattern_of(shot) for shot in range(3))
    return [image.clip(0, 255).round().astype(np.uint8) for image in spoilt]


@pytest.mark.parametrize("level", [2, 10])
def test_a_camera_with_fixed_speckle_enrols_nobody(tmp_path, level):
    with Register.open(tmp_path) as register:
        with pytest.raises(Retry, match="speckle") as refusal:
            register.enrol("visitor-1", shots(lambda _: level * noise(0)))
        assert refusal.value.reason is Reason.INTERFERENCE
        assert not register.people()


@pytest.mark.parametrize(
    "images",
    [
        lambda: shots(lambda shot: 10 * noise(shot)),
        lambda: shots(lambda _: 6 * (-1) ** (X + Y) + 4 * (X % 2)),
        lambda: shots(lambda shot: 10 * noise(shot))[:1] * 3,
    ],
    ids=["noise that changes", "a colour sensor's grid", "one noisy picture thrice"],
)
def test_what_cannot_make_strangers_match_enrols(tmp_path, images):
    with Register.open(tmp_path) as register:
        register.enrol("visitor-1", images())
        assert register.verify("visitor-1", Person(3).eye_image(shot=4))
