"""The one table reader: text, gzip, Parquet, Excel and DataFrames, told apart by content."""

import csv
import logging
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tlcscore.arrow import from_numpy, from_strings, to_numpy
from tlcscore.errors import InputError
from tlcscore.files.delimited import read_delimited, read_ragged
from tlcscore.files.heading import is_content
from tlcscore.files.table import SizeCheck, Table, is_numbering, shown

if TYPE_CHECKING:
    import pandas

Source: TypeAlias = Union[str, os.PathLike[str], "pandas.DataFrame"]
AnySource = TypeVar("AnySource")

_GZIP, _PARQUET, _EXCEL = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TOTAL = re.compile(r"(grand )?totals?:?", re.I)


def source_name(source: object) -> str:
    """What messages call an input."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if (path := str(os.fspath(source))) == "-" else path
    return "the DataFrame" if is_frame(source) else "the list"


def is_frame(source: object) -> bool:
    """Whether this is a DataFrame, without importing pandas to find out."""
    return "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame)


def is_table(source: object) -> bool:
    """Whether this is a `Source`, and not a collection of ids."""
    return isinstance(source, str | os.PathLike) or is_frame(source)


def read_table(source: Source, check: SizeCheck | None = None) -> Table:
    """Read a table less its titles, comments, blank rows and row numbers.

    The first row is taken as the header. Where a file may have none, see `Table.top`.
    """
    name = source_name(source)
    if not isinstance(source, str | os.PathLike):
        return _tidied(_from_frame(name, source, check))
    with _opened(source) as (raw, magic):
        if magic == _PARQUET:
            return _tidied(_from_parquet(name, raw, check))
        if magic in _EXCEL:
            from tlcscore.files.workbook import read_workbook

            return _tidied(read_workbook(name, _stream(raw, magic).read(), check))
        return _tidied(read_delimited(name, lambda: _stream(raw, magic), check))


def read_rows(source: Source) -> list[list[str]]:
    """Read a small file whose rows differ in length, as a list's or a GMT file's do.

    Blank rows and comments are dropped; titles and the header are not.
    """
    name = source_name(source)
    if not isinstance(source, str | os.PathLike):
        return _as_rows(_from_frame(name, source, None))
    with _opened(source) as (raw, magic):
        if magic == _PARQUET:
            return _as_rows(_from_parquet(name, raw, None))
        if magic in _EXCEL:
            from tlcscore.files.workbook import read_worksheet_rows

            rows = read_worksheet_rows(name, _stream(raw, magic).read())
        else:
            rows = read_ragged(_stream(raw, magic))
    rows = [[_unguarded(cell.strip()) for cell in row] for row in rows]
    return list(filter(is_content, rows))


class _Loaded(str):
    """A source's name, with the content of a pipe or else the path of the file."""

    raw: str | pa.Buffer
    magic: bytes  # The first bytes.


def rereadable(source: AnySource) -> AnySource:
    """The same source, which can be read again even if it is a pipe."""
    return cast(AnySource, _loaded(source)) if isinstance(source, str | os.PathLike) else source


def _loaded(path: str | os.PathLike[str]) -> _Loaded:
    if isinstance(path, _Loaded):
        return path
    loaded, is_stdin = _Loaded(source_name(path)), os.fspath(path) == "-"
    try:
        with nullcontext(sys.stdin.buffer) if is_stdin else Path(path).open("rb") as file:
            loaded.raw, loaded.magic = str(Path(path).absolute()), file.read(4)
            if is_stdin or not Path(path).is_file():
                sink = pa.BufferOutputStream()
                sink.write(loaded.magic)
                shutil.copyfileobj(file, sink)
                loaded.raw = sink.getvalue()
    except OSError as error:
        raise InputError(f"Cannot read {loaded}: {error.strerror}. Check the path.") from None
    return loaded


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[tuple[str | pa.Buffer, bytes]]:
    """A file's path or a pipe's content, and its first bytes. Failures become InputErrors."""
    name = _loaded(path)
    try:
        yield name.raw, name.magic
    except UnicodeError:
        raise InputError(
            f"{name} is not UTF-8 text, gzip, Parquet or Excel. Save it as UTF-8 "
            '("CSV UTF-8" in Excel).'
        ) from None
    except (InputError, MemoryError):
        raise
    except (OSError, ValueError, pa.ArrowException, csv.Error) as error:
        raise InputError(
            f"{name} is damaged or cut short ({str(error).strip()[:100]}). Copy or save it again."
        ) from None


