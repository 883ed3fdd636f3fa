"""The ids. Entry points are strings, so that registering imports no Numba."""

from pkgutil import resolve_name
from typing import Any

import gymnasium as gym
import pettingzoo

from gym_gridwar.utils.checks import check_choice

TANKS_V1 = {"reward": "victory"}  # All that sets them apart from the -v0 ids.
BATCHES: dict[str, tuple[str, dict[str, str]]] = {
    "GridWar/Hunt-v0": ("gym_gridwar.hunt.env:HuntVectorEnv", {}),
    "GridWar/Battle-v0": ("gym_gridwar.tanks.battle.env:BattleVectorEnv", {}),
    "GridWar/Battle-v1": ("gym_gridwar.tanks.battle.env:BattleVectorEnv", TANKS_V1),
}


def register_ids() -> None:
    sets = {"": "paper", "15": "m15", "30": "m30", "50": "m50", "Hard": "hard"}
    for name, world in sets.items():
        _register(f"Mission{name}-v0", "mission.env", "make_mission", "make_missions", world=world)
    _register("MissionRandom-v0", "mission.env", "RandomMissionEnv", "RandomMissionVectorEnv")
    duel = "tanks.env", "DuelEnv", "DuelVectorEnv"
    melee = "tanks.env", "MeleeEnv", "MeleeVectorEnv"
    for version, own in enumerate([{}, TANKS_V1]):
        _register(f"Duel-v{version}", *duel, **own)
        _register(f"DuelDiscrete-v{version}", *duel, actions="discrete", **own)
        _register(f"DuelMultiDiscrete-v{version}", *duel, actions="multidiscrete", **own)
        _register(f"Melee-v{version}", *melee, observation="contacts", **own)
        register_multi_agent(f"Battle-v{version}", f"gym_gridwar.battle_v{version}")
    register_multi_agent("Hunt-v0", "gym_gridwar.hunt_v0")


def register_multi_agent(name: str, module: str) -> None:
    pettingzoo.register("parallel", f"GridWar/{name}", f"{module}:parallel_env")
    pettingzoo.register("aec", f"GridWar/{name}", f"{module}:env")


def make_batch(env_id: str, num_envs: int = 1, **options: Any) -> Any:
    """A multi-agent env in bulk, with arrays of (envs, agents, ...). See docs/multi-agent.md.

    Args:
        env_id: "GridWar/Hunt-v0", "GridWar/Battle-v1" or "GridWar/Battle-v0".
        num_envs: How many games there are.
        **options: `autoreset_mode`, `max_cycles`, `num_threads`, `copy` and `render_mode`. A hunt
            also takes `world`, `case`, `level`, `enemy_pace`, `enemy_actions`,
            `enemy_observation`, `observation`, `view_radius`, `reward`, `can_wait` and
            `world_weights`, as in `HuntVectorEnv`.
            A battle takes `tanks`, `actions`, `observation`, `reward`,
            `lock_radar`, `frame_skip`, `max_ticks`, `field`, `cooling` and `inactivity`,
            as in `BattleVectorEnv`.
    """
    source, defaults = BATCHES[check_choice("multi-agent id", env_id, BATCHES)]
    return resolve_name(source)(num_envs, **defaults | options)


def _register(name: str, module: str, single: str, batch: str, **kwargs: Any) -> None:
    gym.register(
        f"GridWar/{name}",
        entry_point=f"gym_gridwar.{module}:{single}",
        vector_entry_point=f"gym_gridwar.{module}:{batch}",
        kwargs=kwargs,
        # The envs check their own input and call order, at a fraction of these wrappers' cost.
        order_enforce=False,
        disable_env_checker=True,
    )
