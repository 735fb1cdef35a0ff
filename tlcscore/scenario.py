"""The settings of a simulated experiment. Light enough for `--help` to import."""

import math
from dataclasses import dataclass
from itertools import pairwise

from tlcscore.limits import MAX_GENES, MAX_SAMPLES, MAX_VALUES
from tlcscore.settings import require

MAX_MINUTES = 10_080  # A week, simulated minute by minute.


@dataclass(frozen=True)
class Scenario:
    """The size of the network, and how it is sampled. Each series is another stimulus."""

    gene_count: int = 300  # The TFs included.
    tf_count: int = 20
    series: int = 6
    times: tuple[float, ...] = (0, 10, 20, 30, 40, 60, 80, 100, 120, 150, 180, 210, 240)
    replicates: int = 2
    noise: float = 0.2  # The standard deviation of one measurement, in log2 units.
    seed: int = 0
    active: float = 0.4  # The share of the TFs that have targets.
    regulated: float = 0.5  # The share of the genes that have a regulator.

    def __post_init__(self) -> None:
        require(
            2 <= self.gene_count <= MAX_GENES,
            "gene-count",
            self.gene_count,
            f"from 2 to {MAX_GENES:,}",
        )
        require(
            1 <= self.tf_count <= self.gene_count,
            "tf-count",
            self.tf_count,
            "from 1 to the number of genes",
        )
        require(self.series >= 1, "series", self.series, "1 or more")
        require(self.replicates >= 1, "replicates", self.replicates, "1 or more")
        require(
            len(self.times) >= 2
            and all(0 <= early < late <= MAX_MINUTES for early, late in pairwise(self.times)),
            "times",
            self.times,
            f"two or more ascending times from 0 to {MAX_MINUTES:,} min",
        )
        most = min(MAX_SAMPLES, MAX_VALUES // self.gene_count)
        samples = self.series * len(self.times) * self.replicates
        require(samples <= most, "series × --times × --replicates", samples, f"at most {most:,}")
        require(0 <= self.noise < math.inf, "noise", self.noise, "0 or more")
        require(self.seed >= 0, "seed", self.seed, "0 or more")
        require(0 <= self.active <= 1, "active", self.active, "from 0 to 1")
        require(0 <= self.regulated <= 1, "regulated", self.regulated, "from 0 to 1")
