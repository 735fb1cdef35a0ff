"""The false discovery rate (Benjamini and Hochberg 1995)."""

import numpy as np

from tlcscore.method.arrays import Floats, Ints


def q_values(p_values: Floats, counts: Ints | None = None) -> Floats:
    """The q-value of each P, which stands for `counts` tests (by default, one).

    Counts let a histogram stand for millions of pairs. A P with no tests gets 1.
    """
    counts = np.ones(len(p_values), int) if counts is None else counts
    tested = np.flatnonzero(counts)
    falling = tested[np.argsort(p_values[tested])[::-1]]
    ranks = np.cumsum(counts[falling][::-1])[::-1]
    q = np.ones_like(p_values)
    q[falling] = np.minimum.accumulate(p_values[falling] * (counts.sum() / ranks))
    return q
