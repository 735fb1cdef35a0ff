"""A simulation as a folder of files."""

from pathlib import Path
from typing import TYPE_CHECKING

from tlcscore.errors import InputError
from tlcscore.files.atomic import Destination, atomic, check_outputs
from tlcscore.files.result import Result
from tlcscore.files.writer import write_table

if TYPE_CHECKING:
    from tlcscore.analysis.simulation import Simulation

_TABLES = {"expression": "expression.csv", "samples": "samples.csv", "network": "network.csv"}
_LABEL = b"""# Simulated data

`tlcscore simulate` wrote these files. They are not measurements.

| File | Content |
|---|---|
| `expression.csv` | Log2 expression, with genes in rows |
| `samples.csv` | The series, time in minutes and replicate of each sample |
| `tfs.txt` | The transcription factors, some of which regulate nothing |
| `network.csv` | The true edges, each with its sign and its delay in minutes |
"""


def write_simulation(simulation: "Simulation", destination: Destination) -> None:
    """Write the files. Only those of an earlier simulation are replaced, never a user's own."""
    folder = Path(destination)
    label, tfs = folder / "README.md", folder / "tfs.txt"
    paths = [label, tfs, *(folder / name for name in _TABLES.values())]
    simulated = label.is_file() and label.read_bytes().startswith(_LABEL.splitlines()[0])
    if not simulated and (held := [path.name for path in paths if path.exists()]):
        raise InputError(
            f"{folder} already holds {held[0]}, of no simulation. Choose a new folder."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {error.strerror}. Choose another name.") from error
    check_outputs(paths)
    for path, text in (label, _LABEL), (tfs, "\n".join([*simulation.tfs, ""]).encode()):
        with atomic(path) as file:
            file.write(text)
    for table, name in _TABLES.items():
        write_table(Result.of(getattr(simulation, table)), folder / name)
