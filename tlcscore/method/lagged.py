"""The correlation of each pair at each lag, as rows."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from tlcscore.arrow import view_of
from tlcscore.method.runner import Runner
from tlcscore.method.selection import BATCH_ROWS, batch_of, in_batches
from tlcscore.method.tiles import Correlator


def lag_rows(
    correlator: Correlator, lags: Sequence[float], points: Sequence[int], runner: Runner
) -> Iterator[pa.RecordBatch]:
    """One row for each pair and lag, with genes as indices."""
    with runner.holding(correlator) as workers:
        found = workers.map(_correlate, correlator.pairs.blocks(share=len(lags)), "Correlating")
        for batch in in_batches(found, BATCH_ROWS // len(lags) * len(lags)):
            pairs = len(batch) // len(lags)
            yield batch_of(
                lag=np.tile(lags, pairs),
                n=np.tile(np.array(points, np.int32), pairs),
                **{name: view_of(batch[name]) for name in batch.schema.names},
            )


def _correlate(correlator: Correlator, block: slice) -> pa.RecordBatch:
    informational = "mi" in correlator.features
    both = np.empty((1 + informational, *correlator.shape(block), correlator.lag_count), np.float32)
    for tile in correlator.tiles(block):
        for out, stack in zip(both, (tile.rho, tile.dependence), strict=False):
            out[:, tile.columns] = np.moveaxis(stack, 0, -1)
    regulators, targets = np.broadcast_arrays(*correlator.pairs.genes(block))
    kept = regulators != targets
    return batch_of(
        tf=regulators[kept].astype(np.int32).repeat(correlator.lag_count),
        target=targets[kept].astype(np.int32).repeat(correlator.lag_count),
        rho=both[0][kept].ravel().clip(-1, 1),
        **({"mi": np.log1p(-(both[1][kept].ravel() ** 2)) / -2} if informational else {}),
    )
