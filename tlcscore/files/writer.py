"""The one table writer: CSV, TSV or Parquet, streamed."""

import gzip
import json
import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from tlcscore.arrow import from_strings
from tlcscore.errors import UsageError
from tlcscore.files.atomic import Destination, atomic, is_stream
from tlcscore.files.result import ID, Result
from tlcscore.parallel import thread_map

ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")
PROVENANCE_KEY = "tlcscore"
ROW_GROUP_ROWS = 500_000
_PROBE = 16_384  # Values that tell whether a column repeats.


def ending_of(destination: Destination) -> str:
    """The format that a name asks for. Standard output and pipes get TSV."""
    name = os.fspath(destination).lower()
    if ending := next((ending for ending in ENDINGS if name.endswith(ending)), None):
        return ending
    if is_stream(destination):
        return ".tsv"
    raise UsageError(f"{destination}: a table's name must end in one of {', '.join(ENDINGS)}.")


def write_table(table: Result, destination: Destination) -> None:
    """Write a table in the format of the destination's ending. It appears whole or not at all."""
    ending = ending_of(destination)
    with atomic(destination) as file:
        if ending == ".parquet":
            _write_parquet(table, file)
        else:
            write_text(table, file, "," if ".csv" in ending else "\t", ending.endswith(".gz"))


def write_text(table: Result, file: BinaryIO, delimiter: str, gzipped: bool = False) -> None:
    """Write delimited text, formatting and compressing batches side by side."""

    def pack(text: bytes | pa.Buffer) -> bytes | pa.Buffer:
        # Gzip members that follow each other are one gzip file (RFC 1952, section 2.2).
        return gzip.compress(text, compresslevel=1, mtime=0) if gzipped else text

    header = pack((delimiter.join(table.schema.names) + "\n").encode())
    batches = filter(len, table.batches)
    chunks = thread_map(lambda batch: pack(_lines(batch, delimiter)), batches, table.threads)
    first = next(chunks, b"")  # A failure before the first row leaves standard output empty.
    file.writelines([header, first])
    file.writelines(chunks)


def _lines(batch: pa.RecordBatch, delimiter: str) -> pa.Buffer:
    """A batch as text. Unlike `pyarrow.csv`, this quotes only where it must, and is faster."""
    *leading, last = batch.columns
    cells = [*(_cells(column, delimiter) for column in leading), _cells(last, delimiter, "\n")]
    lines = _joined(cells, delimiter)
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def _cells(column: pa.Array, delimiter: str, end: str = "") -> pa.Array:
    """A column as text. Where values repeat, each is formatted once."""
    if column.type != ID and 2 * len(column[:_PROBE].unique()) < _PROBE:
        column = column.dictionary_encode("encode")
    if pa.types.is_dictionary(column.type):
        return _formatted(column.dictionary, delimiter, end).take(column.indices)
    return _formatted(column, delimiter, end)


def _formatted(values: pa.Array, delimiter: str, end: str) -> pa.Array:
    text = values.cast(pa.string())
    if not (pa.types.is_floating(values.type) or pa.types.is_integer(values.type)):
        # A spreadsheet would run such an id as a formula. The reader takes the apostrophe off.
        text = pc.replace_substring_regex(text, r"^([=+\-@].)", r"'\1")
        text = pc.replace_substring(text, '"', '""')
        text = pc.replace_substring_regex(text, f'(?s)^.*["\r\n{delimiter}].*$', r'"\0"')
    return _joined([text, from_strings([end])[0]], "") if end else text


def _joined(texts: list[pa.Array | pa.Scalar], separator: str) -> pa.Array:
    between = from_strings([separator])[0]
    return pc.binary_join_element_wise(*texts, between, null_handling="replace")


def _write_parquet(table: Result, file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    # Scores hardly compress, and trying to costs three quarters of the speed.
    repeating = [f.name for f in table.schema if f.type == ID or f.name in ("theta", "lag", "n")]
    with pq.ParquetWriter(
        file,
        table.schema,
        use_dictionary=repeating,
        compression="none",
        write_statistics=False,
        store_schema=False,  # So that ids are read back as plain text.
    ) as writer:
        writer.add_key_value_metadata({PROVENANCE_KEY: json.dumps(table.provenance)})
        for group in _row_groups(table.batches):
            writer.write_table(pa.Table.from_batches(group, table.schema))


def _row_groups(batches: Iterable[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    group: list[pa.RecordBatch] = []
    for batch in batches:
        group.append(batch)
        if sum(map(len, group)) >= ROW_GROUP_ROWS:
            yield group
            group = []
    if group:
        yield group
