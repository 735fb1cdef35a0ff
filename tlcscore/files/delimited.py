"""Text tables, plain or gzipped."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tlcscore.arrow import to_numpy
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
        lines, offsets = _first_lines(name, head)
        delimiter = _delimiter(lines, _DELIMITERS, 1) or _delimiter(lines, " ", 2) or "\t"
        reader = csv.reader(lines, delimiter=delimiter)
        rows, ends = zip(*(([c.strip() for c in r], reader.line_num) for r in reader), strict=True)
        if not any(map(is_content, rows)):
            raise InputError(f"{name} is empty. Check the step that wrote it.")
        heading = find_heading(rows)
        above = ends[heading.row]
        for count in _line_counts(name, head, stream):
            if check:
                check(heading.names, count - above)

    offset, width = offsets[above - 1], len(heading.names)
    names = list(map(str, range(width)))
    odd_rows = []

    def note(row: pyarrow.csv.InvalidRow) -> str:
        odd_rows.append(row)
        return "skip" if _is_skippable(row.text) else "error"

    def parse(careful: bool) -> pa.Table:
        stream = pa.BufferReader(head) if len(head) < MAX_LINE_BYTES else opener()
        stream.read(offset)
        block_size = min(max(2**20, 8000 * width), MAX_LINE_BYTES)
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
    table = Table(name, heading.names, cells, kept, delimiter, heading.top, "line")
    if count - above > len(numbers):
        _refuse_open_quotes(table)
    return table


def read_ragged(stream: pa.NativeFile) -> list[list[str]]:
    """Read rows of any length. A quote ends with its line, so a stray one hides no rows."""
    with io.TextIOWrapper(stream, "utf-8-sig") as text:
        lines = [line for line in text if not _is_skippable(line)]
    delimiter = _delimiter(lines[:100], _DELIMITERS, min(len(lines), 100) / 2) or "\t"
    return [next(csv.reader([line], delimiter=delimiter)) for line in lines]


def _first_lines(name: str, head: pa.Buffer) -> tuple[list[str], list[int]]:
    """Enough whole lines to hold the header and some rows, and the byte at which each ends."""
    lines, offsets, content = [], [], 0
    for match in _LINE.finditer(memoryview(head)):
        if match.end() == MAX_LINE_BYTES:
            if content < 2:
                raise _long_line(name)
            break
        lines.append(match[0].decode("utf-8-sig"))
        offsets.append(match.end())
        content += not _is_skippable(lines[-1])
        if content > 100 or (content > 5 and match.end() > 2**18) or len(lines) > 100_000:
            break
    return lines, offsets


def _line_counts(name: str, block: pa.Buffer, rest: pa.NativeFile) -> Iterator[int]:
    """How many lines have begun, after each block of the text."""
    count = 0
    while len(block):
        codes = np.frombuffer(block, np.uint8)
        ends = np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r"))
        if not ends and len(block) == MAX_LINE_BYTES:
            raise _long_line(name)
        count += int(ends)
        yield count + (int(codes[-1]) not in b"\r\n")
        block = rest.read_buffer(MAX_LINE_BYTES)


def _refuse_open_quotes(table: Table) -> None:
    """A quoted cell may span lines, but one that holds a whole row began with a stray quote."""
    for cells in table.cells.columns:
        spans = to_numpy(pc.match_substring_regex(cells, r"[\r\n]"), np.bool_)
        if spans.any():
            fields = to_numpy(pc.count_substring(cells, table.delimiter), np.int64) + 1
            if (bad := spans & (fields >= len(table.header))).any():
                raise InputError(
                    f"{table.place(int(bad.argmax()))}: a quote is never closed on this line. "
                    "Close or remove it."
                )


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


def _long_line(name: str) -> InputError:
    limit = f"{MAX_LINE_BYTES >> 20} MB"
    return InputError(f"{name} has a line beyond the limit of {limit}. Check that it is a table.")
