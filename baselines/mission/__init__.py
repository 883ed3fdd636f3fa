"""The mission's algorithms, which `baselines.make` creates by name."""
