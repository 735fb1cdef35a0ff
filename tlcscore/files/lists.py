"""TF, gene and pair lists, with or without a header."""

import logging
import re
from collections.abc import Collection, Iterable
from typing import cast

import numpy as np
import pyarrow as pa

from tlcscore.arrow import from_strings
from tlcscore.errors import InputError, some
from tlcscore.files import roles
from tlcscore.files.reader import Source, is_table, read_rows, read_table, source_name
from tlcscore.files.table import Table, is_numbering, shown, words

log = logging.getLogger("tlcscore")

_REGULATOR = re.compile(r"(tf|regulator|regulatory|source|from|transcription factor)s?\b.*")
_TARGET = re.compile(r"(target|to)s?\b.*")
_LABEL = re.compile(
    r"(tf|regulator|target|gene|id|name|symbol|probe|orf|locus|factor|transcription)s?\b\D*"
    r"|.* (id|name|symbol)s?|x|v1|0"
)


def read_ids(source: Source | Iterable[str], known: Collection[str]) -> list[str]:
    """The distinct ids of a list or of a table's first column. `known` are the matrix's ids."""
    if is_table(source):
        ids = _listed(source_name(source), read_rows(cast(Source, source)), set(known))
    else:
        ids = list(map(shown, cast(Iterable[str], source)))
    if not any(ids):
        raise InputError(f"{source_name(source)} lists no ids. Write one id a line.")
    return list(dict.fromkeys(filter(None, ids)))


def read_pairs(
    source: Source | Iterable[tuple[str, str]], known: Collection[str]
) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """Regulators and targets: the columns that are named so, or else the first two."""
    name = source_name(source)
    remedy = "Give a regulator and a target on each line, with a tab or a comma between them."
    if is_table(source):
        table = read_table(cast(Source, source))
        if len(table.header) < 2:
            raise InputError(f"{name} has one column. {remedy}")
        genes, head = set(known), table.rows(0, 1000)
        ids = genes.union(head.strings(0), head.strings(1))  # A header's words do not recur.
        pairs = [row[:2] for row in table.top if all(row[:2]) and ids.intersection(row[:2])]
        pairs = [pair for pair in pairs if len(pair) == 2 and not _are_labels(pair, genes)]
        if table.top and not pairs and not _are_labels(table.top[-1], genes):
            log.info(f"{name}: took {some(table.top[-1])} as the header.")
        columns = [0, 1] if pairs else _named_columns(head, genes)
        texts = list(map(table.text, columns))
        below = [text.chunks for text in texts]
        for text in texts:
            if (empty := text.index(from_strings([""])[0]).as_py()) >= 0:
                raise InputError(f"{table.place(empty)}: an id is missing. {remedy}")
    else:
        given = list(cast(Iterable[object], source))
        pairs = [list(map(shown, p)) for p in given if isinstance(p, tuple | list | np.ndarray)]
        if len(pairs) < len(given) or any(len(pair) != 2 for pair in pairs):
            raise InputError("Give each pair as (regulator, target).")
        below = [[], []]
    regulators, targets = (
        pa.chunked_array([from_strings(pair[side] for pair in pairs), *below[side]])
        for side in (0, 1)
    )
    if not len(regulators):
        raise InputError(f"{name} lists no pairs. {remedy}")
    return regulators, targets


def _named_columns(table: Table, known: set[str]) -> list[int]:
    """Of `tf_id` and `tf_name`, the one that the matrix uses. `gene, tf` is back to front."""
    regulators, targets = (roles.having(role, table.keys) for role in (_REGULATOR, _TARGET))
    if not (regulators and targets):
        return [1, 0] if regulators[:1] == [1] or targets == [0] else [0, 1]
    return [
        max(columns, key=lambda column: not known.isdisjoint(table.strings(column)))
        for columns in (regulators, targets)
    ]


def _are_labels(row: list[str], known: set[str]) -> bool:
    """Whether a row names columns. "TF" is also a gene, but "TF, target" is no pair."""
    unknown = [words(cell) for cell in row[:2] if cell not in known]
    patterns = _REGULATOR, _TARGET, _LABEL
    return any(pattern.fullmatch(key) for key in unknown for pattern in patterns)


def _listed(name: str, rows: list[list[str]], known: set[str]) -> list[str]:
    """The first column that holds known ids, below its titles and its header."""
    if len(rows) == 1 and len(known.intersection(line := " ".join(rows[0]).split())) > 1:
        return line
    if rows and not rows[0][0] and is_numbering([row[0] for row in rows[1:]]):
        rows = [row[1:] or [""] for row in rows]
    columns = (
        [row[i] for row in rows if i < len(row)] for i in range(max(map(len, rows), default=0))
    )
    # If a network's regulators match no gene, its targets must not stand in for them.
    usable = (c for c in enumerate(columns) if not (c[0] and _TARGET.fullmatch(words(c[1][0]))))
    column, ids = next(
        ((i, cells) for i, cells in usable if not known.isdisjoint(cells)),
        (0, [row[0] for row in rows]),
    )
    if column:
        log.info(f"{name}: took the ids from column {column + 1}, the first that matches any gene.")
    # Transferrin's symbol is TF, but at the top of a list that is a header.
    first = next((i for i, cell in enumerate(ids) if cell in known and (i or cell != "TF")), 1)
    labels = [
        i for i, cell in enumerate(ids[:first]) if " " in cell or _LABEL.fullmatch(words(cell))
    ]
    return ids[labels[-1] + 1 :] if labels else ids
