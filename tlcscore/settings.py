"""Every setting with its default, checked once. Light enough for `--help` to import."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

from tlcscore.errors import UsageError
from tlcscore.limits import MAX_LAGS
from tlcscore.units import MINUTES_IN, TIME_DECIMALS, minutes

Transform = Literal["none", "log2", "log-cpm"]
Duplicates = Literal["refuse", "mean", "max-variance"]
Statistic = Literal["pearson", "spearman", "mi"]
BandwidthRule = Literal["silverman", "scott"]
LagMarginal = Literal["mixture", "observed"]

DEFAULT_LAGS = "0:80:10"
MIN_BANDWIDTH = 1e-4  # A few steps of the tail tables.


def require(holds: bool, option: str, value: object, rule: str) -> None:
    """Refuse an option's value unless it `holds`."""
    if not holds:
        raise UsageError(f"--{option} must be {rule}, not {value!r}.")


def require_choice(option: str, value: object, choices: object) -> None:
    """Refuse a value that is not in the Literal type `choices`."""
    require(value in get_args(choices), option, value, " or ".join(get_args(choices)))


def parse_times(grid: str | Iterable[float], option: str, most: int) -> tuple[float, ...]:
    """Read "0:80:10" (end included), "0,15,30", "0h:6h:1h" or numbers as ascending minutes."""
    text = grid if isinstance(grid, str) else ",".join(map(str, grid))
    parts = text.split(":" if ":" in text else ",")
    times = [time for time in map(minutes, parts) if time is not None and 0 <= time < math.inf]
    forms = "times of 0 or more, such as 0:80:10, 0,15,30 or 0h:6h:1h"
    require(len(times) == len(parts), option, text, forms)
    if ":" in text:
        require(len(times) == 3 and times[0] <= times[1] and times[2] > 0, option, text, forms)
        start, end, step = times
        steps = int(min((end - start) / step + 1e-6, most))
        times = [round(start + index * step, TIME_DECIMALS) for index in range(steps + 1)]
    require(len(times) <= most, option, text[:60], f"at most {most:,} times")
    return tuple(sorted(set(times)))


def parse_lags(lags: str | Iterable[float]) -> tuple[float, ...]:
    """Read a grid of lags."""
    return parse_times(lags, "lags", MAX_LAGS)


@dataclass(frozen=True)
class Layout:
    """How to find the time and the series of each sample. None means to go by the file."""

    time_unit: str | None = None
    time_column: str | None = None
    series_column: str | None = None

    def __post_init__(self) -> None:
        unit = self.time_unit
        require(unit is None or unit in MINUTES_IN, "time-unit", unit, "s, min, h or d")


@dataclass(frozen=True)
class Preparation:
    """How measurements become profiles. With no transform given, unlogged values are refused."""

    transform: Transform | None = None
    duplicates: Duplicates = "refuse"
    center_series: bool = False
    top_variable: int | None = None

    def __post_init__(self) -> None:
        if self.transform is not None:
            require_choice("transform", self.transform, Transform)
        require_choice("duplicates", self.duplicates, Duplicates)
        most = self.top_variable
        require(most is None or most >= 2, "top-variable", most, "2 or more")


@dataclass(frozen=True)
class NullSettings:
    """What is measured at which lags, and how its null distribution is fitted."""

    lags: tuple[float, ...] = parse_lags(DEFAULT_LAGS)
    statistic: Statistic = "pearson"
    bandwidth: float | BandwidthRule = 0.005
    max_null_regulators: int = 1500
    seed: int = 0

    def __post_init__(self) -> None:
        require(all(a < b for a, b in pairwise(self.lags)), "lags", self.lags, "ascending")
        require_choice("statistic", self.statistic, Statistic)
        width = self.bandwidth
        require(
            width in get_args(BandwidthRule)
            if isinstance(width, str)
            else MIN_BANDWIDTH <= width <= 1,
            "bandwidth",
            width,
            f"silverman, scott or a number from {MIN_BANDWIDTH} to 1",
        )
        most = self.max_null_regulators
        require(most >= 1, "max-null-regulators", most, "1 or more")
        require(self.seed >= 0, "seed", self.seed, "0 or more")


@dataclass(frozen=True)
class Prior:
    """The gamma-distributed delay of a true interaction (Eq. 9), and P(H0)."""

    prior_mean: float = 45.0
    prior_shape: float = 8.0
    p_null: float = 0.92
    lag_marginal: LagMarginal = "mixture"

    def __post_init__(self) -> None:
        require(0 < self.prior_mean < math.inf, "prior-mean", self.prior_mean, "a positive time")
        require(0 < self.prior_shape < math.inf, "prior-shape", self.prior_shape, "positive")
        require(0 < self.p_null <= 1, "p-null", self.p_null, "above 0 and at most 1")
        require_choice("lag-marginal", self.lag_marginal, LagMarginal)


@dataclass(frozen=True)
class RowFilter:
    """Which rows are written. It never changes a value."""

    top: int | None = None
    max_p: float | None = None
    max_q: float | None = None
    min_probability: float | None = None

    def __post_init__(self) -> None:
        require(self.top is None or self.top >= 1, "top", self.top, "1 or more")
        for option, value in ("max-p", self.max_p), ("max-q", self.max_q):
            require(value is None or 0 < value <= 1, option, value, "above 0 and at most 1")
        least = self.min_probability
        require(least is None or 0 <= least <= 1, "min-probability", least, "from 0 to 1")


@dataclass(frozen=True)
class Running:
    """Where the work runs. It never changes a result."""

    threads: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        require(self.threads is None or self.threads >= 1, "threads", self.threads, "1 or more")
