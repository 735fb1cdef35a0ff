"""Rows as delimited text. Unlike `pyarrow.csv`, this quotes only where it must, and is faster."""

import gzip
from dataclasses import dataclass, field
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from tlcscore.arrow import from_strings
from tlcscore.files.result import Result
from tlcscore.parallel import thread_map

_PROBE = 16_384  # Values that tell whether a column repeats.


def write_text(table: Result, file: BinaryIO, delimiter: str, gzipped: bool = False) -> None:
    """Format and compress batches side by side."""
    ends = [""] * (len(table.schema) - 1) + ["\n"]
    columns = [_Column(delimiter, end) for end in ends]

    def pack(text: bytes | pa.Buffer) -> bytes | pa.Buffer:
        # Gzip members that follow each other are one gzip file (RFC 1952, section 2.2).
        return gzip.compress(text, compresslevel=1, mtime=0) if gzipped else text

    def lines(batch: pa.RecordBatch) -> bytes | pa.Buffer:
        rows = _joined(list(map(_Column.cells, columns, batch.columns)), delimiter)
        return pack(rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()])

    header = pack((delimiter.join(table.schema.names) + "\n").encode())
    chunks = thread_map(lines, filter(len, table.batches), table.threads)
    first = next(chunks, b"")  # A failure before the first row leaves standard output empty.
    file.writelines([header, first])
    file.writelines(chunks)


@dataclass(eq=False)
class _Column:
    """Formats each value once where values repeat. What it remembers changes no text."""

    delimiter: str
    end: str
    seen: int = 0
    last: dict[object, tuple[pa.Array, pa.Array]] = field(default_factory=dict)

    def cells(self, values: pa.Array) -> pa.Array:
        self.seen += len(values)
        if pa.types.is_dictionary(values.type):
            if self.seen >= len(values.dictionary):
                return self._remembered(values.dictionary).take(values.indices)
            values = values.dictionary_decode()
        if 2 * len(values[:_PROBE].unique()) > _PROBE:
            return self._formatted(values)
        coded = values.dictionary_encode("encode")
        return self._formatted(coded.dictionary).take(coded.indices)

    def _remembered(self, dictionary: pa.Array) -> pa.Array:
        """Batches share a dictionary. Holding it keeps another from taking its address."""
        last, place = self.last, (dictionary.buffers()[1].address, len(dictionary))
        if place not in last:
            self.last = last = {place: (dictionary, self._formatted(dictionary))}
        return last[place][1]

    def _formatted(self, values: pa.Array) -> pa.Array:
        text = values.cast(pa.string())
        if not (pa.types.is_floating(values.type) or pa.types.is_integer(values.type)):
            # A spreadsheet would run such an id as a formula. The reader takes the apostrophe off.
            text = pc.replace_substring_regex(text, r"^([=+\-@].)", r"'\1")
            text = pc.replace_substring(text, '"', '""')
            text = pc.replace_substring_regex(text, f'(?s)^.*["\r\n{self.delimiter}].*$', r'"\0"')
        return _joined([text, from_strings([self.end])[0]], "") if self.end else text


def _joined(texts: list[pa.Array | pa.Scalar], separator: str) -> pa.Array:
    between = from_strings([separator])[0]
    return pc.binary_join_element_wise(*texts, between, null_handling="replace")
