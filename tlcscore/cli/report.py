"""`tlcscore report`."""

from typing import Any

import click

import tlcscore
from tlcscore.cli import options
from tlcscore.cli.handler import Command, OutputPath


@click.command(
    "report",
    cls=Command,
    example="report expression.csv --samples samples.csv --tfs tfs.txt -o report.html",
)
@options.data
@options.pairs
@options.option("-o", "--output", type=OutputPath(), required=True, help="The .html page to write.")
@options.option("--top", type=int, metavar="N", default=20, help="List the N best pairs.")
@options.scoring
@options.running
def command(**given: Any) -> None:
    """Check the design and the null, in one HTML page.

    It opens offline, and starts with a verdict: whether the P-values hold, whether any pair stands
    out, and whether the sampling can resolve a delay. Figures and the top pairs follow.
    """
    tlcscore.report(**given)
