"""`prior`: how much each lag counts."""

from dataclasses import asdict
from typing import Unpack

from tlcscore.api.frames import returns_frame
from tlcscore.api.options import LagOptions, PriorOptions, given, updated
from tlcscore.api.saved import Saved
from tlcscore.files.result import Result
from tlcscore.method.prior import LagEvidence, lag_given_regulated, lag_mass
from tlcscore.settings import NullSettings, Prior
from tlcscore.version import __version__


class LagPriorOptions(LagOptions, PriorOptions, total=False):
    pass


@returns_frame
def prior(**options: Unpack[LagPriorOptions]) -> Result:
    """Tabulate the prior on the delay of a true interaction.

    The keywords are the options of `tlcscore prior`. Returns a DataFrame of
    `lag mass p_lag_regulated`, and with `null` also `p_lag_null p_lag r`.

    >>> import tlcscore
    >>> tlcscore.prior()["mass"].round(3).tolist()
    [0.0, 0.006, 0.076, 0.205, 0.26, 0.212, 0.13, 0.065, 0.028]
    """
    values = given(options, LagPriorOptions)
    settings, saved = updated(Prior(), values), Saved.of(values)
    lags = (saved.model.null.settings if saved else updated(NullSettings(), values)).lags
    columns = {
        "lag": lags,
        "mass": lag_mass(lags, settings),
        "p_lag_regulated": lag_given_regulated(lags, settings),
    }
    if saved:
        evidence = LagEvidence.of(lags, saved.model.null.lag_counts, settings)
        columns |= {
            "p_lag_null": evidence.given_null,
            "p_lag": evidence.marginal,
            "r": evidence.ratio,
        }
    return Result.of(columns, {"version": __version__, "settings": asdict(settings)})
