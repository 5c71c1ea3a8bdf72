"""The sum at the heart of a Hough transform: evidence along one curve, at every height at once."""

import numpy as np

from iriscap.iris.fixed import Ints
from iriscap.kernel import helper


@helper
def strongest(evidence: Ints, rows: Ints, starts: Ints, total: Ints) -> tuple[int, int]:
    """The greatest sum, and its place, when the given rows are each read from their own start.

    `total` is room for the sums, and says how many places there are.
    """
    total[:] = 0
    odd = len(rows) % 4
    for k in range(odd):
        a = evidence[rows[k], starts[k] :]
        for i in range(len(total)):
            total[i] += a[i]
    # The rows are so short that starting a vectorised loop costs more than running it.
    for k in range(odd, len(rows), 4):
        a, b = evidence[rows[k], starts[k] :], evidence[rows[k + 1], starts[k + 1] :]
        c, d = evidence[rows[k + 2], starts[k + 2] :], evidence[rows[k + 3], starts[k + 3] :]
        for i in range(len(total)):
            total[i] += a[i] + b[i] + c[i] + d[i]
    most = np.int32(-(1 << 30))
    for i in range(len(total)):
        most = max(most, total[i])
    place = 0
    while place < len(total) and total[place] != most:
        place += 1
    return int(most), place
