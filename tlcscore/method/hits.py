"""The pairs of a block that will be written, in brief: `tf target entry rho`, in their order."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tlcscore.method.arrays import Bools, Ints, count_into, look_up
from tlcscore.method.cells import Tally, occupied
from tlcscore.method.selection import among_least, batch_of
from tlcscore.method.significance import Significance
from tlcscore.method.tails import Tails, rho_at
from tlcscore.method.tiles import Correlator


def every_pair(tails: Tails, correlator: Correlator, block: slice) -> pa.RecordBatch:
    """All of a block's pairs."""
    entries, rho = tails.best(correlator, block)
    tf, target = np.broadcast_arrays(*(g.astype(np.int32) for g in correlator.pairs.genes(block)))
    kept = tf != target
    return batch_of(tf=tf[kept], target=target[kept], entry=entries[kept], rho=rho[kept])


@dataclass(eq=False)
class Sieve:
    """Counts all of a block's pairs, and keeps the `top` ones in the `wanted` cells."""

    significance: Significance
    wanted: Bools
    top: int | None
    bar: int = 0  # A level that `top` pairs have reached. It saves work, and changes no result.

    def __call__(self, correlator: Correlator, block: slice) -> tuple[Tally, pa.RecordBatch]:
        significance, pairs, filtered = self.significance, correlator.pairs, not self.wanted.all()
        tails, cells_of, shape = significance.tails, significance.cells, correlator.shape(block)
        histogram, found = np.zeros(len(cells_of), np.int32), []
        for tile in correlator.tiles(block):
            ranks, selves = tails.highest(tile), pairs.selves(block, tile.columns)
            levels = look_up(cells_of.bin_of_rank, ranks)
            kept = levels >= self.bar
            kept.flat[selves] = False
            cells = cells_of.grouped(*pairs.genes(block, tile.columns), levels)
            count_into(histogram, cells, selves)
            places = np.flatnonzero(kept & look_up(self.wanted, cells) if filtered else kept)
            entries = look_up(tails.by_rank, look_up(ranks, places))
            best = self._best(entries)
            places, entries = places[best], entries[best]
            rows = places // ranks.shape[1]
            in_block = places + rows * (shape[1] - ranks.shape[1]) + tile.columns.start
            found.append((in_block, entries, rho_at(tile, places, entries)))

        places, entries, rho = map(np.concatenate, zip(*found, strict=True))
        chosen = np.argsort(places, kind="stable")
        chosen = chosen[self._best(entries[chosen])]
        entries, rho = entries[chosen], rho[chosen]
        at = np.unravel_index(places[chosen], shape)
        tf, target = (np.broadcast_to(g, shape)[at].astype(np.int32) for g in pairs.genes(block))
        sigma = look_up(significance.sigma, entries)
        hits = batch_of(tf=tf, target=target, entry=entries, rho=rho, sigma=sigma)
        return occupied(histogram), hits

    def _best(self, entries: Ints) -> Bools | slice:
        """Which of some pairs may be among the `top`. They raise the bar."""
        if not self.top or len(entries) < self.top:
            return slice(None)
        best = among_least(look_up(self.significance.sigma, entries), self.top)
        self.bar = max(self.bar, int(look_up(self.significance.level, entries[best]).min()))
        return best
