"""The formats of `export`. Light enough for `--help` to import."""

from typing import Literal

Format = Literal["graphml", "pyscenic", "decoupler", "beeline"]

# The names under which each tool opens a file.
ENDINGS: dict[Format, tuple[str, ...]] = {
    "graphml": (".graphml", ".xml"),
    "pyscenic": (".csv", ".tsv", ".csv.gz", ".tsv.gz"),
    "decoupler": (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet"),
    "beeline": (".csv", ".tsv", ".txt"),
}
