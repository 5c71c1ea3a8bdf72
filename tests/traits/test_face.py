import numpy as np
import pytest

from iriscap import face
from iriscap.errors import BadInput
from iriscap.traits.face import FACE
from iriscap.traits.face.lbp import BINS, patterns
from tests.traits import drawn


@pytest.mark.parametrize("method", FACE.methods)
@pytest.mark.parametrize("pose", [(10, 0.8), (-15, 1.3)])
def test_a_face_is_known_when_rolled_and_at_another_distance(method, pose):
    other = drawn.astronaut()[190:300, 100:190]
    first, *rest = (face.encode(each, method) for each in (drawn.astronaut(), drawn.astronaut(*pose), other))
    same, different = face.distances([first], rest)[0]
    assert same < 0.75 * different


def test_a_scene_without_a_face_is_refused():
    with pytest.raises(BadInput, match="no face was found"):
        face.encode(drawn.astronaut()[200:])


def test_there_are_58_uniform_patterns_and_brightness_changes_none():
    noise = np.random.default_rng(0).integers(0, 128, (300, 300), np.uint8)
    assert len(np.unique(patterns(noise))) == BINS
    assert np.array_equal(patterns(noise), patterns(2 * noise + 1))
