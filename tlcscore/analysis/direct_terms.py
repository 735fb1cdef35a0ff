"""What the joint regression is made of: the terms that may explain a target, and its noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from tlcscore.method.arrays import Floats, Ints
from tlcscore.method.resolution import typical_gap
from tlcscore.method.statistics import unit_rows
from tlcscore.method.timecourse import Design

LEAST_LAG_SHARE = 0.003  # A lag that the prior all but rules out is not worth its time.
THRESHOLDS = (-1.5, 0.0, 1.5)  # Of the saturating responses, in standard deviations.

# The grid of noise processes. Each target's is chosen by its likelihood.
DRIFT_RATIOS = 3.0 ** np.arange(7)  # Of the power of slow drift to that of white noise.
DRIFT_SPANS = (1, 2, 4, 8)  # In sampling steps.
DRIFT_ORDERS = (1, 2)  # Rough, or smooth.


@dataclass(frozen=True, eq=False)
class Terms:
    """Profiles in a basis of temporal modes, in which every noise process is independent.

    The rows of `values` are each response of each regulator, and then the stimuli. The first
    responses are linear, with one of `lags` as the delay. The others spread the delay as the
    prior does: one is linear, and the rest saturate.
    """

    regulators: Ints  # Rows of the time courses.
    lags: Floats
    lag_shares: Floats
    values: Floats  # Terms × modes.
    modes: Floats  # Points × modes.
    precisions: Floats  # Noise processes × modes, each with a geometric mean of 1.

    @classmethod
    def of(
        cls, design: Design, values: Floats, regulators: Ints, lags: Sequence[float], shares: Floats
    ) -> "Terms":
        levels = standardised(values[regulators])
        likely = shares >= min(LEAST_LAG_SHARE, shares.max())
        kept, shares = np.array(lags, float)[likely], shares[likely] / shares[likely].sum()

        def spread(response: Floats) -> Floats:
            return np.tensordot(shares, [delayed(design, response, lag) for lag in kept], 1)

        profiles = [
            *(delayed(design, levels, lag) for lag in kept),
            spread(levels),
            *(spread(np.tanh(levels - threshold)) for threshold in THRESHOLDS),
            stimuli(design),
        ]
        roughness, modes = temporal_modes(design)
        rotated = np.vstack([standardised(profile) @ modes for profile in profiles])
        return cls(regulators, kept, shares, rotated, modes, noise_precisions(roughness))

    @cached_property
    def squares(self) -> Floats:
        return self.values**2

    @property
    def responses(self) -> int:
        """How many terms each regulator has."""
        return len(self.lags) + 1 + len(THRESHOLDS)

    def split(self, weights: Floats) -> tuple[Floats, Floats]:
        """From terms in the last axis, views of responses × regulators, and of the stimuli."""
        shape = (self.responses, len(self.regulators))
        count = shape[0] * shape[1]
        return weights[..., :count].reshape(*weights.shape[:-1], *shape), weights[..., count:]


def standardised(values: Floats) -> Floats:
    """Rows with mean 0 and variance 1, as float32."""
    return unit_rows(values) * values.shape[1] ** 0.5  # type: ignore[no-any-return]


def delayed(design: Design, values: Floats, lag: float) -> Floats:
    """The values at t − τ, interpolated. Before a series, a gene rests at its first value."""
    earlier = np.empty(values.shape)
    for span in design.spans:
        times = design.times[span]
        weights = [np.interp(times - lag, times, point) for point in np.eye(len(times))]
        earlier[:, span] = values[:, span] @ np.array(weights)
    return earlier


def stimuli(design: Design) -> Floats:
    """For each point, the response to an input that acts on its series alone, until that point."""
    since = design.times - design.times[np.searchsorted(design.series, design.series)]
    ends = np.flatnonzero(since > 0)[:, None]
    step = typical_gap(design)
    shapes = np.exp(-np.maximum(since - since[ends], 0) / step) - np.exp(-since / step)
    return np.where(design.series == design.series[ends], shapes, 0)


def temporal_modes(design: Design) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of each series' Laplacian: cosines, if times are even."""
    roughness, modes = np.empty(len(design)), np.zeros((len(design),) * 2, np.float32)
    step = typical_gap(design)
    for span in design.spans:
        gaps = np.diff(design.times[span]) / step
        slopes = np.diff(np.eye(len(gaps) + 1), axis=0) / np.sqrt(gaps)[:, None]
        roughness[span], modes[span, span] = np.linalg.eigh(slopes.T @ slopes)
    return roughness, modes


def noise_precisions(roughness: Floats) -> Floats:
    """The inverse spectra of white noise, alone and with each Matérn drift of the grid."""
    drifts = [
        ratio / (1 + span**2 * roughness) ** order
        for ratio, span, order in product(DRIFT_RATIOS, DRIFT_SPANS, DRIFT_ORDERS)
    ]
    log_power = np.log1p([np.zeros_like(roughness), *drifts])
    precisions: Floats = np.exp(log_power.mean(axis=1, keepdims=True) - log_power, dtype=np.float32)
    return precisions
