"""Score a stream of pairs, with q over all of them, without ever holding them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from tlcscore.arrow import coded, from_numpy, view_of
from tlcscore.errors import counted
from tlcscore.method.arrays import Floats, Ints, look_up
from tlcscore.method.fdr import q_values
from tlcscore.method.hits import Sieve, every_pair
from tlcscore.method.runner import Runner
from tlcscore.method.selection import (
    batch_of,
    in_batches,
    passing,
    top_rows,
)
from tlcscore.method.significance import Significance
from tlcscore.method.tails import ENTRIES
from tlcscore.method.tiles import Correlator
from tlcscore.parallel import thread_map
from tlcscore.settings import RowFilter

log = logging.getLogger("tlcscore")

HELD_PAIRS = 4_000_000  # At 20 bytes each.


def score_rows(
    correlator: Correlator, significance: Significance, rows: RowFilter, runner: Runner
) -> Iterator[pa.RecordBatch]:
    """The rows of the score table, with genes as indices.

    q needs the histogram of every pair's cell before the first row can be written. That takes
    a pass of its own, unless the rows are few and can wait.
    """
    p_values, blocks = significance.p_matched, correlator.pairs.blocks()
    counts = np.zeros(len(p_values), np.int64)

    with runner.holding(correlator) as workers:

        def sieved(q: Floats, histogram: Ints) -> Iterable[pa.RecordBatch]:
            def hits() -> Iterator[pa.RecordBatch]:
                sieve = Sieve(significance, passing(rows, p_values, q), rows.top)
                for (cells, tallies), found in workers.map(sieve, blocks, "Scoring"):
                    histogram[cells] += tallies
                    yield found

            return top_rows(hits(), "sigma", rows.top) if rows.top else hits()

        hits: Iterable[pa.RecordBatch] | None = None
        if not rows.max_q and (rows.top or len(correlator.pairs) <= HELD_PAIRS):
            hits = list(sieved(p_values, counts))
        else:
            for cells, tallies in workers.map(significance.cells.tally, blocks, "Ranking"):
                counts[cells] += tallies
        q = q_values(p_values, counts)
        log_result(p_values, q, counts, rows)
        if hits is None and rows == RowFilter():
            hits = workers.map(partial(every_pair, significance.tails), blocks, "Scoring")
        elif hits is None:
            hits = sieved(q, np.zeros_like(counts))
        yield from thread_map(partial(_expand, significance, q), in_batches(hits), runner.threads)


def part_rows(
    correlator: Correlator, significance: Significance, blocks: Sequence[slice], runner: Runner
) -> Iterator[pa.RecordBatch]:
    """Every row of some blocks, without q."""
    with runner.holding(correlator) as workers:
        hits = in_batches(workers.map(partial(every_pair, significance.tails), blocks, "Scoring"))
        yield from thread_map(partial(_expand, significance, None), hits, runner.threads)


def log_result(p_values: Floats, q: Floats, counts: Ints, rows: RowFilter) -> None:
    """Sum up a histogram of tests."""
    total, low = int(counts.sum()), int(counts[p_values < 0.05].sum())
    log.info(
        "Scored %s: %s (%.1f%%) have p_matched < 0.05, where chance gives 5%%, and %s q < 0.1.",
        counted(total, "pair"),
        f"{low:,}",
        100 * low / total,
        f"{counts[q < 0.1].sum():,} have",
    )
    if not counts[passing(rows, p_values, q)].any():
        log.warning(
            "No pair passes the filter: the least p_matched is %.2g and the least q is %.2g. "
            "Single pairs rarely do; try --top, or test sets of genes with regulons or modules.",
            p_values[counts > 0].min(),
            q.min(),
        )


def _expand(significance: Significance, q: Floats | None, hits: pa.RecordBatch) -> pa.RecordBatch:
    """The table's columns. Most are coded by the pair's entry or cell."""
    entries = view_of(hits["entry"])
    levels = look_up(significance.level, entries)
    cells = significance.cells.grouped(view_of(hits["tf"]), view_of(hits["target"]), levels.copy())
    tables = {
        "theta": (entries // ENTRIES, significance.lags),
        "xi": (entries, significance.xi),
        "sigma": (entries, significance.sigma),
        "p_tlc": (levels, significance.p_tlc),
        "p_matched": (cells, significance.p_matched),
        **({} if q is None else {"q_value": (cells, q)}),
    }
    columns = {name: coded(*map(from_numpy, table)) for name, table in tables.items()}
    return batch_of(tf=hits["tf"], target=hits["target"], rho=hits["rho"], **columns)
