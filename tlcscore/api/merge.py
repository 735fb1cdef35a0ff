"""`merge`: the parts of a job array as one table."""

from collections.abc import Iterable
from typing import Unpack

from tlcscore.api.frames import returns_frame
from tlcscore.api.options import RowOptions, given, updated
from tlcscore.api.score import SCHEMA, require_tfs
from tlcscore.files.atomic import Destination
from tlcscore.files.parts import Parts
from tlcscore.files.result import Result
from tlcscore.method.merging import merged_rows
from tlcscore.method.runner import Runner
from tlcscore.settings import RowFilter, Running


class MergeOptions(RowOptions, total=False):
    threads: int | None


@returns_frame
def merge(parts: Iterable[Destination], **options: Unpack[MergeOptions]) -> Result:
    """Join the Parquet parts of `score --shard` into the DataFrame that one `score` gives.

    q is computed over all pairs, and then `top`, `max_p` and `max_q` choose the rows.

    >>> import tlcscore
    >>> data = tlcscore.simulate(gene_count=60, tf_count=5)
    >>> inputs = data.expression, data.samples
    >>> for i in 1, 2:
    ...     part = tlcscore.score.stream(*inputs, tfs=data.tfs, shard=f"{i}/2")
    ...     tlcscore.write_table(part, f"part{i}.parquet")
    >>> tlcscore.merge(["part1.parquet", "part2.parquet"]).shape
    (295, 9)
    """
    values = given(options, MergeOptions)
    rows, threads = updated(RowFilter(), values), Runner.of(updated(Running(), values)).threads
    run = Parts.of(list(parts))
    if rows.max_q:
        require_tfs(run.provenance["excludes_tfs"])
    batches = merged_rows(run.batches(["p_matched"]), run.batches(), rows, threads)
    return Result(SCHEMA, batches, run.provenance, threads)
