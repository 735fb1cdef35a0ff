"""Which rows of a stream of pairs are written."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tlcscore.arrow import from_numpy, view_of
from tlcscore.method.arrays import Bools, Floats
from tlcscore.settings import RowFilter

BATCH_ROWS = 131_072


def batch_of(**columns: NDArray[Any] | pa.Array) -> pa.RecordBatch:
    """Columns as a batch of rows, without a copy."""
    arrays = [from_numpy(c) if isinstance(c, np.ndarray) else c for c in columns.values()]
    return pa.RecordBatch.from_arrays(arrays, list(columns))


def in_batches(
    batches: Iterable[pa.RecordBatch], rows: int = BATCH_ROWS
) -> Iterator[pa.RecordBatch]:
    """Cut batches to a size that is quick to expand and to write."""
    for batch in batches:
        for start in range(0, len(batch), rows):
            yield batch.slice(start, rows)


def passing(rows: RowFilter, p_values: Floats, q_values: Floats) -> Bools:
    """Which tests are within the limits on P and q."""
    return (p_values <= (rows.max_p or 1)) & (q_values <= (rows.max_q or 1))


def among_least(values: Floats, most: int) -> Bools:
    """Which values are no greater than the `most`-th least."""
    if values.size <= most:
        return np.ones(values.shape, bool)
    among: Bools = values <= np.partition(values, most - 1, axis=None)[most - 1]
    return among


def top_rows(batches: Iterable[pa.RecordBatch], column: str, most: int) -> list[pa.RecordBatch]:
    """The `most` rows with the least values of a column, sorted. Ties keep their order."""

    def best(held: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
        values = np.concatenate([view_of(batch[column]) for batch in held])
        rows = np.flatnonzero(among_least(values, most))
        rows = rows[np.argsort(values[rows], kind="stable")[:most]]
        chosen = pa.Table.from_batches(held).take(from_numpy(rows))
        return list(chosen.combine_chunks().to_batches())

    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) > 2 * most + BATCH_ROWS:
            held = best(held)
    return best(held) if held else []
