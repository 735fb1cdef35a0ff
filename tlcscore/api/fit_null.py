"""`fit-null`: the null model, to score with later."""

from typing import Unpack

from tlcscore.api.options import FitOptions, StudyOptions, given
from tlcscore.api.study import Study
from tlcscore.files.reader import Source
from tlcscore.method.model import NullModel


class FitNullOptions(StudyOptions, FitOptions, total=False):
    pass


def fit_null(
    expression: Source, samples: Source | None = None, **options: Unpack[FitNullOptions]
) -> NullModel:
    """Fit the distribution of lagged correlations among pairs whose first gene is not a TF.

    The keywords are the options of `tlcscore fit-null`. Pass the model as `null` to other
    functions, or store it with `save_null`. It holds no prior, so any prior can be used with it.

    >>> import tlcscore
    >>> data = tlcscore.simulate()
    >>> tlcscore.fit_null(data.expression, data.samples, tfs=data.tfs)
    <NullModel: 300 genes, 9 lags, 83,720 null pairs>
    """
    study = Study(expression, samples, given(options, FitNullOptions))
    model = study.model()
    study.write_skipped()
    return model
