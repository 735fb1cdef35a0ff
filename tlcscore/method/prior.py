"""The prior on the lag of a true interaction (Eqs. 9 and 10), and the likelihood ratio R(τ)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc

from tlcscore.errors import InputError
from tlcscore.method.arrays import Floats, Ints
from tlcscore.settings import Prior

MIN_MASS = 0.01


def lag_mass(lags: Sequence[float], prior: Prior) -> Floats:
    """The gamma prior's integral over each lag's bin (Eq. 10). Bins meet at midpoints."""
    if len(lags) == 1:
        return np.ones(1)
    padded = np.pad(np.array(lags, float), 1, "reflect", reflect_type="odd")
    edges = np.maximum((padded[:-1] + padded[1:]) / 2, 0)
    mass: Floats = np.diff(
        gammainc(prior.prior_shape, edges * prior.prior_shape / prior.prior_mean)
    )
    if not mass.sum() >= MIN_MASS:
        raise InputError(
            f"The prior, with a mean delay of {prior.prior_mean:g} min, has next to no mass "
            f"({mass.sum():.1g}) on the lags {lags[0]:g} to {lags[-1]:g} min. Set --prior-mean "
            "to the delay that you expect, or change --lags. Bare numbers in both are minutes."
        )
    return mass


def lag_given_regulated(lags: Sequence[float], prior: Prior) -> Floats:
    """P(τ | regulated)."""
    mass = lag_mass(lags, prior)
    shares: Floats = mass / mass.sum()
    return shares


@dataclass(frozen=True, eq=False)
class LagEvidence:
    """What the best lag alone says about H0."""

    given_null: Floats  # f(τ), the frequency of ψ in H, with one pseudo-count a lag.
    marginal: Floats  # P(τ).
    ratio: Floats  # R(τ) = P(H0 | τ) / P(H0).

    @classmethod
    def of(cls, lags: Sequence[float], lag_counts: Ints, prior: Prior) -> "LagEvidence":
        given_null = (lag_counts + 1) / (lag_counts.sum() + len(lags))
        regulated = (1 - prior.p_null) * lag_given_regulated(lags, prior)
        if prior.lag_marginal == "mixture":
            marginal = prior.p_null * given_null + regulated
            return cls(given_null, marginal, given_null / marginal)
        ratio = (1 - regulated / given_null) / prior.p_null
        if ratio.min() <= 0:
            worst = ratio.argmin()
            raise InputError(
                f"--lag-marginal observed gives R = {ratio[worst]:.2g} at {lags[worst]:g} min, "
                f"the best lag of only {given_null[worst]:.1%} of the null pairs, and R must be "
                "positive. Use --lag-marginal mixture, or coarser --lags."
            )
        return cls(given_null, given_null, ratio)
