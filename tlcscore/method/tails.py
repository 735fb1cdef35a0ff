"""The best lag θ and the tail rank ξ (Eqs. 1 to 3), by table look-up.

A table holds ln S_τ(ρ²) at fine steps of |ρ|. An *entry* is a flat index into the tables of all
lags, so it names both θ and ξ, and whatever follows from them is one more look-up.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tlcscore.method.arrays import Floats, Ints
from tlcscore.method.kde import log_upper_tail, rule_bandwidth
from tlcscore.method.tiles import Correlator
from tlcscore.settings import BandwidthRule

STEPS = 65_536
ENTRIES = STEPS + 1  # A lag. The last is for |ρ| = 1.
SQUARES = np.minimum((np.arange(ENTRIES) + 0.5) / STEPS, 1) ** 2  # ρ² in the middle of each step.


def steps_of(dependence: Floats) -> Ints:
    """The step of each |ρ|."""
    scaled = np.abs(dependence)
    scaled *= STEPS
    return scaled.astype(np.intp)


def count_steps(correlator: Correlator, block: slice) -> Ints:
    """The histogram of a block's |ρ|: lags × steps."""
    counts = np.zeros((correlator.lag_count, ENTRIES), np.int32)
    same = np.equal(*correlator.pairs.genes(block))
    one = np.int32(1)
    for tile in correlator.tiles(block):
        selves = np.flatnonzero(same[:, tile.columns])
        for histogram, dependence in zip(counts, tile.dependence, strict=True):
            steps = steps_of(dependence).ravel()
            np.add.at(histogram, steps, one)
            np.subtract.at(histogram, steps[selves], one)
    return counts


@dataclass(frozen=True, eq=False)
class Tails:
    """ln S_τ, the upper tail of the kernel density of ρ_τ² over H."""

    log_tail: Floats  # Lags × steps, float32.

    @classmethod
    def fit(cls, counts: Ints, bandwidth: float | BandwidthRule) -> "Tails":
        def at_lag(row: Ints) -> Floats:
            if isinstance(bandwidth, str):
                return log_upper_tail(SQUARES, row, rule_bandwidth(SQUARES, row, bandwidth))
            return log_upper_tail(SQUARES, row, bandwidth)

        return cls(np.array([at_lag(row) for row in counts], np.float32))

    @cached_property
    def _lag_mask(self) -> int:
        return (1 << (len(self.log_tail) - 1).bit_length()) - 1

    @cached_property
    def _keys(self) -> Ints:
        """Integers that rise with ln S, then with the lag, which their lowest bits hold.

        So one minimum gives the least tail and its lag, and a tie goes to the smallest lag.
        """
        falling = np.abs(self.log_tail).view(np.int32)  # Positive floats sort as their bits do.
        lags = np.arange(len(falling), dtype=np.int32)[:, None]
        return (~falling & ~self._lag_mask) | lags

    def best(self, correlator: Correlator, block: slice) -> tuple[Ints, Floats]:
        """The entry of (θ, ξ) for each pair of a block, and ρ at θ."""
        entries = np.empty(correlator.shape(block), np.int32)
        rho = np.empty(entries.shape, np.float32)
        for tile in correlator.tiles(block):
            least = np.zeros(tile.rho.shape[1:], np.int32)  # Every key is negative.
            for keys, dependence in zip(self._keys, tile.dependence, strict=True):
                np.minimum(least, keys.take(steps_of(dependence), mode="wrap"), out=least)
            lag = (least & self._lag_mask).astype(np.intp)
            chosen = lag * lag.size + np.arange(lag.size).reshape(lag.shape)
            entries[:, tile.columns] = lag * ENTRIES + steps_of(tile.dependence.take(chosen))
            rho[:, tile.columns] = tile.rho.take(chosen)
        return entries, rho.clip(-1, 1, out=rho)
