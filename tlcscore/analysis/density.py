"""The joint density of two variables, and what follows from it (La Manno 2024, lecture 3)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import rel_entr

from tlcscore.method.arrays import Floats, Ints
from tlcscore.method.information import silverman_factor
from tlcscore.method.statistics import unit_rows

_MARGIN = 4  # Bandwidths of grid beyond the data.
_NODES_PER_WIDTH = 4
_SHUFFLES = 30


def information_of(table: Floats | Ints) -> float:
    """The mutual information of a table of counts or masses, in nats."""
    joint = table / table.sum()
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    return max(float(rel_entr(joint, independent)[independent > 0].sum()), 0.0)


@dataclass(frozen=True, eq=False)
class Variable:
    """A sample, with a Gaussian kernel of Silverman's two-dimensional bandwidth at each point."""

    values: Floats

    @cached_property
    def unit(self) -> Floats:
        """Centred and of length 1, or 0 if constant."""
        return np.ravel(unit_rows(self.values[None]))

    @cached_property
    def width(self) -> float:
        spread = float(self.values.std(ddof=1)) if self.unit.any() else 1.0
        return spread * silverman_factor(len(self.values))

    @cached_property
    def grid(self) -> Floats:
        nodes = int((np.ptp(self.values) / self.width + 2 * _MARGIN) * _NODES_PER_WIDTH)
        margin = _MARGIN * self.width
        return np.linspace(self.values.min() - margin, self.values.max() + margin, nodes)

    @cached_property
    def kernels(self) -> Floats:
        """Grid × points."""
        distance = (self.grid[:, None] - self.values) / self.width
        kernels: Floats = np.exp(-(distance**2) / 2) / (self.width * np.sqrt(2 * np.pi))
        return kernels

    @property
    def density(self) -> Floats:
        """The marginal density on the grid."""
        return np.asarray(self.kernels.mean(axis=1))

    @cached_property
    def edges(self) -> Floats:
        """Of a histogram's bins, which are about one bandwidth wide."""
        return np.histogram_bin_edges(self.values, max(1, round(np.ptp(self.values) / self.width)))


@dataclass(frozen=True, eq=False)
class Joint:
    """Paired samples. Tables have `x` in their rows."""

    x: Variable
    y: Variable

    @cached_property
    def density(self) -> Floats:
        """The product-kernel estimate on the two grids."""
        return self.x.kernels @ self.y.kernels.T / len(self.x.values)

    def levels(self, masses: list[float]) -> Floats:
        """The densities whose level sets enclose those shares of the probability."""
        falling = np.sort(self.density, axis=None)[::-1]
        return falling[np.searchsorted(falling.cumsum() / falling.sum(), masses)]

    @cached_property
    def histogram(self) -> Floats:
        """The number of points in each pair of bins."""
        return np.histogram2d(self.x.values, self.y.values, [self.x.edges, self.y.edges])[0]

    @property
    def conditional_mean(self) -> Floats:
        """E[y | x] on the grid of x. NaN where no point is within a bandwidth."""
        kernels = self.x.kernels
        near = np.abs(self.x.grid[:, None] - self.x.values).min(axis=1) <= self.x.width
        return np.asarray(kernels @ self.y.values / np.where(near, kernels.sum(axis=1), np.nan))

    @property
    def correlation(self) -> float:
        return float(np.clip(self.x.unit @ self.y.unit, -1, 1))

    def ellipse(self, mass: float) -> tuple[Floats, Floats]:
        """The level set of the maximum-likelihood normal that encloses that probability."""
        radius = np.sqrt(-2 * np.log1p(-mass))
        angles = np.linspace(0, 2 * np.pi, 120)
        x, y = self.x.values, self.y.values
        return (
            x.mean() + radius * x.std() * np.cos(angles),
            y.mean() + radius * y.std() * np.cos(angles + np.arccos(self.correlation)),
        )

    @property
    def information(self) -> float:
        """The mutual information of the kernel estimate, in nats."""
        return information_of(self.density)

    def shuffled_information(self, rng: np.random.Generator) -> float:
        """Its mean when the points are paired at random, which is its bias under independence."""
        orders = (rng.permutation(len(self.y.values)) for _ in range(_SHUFFLES))
        tables = (self.x.kernels @ self.y.kernels.T[order] for order in orders)
        return float(np.mean([information_of(table) for table in tables]))
