"""Compiled environments for two action games. Importing this package registers their ids."""

from gym_gridwar.errors import EpisodeOverError, MissingExtraError, SearchLimitError, WorldError
from gym_gridwar.layout import Layout
from gym_gridwar.registration import make_batch, register_ids

__version__ = "0.1.0"
__all__ = [
    "EpisodeOverError",
    "Layout",
    "MissingExtraError",
    "SearchLimitError",
    "WorldError",
    "make_batch",
]

register_ids()
