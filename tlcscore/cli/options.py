"""Every option that commands share, declared once. The defaults are those of the settings."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any, get_args

import click

from tlcscore import settings
from tlcscore.cli.handler import InputPath, TablePath
from tlcscore.settings import NullSettings, Preparation, Prior

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

option = partial(click.option, show_default=True)


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in the order of `--help`."""
    return lambda command: reduce(lambda done, add: add(done), reversed(decorators), command)


def file(name: str, help: str, required: bool = False) -> Decorator:
    """An option that names a file to read."""
    return option(name, type=InputPath(), help=help, required=required)


def choice(literal: object) -> click.Choice[str]:
    """The values of a Literal type."""
    return click.Choice(get_args(literal))


def _bandwidth(text: str) -> float | str:
    return text if text in get_args(settings.BandwidthRule) else float(text)


output = option(
    "-o",
    "--output",
    type=TablePath(),
    default="-",
    show_default="TSV on standard output",
    help="The table to write: .csv, .tsv, either with .gz, or .parquet.",
)
data = together(
    click.argument("expression", type=InputPath()),
    file(
        "--samples",
        "Sample sheet: sample, time and series. Without it, the matrix gives the times.",
    ),
    option(
        "--time-unit",
        type=click.Choice(["s", "min", "h", "d"]),
        show_default="min",
        help="Unit of the data's bare times.",
    ),
    option("--time-column", metavar="NAME", help="The column that holds the time."),
    option("--series-column", metavar="NAME", help="The column that tells series apart."),
    option(
        "--transform",
        type=choice(settings.Transform),
        show_default="none, for values up to 50",
        help="log-cpm for read counts; log2, of x + 1, for other unlogged values.",
    ),
    option(
        "--duplicates",
        type=choice(settings.Duplicates),
        default=Preparation.duplicates,
        help="What to do with rows that share a gene id.",
    ),
    option("--center-series", is_flag=True, help="Subtract each gene's mean in each series."),
    file("--genes", "Use only these genes, as regulators, as targets and in the null."),
    option("--top-variable", type=int, metavar="N", help="Use only the N genes that vary most."),
    option("--skipped", type=TablePath(), help="Write each id that was left out, and why."),
)
tfs = file("--tfs", "The transcription factors, one id a line.")
pairs = together(
    tfs,
    file("--targets", "Test the TFs against these genes, and not against all."),
    file("--pairs", "Test these pairs. With neither this nor --tfs, all pairs are tested."),
)
lags = option(
    "--lags",
    metavar="TIMES",
    default=settings.DEFAULT_LAGS,
    help="Lags in minutes, as START:END:STEP or a list. Units may be given: 0h:6h:1h.",
)
statistic = option(
    "--statistic",
    type=choice(settings.Statistic),
    default=NullSettings.statistic,
    help="The measure of dependence; mi is mutual information.",
)
seed = option("--seed", type=int, default=NullSettings.seed, help="Seed of every random draw.")
fit = together(
    lags,
    statistic,
    file("--null-pairs", "Fit the null on these pairs, and not on a draw of non-TF genes."),
    option(
        "--max-null-regulators",
        type=int,
        metavar="N",
        default=NullSettings.max_null_regulators,
        help="The most non-TF genes to draw as the null's regulators.",
    ),
    option(
        "--bandwidth",
        type=_bandwidth,
        metavar="NUMBER|silverman|scott",
        default=str(NullSettings.bandwidth),
        help="Kernel width of the null density of squared correlations.",
    ),
    seed,
)
delay = together(
    option(
        "--prior-mean",
        metavar="TIME",
        default=f"{Prior.prior_mean:g}",
        help="Mean delay of a true interaction, in minutes or with a unit.",
    ),
    option(
        "--prior-shape",
        type=float,
        default=Prior.prior_shape,
        help="Shape of the delay's gamma distribution; larger is narrower.",
    ),
)
prior = together(
    file("--null", "A model from fit-null. Its settings apply."),
    delay,
    option("--p-null", type=float, default=Prior.p_null, help="Prior chance of no regulation."),
    option(
        "--lag-marginal",
        type=choice(settings.LagMarginal),
        default=Prior.lag_marginal,
        help="How to estimate P(lag); observed is the paper's way, which can fail.",
    ),
)
scoring = together(fit, prior)
top = option("--top", type=int, metavar="N", help="Write only the N best rows, best first.")
min_probability = option(
    "--min-probability", type=float, help="Write only rows of direct at least this likely."
)
rows = together(
    top,
    option("--max-p", type=float, help="Write only rows with P (of a pair: p_matched) up to this."),
    option("--max-q", type=float, help="Write only rows with q_value up to this."),
)
threads = option(
    "--threads",
    type=int,
    metavar="N",
    show_default="the CPUs this job may use",
    help="Threads to compute on. The result is the same.",
)
running = together(
    threads,
    option("--scheduler", metavar="ADDRESS", help="Compute on this Dask cluster."),
)
