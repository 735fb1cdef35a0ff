"""The joint model: each target as a sum of a few terms, plus noise that drifts.

The fit is the sum of single effects (SuSiE; Wang, Sarkar, Carbonetto and Stephens 2020). Each
effect is one term or none, and is fitted in turn to what the others leave.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tlcscore.analysis.direct.beliefs import Beliefs, Tally
from tlcscore.analysis.direct.noise import LEAST_VARIANCE, floored_exp
from tlcscore.analysis.direct.terms import Terms
from tlcscore.method.arrays import Floats, Ints

MAX_EFFECTS = 8
MAX_SWEEPS = 4
EFFECT_VARIANCE = 0.25  # A typical effect is half the target's standard deviation.


@dataclass(frozen=True, eq=False)
class Estimates:
    """What a model says of some pairs, as targets × regulators."""

    log_odds: Floats
    lag: Floats  # In minutes.
    size: Floats  # In standard deviations of the target, for one of the regulator.


@dataclass(frozen=True, eq=False)
class Effect:
    """The posterior of one effect, as targets × terms."""

    log_weight: Floats  # The log of `probability` but for a constant, and never cut off.
    probability: Floats
    none: Floats  # The probability of no term at all, as targets × 1.
    size: Floats  # The mean coefficient, given the term.


@dataclass(frozen=True, eq=False)
class Joint:
    """The regression of any gene on all terms."""

    terms: Terms

    @property
    def capacity(self) -> float:
        """How many terms the points can single out: it takes about ln(terms) points for each."""
        terms, points = self.terms.values.shape
        return min(points / float(np.log(terms)), MAX_EFFECTS)

    @property
    def effects(self) -> int:
        return max(1, int(self.capacity))

    def tally(self, beliefs: Beliefs, targets: Ints) -> Tally:
        """Fit some targets, and count what they use."""
        fit = _Fit(self, beliefs, targets)
        uses = np.sum([effect.probability.sum(axis=0) for effect in fit.run()], axis=0)
        return Tally(uses, fit.residual * np.sqrt(self.terms.noise.precision(fit.residual)))

    def estimate(self, beliefs: Beliefs, targets: Ints, binding: Floats) -> Estimates:
        """Fit some targets. `binding` is added to each pair's prior log odds.

        A pair's lag is that of the effect that is most likely to be its own. Its size sums all its
        effects, given that it has any.
        """
        split, lags = self.terms.split, self.terms.lags
        log_absent, best, lag, size = np.zeros((4, *binding.shape))
        for effect in _Fit(self, beliefs, targets, binding).run():
            regulated, stimulated = split(effect.probability)
            each = regulated.sum(axis=1)
            # In double precision, 1 − share keeps its digits when one regulator takes nearly all.
            total = each.sum(axis=1, keepdims=True, dtype=float)
            share = each / (total + stimulated.sum(axis=1, keepdims=True) + effect.none)
            log_absent += np.log1p(-np.minimum(share, np.nextafter(1, 0)))
            likeliest = split(effect.log_weight)[0][:, : len(lags)].argmax(axis=1)
            np.copyto(lag, lags[likeliest], where=share > best)
            np.maximum(best, share, out=best)
            size += np.einsum("trg,trg->tg", regulated, split(effect.size)[0])
        return Estimates(np.log(np.expm1(-log_absent)), lag, size / -np.expm1(log_absent))


class _Fit:
    """Coordinate ascent for some targets, side by side."""

    def __init__(
        self, model: Joint, beliefs: Beliefs, targets: Ints, binding: Floats | None = None
    ) -> None:
        self.terms, self.independence = model.terms, beliefs.independence
        self.residual = model.terms.targets[targets]
        self.fitted = np.zeros((model.effects, *self.residual.shape), np.float32)
        self.doubt = np.zeros((model.effects, len(targets)), np.float32)  # Each fit's variance.
        self.log_odds = np.tile(beliefs.log_odds, (len(targets), 1))
        regulated = self.terms.split(self.log_odds)[0]
        if binding is not None:
            regulated += binding[:, None, :]
        rows, itself = np.nonzero(targets[:, None] == self.terms.regulators)
        regulated[rows, :, itself] = -np.inf

    def run(self) -> Iterator[Effect]:
        """Sweep over the effects, and yield those of the last sweep. Few effects settle sooner."""
        for _ in range(min(len(self.fitted), MAX_SWEEPS - 1)):
            for _ in self._sweep():
                pass
        return self._sweep()

    def _sweep(self) -> Iterator[Effect]:
        terms, residual, points = self.terms.values, self.residual, self.residual.shape[1]
        precision = self.terms.noise.precision(residual)

        def squares() -> Floats:
            """The expected sum of squares of the noise, as targets × 1."""
            unseen = self.doubt.sum(axis=0) + points * LEAST_VARIANCE
            expected: Floats = np.vecdot(residual**2, precision) + unseen
            return expected[:, None]

        variance = squares() / (points * self.independence)
        information = precision @ self.terms.squares.T
        penalty = variance / EFFECT_VARIANCE
        inverse = 1 / (information + penalty)
        baseline = self.log_odds + np.log(penalty * inverse) / 2
        spread = inverse * variance * information  # The variance of each term's fit.
        for fitted, doubt in zip(self.fitted, self.doubt, strict=True):
            residual += fitted
            doubt[:] = 0
            projection = (residual * precision) @ terms.T
            size = projection * inverse
            # With the noise's scale integrated out, the likelihood is a power of what is left.
            left = np.multiply(projection, size, out=projection)
            left *= -1 / squares()
            left += 1
            log_weight = np.log(np.maximum(left, LEAST_VARIANCE, out=left), out=left)
            log_weight *= -points * self.independence / 2
            log_weight += baseline
            effect = Effect(log_weight, *_normalised(log_weight), size)
            mean = effect.probability * size
            fitted[:] = mean @ terms
            residual -= fitted
            mean *= size
            second_moment = np.vecdot(mean, information) + np.vecdot(effect.probability, spread)
            doubt[:] = second_moment - np.vecdot(fitted**2, precision)
            yield effect


def _normalised(log_odds: Floats) -> tuple[Floats, Floats]:
    """The probabilities of the terms, and of none, from the log odds of each against none."""
    top = log_odds.max(axis=1, keepdims=True, initial=0)
    weight, none = floored_exp(log_odds - top), floored_exp(-top)
    total = weight.sum(axis=1, keepdims=True) + none
    weight /= total
    return weight, none / total
