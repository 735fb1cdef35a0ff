"""Mutual information from a bivariate kernel density, by matrix products.

With a product kernel, the density at the grid node (a, b) is the dot product of the regulator's
kernel weights at a with the target's at b. Such a kernel blurs a linear dependence, unlike one that
has the shape of the pair's covariance. So I is the mutual information of that table of nodes, with
the part that a blurred normal pair would have replaced by the closed form, −½ ln(1 − ρ²).
"""

from collections.abc import Callable
from itertools import product as crossed

import numpy as np

from tlcscore.method.arrays import Floats

NODES = 5
_LEAST_WEIGHT = 1e-7  # Keeps every logarithm finite, and every product a normal float32.
_LEAST_UNEXPLAINED = 1e-6  # Keeps I finite where |ρ| = 1.


def silverman_factor(points: int) -> float:
    """The kernel's width in two dimensions, in standard deviations."""
    return float(points ** (-1 / 6))


def kernel_weights(unit: Floats) -> Floats:
    """Share each point of each unit row among the nodes, and append the row itself."""
    points = unit.shape[1]
    scores = unit * np.float32(np.sqrt(points - 1))
    nodes = np.linspace(scores.min(axis=1), scores.max(axis=1), NODES, axis=1, dtype=np.float32)
    distance = ((scores[:, None, :] - nodes[:, :, None]) / silverman_factor(points)) ** 2
    weights = np.exp((distance.min(axis=1, keepdims=True) - distance) / 2) + _LEAST_WEIGHT
    shares = weights / (weights.sum(axis=1, keepdims=True) * points**0.5)
    return np.concatenate([shares, unit[:, None]], axis=1)  # Genes × (nodes + 1) × points.


def information_correlation(
    product: Callable[[Floats, Floats, Floats], None], early: Floats, late: Floats, out: Floats
) -> None:
    """Write √(1 − exp(−2I)), which is |ρ| for a normal pair."""
    product(*_entropy_terms(early[:, :NODES], late[:, :NODES]), out)
    joint, term = np.empty_like(out), np.empty_like(out)
    for a, b in crossed(range(NODES), repeat=2):
        product(early[:, a], late[:, b], joint)
        np.log(joint, out=term)
        term *= joint
        out += term
    product(early[:, NODES], late[:, NODES], term)
    squares, blur = term**2, (1 + silverman_factor(early.shape[2]) ** 2) ** 2
    nonlinear = np.minimum(np.exp(-2 * out) / (1 - squares / blur), 1)
    np.sqrt(1 - np.maximum(nonlinear * (1 - squares), _LEAST_UNEXPLAINED), out=out)


def _entropy_terms(early: Floats, late: Floats) -> tuple[Floats, Floats]:
    """Rows (H, 1) and (1, H), whose dot product is the sum of the two marginal entropies."""
    terms = []
    for side, weights in enumerate((early, late)):
        marginal = np.einsum("ijk->ij", weights) / weights.shape[2] ** 0.5
        terms.append(np.ones((len(weights), 2), np.float32))
        terms[side][:, side] = -(marginal * np.log(marginal)).sum(axis=1)
    return terms[0], terms[1]
