"""Text tables, plain or gzipped."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tlcscore.errors import InputError, counted
from tlcscore.files.heading import COMMENT, find_heading, is_content
from tlcscore.files.table import SizeCheck, Table
from tlcscore.limits import MAX_LINE_BYTES

Opener = Callable[[], pa.NativeFile]  # Gives the text from its start, each time it is called.

_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|\Z)")
_DELIMITERS = "\t;,"


def read_delimited(name: str, opener: Opener, check: SizeCheck | None) -> Table:
    """Read every cell below the header as a string."""
    with opener() as stream:
        head = stream.read_buffer(MAX_LINE_BYTES)
        is_whole = len(head) < MAX_LINE_BYTES
        lines = _first_lines(name, head, is_whole)
        delimiter = _delimiter(lines, _DELIMITERS, 1) or _delimiter(lines, " ", 2) or "\t"
        reader = csv.reader(lines, delimiter=delimiter)
        rows, ends = zip(*(([c.strip() for c in r], reader.line_num) for r in reader), strict=True)
        if not any(map(is_content, rows)):
            raise InputError(f"{name} is empty. Check the step that wrote it.")
        heading = find_heading(rows)
        block, count = head, 0
        while check and len(block):
            codes = np.frombuffer(block, np.uint8)
            found = int(
                np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r"))
            )
            if not found and len(block) == MAX_LINE_BYTES:
                raise _long_line(name)
            count += found
            check(heading.names, count - ends[heading.row])
            block = stream.read_buffer(MAX_LINE_BYTES)

    above, width = ends[heading.row], len(heading.names)
    offset = len("".join(lines[:above]).encode()) + 3 * _has_mark(head)
    names = list(map(str, range(width)))
    odd_rows = []

    def note(row: pyarrow.csv.InvalidRow) -> str:
        odd_rows.append(row)
        return "skip" if _is_skippable(row.text) else "error"

    def parse(careful: bool) -> pa.Table:
        stream = pa.BufferReader(head) if is_whole else opener()
        stream.read(offset)
        block_size = min(max(2**20, 2000 * width), MAX_LINE_BYTES)
        return pyarrow.csv.read_csv(
            stream,
            pyarrow.csv.ReadOptions(
                column_names=names,
                use_threads=not careful and width < 1000,
                block_size=MAX_LINE_BYTES if careful else block_size,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                ignore_empty_lines=False,
                newlines_in_values=careful,
                invalid_row_handler=note if careful else None,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )

    if offset == len(head):
        cells = pa.table([pa.nulls(0, pa.string())] * width, names)
    else:
        try:
            cells = parse(careful=False)
        except pa.ArrowInvalid:  # Only on one thread does Arrow say which rows are odd.
            try:
                cells = parse(careful=True)
            except pa.ArrowInvalid as error:
                if odd_rows and not _is_skippable((row := odd_rows[-1]).text):
                    raise InputError(
                        f"{name}, line {above + row.number}: {row.text[:40]!r} has "
                        f"{counted(row.actual_columns, 'field')}, but the table has {width}. "
                        "Mend or remove that line, and check that the file is not cut short."
                    ) from None
                raise (UnicodeError() if "UTF8" in str(error) else error) from None
    numbers = np.arange(above + 1, above + 1 + len(cells) + len(odd_rows))
    kept = np.delete(numbers, [row.number - 1 for row in odd_rows]) if odd_rows else numbers
    table = Table(name, heading.names, cells, kept, delimiter, heading.top)
    if len(table) and cells.column(width - 1)[-1].as_py().endswith(("\n", "\r")):
        raise InputError(f"{table.place(-1)}: a quote is never closed. Close or remove it.")
    return table


def read_ragged(opener: Opener) -> list[list[str]]:
    """Read rows of any length."""
    with opener() as stream:
        lines = io.StringIO(_decoded(stream.read(), "utf-8-sig"), newline="").readlines()
    lines = [line for line in lines if not _is_skippable(line)]
    delimiter = _delimiter(lines[:100], _DELIMITERS, min(len(lines), 100) / 2) or "\t"
    return list(csv.reader(lines, delimiter=delimiter, strict=False))


def _first_lines(name: str, head: pa.Buffer, is_whole: bool) -> list[str]:
    """Enough whole lines to hold the header and some rows."""
    lines, content = [], 0
    for match in _LINE.finditer(memoryview(head), 3 * _has_mark(head)):
        if match.end() == len(head) and not is_whole:
            if content < 2:
                raise _long_line(name)
            break
        lines.append(_decoded(match[0], "utf-8"))
        content += not _is_skippable(lines[-1])
        if content > 100 or (content > 5 and match.end() > 2**18) or len(lines) > 100_000:
            break
    return lines


def _delimiter(lines: Iterable[str], choices: str, least: float) -> str | None:
    """The choice that is on most lines in a row: a decimal comma is absent from the header."""
    bare = [re.sub(r'"[^"]*"?', "q", line[:4000]) for line in lines if not _is_skippable(line)]

    def longest_run(choice: str) -> int:
        runs = groupby(choice in line.strip(" \r\n") for line in bare)
        return max((len(list(run)) for present, run in runs if present), default=0)

    best = max(choices, key=longest_run)
    return best if longest_run(best) >= least else None


def _is_skippable(line: str) -> bool:
    return not line.strip(' \t\r\n,;"') or bool(COMMENT.match(line))


def _has_mark(head: pa.Buffer) -> bool:
    return bytes(head[:3]) == "\N{BYTE ORDER MARK}".encode()


def _decoded(raw: bytes, encoding: str) -> str:
    if b"\0" in raw:
        raise UnicodeError
    return raw.decode(encoding)


def _long_line(name: str) -> InputError:
    limit = f"{MAX_LINE_BYTES >> 20} MB"
    return InputError(f"{name} has a line beyond the limit of {limit}. Check that it is a table.")
