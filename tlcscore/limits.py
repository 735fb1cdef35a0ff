"""The largest inputs that are accepted, set well above what experiments produce."""

MAX_GENES = 500_000
MAX_SAMPLES = 20_000
MAX_VALUES = 200_000_000  # genes × samples
MAX_LAGS = 256
MAX_WINDOW_VALUES = 2_000_000_000  # genes × points over all lags, held as float32
