"""What a fitted null looks like: ρ² at each lag, and how the best lag ψ goes with its tail ω."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tlcscore.analysis.evidence.density import information_of
from tlcscore.method.arrays import Floats, Ints, count_into, look_up
from tlcscore.method.null import LEVELS_PER_UNIT, Null
from tlcscore.method.runner import Runner
from tlcscore.method.tails import ENTRIES, SQUARES, Tails
from tlcscore.method.tiles import Correlator

RANK_EDGES = (0, 0.01, 0.05, 0.2, 0.5, 1)  # Of the pairs of H, from the strongest.
OMEGA_BINS = 20


def square_density(tails: Tails, bins: int = 400) -> tuple[Floats, Floats]:
    """Values of ρ², and its kernel density there at each lag: the slope of the tail (Eq. 19)."""
    edges = np.linspace(0, 1, bins + 1)
    above = np.exp([np.interp(edges, SQUARES, row) for row in tails.log_tail])
    return (edges[1:] + edges[:-1]) / 2, -np.diff(above) * bins


def exceeded_by(tails: Tails, share: float) -> Floats:
    """At each lag, the |ρ| that this share of H exceeds."""
    steps = (tails.log_tail > np.log(share)).sum(axis=1)
    return np.asarray(np.sqrt(SQUARES.take(steps, mode="clip")))


def best_lag_shares(correlator: Correlator, tails: Tails, runner: Runner) -> Floats:
    """How often each lag has the least tail (first row), and the largest ρ² (second row)."""
    with runner.holding(correlator) as workers:
        work = partial(_count_best_lags, tails)
        counts = np.sum(list(workers.map(work, correlator.pairs.blocks(), "Comparing lags")), 0)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _count_best_lags(tails: Tails, correlator: Correlator, block: slice) -> Ints:
    counts = np.zeros((2, correlator.lag_count), np.int64)
    for tile in correlator.tiles(block):
        selves = correlator.pairs.selves(block, tile.columns)
        count_into(counts[0], look_up(tails.by_rank, tails.highest(tile)) // ENTRIES, selves)
        count_into(counts[1], np.abs(tile.dependence).argmax(axis=0), selves)
    return counts


@dataclass(frozen=True, eq=False)
class Independence:
    """The joint distribution of ψ and ω over H (Proposition 9). Tables have lags in columns."""

    shares: Floats  # In equal bins of ω from 0 to 1.
    enrichment: Floats  # P(ψ | rank of ω) / P(ψ) between the RANK_EDGES; NaN where undefined.
    information: float  # I(ψ; ω) in nats, with ω in bins of equal count.
    entropy: float  # Of ψ, which is the most that the information can be.

    @classmethod
    def of(cls, null: Null) -> "Independence":
        joint, lags = null.joint, len(null.settings.lags)
        at_level = np.bincount(joint.level, joint.count)
        rank = 1 - (at_level.cumsum() - at_level / 2) / null.size
        omega = np.exp(-np.arange(len(rank)) / LEVELS_PER_UNIT)

        def table(of_level: Floats, edges: Floats) -> Floats:
            row = np.searchsorted(edges[1:-1], of_level)
            cells = row.take(joint.level) * lags + joint.lag
            counts = np.bincount(cells, joint.count, (len(edges) - 1) * lags)
            return np.asarray(counts.reshape(-1, lags) / null.size)

        even = np.linspace(0, 1, OMEGA_BINS + 1)
        ranked = table(rank, np.array(RANK_EDGES))
        expected = np.outer(ranked.sum(axis=1), ranked.sum(axis=0))
        return cls(
            table(omega, even),
            ranked / np.where(expected > 0, expected, np.nan),
            information_of(table(rank, even)),
            information_of(np.diag(null.lag_counts)),
        )
