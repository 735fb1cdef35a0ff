"""What the joint regression is made of: the terms that may explain a target, and its noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from tlcscore.method.arrays import Floats, Ints
from tlcscore.method.resolution import typical_gap
from tlcscore.method.statistics import unit_rows
from tlcscore.method.timecourse import Design, TimeCourses

LEAST_LAG_SHARE = 0.003  # A lag that the prior all but rules out is not worth its time.
THRESHOLDS = (-1.5, 0.0, 1.5)  # Of the saturating responses, in standard deviations.
PULSE_WIDTHS = (1, 2)  # In samples.

# The grid of noise processes. Each target's are weighed by their likelihood.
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
        cls, courses: TimeCourses, regulators: Ints, lags: Sequence[float], shares: Floats
    ) -> "Terms":
        design, levels = courses.design, standardised(courses.values[regulators])
        likely = shares >= min(LEAST_LAG_SHARE, shares.max())
        kept, shares = np.array(lags, float)[likely], shares[likely] / shares[likely].sum()
        spread = sum(share * delay(design, lag) for lag, share in zip(kept, shares, strict=True))
        profiles = [
            *(levels @ delay(design, lag) for lag in kept),
            levels @ spread,
            *(np.tanh(levels - threshold) @ spread for threshold in THRESHOLDS),
            stimuli(design),
        ]
        roughness, modes = temporal_modes(design)
        rotated = np.vstack([standardised(profile) @ modes for profile in profiles])
        return cls(regulators, kept, shares, rotated, modes, noise_precisions(roughness))

    @cached_property
    def squares(self) -> Floats:
        return self.values**2

    def split(self, weights: Floats) -> tuple[Floats, Floats]:
        """From terms in the last axis, views of responses × regulators, and of the stimuli."""
        shape = (len(self.lags) + 1 + len(THRESHOLDS), len(self.regulators))
        count = shape[0] * shape[1]
        return weights[..., :count].reshape(*weights.shape[:-1], *shape), weights[..., count:]


def standardised(values: Floats) -> Floats:
    """Rows with mean 0 and variance 1, as float32."""
    return unit_rows(values) * np.float32(np.sqrt(values.shape[1]))


def delay(design: Design, lag: float) -> Floats:
    """The matrix that turns a profile into its values at t − τ, interpolated within each series.

    Before a series starts, a gene rests at its first value.
    """
    matrix = np.zeros((len(design),) * 2)
    for span in design.spans:
        times = design.times[span]
        matrix[span, span] = [np.interp(times - lag, times, point) for point in np.eye(len(times))]
    return matrix


def stimuli(design: Design) -> Floats:
    """Responses to what acts on one series alone: from its start to each point, or around it."""
    since = design.times - design.times[np.searchsorted(design.series, design.series)]
    step, points = typical_gap(design), np.arange(len(design))
    together = design.series == design.series[:, None]
    held = np.exp(-np.maximum(since - since[:, None], 0) / step) - np.exp(-since / step)
    pulses = [np.exp(-0.5 * ((points - points[:, None]) / width) ** 2) for width in PULSE_WIDTHS]
    return np.vstack([(held * together)[since > 0], *(pulse * together for pulse in pulses)])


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