def _file(raw: str | pa.Buffer) -> pa.NativeFile:
    return pa.OSFile(os.fsencode(raw)) if isinstance(raw, str) else pa.BufferReader(raw)


def _stream(raw: str | pa.Buffer, magic: bytes) -> pa.NativeFile:
    return pa.input_stream(_file(raw), compression="gzip" if magic.startswith(_GZIP) else None)


def _from_parquet(name: str, raw: str | pa.Buffer, check: SizeCheck | None) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(_file(raw), pre_buffer=False) as file:
        if check:
            check(file.schema_arrow.names, file.metadata.num_rows)
        return _typed(name, file.read())


def _typed(name: str, cells: pa.Table) -> Table:
    """Put the index that pandas stored last, or only described, first. Spell out durations."""
    for index in reversed((cells.schema.pandas_metadata or {}).get("index_columns", [])):
        if index in cells.column_names:
            column = cells.column(index)
            label = "" if index.startswith("__index_level_") else index
            cells = cells.drop_columns(index).add_column(0, label, column)
        elif isinstance(index, dict) and index["name"]:
            values = np.arange(index["start"], index["stop"], index["step"])
            if len(values) == len(cells):
                cells = cells.add_column(0, str(index["name"]), from_numpy(values))
    for column, field in enumerate(cells.schema):
        if pa.types.is_duration(field.type):
            spans = from_strings(map(shown, cells.column(column).to_pylist()))
            cells = cells.set_column(column, field.name, spans)
    header = [label.strip() for label in cells.column_names]
    return Table(name, header, cells, np.arange(1, len(cells) + 1))


def _from_frame(name: str, frame: "pandas.DataFrame", check: SizeCheck | None) -> Table:
    if not is_frame(frame):
        raise InputError(f"Give a table as a path or a DataFrame, not as {type(frame).__name__}.")
    header = ["_".join(map(shown, c if isinstance(c, tuple) else [c])) for c in frame.columns]
    if check:
        check(header, len(frame))
    columns: list[Any] = [column for _, column in frame.items()]
    index = frame.index
    if index.name is not None or not index.equals(type(frame)(index=range(len(frame))).index):
        columns = [*map(index.get_level_values, range(index.nlevels)), *columns]
        header = ["" if level is None else str(level) for level in index.names] + header
    return _typed(name, pa.table(list(map(_from_series, columns)), header))


def _from_series(series: "pandas.Series[Any]") -> pa.Array:
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Numbers among text.
        return from_strings(np.where(series.isna(), "", series.astype(str)))


def _tidied(table: Table) -> Table:
    """Drop blank rows, padded comments, totals, an empty margin and row numbers."""
    if not table.header:
        raise InputError(f"{table.name} is empty. Check the step that wrote it.")
    table.header[:] = map(_unguarded, table.header)
    while len(table.header) > 1 and not table.header[0] and not table.matches([0], r"\S").any():
        table = table.select(range(1, len(table.header)))
    others = range(1, len(table.header))
    if table.top:
        starts = pc.utf8_slice_codeunits(table.text(0), 0, 1)
        marked = pc.is_in(starts, value_set=from_strings(["", "#", "!", "`"]))
        rows = np.flatnonzero(to_numpy(marked, np.bool_))
        if len(rows):
            odd = table.take(rows)
            dropped = ~odd.matches(others, r"\S").any(axis=0) | odd.matches([0], r"^#[ #]")[0]
            table = table.take(np.delete(np.arange(len(table)), rows[dropped]))
    if table.top and len(table) and _TOTAL.fullmatch(table.rows(-1, len(table)).strings(0)[0]):
        logging.getLogger("tlcscore").info(f"{table.place(-1)}: left out the row of totals.")
        table = table.take(np.arange(len(table) - 1))
    return table.select(others) if others and _starts_with_row_numbers(table) else table


def _starts_with_row_numbers(table: Table) -> bool:
    """R and pandas write them unnamed. Entrez ids look alike, but do not count up from 0 or 1."""
    if table.keys[0] not in ("", "unnamed 0") or not table.matches([0], r"^\d+$").all():
        return False
    if table.keys[1] in ("gene", "gene id", "id", "sample", "tf", "regulator"):
        return True
    return bool(table.is_text([1])[0] and (not table.top or is_numbering(table.strings(0))))


def _as_rows(table: Table) -> list[list[str]]:
    table = _tidied(table)
    columns = map(table.strings, range(len(table.header)))
    return [table.header, *map(list, zip(*columns, strict=True))]


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and re.match(r"'[-=+@]", cell) else cell
