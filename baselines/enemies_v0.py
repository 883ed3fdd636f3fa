"""`GridWar/Enemies-v0`: a hunt with the enemies alone, while a policy drives the vehicle."""

from typing import Any

from baselines.delegation import WithPolicies
from gym_gridwar.envs.aec import AECWrapper
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.utils.docstrings import with_options_of

__all__ = ["env", "parallel_env"]


@with_options_of(HuntEnv)
def parallel_env(vehicle: object = "replan", **options: Any) -> WithPolicies:
    """The enemies of a hunt, all acting at once.

    Args:
        vehicle: Its policy: anything that `baselines.make` takes. By default "replan".
    """
    hunt = HuntEnv(**options)
    if len(hunt.possible_agents) == 1:
        raise ValueError("world: there is no enemy in it, so this env would have no agent")
    enemies = WithPolicies(hunt, {"vehicle": vehicle})
    enemies.metadata["name"] = "enemies_v0"
    return enemies


@with_options_of(parallel_env)
def env(**options: Any) -> AECWrapper:
    """The enemies of a hunt, taking turns (AEC)."""
    return AECWrapper(parallel_env(**options))
