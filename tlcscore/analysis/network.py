"""The rows of `score`, `direct` or `modules` as edges with a sign and a strength."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tlcscore.arrow import from_numpy, to_numpy
from tlcscore.method.arrays import Bools, Floats, Ints
from tlcscore.method.pairs import all_distinct, first_mentions, pair_codes
from tlcscore.method.selection import among_least

Origin = Literal["score", "direct", "modules"]


@dataclass(frozen=True, eq=False)
class Network:
    """Edges from regulators to genes or, from `modules`, to clusters."""

    origin: Origin  # The command that wrote the table.
    regulators: pa.ChunkedArray
    targets: pa.ChunkedArray
    numbers: dict[str, Floats]  # The table's other columns.

    def __len__(self) -> int:
        return len(self.regulators)

    @cached_property
    def strength(self) -> Floats:
        """Ranks as the table does, and is never negative, since other tools take absolute values.

        For a strong pair ln(1 + exp(−σ)) is −σ. It stays positive where σ is above 0.
        """
        strength: Floats
        match self.origin:
            case "score":
                strength = np.logaddexp(0, -self.numbers["sigma"].astype(float))
            case "direct":
                strength = self.numbers["probability"]
            case "modules":
                strength = np.abs(np.log(self.numbers["p_value"].clip(min=np.finfo(float).tiny)))
        return strength

    @cached_property
    def sign(self) -> Ints:
        """1 for activation and −1 for repression."""
        return np.sign(self.numbers["effect" if self.origin == "direct" else "rho"]).astype(np.int8)

    def strongest(self, wanted: Bools, most: int | None) -> "Network":
        """The wanted edges, strongest first. Of an edge that repeats, the strongest row is kept."""
        rows = np.flatnonzero(wanted)
        first, second = (
            to_numpy(pc.index_in(ids, pc.unique(ids)), np.int64)[rows]
            for ids in (self.regulators, self.targets)
        )
        codes = pair_codes(first, second)
        if most and all_distinct(codes):
            best = among_least(-self.strength[rows], most)
            rows, codes = rows[best], codes[best]
        order = np.argsort(-self.strength[rows], kind="stable")
        rows = rows[order[first_mentions(codes[order])][:most]]
        return replace(
            self,
            regulators=self.regulators.take(from_numpy(rows)),
            targets=self.targets.take(from_numpy(rows)),
            numbers={name: values[rows] for name, values in self.numbers.items()},
        )
