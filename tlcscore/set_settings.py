"""The settings of tests against sets of genes. Light enough for `--help` to import."""

from dataclasses import dataclass

from tlcscore.settings import require


@dataclass(frozen=True)
class SetSettings:
    """Which sets are tested. Without a count of clusters, the number of genes decides it."""

    min_size: int = 10
    cluster_count: int | None = None

    def __post_init__(self) -> None:
        require(self.min_size >= 1, "min-size", self.min_size, "1 or more")
        count = self.cluster_count
        require(count is None or count >= 2, "cluster-count", count, "2 or more")
