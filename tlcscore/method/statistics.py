"""Measures of dependence, each as features of single genes and dot products between them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tlcscore.method.arrays import Floats
from tlcscore.method.information import information_correlation, kernel_weights
from tlcscore.method.preparation import ROUNDING
from tlcscore.settings import Statistic

Product = Callable[[Floats, Floats, Floats], None]


@dataclass(frozen=True)
class Measure:
    """A dependence between -1 and 1, whose square is what the null is fitted on."""

    features: Callable[[Floats], Floats]  # From genes × points, to float32 with genes in rows.
    compare: Callable[[Product, Floats, Floats, Floats], None]  # Writes to its last argument.


def unit_rows(values: Floats) -> Floats:
    """Centre each row and scale it to length 1, so that Pearson's ρ is a dot product.

    A constant row becomes 0, and so has ρ = 0 with every other.
    """
    means = values.mean(axis=1)
    centred: Floats = values - means[:, None]
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    varies = lengths > ROUNDING * np.abs(means) * np.sqrt(values.shape[1])
    centred *= np.divide(1, lengths, out=np.zeros_like(lengths), where=varies)[:, None]
    return centred.astype(np.float32)


def _unit_ranks(values: Floats) -> Floats:
    from scipy.stats import rankdata

    # In single precision, values that differ by rounding error alone are tied.
    return unit_rows(rankdata(unit_rows(values), axis=1))


def _dot(product: Product, early: Floats, late: Floats, out: Floats) -> None:
    product(early, late, out)


MEASURES: dict[Statistic, Measure] = {
    "pearson": Measure(unit_rows, _dot),
    "spearman": Measure(_unit_ranks, _dot),
    "mi": Measure(lambda values: kernel_weights(unit_rows(values)), information_correlation),
}
