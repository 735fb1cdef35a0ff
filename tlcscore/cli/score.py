"""`tlcscore score`."""

from typing import Any

import click

import tlcscore
from tlcscore.cli import options
from tlcscore.cli.handler import Command


@click.command(
    "score",
    cls=Command,
    example="score expression.csv --samples samples.csv --tfs tfs.txt -o scores.csv",
)
@options.data
@options.pairs
@options.output
@options.rows
@options.scoring
@options.running
@options.option("--shard", metavar="I/N", help="Write part I of N, as Parquet, for merge.")
def command(output: str, **given: Any) -> None:
    """Test each TF and target: best lag, score and P-value.

    Columns: tf, target, theta (the best lag, in minutes), rho (the correlation there), xi (its
    tail rank), sigma (the score; lower is stronger), p_tlc, p_matched and q_value. Rank by sigma,
    and decide by p_matched, which compares a pair with null pairs that vary as much.
    """
    if "shard" in given and not output.lower().endswith(".parquet"):
        raise tlcscore.UsageError("--shard writes a Parquet part. Add -o NAME.parquet.")
    tlcscore.write_table(tlcscore.score.stream(**given), output)
