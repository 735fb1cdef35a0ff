"""`tlcscore evaluate`."""

from typing import Any

import click

import tlcscore
from tlcscore.cli import options
from tlcscore.cli.handler import Command, InputPath


@click.command("evaluate", cls=Command, example="evaluate direct.csv --gold network.csv")
@click.argument("table", type=InputPath())
@options.file("--gold", "The known network: a regulator and a target on each line.", required=True)
@options.option(
    "--column",
    metavar="NAME|NUMBER",
    show_default="probability, sigma, importance, weight, score, or the only numbers",
    help="The column to rank by.",
)
@options.option(
    "--ascending/--descending",
    default=None,
    show_default="ascending for sigma, ranks, P and q",
    help="Whether the lowest or the highest value is best.",
)
@options.file("--tfs", "Judge the pairs of these regulators, and not of all in either file.")
@options.file("--targets", "Judge the pairs of these targets, and not of all in either file.")
@options.option("--known-tfs", is_flag=True, help="Judge only regulators with a known edge.")
@options.option("--listed-only", is_flag=True, help="Leave out the pairs that the table lacks.")
@options.output
def command(output: str, **given: Any) -> None:
    """Check any tool's ranked pairs against a known network.

    Metrics: average_precision, chance (its level for a random ranking), auroc, early_precision
    (among as many top pairs as there are edges), and the counts behind them. Pairs that the table
    lacks tie for last, and a pair with several rows takes its best.
    """
    tlcscore.write_table(tlcscore.evaluate.stream(**given), output)
