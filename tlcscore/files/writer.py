"""The one table writer: CSV, TSV or Parquet, streamed."""

import json
import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa

from tlcscore.errors import UsageError
from tlcscore.files.atomic import Destination, atomic, is_stream
from tlcscore.files.result import ID, Result
from tlcscore.files.text import write_text

ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")
PROVENANCE_KEY = "tlcscore"
ROW_GROUP_ROWS = 500_000


def ending_of(destination: Destination) -> str:
    """The format that a name asks for. Standard output and pipes get TSV."""
    name = os.fspath(destination).lower()
    if ending := next((ending for ending in ENDINGS if name.endswith(ending)), None):
        return ending
    if is_stream(destination):
        return ".tsv"
    raise UsageError(f"{destination}: a table's name must end in one of {', '.join(ENDINGS)}.")


def write_table(table: Result, destination: Destination) -> None:
    """Write a table in the format of the destination's ending. It appears whole or not at all.

    >>> import tlcscore
    >>> tlcscore.write_table(tlcscore.prior.stream(), "prior.csv")
    """
    ending = ending_of(destination)
    with atomic(destination) as file:
        if ending == ".parquet":
            _write_parquet(table, file)
        else:
            write_text(table, file, "," if ".csv" in ending else "\t", ending.endswith(".gz"))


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
        for group in _row_groups(table.decoded(table.schema)):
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
