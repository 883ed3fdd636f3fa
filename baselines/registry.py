"""The ids and the policy names that this package adds. Each is imported only when it is used."""

from baselines.evolution.gallery import NAMES, tank_of
from gym_gridwar import registration
from gym_gridwar.policies import registry
from gym_gridwar.policies.registry import make, setting_names
from gym_gridwar.policies.stored_states import register_moved_classes
from gym_gridwar.utils.checks import check_choice

__all__ = ["make", "names", "register", "setting_names"]

_AGENTS = "baselines.learned.agents"
_MISSION = {
    "random": "baselines.policy:RandomPolicy",
    "rbp": "baselines.mission.rbp:RuleBased",
    "astar": "baselines.mission.planner:AStar",
    "ep": "baselines.mission.evolution:EP",
    "ep+": "baselines.mission.evolution:EPPlus",
    "ep+astar": "baselines.mission.evolution:Hybrid",
    "optimal": "baselines.mission.planner:Optimal",
    "mapper": "baselines.mission.mapper.policy:Mapper",
    "ppo-sensors": f"{_AGENTS}:Sensors",
    "ppo-view": f"{_AGENTS}:View",
}
_TANKS = {name: f"baselines.evolution.gallery:{name}" for name in NAMES} | {
    "trained": "baselines.learned.policy:Trained",
    "ppo-duel": f"{_AGENTS}:Duel",
    "ppo-waves": f"{_AGENTS}:Waves",
}
_ENEMIES = {
    "online-ea": "baselines.hunt.online_ea:OnlineEA",
    "exhaustive": "baselines.hunt.online_ea:Exhaustive",
    "ppo-enemy": f"{_AGENTS}:Enemy",
}
_ESCAPE = {"replan": "baselines.hunt.replanner:Replanner", "ppo-escape": f"{_AGENTS}:Escape"}
# Env states from release 0.1.0 hold pickles of these objects, under their old paths.
_MOVED_CLASSES = {
    "baselines.adapters:_DuckPolicy": "gym_gridwar.policies.objects:ObjectPolicy",
    "baselines.tanks.basic_actions:BasicActions": "baselines:BasicActions",
    "baselines.tanks.genome:Genome": "baselines:Genome",
    "baselines.tanks.genome:genome_of": "baselines.evolution.genomes.genome:genome_of",
    "baselines.tanks.genome_tank:GenomeTank": "baselines:GenomeTank",
    "baselines.tanks.gp.program:_restored": "baselines.evolution.gp.program:_restored",
    "baselines.tanks.playing.program_tank:ProgramTank": "baselines.evolution.gp.tank:ProgramTank",
}


def names(game: str = "mission") -> list[str]:
    """Return the baselines that play a `game`: "mission", "tanks", "enemies" or "escape".

    A policy's `env_options` say which options it needs, such as `observation="view"`.
    """
    by_game = {
        "mission": [*_MISSION],
        "tanks": ["random", *_TANKS],
        "enemies": ["random", *_ENEMIES],
        "escape": ["random", "rbp", "ppo-sensors", *_ESCAPE],
    }
    return by_game[check_choice("game", game, by_game)]


def register() -> None:
    registration.register("Escape-v0", "baselines.hunt.escape:Escape")
    registration.register_multi_agent("Enemies-v0", "baselines.enemies_v0")
    registry.POLICY_SOURCES.update(_MISSION | _TANKS | _ENEMIES | _ESCAPE)
    registry.POLICY_SOURCES["hybrid"] = _MISSION["ep+astar"]
    for name, source in _TANKS.items():
        registry.OPPONENT_SOURCES.setdefault(name, source)
    registry.READERS.append(_from_file_or_genome)
    old_packages = "baselines.tanks", "baselines.tanks.gp", "baselines.tanks.playing"
    register_moved_classes(_MOVED_CLASSES, *old_packages)


def _from_file_or_genome(name: str) -> object:
    suffix = name.lower()[-4:]
    if suffix == ".jar":
        raise ValueError(f"{name}: a robot's jar plays only as a tank, with the engine robocode")
    if suffix == ".npz":
        return make(_TANKS["trained"], weights=name)
    if suffix == ".zip":
        from baselines.learned.from_sb3 import load_policy

        return load_policy(name)
    return tank_of(name)
