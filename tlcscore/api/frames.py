"""One definition serves both the command line, which streams, and Python, which wants a frame."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, cast

from tlcscore.files.result import Result

if TYPE_CHECKING:
    import pandas as pd

Arguments = ParamSpec("Arguments")


class TableFunction(Protocol[Arguments]):
    """Returns a DataFrame. Its `stream` takes the same arguments, and gives the rows in batches."""

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> "pd.DataFrame": ...

    def stream(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result: ...


def returns_frame(stream: Callable[Arguments, Result]) -> TableFunction[Arguments]:
    """Make a function that returns a `Result` return a DataFrame."""

    @wraps(stream)
    def framed(*args: Any, **kwargs: Any) -> "pd.DataFrame":
        return stream(*args, **kwargs).to_frame()

    shown = signature(stream).replace(return_annotation="pandas.DataFrame")
    vars(framed).update(stream=stream, __signature__=shown)
    return cast(TableFunction[Arguments], framed)
