"""The joint model: each target as a sum of a few terms, plus noise that drifts.

The fit is the sum of single effects (SuSiE; Wang, Sarkar, Carbonetto and Stephens 2020). Each
effect is one term or none, and is fitted in turn to what the others leave. The prior of the terms
is learned across targets, so hubs and the end of a stimulus emerge from the data.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tlcscore.analysis.direct_terms import Terms, standardised
from tlcscore.errors import InputError
from tlcscore.method.arrays import Floats, Ints
from tlcscore.method.pairs import TILE_PAIRS, PairList, slices
from tlcscore.method.resolution import windows_of
from tlcscore.method.timecourse import TimeCourses

MAX_EFFECTS = 8
SWEEPS = 4
EFFECT_VARIANCE = 0.25  # A typical effect is half the target's standard deviation.
LEAST_VARIANCE = 1e-4  # Of the noise. No term is exact, even if the data are.
LEAST_EXPONENT = -60.0  # Keeps float32 clear of subnormal numbers, which are slow.
HUB_COUNT = 0.5  # Jeffreys' pseudo-count of targets, for each regulator.
MAX_INDEPENDENCE = 0.95  # No model is the whole truth.
PRIOR_PAIRS = 10  # Of independent residuals, which count where there are only a few genes.
BOUND_ODDS = 10.0
MIN_POINTS = 8


@dataclass(frozen=True, eq=False)
class Beliefs:
    """What all targets have in common."""

    log_odds: Floats  # Of each term against none, for one effect.
    log_noise: Floats  # The prior of each noise process.
    independence: float  # The share of the points that count as independent, κ.


@dataclass(frozen=True, eq=False)
class Tally:
    """What the fits of some targets add to the beliefs."""

    terms: Floats  # The expected uses of each term.
    noises: Floats
    residuals: Floats  # Targets × modes, whitened.


@dataclass(frozen=True, eq=False)
class Effect:
    """The posterior of one effect, as targets × terms."""

    log_weight: Floats
    weight: Floats  # In proportion to the probability.
    none: Floats  # The weight of no term at all, as targets × 1.
    size: Floats  # The mean coefficient, given the term.


@dataclass(frozen=True, eq=False)
class Estimates:
    """What a model says of some pairs."""

    log_odds: Floats
    lag: Floats
    effect: Floats


@dataclass(frozen=True, eq=False)
class Regression:
    """All that a thread or a cluster worker needs to fit any target."""

    terms: Terms
    profiles: Floats  # Genes × modes, standardised.
    spreads: Floats
    by_name: Ints
    bound: PairList | None

    @classmethod
    def of(
        cls,
        courses: TimeCourses,
        regulators: Ints,
        lags: Sequence[float],
        shares: Floats,
        bound: PairList | None,
    ) -> "Regression":
        design, values = courses.design, courses.values
        if len(design) < MIN_POINTS:
            raise InputError(
                f"The design has {design}, and direct needs {MIN_POINTS} points. Use score."
            )
        windows_of(design, lags)
        terms = Terms.of(design, values, regulators, lags, shares)
        return cls(
            terms,
            standardised(values) @ terms.modes,
            values.std(axis=1),
            np.argsort(courses.genes),
            bound,
        )

    @property
    def tile(self) -> int:
        return max(8, 2 * TILE_PAIRS // len(self.terms.values))

    @property
    def tile_pairs(self) -> int:
        return self.tile * len(self.terms.regulators)

    @property
    def effects(self) -> int:
        """How many terms the points can single out: it takes about ln(terms) points for each."""
        terms, points = self.terms.values.shape
        return int(np.clip(points // np.log(terms), 1, MAX_EFFECTS))

    def tiles(self, targets: int) -> list[slice]:
        """The fixed runs of targets that are fitted together."""
        return slices(targets, self.tile)

    def first_beliefs(self) -> Beliefs:
        """One regulator and one stimulus for each target, any as likely as another."""
        uses = np.zeros(len(self.terms.values))
        return Beliefs(self._log_odds(uses, self.effects), np.zeros(len(self.terms.precisions)), 1)

    def learn(self, tallies: list[Tally]) -> Beliefs:
        """Update the beliefs by a step of expectation maximisation."""
        uses = np.sum([tally.terms for tally in tallies], axis=0, dtype=float)
        noises = np.sum([tally.noises for tally in tallies], axis=0)
        residuals = np.vstack([tally.residuals for tally in tallies])
        unused = self.effects * (len(residuals) + 1) - uses.sum()
        log_noise = np.log(noises + 1 / len(noises))
        return Beliefs(self._log_odds(uses, unused), log_noise, independence(residuals))

    def _log_odds(self, uses: Floats, unused: float) -> Floats:
        """The prior odds of each term. Among the single lags, the lag prior stays as it is."""
        regulated, stimulated = self.terms.split(uses)
        single, spread = np.split(regulated.sum(axis=1), [len(self.terms.lags)])
        responses = np.append((single.sum() + 1) * self.terms.lag_shares, spread + 1 / len(spread))
        hubs = regulated.sum(axis=0) + HUB_COUNT
        shares = np.outer(responses / responses.sum(), hubs / hubs.sum())
        counts = np.append(shares * (regulated.sum() + 1), stimulated + 1 / len(stimulated))
        log_odds: Floats = np.log(counts / unused, dtype=np.float32)
        return log_odds

    def tally(self, beliefs: Beliefs, targets: Ints) -> Tally:
        """Fit some targets, and count what they use."""
        fit = _Fit(self, beliefs, targets)
        uses = sum(_probabilities(effect).sum(axis=0) for effect in fit.run())
        noises = fit.noise_shares()
        whitened = fit.residual * np.sqrt(noises @ self.terms.precisions)
        return Tally(np.asarray(uses), noises.sum(axis=0), whitened)

    def estimate(self, beliefs: Beliefs, targets: Ints) -> Estimates:
        """Fit some targets. The results are targets × regulators.

        A pair's lag and size are those of the effect that is most likely to be its own.
        """
        regulators = self.terms.regulators
        binding = np.zeros((len(targets), len(regulators)), np.float32)
        if self.bound:
            for row, target in zip(binding, targets, strict=True):
                row[np.isin(regulators, self.bound.first[self.bound.second == target])] = np.log(
                    BOUND_ODDS
                )
        log_absent, best = np.zeros((2, *binding.shape))
        lag, size = np.zeros(binding.shape, np.uint8), np.zeros(binding.shape, np.float32)
        for effect in _Fit(self, beliefs, targets, binding).run():
            weight, stimulated = self.terms.split(effect.weight)
            each = weight.sum(axis=1)
            # In double precision, 1 − share keeps its digits when one regulator takes nearly all.
            total = each.sum(axis=1, keepdims=True, dtype=float)
            share = each / (total + stimulated.sum(axis=1, keepdims=True) + effect.none)
            log_absent += np.log1p(-np.minimum(share, np.nextafter(1, 0)))
            better = share > best
            single = self.terms.split(effect.log_weight)[0][:, : len(self.terms.lags)]
            mean = np.einsum("trg,trg->tg", weight, self.terms.split(effect.size)[0]) / each
            for held, found in (best, share), (lag, single.argmax(axis=1)), (size, mean):
                np.copyto(held, found, "unsafe", better)
        size *= self.spreads[targets, None] / self.spreads[regulators]
        log_odds = np.log(-np.expm1(log_absent) + 1e-300) - log_absent
        return Estimates(log_odds, self.terms.lags[lag], size)


class _Fit:
    """Coordinate ascent for some targets, side by side."""

    def __init__(
        self, model: Regression, beliefs: Beliefs, targets: Ints, binding: Floats | None = None
    ) -> None:
        self.terms, self.beliefs = model.terms, beliefs
        self.residual = model.profiles[targets]
        self.fitted = np.zeros((model.effects, *self.residual.shape), np.float32)
        self.doubt = np.zeros((model.effects, len(targets)), np.float32)  # Each fit's variance.
        self.log_odds = np.tile(beliefs.log_odds, (len(targets), 1))
        regulated = self.terms.split(self.log_odds)[0]
        if binding is not None:
            regulated += binding[:, None, :]
        rows, itself = np.nonzero(targets[:, None] == self.terms.regulators)
        regulated[rows, :, itself] = -np.inf

    def run(self) -> Iterator[Effect]:
        """Sweep over the effects, and yield those of the last sweep."""
        for _ in range(SWEEPS - 1):
            for _ in self._sweep():
                pass
        return self._sweep()

    def noise_shares(self) -> Floats:
        """The posterior of each target's noise process, with the scale integrated out."""
        squares = self.residual**2 @ self.terms.precisions.T + LEAST_VARIANCE
        log_weight = self.beliefs.log_noise - self.residual.shape[1] / 2 * np.log(squares)
        weight = _exp(log_weight - log_weight.max(axis=1, keepdims=True)).astype(np.float32)
        shares: Floats = weight / weight.sum(axis=1, keepdims=True)
        return shares

    def _sweep(self) -> Iterator[Effect]:
        terms, residual = self.terms.values, self.residual
        precision = self.noise_shares() @ self.terms.precisions
        squares = np.vecdot(residual**2, precision) + self.doubt.sum(axis=0)
        variance = (
            np.maximum(squares / residual.shape[1], LEAST_VARIANCE) / self.beliefs.independence
        )
        precision /= variance[:, None]

        information = precision @ self.terms.squares.T
        uncertainty = 1 / (information + 1 / EFFECT_VARIANCE)
        baseline = self.log_odds + np.log(uncertainty / EFFECT_VARIANCE) / 2
        for fitted, doubt in zip(self.fitted, self.doubt, strict=True):
            residual += fitted
            projection = (residual * precision) @ terms.T
            size = projection * uncertainty
            log_weight = baseline + projection * size / 2
            top = log_weight.max(axis=1, keepdims=True, initial=0)
            effect = Effect(log_weight, _exp(log_weight - top), _exp(-top), size)
            probability = _probabilities(effect)
            fitted[:] = (probability * size) @ terms
            residual -= fitted
            second_moment = np.vecdot(probability, (size**2 + uncertainty) * information)
            doubt[:] = (second_moment - np.vecdot(fitted**2, precision)) * variance
            yield effect


def independence(residuals: Floats) -> float:
    """The effective share of the points, κ, from how much the targets' residuals still correlate.

    If the model held all that drives the targets, their squared correlation would average
    1 / points. A driver that it lacks raises that to 1 / (κ · points).
    """
    targets, points = residuals.shape
    unit = residuals / np.maximum(np.linalg.norm(residuals, axis=1, keepdims=True), 1e-9)
    squares = float(np.sum(np.triu(unit @ unit.T, 1) ** 2, dtype=float))
    pairs = targets * (targets - 1) / 2
    return min((pairs + PRIOR_PAIRS) / (squares * points + PRIOR_PAIRS), MAX_INDEPENDENCE)


def _exp(exponents: Floats) -> Floats:
    return np.exp(np.maximum(exponents, LEAST_EXPONENT))


def _probabilities(effect: Effect) -> Floats:
    shares: Floats = effect.weight / (effect.weight.sum(axis=1, keepdims=True) + effect.none)
    return shares
