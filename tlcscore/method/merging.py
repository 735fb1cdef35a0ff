"""Join the parts of a run into the table that a single run gives."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tlcscore.arrow import from_numpy, view_of
from tlcscore.method.arrays import Floats, Ints
from tlcscore.method.fdr import q_values
from tlcscore.method.scores import log_result
from tlcscore.method.selection import in_batches, passing, top_rows
from tlcscore.parallel import thread_map
from tlcscore.settings import RowFilter

_MERGE_EVERY = 16  # Batches, so that the histogram stays as small as its distinct values.


def merged_rows(
    p_matched: Iterable[pa.RecordBatch],
    scores: Iterable[pa.RecordBatch],
    rows: RowFilter,
    threads: int,
) -> Iterator[pa.RecordBatch]:
    """Read P once to rank it, then give the rows their q."""
    tallies: list[tuple[Floats, Ints]] = []
    for tally in thread_map(_tally, p_matched, threads):
        tallies.append(tally)
        if len(tallies) > _MERGE_EVERY:
            tallies = [_summed(tallies)]
    p_values, counts = _summed(tallies)
    q = q_values(p_values, counts)
    log_result(p_values, q, counts, rows)

    def with_q(batch: pa.RecordBatch) -> pa.RecordBatch:
        coded = batch["p_matched"].dictionary_encode()
        distinct = q[np.searchsorted(p_values, view_of(coded.dictionary))]
        own_q = distinct.take(view_of(coded.indices))
        kept = passing(rows, view_of(batch["p_matched"]), own_q)
        batch = batch.append_column("q_value", from_numpy(own_q))
        return batch if kept.all() else batch.take(from_numpy(np.flatnonzero(kept)))

    found = thread_map(with_q, scores, threads)
    yield from in_batches(top_rows(found, "sigma", rows.top) if rows.top else found)


def _tally(batch: pa.RecordBatch) -> tuple[Floats, Ints]:
    values, counts = pc.value_counts(batch["p_matched"]).flatten()
    return view_of(values), view_of(counts)


def _summed(tallies: list[tuple[Floats, Ints]]) -> tuple[Floats, Ints]:
    values, counts = map(np.concatenate, zip(*tallies, strict=True))
    distinct, inverse = np.unique(values, return_inverse=True)
    return distinct, np.bincount(inverse, counts).astype(np.int64)
