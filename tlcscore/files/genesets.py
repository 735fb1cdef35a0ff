"""Sets of genes: regulons as pairs, GMT or FIMO's matches, and clusters."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import TypeAlias, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tlcscore.arrow import from_numpy, from_strings
from tlcscore.errors import InputError, counted, some
from tlcscore.files.lists import read_pairs
from tlcscore.files.motifs import (
    Factors,
    best_column,
    listed_factors,
    named_factors,
    whole_columns,
)
from tlcscore.files.reader import Source, is_frame, read_rows, read_table, rereadable, source_name
from tlcscore.files.table import MISSING, Table, shown

log = logging.getLogger("tlcscore")

SetSource: TypeAlias = "Source | Mapping[str, Iterable[str]] | Iterable[tuple[str, str]]"
Columns = tuple[pa.ChunkedArray, pa.ChunkedArray]  # The name of a set, and one of its genes.

_COORDINATES = re.compile(r"(::.*|\([-+.]\))$")  # What `bedtools getfasta -name -s` appends.


def read_regulons(
    source: SetSource, known: Collection[str], motifs: Source | None = None
) -> Columns:
    """Regulators and their candidate targets, with repeats. `known` are the matrix's ids.

    `motifs` is a table that gives the TFs of each motif, or of each set's name.
    """
    genes, labels, source = set(known), None, rereadable(source)
    found = _read(source, genes)
    if isinstance(found, tuple):
        names, targets = found
    elif found is not None and (sequence := found.find("sequence name")) is not None:
        (names, targets), labels = _fimo(found, sequence, genes)
    else:
        names, targets = _omnipath(found, genes) or read_pairs(cast(Source, source), genes)
    is_fimo = labels is not None
    labels = labels or {name: name for name in pc.unique(names).to_pylist()}
    if motifs is not None:
        return _renamed(names, listed_factors(motifs, labels, genes), targets)
    factors = named_factors(labels, genes, any_case=is_fimo)
    read = [name for name, tfs in factors.items() if name not in genes and tfs[0] in genes]
    if read:
        count, example = counted(len(read), "name"), f"{some(factors[read[0]])} in {read[0]!r}"
        log.info("%s: found the TFs in %s, such as %s.", source_name(source), count, example)
    elif is_fimo and genes.isdisjoint(factors):
        raise InputError(
            f"{source_name(source)}: no motif is named after a gene of the matrix. It has "
            f"{some(labels.values())}; the matrix has {some(sorted(genes))}. Add --motifs, a table "
            "with a motif and its TF on each line."
        )
    return _renamed(names, factors, targets)


def read_clusters(source: SetSource, known: Collection[str]) -> Columns:
    """Clusters and their genes, from GMT or from a table with a gene and its cluster a row."""
    genes = set(known)
    table = _read(rereadable(source), genes)
    if table is None:
        return read_pairs(cast(Iterable[tuple[str, str]], source), known)[::-1]
    if isinstance(table, tuple):
        return table
    columns = whole_columns(table, "a gene and its cluster")
    named = table.find("cluster", "module", "cluster id", "module color", "module colors", "label")
    gene = best_column(columns, genes, other_than=named)
    if named is None and len(columns) > 2:
        raise InputError(
            f"{table.name} has the columns {some(table.header)}. Name one of them cluster, or keep "
            "only the genes and their clusters."
        )
    cluster = 1 - gene if named is None else named
    start = 0 if table.top and named is None and table.header[gene] in genes else 1
    rows = zip(columns[cluster][start:], columns[gene][start:], strict=True)
    return _columns(source, [row for row in rows if row[0].lower() not in MISSING and row[1]])


def _read(source: SetSource, genes: set[str]) -> Columns | Table | None:
    """The members of a mapping or of GMT, any other file as a table, and None for Python pairs."""
    if isinstance(source, Mapping):
        if any(isinstance(v, str) or not isinstance(v, Iterable) for v in source.values()):
            raise InputError("Give each set as its name and a list of genes.")
        return _columns(source, [(shown(k), shown(gene)) for k, v in source.items() for gene in v])
    if not isinstance(source, str | os.PathLike):
        return read_table(cast(Source, source)) if is_frame(source) else None
    if not source_name(source).lower().endswith((".gmt", ".gmt.gz")):
        try:
            table = read_table(source)
        except InputError:  # GMT's rows differ in length.
            if not _is_gmt(read_rows(source), genes):
                raise
        else:
            head = map(table.rows(0, 50).strings, range(len(table.header)))
            if not _is_gmt([*table.top, *zip(*head, strict=True)], genes):
                return table
    rows = read_rows(source)
    return _columns(source, [(row[0], gene) for row in rows for gene in row[2:] if gene])


def _is_gmt(rows: Sequence[Sequence[str]], genes: set[str]) -> bool:
    """GMT has a name, a description and then many genes a line. No table of pairs has as many."""
    return sum(len(genes.intersection(row[2:])) for row in rows) > 3 * len(rows)


def _fimo(table: Table, sequence: int, genes: set[str]) -> tuple[Columns, dict[str, str]]:
    """FIMO's matches in promoters that are named after their genes, and each motif's other name."""
    motif, other = table.find("motif id", "pattern name"), table.find("motif alt id")
    if motif is None:
        raise InputError(f"{table.name} has no column motif_id. Give FIMO's table as it wrote it.")
    if not len(table):
        raise InputError(f"{table.name} holds no match. Check FIMO's --thresh and its sequences.")
    ids, sequences = table.text(motif), table.text(sequence)
    distinct = pc.unique(ids)
    others = table.text(motif if other is None else other).take(pc.index_in(distinct, ids))
    labels = {a: b or a for a, b in zip(distinct.to_pylist(), others.to_pylist(), strict=True)}
    promoters = pc.unique(sequences).to_pylist()
    bare = {name: [name if name in genes else _COORDINATES.sub("", name)] for name in promoters}
    return _renamed(sequences, bare, ids)[::-1], labels


def _omnipath(table: Table | None, genes: set[str]) -> Columns | None:
    """OmniPath's DoRothEA and CollecTRI have UniProt ids first, and symbols beside them."""
    if table is None:
        return None
    source, target = table.find("source genesymbol"), table.find("target genesymbol")
    if source is None or target is None or genes.isdisjoint(table.strings(target)):
        return None
    return table.text(source), table.text(target)


def _renamed(names: pa.ChunkedArray, new: Factors, beside: pa.ChunkedArray) -> Columns:
    """Two columns, with each row repeated for each new name of its first cell."""
    ends = from_numpy(np.cumsum([0, *map(len, new.values())], dtype=np.int32))
    lists = pa.ListArray.from_arrays(ends, from_strings(chain.from_iterable(new.values())))
    rows = lists.take(pc.index_in(names, from_strings(new)).combine_chunks())
    return pa.chunked_array([rows.flatten()]), beside.take(rows.value_parent_indices())


def _columns(source: object, members: list[tuple[str, str]]) -> Columns:
    if not members:
        raise InputError(
            f"{source_name(source)} holds no set with a gene. Check the step that wrote it. In "
            "GMT, a line has a name, a description and the genes, with tabs between them."
        )
    names, genes = (pa.chunked_array([from_strings(side)]) for side in zip(*members, strict=True))
    return names, genes
