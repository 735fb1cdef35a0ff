"""`simulate`: a time course whose network is known."""

from collections.abc import Iterable
from typing import TypedDict, Unpack

from tlcscore.analysis import simulation
from tlcscore.api.options import given
from tlcscore.limits import MAX_SAMPLES
from tlcscore.scenario import Scenario
from tlcscore.settings import parse_times


class SimulateOptions(TypedDict, total=False):
    gene_count: int
    tf_count: int
    series: int
    times: str | Iterable[float]
    replicates: int
    noise: float
    active: float
    regulated: float
    seed: int


def simulate(**options: Unpack[SimulateOptions]) -> simulation.Simulation:
    """Simulate transcription and decay in a random network, under several stimuli.

    The keywords are the options of `tlcscore simulate`. The result has the DataFrames
    `expression`, `samples` and `network`, and the list `tfs`.

    >>> import tlcscore
    >>> data = tlcscore.simulate(gene_count=100, tf_count=10, series=1, times="0:2h:20")
    >>> data.expression.shape, list(data.network)
    ((100, 15), ['tf', 'target', 'sign', 'delay'])
    """
    values = given(options, SimulateOptions)
    if "times" in values:
        values["times"] = parse_times(values["times"], "times", MAX_SAMPLES)
    return simulation.simulate(Scenario(**values))
