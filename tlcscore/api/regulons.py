"""`regulons`: each TF against its own set of candidate targets."""

from typing import Unpack

import numpy as np

from tlcscore.api.frames import returns_frame
from tlcscore.api.options import given
from tlcscore.api.sets import SetOptions, SetStudy
from tlcscore.arrow import from_strings
from tlcscore.files.genesets import SetSource
from tlcscore.files.reader import Source, source_name
from tlcscore.files.result import Result


@returns_frame
def regulons(
    expression: Source,
    samples: Source | None = None,
    *,
    regulons: SetSource,
    **options: Unpack[SetOptions],
) -> Result:
    """Test whether each TF leads its candidate targets more than genes that are no TFs do.

    `regulons` is a table of pairs, GMT or FIMO's output, or a mapping from TFs to their targets.
    The other keywords are the options of `tlcscore regulons`, with `_` for `-`.

    Returns a DataFrame of `tf size theta rho effect p_value q_value`, best first.

    >>> import tlcscore
    >>> data = tlcscore.simulate()
    >>> found = tlcscore.regulons(data.expression, data.samples, regulons=data.network)
    >>> list(found), bool(found.q_value[0] < 0.05)
    (['tf', 'size', 'theta', 'rho', 'effect', 'p_value', 'q_value'], True)
    """
    study = SetStudy(expression, samples, given(options, SetOptions) | {"regulons": regulons})
    regulators, every = study.regulons(regulons)
    sets = study.large(every, source_name(regulons), "regulon")
    tfs = regulators[every.sizes >= study.set_settings.min_size]
    found = study.set_test(regulators).run(tfs, sets.members)
    effect = found.effect.diagonal()
    columns = {
        "tf": from_strings(sets.names),
        "size": sets.sizes,
        "theta": found.theta.diagonal(),
        "rho": found.rho.diagonal(),
        "effect": effect.astype(np.float32),
        "p_value": found.p_value.diagonal().astype(np.float32),
    }
    return study.ranked(columns, effect, "regulon")
