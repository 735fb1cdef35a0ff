"""The best lag θ and the tail rank ξ (Eqs. 1 to 3), by table look-up.

A table holds ln S_τ(ρ²) at fine steps of |ρ|. An *entry* is a flat index into the tables of all
lags, so it names both θ and ξ, and whatever follows from them is one more look-up.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tlcscore.method.arrays import Floats, Ints, count_into, look_up
from tlcscore.method.kde import log_upper_tail, rule_bandwidth
from tlcscore.method.tiles import Correlator, Tile
from tlcscore.parallel import thread_map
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
    for tile in correlator.tiles(block):
        selves = correlator.pairs.selves(block, tile.columns)
        for histogram, dependence in zip(counts, tile.dependence, strict=True):
            count_into(histogram, steps_of(dependence), selves)
    return counts


@dataclass(frozen=True, eq=False)
class Tails:
    """ln S_τ, the upper tail of the kernel density of ρ_τ² over H."""

    log_tail: Floats  # Lags × steps, float32.

    @classmethod
    def fit(cls, counts: Ints, bandwidth: float | BandwidthRule, threads: int) -> "Tails":
        def at_lag(row: Ints) -> Floats:
            if isinstance(bandwidth, str):
                return log_upper_tail(SQUARES, row, rule_bandwidth(SQUARES, row, bandwidth))
            return log_upper_tail(SQUARES, row, bandwidth)

        return cls(np.array(list(thread_map(at_lag, counts, threads)), np.float32))

    @cached_property
    def by_rank(self) -> Ints:
        """The entries from the largest tail to the least, and among equals by falling lag."""
        entries = np.arange(self.log_tail.size, dtype=np.int32).reshape(self.log_tail.shape)
        return entries[::-1].take(np.argsort(-self.log_tail[::-1], axis=None, kind="stable"))

    @cached_property
    def _ranks(self) -> Ints:
        """Of each entry. One maximum over the lags then gives both the least tail and its lag."""
        ranks = np.empty_like(self.by_rank)
        ranks[self.by_rank] = np.arange(len(ranks), dtype=np.int32)
        return ranks.reshape(self.log_tail.shape)

    def highest(self, tile: Tile) -> Ints:
        """The rank of (θ, ξ) for each pair of a tile. A tie goes to the smallest lag."""
        highest = np.zeros(tile.rho.shape[1:], np.int32)
        for ranks, dependence in zip(self._ranks, tile.dependence, strict=True):
            np.maximum(highest, look_up(ranks, steps_of(dependence)), out=highest)
        return highest

    def best(self, correlator: Correlator, block: slice) -> tuple[Ints, Floats]:
        """The entry of each pair of a block, and ρ at θ."""
        entries = np.empty(correlator.shape(block), np.int32)
        rho = np.empty(entries.shape, np.float32)
        for tile in correlator.tiles(block):
            entries[:, tile.columns] = found = look_up(self.by_rank, self.highest(tile))
            places = np.arange(found.size, dtype=np.int32).reshape(found.shape)
            rho[:, tile.columns] = rho_at(tile, places, found)
        return entries, rho


def rho_at(tile: Tile, places: Ints, entries: Ints) -> Floats:
    """ρ at θ, for the pairs at some flat places of a tile."""
    stacked = entries // ENTRIES
    stacked *= tile.rho[0].size
    stacked += places
    rho = look_up(tile.rho, stacked)
    return rho.clip(-1, 1, out=rho)
