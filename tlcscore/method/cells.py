"""Histograms of pairs, by their entry in the tails, for each pair of strata."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tlcscore.method.arrays import Ints, count_into, look_up
from tlcscore.method.tails import Tails
from tlcscore.method.tiles import Correlator

Tally = tuple[Ints, Ints]  # The occupied cells, and their counts.


@dataclass(frozen=True, eq=False)
class Cells:
    """A *group* is a pair of strata, and holds `bins` consecutive cells."""

    tails: Tails
    strata: Ints  # Of each gene.
    bin_of: Ints  # Of each entry.
    bins: int

    @cached_property
    def _strata_count(self) -> int:
        return int(self.strata.max()) + 1

    def __len__(self) -> int:
        return self._strata_count**2 * self.bins

    def __call__(self, regulators: Ints, targets: Ints, entries: Ints) -> Ints:
        """The cell of each pair."""
        return self.grouped(regulators, targets, look_up(self.bin_of, entries))

    def grouped(self, regulators: Ints, targets: Ints, bins: Ints) -> Ints:
        """Turn the bins of pairs into their cells, in place."""
        bins += look_up(self.strata, regulators) * (self._strata_count * self.bins)
        bins += look_up(self.strata, targets) * self.bins
        return bins

    @cached_property
    def bin_of_rank(self) -> Ints:
        return look_up(self.bin_of, self.tails.by_rank)

    def tally(self, correlator: Correlator, block: slice) -> Tally:
        """Count the pairs of a block."""
        histogram, pairs = np.zeros(len(self), np.int32), correlator.pairs
        for tile in correlator.tiles(block):
            bins = look_up(self.bin_of_rank, self.tails.highest(tile))
            cells = self.grouped(*pairs.genes(block, tile.columns), bins)
            count_into(histogram, cells, pairs.selves(block, tile.columns))
        return occupied(histogram)


def occupied(histogram: Ints) -> Tally:
    """A histogram without its empty cells."""
    cells = np.flatnonzero(histogram > 0)
    return cells, histogram[cells]
