"""Long tables, with one row for each gene in each sample."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from tlcscore.arrow import to_numpy
from tlcscore.errors import InputError, some
from tlcscore.files import roles
from tlcscore.files.sheet import series_columns, time_columns
from tlcscore.files.table import Table
from tlcscore.limits import require_size
from tlcscore.method.arrays import Floats, Ints, Names
from tlcscore.settings import Layout


def may_be_long(keys: Sequence[str], layout: Layout) -> bool:
    """Whether a header is short, and names both the gene and the time or the sample."""
    if len(keys) > 30 or not any(key and roles.ID.fullmatch(key) for key in keys):
        return False
    when = roles.TIME, roles.SHORT_TIME, roles.SAMPLE
    return layout.time_column is not None or any(roles.having(role, keys) for role in when)


def long_columns(table: Table, layout: Layout) -> tuple[int, int] | None:
    """The columns of the genes and of the values, if this is a long table."""
    keys = table.keys
    if not may_be_long(keys, layout):
        return None
    genes, values = roles.having(roles.GENE, keys), roles.having(roles.VALUE, keys)
    values = [column for column in values if not roles.STATISTIC.fullmatch(keys[column])]
    if values and not genes:
        genes = [column for column in [table.find("id", "name")] if column is not None]
    if not genes or 1.5 * len(table.text(genes[0]).unique()) > len(table):
        return None
    if not values:
        others = sorted(set(range(len(keys))) - {*genes, *_sample_columns(table, layout, True)})
        values = [c for c, text in zip(others, table.is_text(others), strict=True) if not text]
    if len(values) != 1 and "value" not in keys:
        raise InputError(
            f"{table.name} is a long table, but it is unclear which of {some(table.header, 8)} "
            "holds the expression. Name that column 'value'."
        )
    return genes[0], keys.index("value") if "value" in keys else values[0]


def pivot(
    table: Table, gene: int, value: int, layout: Layout, has_sheet: bool
) -> tuple[Names, Table, Floats]:
    """The genes, a row that describes each sample, and the values as genes × samples."""
    ids, genes = _encoded(table, gene)
    if "" in ids:
        row = int((genes == ids.index("")).argmax())
        raise InputError(f"{table.place(row)}: the gene is missing. Fill in or remove the row.")
    samples: Ints = np.zeros(len(table), np.int64)
    for column in _sample_columns(table, layout, has_sheet):
        levels, codes = _encoded(table, column)
        samples = _renumbered(samples * len(levels) + codes)
    require_size(table.name, len(ids), int(samples.max()) + 1)

    # Rows that repeat are further replicates if most genes have them, or else duplicate genes.
    repeats = _repeats(genes * (samples.max() + 1) + samples)
    names = np.array(ids, object)
    if 2 * len(np.unique(genes[repeats > 0])) > len(ids):
        samples = _renumbered(samples * (repeats.max() + 1) + repeats)
    elif repeats.any():
        distinct, genes = np.unique(genes + len(ids) * repeats, return_inverse=True)
        names = names[distinct % len(ids)]
    shape = len(names), int(samples.max()) + 1
    require_size(table.name, *shape)
    values = np.full(shape, np.nan)
    values[genes, samples] = table.numbers([value], ids=gene)[0]
    first = np.full(shape[1], len(table))
    np.minimum.at(first, samples, np.arange(len(table)))
    others = [column for column in range(len(table.header)) if column not in (gene, value)]
    return names, table.select(others).take(first), values


def _sample_columns(table: Table, layout: Layout, has_sheet: bool) -> list[int]:
    named = roles.SAMPLE, roles.FACTOR, roles.REPLICATE, roles.TIME, roles.TIME_UNIT
    columns = {column for role in named for column in roles.having(role, table.keys)}
    if not has_sheet:
        columns.update(time_columns(table, layout), series_columns(table, layout))
    return sorted(columns)


def _encoded(table: Table, column: int) -> tuple[list[str], Ints]:
    """The distinct cells of a column in order of appearance, and which of them each row holds."""
    cells = table.text(column)
    levels = cells.unique()
    return levels.to_pylist(), to_numpy(pc.index_in(cells, value_set=levels), np.int64)


def _renumbered(codes: Ints) -> Ints:
    """The same groups, numbered from 0 without gaps."""
    if codes.max() > 10 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]


def _repeats(codes: Ints) -> Ints:
    """How often each code has occurred before."""
    order = np.argsort(codes, kind="stable")
    ranks, repeats = np.arange(len(codes)), np.empty_like(codes)
    is_first = np.diff(codes[order], prepend=-1) != 0
    repeats[order] = ranks - np.maximum.accumulate(ranks * is_first)
    return repeats
