"""`plot`: the figure of one pair."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Literal, Unpack

from tlcscore.analysis.pair_evidence import PairEvidence
from tlcscore.api.drawn import Drawn
from tlcscore.api.options import ScoringOptions, given
from tlcscore.api.study import Study
from tlcscore.errors import InputError, some
from tlcscore.files.atomic import Destination
from tlcscore.files.reader import Source, source_name
from tlcscore.settings import require, require_choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger("tlcscore")

Density = Literal["kde", "histogram"]


@dataclass(frozen=True, eq=False)
class PairPlot:
    """A matplotlib figure, and the numbers in it."""

    figure: "Figure"
    evidence: PairEvidence


def plot(
    expression: Source,
    samples: Source | None = None,
    *,
    pair: Sequence[str],
    output: Destination | None = None,
    density: Density = "kde",
    **options: Unpack[ScoringOptions],
) -> PairPlot:
    """Draw the evidence for one regulator and one target.

    The keywords are the options of `tlcscore plot`. `output` may end in .png, .svg or .pdf. The
    result has the matplotlib `figure`, and as `evidence` the numbers that it shows.

    >>> import tlcscore
    >>> data = tlcscore.simulate()
    >>> drawn = tlcscore.plot(
    ...     data.expression, data.samples, tfs=data.tfs, pair=("TF01", "TF02"), output="pair.svg"
    ... )
    >>> drawn.evidence.theta, [found.unit for found in drawn.evidence.bootstraps]
    (30.0, ['replicates', 'series'])
    """
    distinct = not isinstance(pair, str) and len(pair) == len(set(pair)) == 2
    require(distinct, "pair", pair, "two different ids, a regulator and its target")
    require_choice("density", density, Density)
    study = Study(expression, samples, given(options, ScoringOptions))
    file = Drawn.of(output, ["svg", "png", "pdf"], study)
    rows = [_row_of(str(gene), study) for gene in pair]
    null, significance = study.significance(study.tfs)
    if null.excludes_tfs and rows[0] in null.regulators:
        log.warning("%s is in the null as a non-TF gene. If it is a TF, add it to --tfs.", pair[0])
    evidence = PairEvidence.of(study.courses, rows, null, significance)
    study.write_skipped()

    # matplotlib takes half a second to load, which a refusal should not wait for.
    from tlcscore.plots.pair import draw_pair, summary
    from tlcscore.plots.style import expression_unit, render

    figure = draw_pair(evidence, expression_unit(study.preparation), density == "histogram")
    if file:
        file.write(render(figure, file.kind))
    log.info("%s to %s: %s.", *pair, summary(evidence))
    return PairPlot(figure, evidence)


def _row_of(gene: str, study: Study) -> int:
    genes, skipped = study.courses.genes.tolist(), study.courses.skipped
    if gene in genes:
        return int(genes.index(gene))
    if gene in skipped:
        raise InputError(
            f"--pair: {some([gene])} was skipped as {skipped[gene]}. Choose another gene."
        )
    folded = {known.casefold(): known for known in sorted(study.matcher.known)}
    nearest = [folded[key] for key in get_close_matches(gene.casefold(), folded, 4, 0.5)]
    raise InputError(
        f"--pair: {some([gene])} is not a gene of {source_name(study.expression)}. "
        + (
            f"The nearest ids are {some(nearest)}."
            if nearest
            else f"No id is like it: use one such as {some(genes[:3])}."
        )
    )
