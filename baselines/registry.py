"""Policies by name."""

import inspect
import os
from typing import Any

from baselines.adapters import adapted
from baselines.policy import Policy
from baselines.tanks.gallery import GALLERY, SOURCES
from baselines.tanks.genome import is_meant_as_genome
from gym_gridwar._util.checks import one_of
from gym_gridwar._util.lazy import import_attribute
from gym_gridwar.tanks import OPPONENTS

TRAINED = "baselines.learned.policy:Trained"
_POLICIES = {
    "random": "baselines.policy:RandomPolicy",
    "rbp": "baselines.mission.rbp:RuleBased",
    "astar": "baselines.mission.astar:AStar",
    "ep": "baselines.mission.evolution:EP",
    "ep+": "baselines.mission.evolution:EPPlus",
    "ep+astar": "baselines.mission.evolution:Hybrid",
    "optimal": "baselines.mission.optimal:Optimal",
    "trained": TRAINED,
}
_HUNTERS = {
    "online-ea": "baselines.hunt.online_ea:OnlineEA",
    "exhaustive": "baselines.hunt.online_ea:Exhaustive",
}
_HUNTED = {"replan": "baselines.hunt.replanner:Replanner"}
_ALIASES = {"hybrid": "ep+astar"}


def names(game: str = "mission") -> list[str]:
    """The names that `make` takes for the "mission", "tanks", "enemies" or "escape"."""
    by_game = {
        "mission": list(_POLICIES),
        "tanks": ["random", *GALLERY, "trained"],
        "enemies": ["random", *_HUNTERS],
        "escape": ["random", "rbp", "trained", *_HUNTED],
    }
    return by_game[one_of("game", game, by_game)]


def make(name: str, /, **settings: Any) -> Policy:
    """A new policy. `name` is one of `names()`, a genome, an .npz file, or `"module:attribute"`."""
    source = _source(name)
    if not isinstance(source, type):
        if settings:
            raise ValueError(f"{name} is not a class, so it takes no settings")
        return adapted(source)
    known = setting_names(name)
    for key in settings:
        if known is not None and key not in known:
            takes = ", ".join(known) or "none"
            raise ValueError(f"unknown setting {key!r} for {name}; it takes {takes}")
    return adapted(source(**settings))


def setting_names(name: str) -> list[str] | None:
    """The settings that a policy takes; None if it takes any."""
    source = _source(name)
    if not isinstance(source, type):
        return []
    if hasattr(source, "setting_names"):
        return list(source.setting_names)
    parameters = inspect.signature(source).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    return [parameter.name for parameter in parameters]


def is_weight_file(name: object) -> bool:
    return isinstance(name, str | os.PathLike) and str(name).lower().endswith(".npz")


def _source(name: str) -> object:
    if is_weight_file(name):
        from baselines.learned.policy import Trained

        return Trained(weights=name)
    if is_meant_as_genome(name):
        from baselines.tanks.genome_tank import GenomeTank

        return GenomeTank(name)
    if not (isinstance(name, str) and ":" in name):
        if str(name).lower() in OPPONENTS:
            raise ValueError(f"{name} is a compiled tank: use it as opponent=, or in a battle")
        sources = _POLICIES | _HUNTERS | _HUNTED | SOURCES
        known = one_of("policy", name, [*sources, *_ALIASES])
        name = sources[_ALIASES.get(known, known)]
    return import_attribute("policy", name)


def as_policy(agent: object) -> Policy:
    return make(str(agent)) if isinstance(agent, str | os.PathLike) else adapted(agent)
