"""A null that was fitted earlier, and so has settled its own settings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from tlcscore.errors import UsageError
from tlcscore.files.model import load_null
from tlcscore.method.model import NullModel


@dataclass(frozen=True, eq=False)
class Saved:
    """The model that the option `null` gives."""

    model: NullModel
    name: str  # For messages.

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Saved | None":
        """Open the model, if one is given, and refuse options that contradict it."""
        if (null := options.get("null")) is None:
            return None
        saved = (
            cls(null, "The model")
            if isinstance(null, NullModel)
            else cls(load_null(null), str(null))
        )
        if "null_pairs" in options:
            raise UsageError("--null is already fitted. Leave out --null-pairs or --null.")
        for name, fitted in asdict(saved.model.null.settings).items():
            if options.get(name, fitted) != fitted:
                option = f"--{name.replace('_', '-')}"
                value = ",".join(f"{lag:g}" for lag in fitted) if name == "lags" else fitted
                raise UsageError(
                    f"{saved.name} was fitted with {option} {value}. Leave out {option}, or fit "
                    "the null again."
                )
        return saved
