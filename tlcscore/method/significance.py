"""σ = ln(ξ · R(θ)) and its P-values (Eq. 8), as tables over the entries of the tails."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tlcscore.method.arrays import Floats, Ints
from tlcscore.method.cells import Cells
from tlcscore.method.kde import REACH, onto_grid, smooth_count_above
from tlcscore.method.null import LEVELS_PER_UNIT, Null
from tlcscore.method.prior import LagEvidence
from tlcscore.method.tails import Tails
from tlcscore.settings import Prior

GAMMA_BANDWIDTH = 0.0115  # The original code's 0.005, in natural logarithms.


@dataclass(frozen=True, eq=False)
class Significance:
    """A null under one prior. A *level* is a step of −σ; a *cell* is a level within a group."""

    lags: Floats
    tails: Tails
    strata: Ints
    sigma: Floats  # Of each entry.
    level: Ints  # Of each entry.
    p_tlc: Floats  # Of each level.
    p_matched: Floats  # Of each cell.

    @classmethod
    def of(cls, null: Null, prior: Prior) -> "Significance":
        joint, lags = null.joint, null.settings.lags
        log_ratio = np.log(LagEvidence.of(lags, null.lag_counts, prior).ratio)
        shift = (log_ratio.max() - log_ratio) * LEVELS_PER_UNIT  # Level 0 is the largest σ.
        width = GAMMA_BANDWIDTH * LEVELS_PER_UNIT
        levels = math.ceil(int(joint.level.max()) + shift.max() + REACH * width) + 1
        groups = (int(null.strata.max()) + 1) ** 2

        # γ over H is the joint histogram with each lag's row shifted by ln R.
        positions = joint.group * float(levels) + joint.level + shift.take(joint.lag)
        mass = onto_grid(positions, joint.count, groups * levels).reshape(groups, levels)
        as_small = np.array([smooth_count_above(row, width) for row in mass])  # |H| · F_γ.

        log_tail = null.tails.log_tail
        sigma = log_tail + log_ratio[:, None].astype(np.float32)
        level = np.rint((np.float32(log_ratio.max()) - sigma) * LEVELS_PER_UNIT)
        return cls(
            np.array(lags),
            null.tails,
            null.strata,
            sigma.ravel(),
            level.clip(0, levels - 1).astype(np.int32).ravel(),
            _p_values(as_small.sum(axis=0), mass.sum()),
            _p_values(as_small, mass.sum(axis=1, keepdims=True)).ravel(),
        )

    @cached_property
    def xi(self) -> Floats:
        """Of each entry."""
        return np.asarray(np.exp(self.tails.log_tail.ravel(), dtype=np.float64))

    @cached_property
    def cells(self) -> Cells:
        """Gives the cell of each pair, from its regulator, target and entry."""
        return Cells(self.tails, self.strata, self.level, len(self.p_tlc))


def _p_values(as_small: Floats, total: Floats) -> Floats:
    """The added 1 keeps P from going below what the size of H can support."""
    return np.minimum((as_small + 1) / (total + 1), 1).astype(np.float32)
