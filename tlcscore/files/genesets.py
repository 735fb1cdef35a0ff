"""Sets of genes: regulons as pairs, GMT or FIMO's matches, and clusters."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias, cast

import pyarrow as pa

from tlcscore.arrow import from_strings
from tlcscore.errors import InputError, some
from tlcscore.files.lists import read_pairs
from tlcscore.files.reader import Source, is_frame, read_rows, read_table, source_name
from tlcscore.files.table import MISSING, Table, shown

SetSource: TypeAlias = "Source | Mapping[str, Iterable[str]] | Iterable[tuple[str, str]]"
Columns = tuple[pa.ChunkedArray, pa.ChunkedArray]
Members = list[tuple[str, str]]  # The name of a set, and one of its genes.

_FIRST_WORD = re.compile(r"[^\s_.(/]*")
_COORDINATES = re.compile(r"(::.*|\([-+.]\))$")  # What `bedtools getfasta -name -s` appends.


def read_regulons(
    source: SetSource, known: Collection[str], motifs: Source | None = None
) -> Columns:
    """Regulators and their candidate targets. `known` are the matrix's ids.

    `motifs` is a table that gives the TFs of each motif, or of each set's name.
    """
    genes, aliases = set(known), dict[str, str]()
    with _rereadable(source) as copy:
        found = _read(copy, genes)
        if isinstance(found, list):
            members = found
        elif found is not None and (sequence := found.find("sequence name")) is not None:
            members, aliases = _fimo(found, sequence, genes)
        else:
            columns = _omnipath(found, genes) or read_pairs(cast(Source, copy), genes)
            members = list(zip(columns[0].to_pylist(), columns[1].to_pylist(), strict=True))
    names = {name: aliases.get(name) or name for name, _ in members}
    if motifs is None:
        factors = {name: _factors(name if name in genes else names[name], genes) for name in names}
    else:
        factors = _looked_up(motifs, names, genes)
    return _columns(source, [(tf, gene) for name, gene in members for tf in factors[name]])


def read_clusters(source: SetSource, known: Collection[str]) -> Columns:
    """Clusters and their genes, from GMT or from a table with a gene and its cluster a row."""
    with _rereadable(source) as copy:
        table = _read(copy, set(known))
    if table is None:
        return read_pairs(cast(Iterable[tuple[str, str]], source), known)[::-1]
    if isinstance(table, list):
        return _columns(source, table)
    named = table.find("cluster", "module", "cluster id", "module color", "label")
    columns = _whole_columns(table, "a gene and its cluster")
    gene = _best_column(columns, set(known), other_than=named)
    cluster = int(gene == 0) if named is None else named
    start = 0 if table.top and named is None and table.header[gene] in known else 1
    rows = zip(columns[cluster][start:], columns[gene][start:], strict=True)
    return _columns(source, [row for row in rows if row[0].lower() not in MISSING and row[1]])


@contextmanager
def _rereadable(source: SetSource) -> Iterator[SetSource]:
    """A pipe's content as a file, since it is read once to learn its format and once more."""
    if not isinstance(source, str | os.PathLike) or not (source == "-" or Path(source).is_fifo()):
        yield source
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "stdin" if source == "-" else Path(source).name)
        copy.write_bytes(sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes())
        yield copy


def _read(source: SetSource, genes: set[str]) -> Members | Table | None:
    """The members of a mapping or of GMT, any other file as a table, and None for Python pairs."""
    if isinstance(source, Mapping):
        if any(isinstance(members, str) for members in source.values()):
            raise InputError("Give each set as its name and a list of genes.")
        return [(shown(name), shown(gene)) for name, members in source.items() for gene in members]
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
    return [(row[0], gene) for row in read_rows(source) for gene in row[2:] if gene]


def _is_gmt(rows: Sequence[Sequence[str]], genes: set[str]) -> bool:
    """GMT has a name, a description and then many genes a line. No table of pairs has as many."""
    return sum(len(genes.intersection(row[2:])) for row in rows) > 3 * len(rows)


def _fimo(table: Table, sequence: int, genes: set[str]) -> tuple[Members, dict[str, str]]:
    """FIMO's matches in promoters that are named after their genes, and each motif's other name."""
    motif, other = table.find("motif id", "pattern name"), table.find("motif alt id")
    if motif is None:
        raise InputError(f"{table.name} has no column motif_id. Give FIMO's table as it wrote it.")
    cells = [table.text(column) for column in (motif, sequence, motif if other is None else other)]
    distinct = pa.table(cells, list("abc")).group_by(list("abc"), use_threads=False).aggregate([])
    ids, sequences, aliases = distinct.to_pydict().values()
    targets = [name if name in genes else _COORDINATES.sub("", name) for name in sequences]
    return list(zip(ids, targets, strict=True)), dict(zip(ids, aliases, strict=True))


def _omnipath(table: Table | None, genes: set[str]) -> Columns | None:
    """OmniPath's DoRothEA and CollecTRI have UniProt ids first, and symbols beside them."""
    if table is None:
        return None
    source, target = table.find("source genesymbol"), table.find("target genesymbol")
    if source is None or target is None or genes.isdisjoint(table.strings(target)):
        return None
    return table.text(source), table.text(target)


def _factors(name: str, genes: set[str]) -> list[str]:
    """The TFs in a name such as "FOS::JUN", "AHR_HUMAN.H11MO.0.B" or "SOX2_TARGET_GENES"."""
    parts = [name] if name in genes else name.split("::")
    starts = [word[0] for word in map(_FIRST_WORD.match, parts) if word]
    return [s if p not in genes and s in genes else p for p, s in zip(parts, starts, strict=True)]


def _looked_up(source: Source, names: dict[str, str], genes: set[str]) -> dict[str, list[str]]:
    """The TFs of each motif, by either of its names. The columns are known by what they hold."""
    table, wanted = read_table(source), {*names, *names.values()}
    columns = _whole_columns(table, "a motif and its TF")
    named = table.find("tf", "tf name", "transcription factor", "gene name")
    if named is not None and genes.isdisjoint(columns[named][1:]):
        named = None
    motif = _best_column(columns, wanted, other_than=named)
    factor = _best_column(columns, genes, other_than=motif) if named is None else named
    listed = defaultdict[str, list[str]](list)
    for name, tf in zip(columns[motif], columns[factor], strict=True):
        listed[name] += _factors(tf, genes) if tf else []
    if names and wanted.isdisjoint(listed):
        raise InputError(
            f"{table.name} names none of the motifs. It has {some(listed)}; the regulons have "
            f"{some(names)}. Give a motif and its TF on each line."
        )
    return {name: listed[name] or listed[other] for name, other in names.items()}


def _whole_columns(table: Table, content: str) -> list[list[str]]:
    """The columns with their first row, which may be a header or not."""
    if len(table.header) < 2:
        raise InputError(f"{table.name} has one column. Give {content} on each line.")
    return [[label, *table.strings(column)] for column, label in enumerate(table.header)]


def _best_column(columns: list[list[str]], ids: set[str], other_than: int | None) -> int:
    """The column that holds most of these ids."""
    choices = [column for column in range(len(columns)) if column != other_than]
    return max(choices, key=lambda column: len(ids.intersection(columns[column])))


def _columns(source: object, members: Members) -> Columns:
    if not members:
        raise InputError(
            f"{source_name(source)} holds no set with a gene. Check the step that wrote it."
        )
    names, genes = (pa.chunked_array([from_strings(side)]) for side in zip(*members, strict=True))
    return names, genes
