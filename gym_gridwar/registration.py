"""The ids. Entry points are strings, so that registering imports no Numba."""

from pkgutil import resolve_name
from typing import Any

import gymnasium as gym
import pettingzoo

from gym_gridwar._util.checks import one_of

BATCHES = {
    "GridWar/Hunt-v0": "gym_gridwar.hunt.env:HuntVectorEnv",
    "GridWar/Battle-v0": "gym_gridwar.tanks.battle.env:BattleVectorEnv",
}


def register_ids() -> None:
    sets = {"": "paper", "15": "m15", "30": "m30", "50": "m50", "Hard": "hard"}
    for name, world in sets.items():
        _register(f"Mission{name}", "mission.env", "make_mission", "make_missions", world=world)
    _register("MissionRandom", "mission.env", "RandomMissionEnv", "RandomMissionVectorEnv")
    duel = "tanks.env", "DuelEnv", "DuelVectorEnv"
    _register("Duel", *duel)
    _register("DuelDiscrete", *duel, actions="discrete")
    _register("DuelMultiDiscrete", *duel, actions="multidiscrete")
    _register("Melee", "tanks.env", "MeleeEnv", "MeleeVectorEnv", observation="contacts")
    register_multi_agent("Hunt", "gym_gridwar.hunt_v0")
    register_multi_agent("Battle", "gym_gridwar.battle_v0")


def register_multi_agent(name: str, module: str) -> None:
    pettingzoo.register("parallel", f"GridWar/{name}-v0", f"{module}:parallel_env")
    pettingzoo.register("aec", f"GridWar/{name}-v0", f"{module}:env")


def make_batch(env_id: str, num_envs: int = 1, **options: Any) -> Any:
    """A multi-agent env in bulk, with arrays of (envs, agents, ...). See docs/multi-agent.md.

    Args:
        env_id: "GridWar/Hunt-v0" or "GridWar/Battle-v0".
        num_envs: How many games there are.
        **options: `autoreset_mode`, `max_cycles`, `num_threads`, `copy` and `render_mode`. A hunt
            also takes `world`, `case`, `level`, `enemy_pace`, `enemy_actions`,
            `enemy_observation`, `observation`, `view_radius`, `reward`, `can_wait` and
            `world_weights`, as in `HuntVectorEnv`.
            A battle takes `tanks`, `actions`, `observation`, `reward`,
            `lock_radar`, `frame_skip`, `max_ticks`, `field`, `cooling` and `inactivity`,
            as in `BattleVectorEnv`.
    """
    make = resolve_name(BATCHES[one_of("multi-agent id", env_id, BATCHES)])
    return make(num_envs, **options)


def _register(name: str, module: str, single: str, batch: str, **kwargs: Any) -> None:
    gym.register(
        f"GridWar/{name}-v0",
        entry_point=f"gym_gridwar.{module}:{single}",
        vector_entry_point=f"gym_gridwar.{module}:{batch}",
        kwargs=kwargs,
        # The envs check their own input and call order, at a fraction of these wrappers' cost.
        order_enforce=False,
        disable_env_checker=True,
    )
