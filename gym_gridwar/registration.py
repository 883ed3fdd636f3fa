"""Registers the ids. The entry points are strings, so that registering imports no Numba."""

from pkgutil import resolve_name
from typing import Any

import gymnasium as gym
import pettingzoo

from gym_gridwar.utils.checks import check_choice

BATCHES = {
    "GridWar/Hunt-v0": "gym_gridwar.hunt.env:HuntVectorEnv",
    "GridWar/Battle-v1": "gym_gridwar.tanks.battle.env:BattleVectorEnv",
}


def register_ids() -> None:
    mission = "gym_gridwar.mission.env:Mission"
    for name, world in {"": "paper", "15": "m15", "30": "m30", "50": "m50", "Hard": "hard"}.items():
        register(f"Mission{name}-v0", mission, world=world)
    register("MissionRandom-v0", mission, split="train")

    duel = "gym_gridwar.tanks.env:Duel"
    register("Duel-v1", duel)
    register("DuelDiscrete-v1", duel, actions="discrete")
    register("DuelMultiDiscrete-v1", duel, actions="multidiscrete")
    register("Melee-v1", "gym_gridwar.tanks.env:Melee", observation="contacts")

    register_multi_agent("Hunt-v0", "gym_gridwar.hunt_v0")
    register_multi_agent("Battle-v1", "gym_gridwar.battle_v1")


def register(name: str, class_prefix: str, **kwargs: Any) -> None:
    """Register the classes whose paths are `class_prefix` followed by "Env" and "VectorEnv"."""
    gym.register(
        f"GridWar/{name}",
        entry_point=f"{class_prefix}Env",
        vector_entry_point=f"{class_prefix}VectorEnv",
        kwargs=kwargs,
        # The envs check their own input and call order, at a fraction of these wrappers' cost.
        order_enforce=False,
        disable_env_checker=True,
    )


def register_multi_agent(name: str, module: str) -> None:
    pettingzoo.register("parallel", f"GridWar/{name}", f"{module}:parallel_env")
    pettingzoo.register("aec", f"GridWar/{name}", f"{module}:env")


def make_batch(env_id: str, num_envs: int = 1, **options: Any) -> Any:
    """Return a batch of a multi-agent env, with arrays of shape (envs, agents, ...).

    See docs/environments/common.md.

    Args:
        env_id: "GridWar/Hunt-v0" or "GridWar/Battle-v1".
        num_envs: The number of envs.
        **options: Those of `HuntVectorEnv` or `BattleVectorEnv`.
    """
    entry_point = BATCHES[check_choice("multi-agent id", env_id, BATCHES)]
    return resolve_name(entry_point)(num_envs, **options)
