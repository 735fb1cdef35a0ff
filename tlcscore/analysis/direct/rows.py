"""Direct effects as a stream of rows: learn what the targets share, then fit each in turn."""

import logging
from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from scipy.special import expit

from tlcscore.analysis.direct.beliefs import Beliefs, Tally
from tlcscore.analysis.direct.model import Model
from tlcscore.arrow import from_numpy, view_of
from tlcscore.errors import counted
from tlcscore.method.arrays import Ints
from tlcscore.method.pairs import PairList, Pairs, pair_codes, slices
from tlcscore.method.runner import Runner, Workers
from tlcscore.method.selection import BATCH_ROWS, batch_of, in_batches, top_rows
from tlcscore.settings import RowFilter

log = logging.getLogger("tlcscore")

ROUNDS = 4


def direct_rows(
    model: Model, pairs: Pairs, rows: RowFilter, runner: Runner
) -> Iterator[pa.RecordBatch]:
    """The rows of the table, with genes as indices: by target, or in a pair list's order."""
    with runner.holding(model) as workers:
        work = partial(_rows, learn(model, workers), pairs.targets)
        batches = workers.map(work, _blocks(model, len(pairs.targets)), "Fitting")
        if isinstance(pairs, PairList):
            batches = _listed(batches, pairs)
        batches = _likely(batches, rows.min_probability or 0)
        yield from in_batches(top_rows(batches, "doubt", rows.top) if rows.top else batches)


def learn(model: Model, workers: Workers[Model]) -> Beliefs:
    """Fit the sample of genes a few times, each time with the beliefs that the last fits gave."""
    terms, effects = model.joint.terms, model.joint.effects
    beliefs = Beliefs.first(terms, effects)
    for _ in range(ROUNDS):
        tiles = slices(len(model.sample), model.tile)
        tallies = list(workers.map(partial(_tally, beliefs), tiles, "Learning"))
        beliefs = Beliefs.learned(terms, effects, tallies)
    trust = model.trust(beliefs)
    log.info("The joint model has a weight of %.2f, and the pairwise one %.2f.", trust, 1 - trust)
    if trust < 0.5:
        log.warning(
            "The data have too few points, or too many unknown drivers, to tell most direct "
            "effects from indirect ones. Take the probabilities as a ranking of candidates."
        )
    return beliefs


def _tally(beliefs: Beliefs, model: Model, tile: slice) -> Tally:
    return model.joint.tally(beliefs, model.sample[tile])


def _blocks(model: Model, targets: int) -> list[slice]:
    """Runs of whole tiles, each with about one batch of rows."""
    tiles = max(1, BATCH_ROWS // (model.tile * len(model.regulators)))
    return slices(targets, model.tile * tiles)


def _rows(beliefs: Beliefs, targets: Ints, model: Model, block: slice) -> pa.RecordBatch:
    targets = targets[block]
    found = [model.estimate(beliefs, targets[tile]) for tile in slices(len(targets), model.tile)]
    tf, target = np.meshgrid(model.regulators.astype(np.int32), targets.astype(np.int32))
    kept = tf != target
    log_odds = np.vstack([each.log_odds for each in found])[kept]
    return batch_of(
        tf=tf[kept],
        target=target[kept],
        theta=np.vstack([each.lag for each in found], dtype=float)[kept],
        effect=np.vstack([each.size for each in found], dtype=np.float32)[kept],
        probability=expit(log_odds).astype(np.float32),
        doubt=-log_odds,
    )


def _listed(batches: Iterator[pa.RecordBatch], pairs: PairList) -> Iterator[pa.RecordBatch]:
    """The rows of the listed pairs, in the list's order."""
    codes = pair_codes(pairs.second, pairs.first)
    order = np.argsort(codes)
    ascending, held, places = codes[order], [], []
    for batch in batches:
        own = pair_codes(view_of(batch["target"]), view_of(batch["tf"]))
        at = np.searchsorted(ascending, own).clip(max=len(codes) - 1)
        rows = np.flatnonzero(ascending[at] == own)
        held.append(batch.take(from_numpy(rows)))
        places.append(order[at[rows]])
    whole = pa.Table.from_batches(held).take(from_numpy(np.argsort(np.concatenate(places))))
    yield from whole.combine_chunks().to_batches()


def _likely(batches: Iterator[pa.RecordBatch], least: float) -> Iterator[pa.RecordBatch]:
    """The rows with at least this probability. All rows are summed up at the end."""
    pairs, likely, highest = 0, 0, 0.0
    for batch in batches:
        probability = view_of(batch["probability"])
        pairs += len(batch)
        likely += int((probability > 0.5).sum())
        highest = probability.max(initial=highest)
        yield batch.take(from_numpy(np.flatnonzero(probability >= least))) if least else batch
    log.info("Fitted %s: %s with a probability over 0.5.", counted(pairs, "pair"), f"{likely:,}")
    if highest < least:
        log.warning("No pair passes the filter: the highest probability is %.2g.", highest)
