"""What all targets have in common, learned from their fits (empirical Bayes).

Hubs, the usual shape of a response and the end of each stimulus emerge here.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tlcscore.analysis.direct.terms import Terms
from tlcscore.method.arrays import Floats

HUB_COUNT = 0.5  # Jeffreys' pseudo-count of targets, for each regulator.
MAX_INDEPENDENCE = 0.95  # No model is the whole truth.
PRIOR_PAIRS = 100  # Of independent residuals, so that among few genes one pair does not decide.


@dataclass(frozen=True, eq=False)
class Tally:
    """What the fits of some targets add to the beliefs."""

    uses: Floats  # The expected number, of each term.
    residuals: Floats  # Targets × modes, whitened.


@dataclass(frozen=True, eq=False)
class Beliefs:
    """The prior of the joint model, and how far the model holds."""

    log_odds: Floats  # Of each term against none, for one effect.
    hubs: Floats  # Each regulator's share of the edges.
    independence: float  # The share of the points that count as independent, κ.

    @classmethod
    def first(cls, terms: Terms, effects: int) -> "Beliefs":
        """One regulator and one stimulus for each target, any as likely as another."""
        return cls._of(terms, np.zeros(len(terms.values)), effects, HUB_COUNT, 1.0)

    @classmethod
    def learned(cls, terms: Terms, effects: int, tallies: Sequence[Tally]) -> "Beliefs":
        """A step of expectation maximisation."""
        uses = np.sum([tally.uses for tally in tallies], axis=0, dtype=float)
        residuals = np.vstack([tally.residuals for tally in tallies])
        (targets, points), share = residuals.shape, independence(residuals)
        # Targets that follow the same unknown driver vote as one (Kish's design effect).
        alike = 1 + targets * (1 / share - 1 / MAX_INDEPENDENCE) / points
        return cls._of(terms, uses, effects * (targets + 1) - uses.sum(), HUB_COUNT * alike, share)

    @classmethod
    def _of(
        cls, terms: Terms, uses: Floats, unused: float, hub_count: float, independence: float
    ) -> "Beliefs":
        """Among the single lags, the lag prior stays as it is."""
        regulated, stimulated = terms.split(uses)
        single, spread = np.split(regulated.sum(axis=1), [len(terms.lags)])
        responses = np.append((single.sum() + 1) * terms.lag_shares, spread + 1 / len(spread))
        hubs = regulated.sum(axis=0) + hub_count
        hubs /= hubs.sum()
        shares = np.outer(responses / responses.sum(), hubs)
        counts = np.append(shares * (regulated.sum() + 1), stimulated + 1 / len(stimulated))
        return cls(np.log(counts / unused, dtype=np.float32), hubs, independence)


def independence(residuals: Floats) -> float:
    """The effective share of the points, κ, from how much the targets' residuals still correlate.

    If the model held all that drives the targets, their squared correlation would average
    1 / points. A driver that it lacks raises that to 1 / (κ · points).
    """
    targets, points = residuals.shape
    unit = residuals / np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-9)
    squares = float(np.sum(np.triu(unit @ unit.T, 1) ** 2, dtype=float))
    pairs = targets * (targets - 1) / 2
    return min((pairs + PRIOR_PAIRS) / (squares * points + PRIOR_PAIRS), MAX_INDEPENDENCE)
