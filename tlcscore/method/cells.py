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
        cells = look_up(self.bin_of, entries)
        cells += look_up(self.strata, regulators) * (self._strata_count * self.bins)
        cells += look_up(self.strata, targets) * self.bins
        return cells

    def tally(self, correlator: Correlator, block: slice) -> Tally:
        """Count the pairs of a block."""
        histogram = np.zeros(len(self), np.int32)
        for tile in correlator.tiles(block):
            cells = self(tile.regulators, tile.targets, self.tails.entries(tile))
            count_into(histogram, cells, tile.selves)
        return occupied(histogram)


def occupied(histogram: Ints) -> Tally:
    """A histogram without its empty cells."""
    cells = np.flatnonzero(histogram > 0)
    return cells, histogram[cells]
