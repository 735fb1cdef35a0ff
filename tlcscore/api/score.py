"""`score`: θ, ξ, σ and P for each pair."""

import re
from typing import Unpack

import pyarrow as pa

from tlcscore.api.frames import returns_frame
from tlcscore.api.options import PairOptions, RowOptions, ScoringOptions, given, updated
from tlcscore.api.study import Study
from tlcscore.errors import UsageError
from tlcscore.files.reader import Source
from tlcscore.files.result import ID, Result
from tlcscore.method.model import digest
from tlcscore.method.scores import part_rows, score_rows
from tlcscore.settings import RowFilter

SCHEMA = pa.schema(
    {
        "tf": ID,
        "target": ID,
        "theta": pa.float64(),
        "rho": pa.float32(),
        "xi": pa.float64(),
        "sigma": pa.float32(),
        "p_tlc": pa.float32(),
        "p_matched": pa.float32(),
        "q_value": pa.float32(),
    }
)


class ScoreOptions(ScoringOptions, PairOptions, RowOptions, total=False):
    shard: str | None


@returns_frame
def score(
    expression: Source, samples: Source | None = None, **options: Unpack[ScoreOptions]
) -> Result:
    """Test each pair of a TF and a target for time-lagged correlation.

    `expression` and `samples` are paths or DataFrames. The keywords are the options of
    `tlcscore score`, with `_` for `-`; lists of ids or pairs may stand for files. Without `null`,
    the null is fitted first.

    Returns a DataFrame of `tf target theta rho xi sigma p_tlc p_matched q_value`. Rank by `sigma`,
    and decide by `p_matched`.

    >>> import tlcscore
    >>> data = tlcscore.simulate()
    >>> best = tlcscore.score(data.expression, data.samples, tfs=data.tfs, top=10)
    >>> len(best.merge(data.network)) >= 8
    True
    """
    values = given(options, ScoreOptions)
    rows = updated(RowFilter(), values)
    shard = _parse_shard(values["shard"], rows) if "shard" in values else None
    study = Study(expression, samples, values)
    if rows.max_q:
        saved = study.saved and study.saved.model.null
        require_tfs(saved.excludes_tfs if saved else {"tfs", "pairs", "null_pairs"} & set(values))

    pairs = study.pairs
    null, significance = study.significance(study.tfs)
    correlator = study.correlator(pairs)
    provenance = {
        "null": digest(null.joint.count, null.joint.level),
        "excludes_tfs": null.excludes_tfs,
        "pairs": digest(*pairs.genes(slice(None))),
    }
    if shard is None:
        batches = score_rows(correlator, significance, rows, study.runner)
        return study.pair_table(SCHEMA, batches, **provenance)

    number, total = shard
    blocks = pairs.blocks()
    own = blocks[len(blocks) * (number - 1) // total : len(blocks) * number // total]
    batches = part_rows(correlator, significance, own, study.runner)
    schema = SCHEMA.remove(SCHEMA.get_field_index("q_value"))
    return study.pair_table(schema, batches, **provenance, shard=number, shards=total)


def require_tfs(null_excludes_tfs: object) -> None:
    """Refuse a limit on q where the null holds the very pairs that are tested."""
    if not null_excludes_tfs:
        raise UsageError(
            "--max-q needs a null that was fitted with a TF list: without one, P is only a rank "
            "and q is about 1. Add --tfs, or use --top."
        )


def _parse_shard(text: str, rows: RowFilter) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard must be I/N with I from 1 to N, such as 2/8, not {text!r}.")
    if rows != RowFilter():
        raise UsageError("A part holds all its rows. Give --top, --max-p and --max-q to merge.")
    return int(match[1]), int(match[2])
