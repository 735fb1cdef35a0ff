"""How well a ranking of pairs recovers a known network.

Every measure is read from the runs of tied pairs, so the order within a tie never counts.
"""

from dataclasses import dataclass

import numpy as np

from tlcscore.method.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Ranking:
    """The pairs and the known edges that have been passed at the end of each tie, best first."""

    pairs: Floats
    edges: Floats

    @classmethod
    def of(cls, scores: Floats, known: Bools, pairs: int, edges: int) -> "Ranking":
        """Rank by falling score. Of all `pairs` and `edges`, those without one tie for last."""
        _, ties = np.unique(-scores, return_inverse=True)
        return cls(
            np.r_[0.0, np.bincount(ties).cumsum(), pairs],
            np.r_[0.0, np.bincount(ties, known).cumsum(), edges],
        )

    @property
    def chance(self) -> float:
        """The share of the pairs that are edges, which is the precision of a random ranking."""
        return float(self.edges[-1] / self.pairs[-1])

    @property
    def average_precision(self) -> float:
        """The mean, over the edges, of the precision at the end of the edge's tie."""
        precision = self.edges[1:] / self.pairs[1:]
        return float(np.diff(self.edges) @ precision / self.edges[-1])

    @property
    def auroc(self) -> float:
        """The chance that an edge outranks another pair, with a tie as a half."""
        others = self.pairs - self.edges
        return float(np.trapezoid(self.edges, others) / (self.edges[-1] * others[-1]))

    @property
    def early_precision(self) -> float:
        """The precision of as many pairs as there are edges. A tie at the cut counts pro rata."""
        return float(np.interp(self.edges[-1], self.pairs, self.edges) / self.edges[-1])


def best_of_each(pairs: Ints, scores: Floats) -> tuple[Ints, Floats]:
    """The distinct pairs that have a score, each with its highest."""
    scored = np.flatnonzero(~np.isnan(scores))
    order = scored[np.argsort(pairs[scored], kind="stable")]
    starts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    return pairs[order[starts]], np.maximum.reduceat(scores[order], starts)
