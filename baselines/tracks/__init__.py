"""Benchmark tracks: tasks with a fixed budget of steps, and reference results to compare with."""
