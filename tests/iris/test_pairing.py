import numpy as np
import pytest

from iriscap import Circle, Eye
from iriscap.iris.pairing import paired


def eye_at(x_mm, y_mm=0, radius_mm=5.9):
    iris = Circle(10 * x_mm, 10 * y_mm, 10 * radius_mm)
    return Eye(np.zeros((1, 1), np.uint8), (0, 0), Circle(iris.x, iris.y, 20), iris)


@pytest.mark.parametrize("other", [eye_at(50), eye_at(75), eye_at(60, 20), eye_at(55, 0, 6.5)])
def test_the_eyes_of_one_face_share_an_id_that_no_other_burst_has(other):
    first, second = paired([eye_at(0), other])
    assert first.face_id and first.face_id == second.face_id != paired([eye_at(0), other])[0].face_id


@pytest.mark.parametrize(
    "others", [[eye_at(85)], [eye_at(45, 40)], [eye_at(63, 0, 7.2)], [eye_at(63), eye_at(126)]]
)
def test_eyes_that_no_face_has_are_not_paired(others):
    assert {eye.face_id for eye in paired([eye_at(0), *others])} == {None}
