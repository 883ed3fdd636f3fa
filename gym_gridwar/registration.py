"""The ids. Entry points are strings, so that registering imports no Numba."""

from typing import Any

import gymnasium as gym


def register_ids() -> None:
    _register("Mission", "mission.env:Mission", world="paper")
    for size in (15, 30, 50):
        _register(f"Mission{size}", "mission.env:Mission", world=f"m{size}")
    _register("MissionHard", "mission.env:Mission", world="hard")
    _register("MissionRandom", "mission.env:RandomMission")
    _register("Duel", "tanks.env:Duel")
    _register("DuelDiscrete", "tanks.env:Duel", actions="discrete")
    _register("DuelMultiDiscrete", "tanks.env:Duel", actions="multidiscrete")
    _register("Melee", "tanks.env:Melee", observation="contacts")


def _register(name: str, stem: str, **kwargs: Any) -> None:
    gym.register(
        f"GridWar/{name}-v0",
        entry_point=f"gym_gridwar.{stem}Env",
        vector_entry_point=f"gym_gridwar.{stem}VectorEnv",
        kwargs=kwargs,
        # The envs check their own input and call order, at a fraction of these wrappers' cost.
        order_enforce=False,
        disable_env_checker=True,
    )
