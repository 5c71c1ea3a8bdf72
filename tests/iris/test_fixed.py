import numpy as np
import pytest

from iriscap.iris.fixed import ranked


@pytest.mark.parametrize("kind", [np.int16, np.int32])
def test_ranking_by_counts_gives_what_sorting_gives(kind):
    values = np.random.default_rng(0).integers(-32_768, 32_768, 40).astype(kind)
    for some in (values, values // 9000, values[:1]):
        assert [ranked(some, rank) for rank in range(len(some))] == sorted(some)
