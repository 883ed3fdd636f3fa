"""`GridWar/Enemies-v0`: a hunt with the enemies alone, while a policy drives the vehicle."""

from dataclasses import dataclass
from typing import Any

from gym_gridwar.envs.aec import AECWrapper
from gym_gridwar.envs.options import ParallelOptions
from gym_gridwar.envs.with_policies import WithPolicies
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.hunt.options import HuntOptions
from gym_gridwar.utils.options import Options, option, takes_options

__all__ = ["WithPolicies", "env", "parallel_env"]


@dataclass(frozen=True)
class EnemiesOptions(Options):
    """The option that Enemies adds to those of a hunt."""

    vehicle: Any = option("replan", "The vehicle's policy: anything that `baselines.make` takes.")


@takes_options(EnemiesOptions, HuntOptions, ParallelOptions)
def parallel_env(vehicle: object = EnemiesOptions.vehicle, **options: Any) -> WithPolicies:
    """Return the enemies' side of a hunt, in which all agents act at once."""
    hunt = HuntEnv(**options)
    if len(hunt.possible_agents) == 1:
        raise ValueError("world: there is no enemy in it, so this env would have no agent")
    enemies = WithPolicies(hunt, {"vehicle": vehicle})
    enemies.metadata["name"] = "enemies_v0"
    return enemies


@takes_options(EnemiesOptions, HuntOptions, ParallelOptions)
def env(vehicle: object = EnemiesOptions.vehicle, **options: Any) -> AECWrapper:
    """Return the enemies' side of a hunt, in which the agents take turns (AEC)."""
    return AECWrapper(parallel_env(vehicle, **options))
