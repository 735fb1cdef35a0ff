"""The file that `report` or `plot` writes."""

import os
from dataclasses import dataclass

from tlcscore.api.study import Study
from tlcscore.errors import UsageError
from tlcscore.files.atomic import Destination, atomic, is_stream


@dataclass(frozen=True)
class Drawn:
    """A destination that has been checked, and the format that its ending asks for."""

    destination: Destination
    kind: str

    @classmethod
    def of(cls, output: Destination | None, kinds: list[str], study: Study) -> "Drawn | None":
        """Refuse a bad output before any work. Standard output and pipes get the first kind."""
        if output is None:
            return None
        kind = os.fspath(output).lower().rpartition(".")[2]
        if kind not in kinds or kind == os.fspath(output).lower():
            if not is_stream(output):
                endings = " or ".join(f".{kind}" for kind in kinds)
                raise UsageError(f"{output}: the output's name must end in {endings}.")
            kind = kinds[0]
        study.check_output(output)
        return cls(output, kind)

    def write(self, content: bytes) -> None:
        with atomic(self.destination) as file:
            file.write(content)
