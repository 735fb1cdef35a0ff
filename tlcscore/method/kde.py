"""Tails of Gaussian kernel density estimates (Eq. 19), from histograms.

The sums are direct. An FFT would lose everything below 1e-16, where the pairs that matter are.
"""

import math

import numpy as np
from scipy.special import log_ndtr, ndtr

from tlcscore.method.arrays import Floats, Ints
from tlcscore.settings import MIN_BANDWIDTH, BandwidthRule

REACH = 8  # Bandwidths. Beyond it, a kernel's tail is 0 or 1 in double precision.
_NODES = 32  # Of the grid that the kernels are summed on, in one bandwidth.


def rule_bandwidth(values: Floats, counts: Ints, rule: BandwidthRule) -> float:
    """The bandwidth that `scipy.stats.gaussian_kde` chooses under that name."""
    total = int(counts.sum())
    mean = (values * counts).sum() / total
    deviation = math.sqrt(((values - mean) ** 2 * counts).sum() / (total - 1))
    size = total * 0.75 if rule == "silverman" else total
    return max(float(deviation * size**-0.2), MIN_BANDWIDTH)


def onto_grid(positions: Floats, counts: Ints, size: int) -> Floats:
    """Share each count between the two whole positions around it, which keeps its mean."""
    below = positions.astype(np.intp)
    upper = counts * (positions - below)
    mass = np.bincount(below, counts - upper, size) + np.bincount(below + 1, upper, size)
    return np.asarray(mass, float)


def smooth_count_above(mass: Floats, width: float) -> Floats:
    """At each node j, Σ_i mass_i · Φ((i − j) / width)."""
    reach = math.ceil(REACH * width)
    near = np.convolve(mass, ndtr(np.arange(reach, -reach - 1, -1) / width))[reach:-reach]
    near[: -reach - 1] += np.cumsum(mass[::-1])[::-1][reach + 1 :]
    return near


def log_upper_tail(values: Floats, counts: Ints, bandwidth: float) -> Floats:
    """ln S at each of the ascending, non-negative `values`, which occur `counts` times."""
    positions = values / bandwidth * _NODES
    seen = np.flatnonzero(counts)
    mass = onto_grid(positions[seen], counts[seen], int(positions[seen[-1]]) + 2)
    mass = np.trim_zeros(mass, "b") / counts.sum()
    top = len(mass) - 1

    # Past the largest value S underflows, so the nearest kernels are summed as logarithms.
    # ln S is close to a parabola there, which nodes in geometric steps follow.
    beyond = top + np.geomspace(1, max(positions[-1] - top, 2), 300)
    nearest = np.flatnonzero(mass)[-REACH * _NODES :]
    terms = np.log(mass[nearest]) + log_ndtr((nearest - beyond[:, None]) / _NODES)
    peaks = terms.max(axis=1)
    log_far = peaks + np.log(np.exp(terms - peaks[:, None]).sum(axis=1))

    log_near = np.log(smooth_count_above(mass, _NODES))
    nodes = np.concatenate([np.arange(top + 1), beyond])
    log_tail = np.minimum(np.concatenate([log_near, log_far]), 0)
    return np.asarray(np.interp(positions, nodes, log_tail))
