"""Score a stream of pairs, with q over all of them, without ever holding them."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from tlcscore.arrow import view_of
from tlcscore.errors import counted
from tlcscore.method.arrays import Bools, Floats, Ints
from tlcscore.method.fdr import q_values
from tlcscore.method.null import tally
from tlcscore.method.runner import Runner
from tlcscore.method.selection import (
    among_least,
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


def score_rows(
    correlator: Correlator, significance: Significance, rows: RowFilter, runner: Runner
) -> Iterator[pa.RecordBatch]:
    """The rows of the score table, with genes as indices.

    q needs the histogram of every pair's cell before the first row can be written. That takes
    a pass of its own, unless the rows are few and can wait.
    """
    p_values, blocks = significance.p_matched, correlator.pairs.blocks()
    counts = np.zeros(len(p_values), np.int64)
    rows_can_wait = rows.top and not rows.max_q

    with runner.holding(correlator) as workers:

        def scan(wanted: Bools | None, count: bool) -> Iterator[pa.RecordBatch]:
            work = partial(_scan, significance, wanted, rows.top, count)
            label = "Ranking" if wanted is None else "Scoring"
            for (cells, tallies), hits in workers.map(work, blocks, label):
                counts[cells] += tallies
                yield from in_batches(hits)

        def chosen(q: Floats, count: bool) -> Iterator[pa.RecordBatch]:
            hits = scan(passing(rows, p_values, q), count)
            return in_batches(top_rows(hits, "sigma", rows.top)) if rows.top else hits

        held = list(chosen(p_values, count=True) if rows_can_wait else scan(None, count=True))
        q = q_values(p_values, counts)
        log_result(p_values, q, counts, rows)
        hits = held if rows_can_wait else chosen(q, count=False)
        yield from thread_map(partial(_expand, significance, q), hits, runner.threads)


def part_rows(
    correlator: Correlator, significance: Significance, blocks: Sequence[slice], runner: Runner
) -> Iterator[pa.RecordBatch]:
    """Every row of some blocks, without q."""
    work = partial(_scan, significance, np.ones(len(significance.p_matched), bool), None, False)
    with runner.holding(correlator) as workers:
        hits = (hit for _, found in workers.map(work, blocks, "Scoring") for hit in found)
        yield from thread_map(
            partial(_expand, significance, None), in_batches(hits), runner.threads
        )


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


def _scan(
    significance: Significance,
    wanted: Bools | None,
    top: int | None,
    count: bool,
    correlator: Correlator,
    block: slice,
) -> tuple[tuple[Ints, Ints], list[pa.RecordBatch]]:
    """A block's tally of cells if `count`, and in brief its best pairs in the `wanted` cells."""
    regulators, targets = correlator.pairs.genes(block)
    entries, rho = significance.tails.best(correlator, block)
    cells = significance.cells(regulators, targets, entries)
    kept = regulators != targets
    tallied = tally(cells[kept]) if count and kept.any() else (np.empty(0, int), np.empty(0, int))
    if wanted is None:
        return tallied, []
    if not wanted.all():
        kept &= wanted.take(cells)
    sigma = significance.sigma.take(entries)
    if top:
        sigma[~kept] = np.inf
        kept &= among_least(sigma, top)
    tf, target = (np.broadcast_to(g.astype(np.int32), kept.shape) for g in (regulators, targets))
    brief = {
        "tf": tf,
        "target": target,
        "entry": entries,
        "cell": cells,
        "rho": rho,
        "sigma": sigma,
    }
    return tallied, [batch_of(**{name: values[kept] for name, values in brief.items()})]


def _expand(significance: Significance, q: Floats | None, hits: pa.RecordBatch) -> pa.RecordBatch:
    entries, cells = (view_of(hits[name]).astype(np.intp) for name in ("entry", "cell"))
    return batch_of(
        tf=hits["tf"],
        target=hits["target"],
        theta=significance.lags.take(entries // ENTRIES),
        rho=hits["rho"],
        xi=np.exp(significance.tails.log_tail.take(entries), dtype=np.float64),
        sigma=hits["sigma"],
        p_tlc=significance.p_tlc.take(significance.level.take(entries)),
        p_matched=significance.p_matched.take(cells),
        **({} if q is None else {"q_value": q.take(cells)}),
    )
