"""Score a stream of pairs, with q over all of them, without ever holding them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from tlcscore.arrow import coded, from_numpy, view_of
from tlcscore.errors import counted
from tlcscore.method.arrays import Bools, Floats, Ints, count_into, look_up
from tlcscore.method.cells import Tally, occupied
from tlcscore.method.fdr import q_values
from tlcscore.method.pairs import slices
from tlcscore.method.runner import Runner
from tlcscore.method.selection import (
    BATCH_ROWS,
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

HELD_PAIRS = 4_000_000  # At 16 bytes each.


def score_rows(
    correlator: Correlator, significance: Significance, rows: RowFilter, runner: Runner
) -> Iterator[pa.RecordBatch]:
    """The rows of the score table, with genes as indices.

    q needs the histogram of every pair's cell before the first row can be written. That takes
    a pass of its own, unless the rows are few and can wait.
    """
    p_values, blocks = significance.p_matched, correlator.pairs.blocks()
    counts = np.zeros(len(p_values), np.int64)
    rows_can_wait = not rows.max_q and (rows.top or len(correlator.pairs) <= HELD_PAIRS)

    with runner.holding(correlator) as workers:

        def chosen(q: Floats, count: bool) -> Iterator[pa.RecordBatch]:
            scan = _Scan(significance, passing(rows, p_values, q), rows.top, count)
            for (cells, tallies), hits in workers.map(scan, blocks, "Scoring"):
                counts[cells] += tallies
                yield from hits

        def ranked(hits: Iterator[pa.RecordBatch]) -> Iterable[pa.RecordBatch]:
            return top_rows(hits, "sigma", rows.top) if rows.top else hits

        if rows_can_wait:
            hits: Iterable[pa.RecordBatch] = list(ranked(chosen(p_values, count=True)))
        else:
            for cells, tallies in workers.map(significance.cells.tally, blocks, "Ranking"):
                counts[cells] += tallies
        q = q_values(p_values, counts)
        log_result(p_values, q, counts, rows)
        if not rows_can_wait:
            hits = ranked(chosen(q, count=False))
        yield from thread_map(partial(_expand, significance, q), in_batches(hits), runner.threads)


def part_rows(
    correlator: Correlator, significance: Significance, blocks: Sequence[slice], runner: Runner
) -> Iterator[pa.RecordBatch]:
    """Every row of some blocks, without q."""
    work = _Scan(significance, np.ones(len(significance.p_matched), bool))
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


@dataclass(eq=False)
class _Scan:
    """Finds a block's best pairs in the `wanted` cells, in brief. It can `count` every pair too."""

    significance: Significance
    wanted: Bools
    top: int | None = None
    count: bool = False
    bar: int = 0  # A level that `top` pairs have reached. It saves work, and changes no result.

    def __call__(self, correlator: Correlator, block: slice) -> tuple[Tally, list[pa.RecordBatch]]:
        significance, filtered = self.significance, not self.wanted.all()
        entries, rho = significance.tails.best(correlator, block)
        histogram = np.zeros(len(self.wanted) * self.count, np.int32)
        regulators, targets = (genes.astype(np.int32) for genes in correlator.pairs.genes(block))
        hits = []
        for strip in slices(len(entries), max(1, BATCH_ROWS // entries.shape[1])):
            kept = regulators[strip] != targets
            if self.count or filtered:
                cells = significance.cells(regulators[strip], targets, entries[strip])
            if self.count:
                count_into(histogram, cells, np.flatnonzero(~kept))
            if filtered:
                kept &= look_up(self.wanted, cells)
            if self.bar:
                kept &= look_up(significance.level, entries[strip]) >= self.bar
            brief = np.broadcast_arrays(regulators[strip], targets, entries[strip], rho[strip])
            tf, target, entry, at_theta = (values[kept] for values in brief)
            hits.append(batch_of(tf=tf, target=target, entry=entry, rho=at_theta))
        return occupied(histogram), self._best(hits, self.top) if self.top else hits

    def _best(self, hits: list[pa.RecordBatch], top: int) -> list[pa.RecordBatch]:
        sigma, level = self.significance.sigma, self.significance.level
        scored = (h.append_column("sigma", from_numpy(sigma[view_of(h["entry"])])) for h in hits)
        best = top_rows(scored, "sigma", top)
        if sum(map(len, best)) == top:
            self.bar = max(self.bar, int(level[view_of(best[-1]["entry"])[-1]]))
        return best


def _expand(significance: Significance, q: Floats | None, hits: pa.RecordBatch) -> pa.RecordBatch:
    """The table's columns. Most are coded by the pair's entry or cell."""
    entries = view_of(hits["entry"])
    cells = significance.cells(view_of(hits["tf"]), view_of(hits["target"]), entries)
    tables = {
        "theta": (entries // ENTRIES, significance.lags),
        "xi": (entries, significance.xi),
        "sigma": (entries, significance.sigma),
        "p_tlc": (cells % len(significance.p_tlc), significance.p_tlc),
        "p_matched": (cells, significance.p_matched),
        **({} if q is None else {"q_value": (cells, q)}),
    }
    columns = {name: coded(*map(from_numpy, table)) for name, table in tables.items()}
    return batch_of(tf=hits["tf"], target=hits["target"], rho=hits["rho"], **columns)
