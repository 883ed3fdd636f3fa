"""Plots. They need the `plots` extra."""
