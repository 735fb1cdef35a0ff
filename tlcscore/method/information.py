"""Mutual information from a bivariate kernel density, by matrix products.

With a product kernel, the density at the grid node (a, b) is the dot product of the regulator's
kernel weights at a with the target's at b. I is the mutual information of that table of nodes.
"""

from collections.abc import Callable
from itertools import product as crossed

import numpy as np

from tlcscore.method.arrays import Floats

NODES = 5
_LEAST_WEIGHT = 1e-7  # Keeps every logarithm finite, and every product a normal float32.


def silverman_factor(points: int) -> float:
    """The kernel's width in two dimensions, in standard deviations."""
    return float(points ** (-1 / 6))


def kernel_weights(unit: Floats) -> Floats:
    """Share each point of each unit row among the nodes: genes × nodes × points."""
    points = unit.shape[1]
    scores = unit * np.float32(np.sqrt(points - 1))
    nodes = np.linspace(scores.min(axis=1), scores.max(axis=1), NODES, axis=1, dtype=np.float32)
    distance = ((scores[:, None, :] - nodes[:, :, None]) / silverman_factor(points)) ** 2
    weights = np.exp((distance.min(axis=1, keepdims=True) - distance) / 2) + _LEAST_WEIGHT
    shares: Floats = weights / (weights.sum(axis=1, keepdims=True) * points**0.5)
    return shares


def information_correlation(
    product: Callable[[Floats, Floats, Floats], None], early: Floats, late: Floats, out: Floats
) -> None:
    """Write √(1 − exp(−2I)), which is |ρ| for a normal pair."""
    product(*_entropy_terms(early, late), out)
    joint, term = np.empty_like(out), np.empty_like(out)
    for a, b in crossed(range(NODES), repeat=2):
        product(early[:, a], late[:, b], joint)
        np.log(joint, out=term)
        term *= joint
        out += term
    np.sqrt(-np.expm1(-2 * np.maximum(out, 0)), out=out)


def _entropy_terms(early: Floats, late: Floats) -> tuple[Floats, Floats]:
    """Rows (H, 1) and (1, H), whose dot product is the sum of the two marginal entropies."""
    terms = []
    for side, weights in enumerate((early, late)):
        marginal = np.einsum("ijk->ij", weights) / weights.shape[2] ** 0.5
        terms.append(np.ones((len(weights), 2), np.float32))
        terms[side][:, side] = -(marginal * np.log(marginal)).sum(axis=1)
    return terms[0], terms[1]
