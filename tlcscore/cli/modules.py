"""`tlcscore modules`."""

from typing import Any

import click

import tlcscore
from tlcscore.cli import options, set_options
from tlcscore.cli.handler import Command, TablePath


@click.command(
    "modules",
    cls=Command,
    example="modules expression.csv --samples samples.csv --regulons fimo.tsv --max-q 0.1",
)
@options.data
@options.tfs
@options.file("--clusters", "Each gene and its cluster, or GMT. Without it, k-means makes them.")
@options.option(
    "--cluster-count",
    type=int,
    metavar="K",
    show_default="the root of half the genes, at most 30",
    help="The number of clusters that k-means makes.",
)
@options.option("--save-clusters", type=TablePath(), help="Write each gene and its cluster.")
@set_options.regulons(required=False)
@set_options.testing
def command(output: str, **given: Any) -> None:
    """Test each TF against each cluster of genes.

    Columns: tf, cluster, size, theta (the cluster's delay, in minutes), rho (its mean correlation
    there) and p_expression; with --regulons, hits (the TF's targets in the cluster) and
    p_binding; then p_value, which joins the two, and q_value. The best row is first.
    """
    tlcscore.write_table(tlcscore.modules.stream(**given), output)
