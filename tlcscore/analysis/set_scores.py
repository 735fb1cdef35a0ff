"""Pair scores, averaged over sets of targets, one block of regulators at a time."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tlcscore.method.arrays import Floats, Ints
from tlcscore.method.significance import Significance
from tlcscore.method.tails import ENTRIES
from tlcscore.method.tiles import Correlator


@dataclass(frozen=True, eq=False)
class SetScorer:
    """Each method gives regulators × sets. A regulator is left out of any set that holds it."""

    significance: Significance
    sets: "csr_array[np.float32]"  # Sets × the correlator's targets.

    def evidence(self, correlator: Correlator, block: slice) -> Floats:
        """The mean of −ln `p_tlc`."""
        _, evidence = self._pairs(correlator, block)
        return self._sums(evidence) / self._sizes(correlator, block)

    def delays(self, correlator: Correlator, block: slice) -> tuple[Ints, Floats]:
        """The set's lag, and its mean ρ at that lag.

        The lag is the index of the median θ, with each pair weighted by its evidence.
        """
        lags, evidence = self._pairs(correlator, block)
        up_to = np.array(
            [self._sums(evidence * (lags <= lag)) for lag in range(correlator.lag_count)]
        )
        median = np.argmax(up_to >= up_to[-1] / 2, axis=0)
        rho = np.empty((correlator.lag_count, *lags.shape), np.float32)
        for tile in correlator.tiles(block):
            rho[..., tile.columns] = tile.rho
        rho *= _distinct(correlator, block)
        sums = np.array([self._sums(at_lag) for at_lag in rho])
        return median, np.take_along_axis(sums, median[None], 0)[0] / self._sizes(correlator, block)

    def _pairs(self, correlator: Correlator, block: slice) -> tuple[Ints, Floats]:
        """The index of each pair's θ, and its −ln `p_tlc`."""
        significance = self.significance
        entries, _ = significance.tails.best(correlator, block)
        evidence = (-np.log(significance.p_tlc)).take(significance.level.take(entries))
        return entries // ENTRIES, evidence * _distinct(correlator, block)

    def _sizes(self, correlator: Correlator, block: slice) -> Floats:
        return np.maximum(self._sums(_distinct(correlator, block)), 1)

    def _sums(self, values: Floats) -> Floats:
        sums: Floats = (self.sets @ values.T).T
        return sums


def _distinct(correlator: Correlator, block: slice) -> Floats:
    """1 for a pair of two genes, and 0 for a gene with itself."""
    return np.not_equal(*correlator.pairs.genes(block)).astype(np.float32)
