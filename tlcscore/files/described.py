"""Rows below a matrix's header that describe its samples, as GCT 1.3 and pandas write them."""

import logging
from itertools import takewhile

import numpy as np
import pyarrow as pa

from tlcscore.arrow import from_strings
from tlcscore.errors import InputError, counted, some
from tlcscore.files import roles
from tlcscore.files.names import Samples
from tlcscore.files.sheet import describe, time_columns
from tlcscore.files.table import MISSING, Table, words
from tlcscore.settings import Layout

_OTHERS = "replicate", "batch"
_BLANK = *MISSING, "-666"  # cmapPy fills GCT's unused cells with -666.


def split_description(table: Table) -> tuple[Table, Table]:
    """The rows that describe the samples, if any, and the rows of the genes."""
    count = _declared_by_gct(table)
    if count is None:
        count = len(list(takewhile(_is_description, table.rows(0, 20).strings(0))))
        below = table.rows(count, count + 1)  # pandas gives the name of its index an empty row.
        if count and not below.matches(range(1, len(table.header)), r"\S").any():
            count += any(roles.ID.fullmatch(words(label)) for label in below.strings(0))
    if count == len(table):
        raise InputError(f"{table.name} describes samples, but has no genes. Add a row for each.")
    description = table.rows(0, count)
    if labels := description.strings(0):
        logging.getLogger("tlcscore").info(
            f"{table.name}: took the rows {some(labels)} to describe the samples, not as genes."
        )
    return description, table.rows(count, len(table))


def samples_from_rows(description: Table, layout: Layout) -> Samples | None:
    """Read the description as a sample sheet on its side. None if it gives no times."""
    if not len(description):
        return None
    corner = description.header[0] if _is_description(description.header[0]) else "sample"
    labels = [corner, *description.strings(0)]
    samples = {
        column: [name, *description.strings(column)]
        for column, name in enumerate(description.header)
        if column and any(cell.lower() not in _BLANK for cell in description.strings(column))
    }
    columns = [from_strings(row[i] for row in samples.values()) for i in range(len(labels))]
    places = np.array(list(samples), np.int64) + 1
    sheet = Table(description.name, labels, pa.table(columns, labels), places, row_noun="column")
    return Samples(list(samples), *describe(sheet, layout)) if time_columns(sheet, layout) else None


def _is_description(label: str) -> bool:
    key = words(label)
    return bool(roles.TIME.fullmatch(key) or roles.FACTOR.fullmatch(key) or key in _OTHERS)


def _declared_by_gct(table: Table) -> int | None:
    """Above its header, GCT counts genes and samples, and in 1.3 the annotations of each."""
    cells = list(filter(None, table.top[0])) if len(table.top) == 2 else []
    if len(cells) not in (2, 4) or not all(map(str.isdecimal, cells)):
        return None
    genes, samples, columns, rows = [*map(int, cells), 1, 0][:4]
    if 1 + columns + samples != len(table.header):
        return None
    if rows + genes > len(table):
        raise InputError(
            f"{table.name} declares {counted(genes, 'gene')} on line 2, but has "
            f"{max(len(table) - rows, 0):,}. If it is not cut short, correct that line."
        )
    return rows
