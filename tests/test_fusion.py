import numpy as np
import pytest

from iriscap.errors import BadInput
from iriscap.fusion import Cascade, LikelihoodRatio
from iriscap.traits.ear import EAR
from iriscap.traits.face import FACE


def test_the_cascade_asks_for_the_face_only_in_doubt():
    assert Cascade(0.3).identify("abc", [0.5, 0.2, 0.9], pytest.fail) == "b"
    assert Cascade(0.3).identify("abc", [0.5, 0.49, 0.9], lambda: [0.1, 0.8, 0.7]) == "a"


def test_neighbours_outvote_the_nearest():
    gaps = [0.4, 0.5, 0.5, 0.9]
    assert [Cascade(0, k).identify("abbc", gaps, lambda: gaps) for k in (1, 3)] == ["a", "b"]


def test_the_ratio_is_calibrated_and_adds_up_over_the_traits_given():
    normal, gaps = np.random.default_rng(0).normal, {"iris": 3, "ear": 2, "face": 1}
    fusion = LikelihoodRatio.fit(
        {trait: normal(0, 1, 5000) for trait in gaps}, {t: normal(gap, 1, 20000) for t, gap in gaps.items()}
    )
    # For unit normals a gap apart, the log ratio at 0 is half the gap squared.
    assert fusion.log_ratio(ear=0) == pytest.approx(2, abs=0.15)
    assert fusion.log_ratio(iris=0, ear=np.nan, face=0) == pytest.approx(5, abs=0.3)
    with pytest.raises(BadInput, match="calibrated"):
        fusion.log_ratio(gait=0)


def test_the_threshold_tightens_and_promises_no_rate_that_was_not_measured():
    assert EAR.threshold(0.01, comparisons=10) == pytest.approx(EAR.threshold(0.001))
    assert EAR.threshold(0.001) < EAR.threshold(0.01)
    with pytest.raises(BadInput, match="must lie between"):
        FACE.threshold(1e-6)
