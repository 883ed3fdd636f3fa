"""Compiled environments for two action games. Importing this package registers their ids."""

from gym_gridwar.errors import (
    EpisodeOverError,
    HookError,
    MissingExtraError,
    SearchLimitError,
    WorldError,
)
from gym_gridwar.layout import Layout
from gym_gridwar.policies import stored_states as _stored_states  # noqa: F401 (for old pickles)
from gym_gridwar.policies.driver import Driver
from gym_gridwar.policies.policy import BatchPolicy, Policy
from gym_gridwar.registration import make_batch, register_ids
from gym_gridwar.tanks import opponents as _opponents  # noqa: F401 (it registers their names)

__version__ = "0.2.0"
__all__ = [
    "BatchPolicy",
    "Driver",
    "EpisodeOverError",
    "HookError",
    "Layout",
    "MissingExtraError",
    "Policy",
    "SearchLimitError",
    "WorldError",
    "make_batch",
]

register_ids()
