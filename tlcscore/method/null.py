"""The null model: two passes over H. It does not depend on the prior."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from tlcscore.method.arrays import Ints
from tlcscore.method.nullset import NullSet
from tlcscore.method.runner import Runner
from tlcscore.method.tails import ENTRIES, Tails, count_steps
from tlcscore.method.tiles import Correlator
from tlcscore.method.timecourse import TimeCourses
from tlcscore.settings import NullSettings

LEVELS_PER_UNIT = 1024  # Of the histograms of ln ω and σ.


@dataclass(frozen=True, eq=False)
class JointHistogram:
    """The occupied cells of the histogram of (ψ, ln ω) over H, for each pair of strata."""

    group: Ints  # The regulator's stratum × the number of strata + the target's stratum.
    lag: Ints  # The index of ψ.
    level: Ints  # −ln ω × LEVELS_PER_UNIT, rounded.
    count: Ints


@dataclass(frozen=True, eq=False)
class Null:
    """How lagged correlations are distributed where the first gene is no regulator."""

    settings: NullSettings
    tails: Tails
    joint: JointHistogram
    strata: Ints  # Of each gene.
    regulators: Ints  # The first genes of H.
    excludes_tfs: bool

    @property
    def size(self) -> int:
        """|H|."""
        return int(self.joint.count.sum())

    @property
    def lag_counts(self) -> Ints:
        """How often ψ is each lag."""
        return np.bincount(self.joint.lag, self.joint.count, len(self.settings.lags)).astype(int)


def groups_of(strata: Ints, regulators: Ints, targets: Ints, stride: int) -> Ints:
    """The pair of strata of each pair of genes, as one number, times `stride`."""
    per_row = (int(strata.max()) + 1) * stride
    return (strata * per_row).take(regulators) + (strata * stride).take(targets)


def tally(cells: Ints) -> tuple[Ints, Ints]:
    """The distinct cells, and how often each occurs."""
    lowest = cells.min()
    counts = np.bincount(np.subtract(cells, lowest, dtype=np.intp))
    occupied = np.flatnonzero(counts > 0)
    return occupied + lowest, counts[occupied]


def fit(courses: TimeCourses, null_set: NullSet, settings: NullSettings, runner: Runner) -> Null:
    """Fit the tail of ρ² at each lag, then count H's (ψ, ω) under those tails."""
    pairs, strata = null_set.pairs, null_set.strata
    correlator = Correlator.of(courses, pairs, settings.lags, settings.statistic, runner.threads)
    # A pair of H lies under its own kernel, so ω is at least about 1 / (2 |H|).
    levels = math.ceil(math.log(4 * len(pairs)) * LEVELS_PER_UNIT)
    shape = ((int(strata.max()) + 1) ** 2, len(settings.lags), levels)

    with runner.holding(correlator) as workers:
        steps = np.zeros((len(settings.lags), ENTRIES), np.int64)
        for counts in workers.map(count_steps, pairs.blocks(), "Fitting the tails"):
            steps += counts
        tails = Tails.fit(steps, settings.bandwidth)

        cell_of = np.rint(-tails.log_tail * LEVELS_PER_UNIT).clip(max=levels - 1).astype(np.int32)
        cell_of += np.arange(len(cell_of), dtype=np.int32)[:, None] * levels
        work = partial(_count_cells, tails, cell_of, strata, len(cell_of) * levels)
        joint = np.zeros(math.prod(shape), np.uint32)
        for cells, counts in workers.map(work, pairs.blocks(), "Fitting the scores"):
            joint[cells] += counts.astype(np.uint32)

    cells = np.flatnonzero(joint > 0)
    group, lag, level = np.unravel_index(cells, shape)
    histogram = JointHistogram(
        group.astype(np.uint8), lag.astype(np.uint8), level.astype(np.uint16), joint[cells]
    )
    return Null(settings, tails, histogram, strata, pairs.regulators, null_set.excludes_tfs)


def _count_cells(
    tails: Tails, cell_of: Ints, strata: Ints, stride: int, correlator: Correlator, block: slice
) -> tuple[Ints, Ints]:
    regulators, targets = correlator.pairs.genes(block)
    cells = cell_of.take(tails.best(correlator, block)[0])
    cells += groups_of(strata, regulators, targets, stride)
    return tally(cells[regulators != targets])
