"""`tlcscore simulate`."""

from typing import Any

import click

import tlcscore
from tlcscore.cli import options
from tlcscore.cli.handler import Command
from tlcscore.scenario import Scenario


@click.command(
    "simulate", cls=Command, example="simulate --gene-count 2000 --tf-count 80 -o simulated"
)
@options.option(
    "-o", "--output", type=click.Path(), metavar="FOLDER", required=True, help="Where to write."
)
@options.option(
    "--gene-count", default=Scenario.gene_count, help="How many genes, the TFs included."
)
@options.option("--tf-count", default=Scenario.tf_count, help="How many TFs.")
@options.option("--series", default=Scenario.series, help="How many stimuli, each a series.")
@options.option(
    "--times",
    metavar="TIMES",
    default=",".join(map(str, Scenario.times)),
    help="Sampling times, written as --lags is.",
)
@options.option("--replicates", default=Scenario.replicates, help="Samples at each time.")
@options.option("--noise", default=Scenario.noise, help="Measurement error, in log2 units.")
@options.option("--active", default=Scenario.active, help="Share of the TFs that have targets.")
@options.option("--regulated", default=Scenario.regulated, help="Share of genes with a regulator.")
@options.seed
def command(output: str, **given: Any) -> None:
    """Simulate a time course whose network is known.

    Writes expression.csv, samples.csv, tfs.txt and network.csv.
    """
    from tlcscore.files.simulation import write_simulation

    write_simulation(tlcscore.simulate(**given), output)
