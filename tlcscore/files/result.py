"""A result on its way to a file or a DataFrame."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tlcscore.parallel import thread_map

if TYPE_CHECKING:
    import pandas as pd

ID = pa.dictionary(pa.int32(), pa.string())  # A column of ids that repeat, as those of pairs do.


@dataclass(frozen=True, eq=False)
class Result:
    """Rows in batches, which may be computed only as they are read, and can be read once.

    A batch's column may be coded: a dictionary of values of the schema's type, with indices.
    """

    schema: pa.Schema
    batches: Iterable[pa.RecordBatch]
    provenance: Mapping[str, Any] = field(default_factory=dict)  # Must be fit for JSON.
    threads: int = 1  # That the writer may use.

    @classmethod
    def of(
        cls, columns: Mapping[str, Any], provenance: Mapping[str, Any] | None = None
    ) -> "Result":
        """A table that is small enough to hold."""
        whole = pa.table(dict(columns))
        return cls(whole.schema, whole.to_batches(), provenance or {})

    def decoded(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """The batches with exactly a schema's types."""

        def decode(batch: pa.RecordBatch) -> pa.RecordBatch:
            columns = list(map(pa.Array.cast, batch.columns, schema.types))
            return pa.RecordBatch.from_arrays(columns, schema=schema)

        return thread_map(decode, self.batches, self.threads)

    def to_frame(self) -> "pd.DataFrame":
        """All rows, with ids as plain text."""
        plain = pa.schema(f.with_type(pa.string()) if f.type == ID else f for f in self.schema)
        whole = pa.Table.from_batches(self.decoded(plain), plain)
        frame: pd.DataFrame = whole.to_pandas(split_blocks=False, self_destruct=True)
        return frame
