"""The keyword arguments that the functions share. Each is the command-line option of that name."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

import numpy as np

from tlcscore.files.atomic import Destination
from tlcscore.files.reader import Source
from tlcscore.method.model import NullModel
from tlcscore.settings import (
    BandwidthRule,
    Duplicates,
    LagMarginal,
    Statistic,
    Transform,
    parse_lags,
    require,
)
from tlcscore.units import minutes

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Settings = TypeVar("Settings", bound="DataclassInstance")


class DataOptions(TypedDict, total=False):
    time_unit: str | None
    time_column: str | None
    series_column: str | None
    transform: Transform | None
    duplicates: Duplicates
    center_series: bool
    genes: "Source | Iterable[str] | None"
    top_variable: int | None
    skipped: Destination | None


class LagOptions(TypedDict, total=False):
    lags: str | Iterable[float]


class StudyOptions(DataOptions, LagOptions, total=False):
    """What every function that reads a matrix takes."""

    tfs: "Source | Iterable[str] | None"
    threads: int | None
    scheduler: str | None


class PairOptions(TypedDict, total=False):
    targets: "Source | Iterable[str] | None"
    pairs: "Source | Iterable[tuple[str, str]] | None"


class StatisticOptions(TypedDict, total=False):
    statistic: Statistic


class FitOptions(StatisticOptions, total=False):
    null_pairs: "Source | Iterable[tuple[str, str]] | None"
    max_null_regulators: int
    bandwidth: float | BandwidthRule
    seed: int


class DelayOptions(TypedDict, total=False):
    prior_mean: float | str
    prior_shape: float


class PriorOptions(DelayOptions, total=False):
    null: Destination | NullModel | None
    p_null: float
    lag_marginal: LagMarginal


class ScoringOptions(StudyOptions, FitOptions, PriorOptions, total=False):
    """What every function that needs P-values takes."""


class RowOptions(TypedDict, total=False):
    top: int | None
    max_p: float | None
    max_q: float | None


def given(options: Mapping[str, Any], accepted: type) -> dict[str, Any]:
    """The options that are not None, with times as minutes. `accepted` is their TypedDict."""
    if unknown := options.keys() - accepted.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    values = {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in options.items()
        if value is not None
    }
    if "lags" in values:
        values["lags"] = parse_lags(values["lags"])
    if isinstance(mean := values.get("prior_mean"), str):
        values["prior_mean"] = minutes(mean)
        require(values["prior_mean"] is not None, "prior-mean", mean, "a time, such as 45 or 2h")
    return values


def updated(defaults: Settings, options: Mapping[str, Any]) -> Settings:
    """Settings with those options that belong to them."""
    names = {field.name for field in fields(defaults)}
    return replace(defaults, **{name: options[name] for name in names & options.keys()})
