"""The public names, a line each. Run this file to rewrite `surface.txt` after adding one."""

import dataclasses
import enum
import importlib
import inspect
from pathlib import Path

import gymnasium as gym
import pettingzoo
import typer

import baselines
from baselines.cli import app
from baselines.evolution.archive import Specimen
from baselines.evolution.search import Generation
from baselines.hunt.escape import EscapeEnv
from baselines.mission.evolution import Generation as PathGeneration
from baselines.registry import setting_names
from baselines.robocode.export import Exported
from gym_gridwar.hunt.game import HuntGame
from gym_gridwar.mission.env import RandomMissionEnv
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.tanks import OPPONENTS
from gym_gridwar.tanks.game import TankGame
from gym_gridwar.tanks.replay import Difference, Replay

PINNED = Path(__file__).with_name("surface.txt")
MODULES = (
    *("gym_gridwar", "gym_gridwar.mission", "gym_gridwar.hunt", "gym_gridwar.tanks"),
    *("gym_gridwar.tanks.robots", "gym_gridwar.hunt_v0", "gym_gridwar.battle_v0"),
    *("baselines", "baselines.enemies_v0", "gym_gridwar.sb3"),
)
# Users get these from public calls, and never import them.
RESULTS = {
    "load_worlds()": WorldSet,
    "Escape-v0": EscapeEnv,
    "check_trace()": Replay,
    "check_trace().difference": Difference,
    "export()": Exported,
    "EvolvedTanks.archive[]": Specimen,
    "EvolvedTanks.history[]": Generation,
    "make('ep').history[]": PathGeneration,
}


def call(function):
    signature = inspect.signature(function)
    kept = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    return str(signature.replace(parameters=kept, return_annotation=signature.empty))


def is_ours(kind):
    return kind.__module__.partition(".")[0] in ("gym_gridwar", "baselines")


def class_lines(name, kind, made_by_users=True):
    has_fields = hasattr(kind, "_fields") or dataclasses.is_dataclass(kind)
    if issubclass(kind, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in kind)
    elif issubclass(kind, Exception):
        yield f"{name}, a {kind.__base__.__name__}"
    elif made_by_users or has_fields:
        own = has_fields or "__new__" in vars(kind)
        yield name + call(kind if own or kind.__init__ is object.__init__ else kind.__init__)
    members = {
        key: value
        for base in reversed(kind.__mro__)
        if is_ours(base)
        for key, value in vars(base).items()
        if not key.startswith("_")
    }
    for key, value in sorted(members.items()):
        if isinstance(value, property):
            yield f"{name}.{key}"
        elif inspect.isfunction(value) or isinstance(value, classmethod):
            yield f"{name}.{key}{call(getattr(kind, key))}"


def module_lines(module):
    for key in (found := importlib.import_module(module)).__all__:
        name, value = f"{module}.{key}", getattr(found, key)
        if isinstance(value, type):
            yield from class_lines(name, value)
        else:
            yield name + call(value) if callable(value) else name


def command_lines(name, command):
    for parameter in command.params:
        yield f"{name} {'/'.join(parameter.opts)} = {parameter.default}"
    for key, child in getattr(command, "commands", {}).items():
        yield f"{name} {key}"
        yield from command_lines(f"{name} {key}", child)


def lines(modules=MODULES):
    for module in modules:
        yield from module_lines(module)
    for name, kind in RESULTS.items():
        yield from class_lines(name, kind, made_by_users=False)
    yield f"options of the tank envs: {call(TankGame)}"
    yield f"options of the hunt envs: {call(HuntGame)}"
    yield f"options of MissionRandom: {call(RandomMissionEnv)}"
    for name, spec in gym.registry.items():
        if name.startswith("GridWar/"):
            yield f"gymnasium {name} {spec.kwargs}"
    for kind in ("parallel", "aec"):
        ids = getattr(pettingzoo, f"{kind}_registry")
        yield from (f"pettingzoo {kind} {name}" for name in ids if name.startswith("GridWar/"))
    for game in ("mission", "tanks", "enemies", "escape"):
        for name in baselines.names(game):
            yield f"{game} policy {name}({', '.join(setting_names(name))})"
    yield from (f"opponent {name}" for name in OPPONENTS)
    yield from command_lines("gridwar", typer.main.get_command(app))


if __name__ == "__main__":
    PINNED.write_text("\n".join(lines()) + "\n", encoding="utf-8")
