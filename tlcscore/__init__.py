"""Find gene regulators in expression time courses by time-lagged correlation."""
