"""The ids and the names of policies that this package adds. None is imported before it is used."""

import sys
from types import SimpleNamespace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from baselines.evolution.gallery import NAMES, tank_of
from gym_gridwar.policies import registry
from gym_gridwar.policies.objects import ObjectPolicy
from gym_gridwar.policies.registry import make, setting_names
from gym_gridwar.registration import register_multi_agent
from gym_gridwar.utils.checks import check_choice

__all__ = ["make", "names", "register", "setting_names"]

_MISSION = {
    "random": "baselines.policy:RandomPolicy",
    "rbp": "baselines.mission.rbp:RuleBased",
    "astar": "baselines.mission.astar:AStar",
    "ep": "baselines.mission.evolution:EP",
    "ep+": "baselines.mission.evolution:EPPlus",
    "ep+astar": "baselines.mission.evolution:Hybrid",
    "optimal": "baselines.mission.optimal:Optimal",
    "trained": "baselines.learned.policy:NetworkPolicy",
    "ppo-sensors": "baselines.learned.agents:Sensors",
}
_TANKS = {name: f"baselines.evolution.gallery:{name}" for name in NAMES} | {
    "trained": _MISSION["trained"],
    "ppo-duel": "baselines.learned.agents:Duel",
}
_ENEMIES = {
    "online-ea": "baselines.hunt.online_ea:OnlineEA",
    "exhaustive": "baselines.hunt.online_ea:Exhaustive",
    "ppo-enemy": "baselines.learned.agents:Enemy",
}
# Programs play all of `names()` in a default env, so it has none that needs the view.
_OTHERS = {
    "replan": "baselines.hunt.replanner:Replanner",
    "hybrid": _MISSION["ep+astar"],
    "ppo-view": "baselines.learned.agents:View",
    "ppo-escape": "baselines.learned.agents:Escape",
}


def names(game: str = "mission") -> list[str]:
    """The baselines that play a `game`: "mission", "tanks", "enemies" or "escape"."""
    by_game = {
        "mission": [*_MISSION],
        "tanks": ["random", *_TANKS],
        "enemies": ["random", *_ENEMIES],
        "escape": ["random", "rbp", "trained", "replan"],
    }
    return by_game[check_choice("game", game, by_game)]


class _SyncIfWrapped(EnvSpec):
    """Programs give Escape's `make_vec` wrappers, which Gymnasium refuses for a native vector env.

    It lets an id have no say in that but through this field, which is therefore None for them.
    """

    def __getattribute__(self, name: str) -> Any:
        if name == "vector_entry_point" and sys._getframe(1).f_code is gym.make_vec.__code__:
            given = sys._getframe(1).f_locals
            if given["wrappers"] or given["vector_kwargs"] or self.additional_wrappers:
                return None
        return super().__getattribute__(name)


def register() -> None:
    register_multi_agent("Enemies-v0", "baselines.enemies_v0")
    gym.registry["GridWar/Escape-v0"] = _SyncIfWrapped(
        "GridWar/Escape-v0",
        "baselines.hunt.escape:EscapeEnv",
        vector_entry_point="baselines.hunt.escape_batch:vector_env",
        order_enforce=False,
        disable_env_checker=True,
    )
    registry.POLICY_SOURCES.update(_MISSION | _TANKS | _ENEMIES | _OTHERS)
    registry.OPPONENT_SOURCES.update(registry.OPPONENT_SOURCES | _TANKS | registry.OPPONENT_SOURCES)
    registry.READERS.append(_from_file_or_genome)
    # Pickled env states of format 1 name the class by this path.
    sys.modules["baselines.adapters"] = SimpleNamespace(_DuckPolicy=ObjectPolicy)  # type: ignore[assignment]


def _from_file_or_genome(name: str) -> object:
    suffix = name.lower()[-4:]
    if suffix == ".jar":
        raise ValueError(f"{name}: a robot's jar plays only as a tank, with the engine robocode")
    if suffix == ".npz":
        return make("baselines.learned.policy:NetworkPolicy", weights=name)
    if suffix == ".zip":
        from baselines.learned.from_sb3 import load_policy

        return load_policy(name)
    return tank_of(name)
