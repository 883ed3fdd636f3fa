"""`GridWar/Enemies-v0`: a hunt with the enemies alone, while a policy drives the vehicle."""

from typing import Any

from baselines.delegation import WithPolicies
from gym_gridwar.envs.aec import InTurns
from gym_gridwar.hunt import HuntEnv

__all__ = ["env", "parallel_env"]


def parallel_env(vehicle: object = "replan", **options: Any) -> WithPolicies:
    hunt = HuntEnv(**options)
    if len(hunt.possible_agents) == 1:
        raise ValueError("world: there is no enemy in it, so this env would have no agent")
    enemies = WithPolicies(hunt, {"vehicle": vehicle})
    enemies.metadata["name"] = "enemies_v0"
    return enemies


def env(**options: Any) -> InTurns:
    return InTurns(parallel_env(**options))
