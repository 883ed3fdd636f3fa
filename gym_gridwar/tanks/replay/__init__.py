"""Checks the engine against recordings of real Robocode."""

from gym_gridwar.tanks.replay.comparison import Difference, Replay, check_trace

__all__ = ["Difference", "Replay", "check_trace"]
