"""`help()` on a public class or function tells of every option, those behind `**options` too."""

import enum
import importlib
import importlib.util
import inspect
import re

import pytest
from promises import surface

import baselines
from baselines.hunt.escape import EscapeEnv
from baselines.registry import setting_names
from baselines.studies import mission, online, tanks
from gym_gridwar import hunt
from gym_gridwar.hunt.game import HuntGame
from gym_gridwar.mission.env import MissionEnv, RandomMissionEnv
from gym_gridwar.tanks import BattleEnv, BattleVectorEnv, MeleeEnv, MeleeVectorEnv
from gym_gridwar.tanks.game import TankGame

HAS_SB3 = importlib.util.find_spec("stable_baselines3")
PUBLIC = {"EscapeEnv": EscapeEnv, "RandomMissionEnv": RandomMissionEnv} | {
    f"{module.__name__}.{name}".rpartition("gym_gridwar.")[2]: value
    for module in (importlib.import_module(m) for m in surface.MODULES if HAS_SB3 or "sb3" not in m)
    for name in module.__all__
    if callable(value := getattr(module, name))
}


def options(*takers, but=""):
    every = (each for taker in takers for each in inspect.signature(taker).parameters.values())
    return {each.name for each in every if each.kind is not each.VAR_KEYWORD} - {*but.split()}


HUNT = options(hunt.HuntEnv, HuntGame)
BATTLE = options(BattleEnv, TankGame, but="opponents rounds engine")
GAMES = "mission", "tanks", "enemies", "escape"
PASSED_ON = {
    **dict.fromkeys(["hunt.HuntEnv", "hunt.HuntVectorEnv", "EscapeEnv"], HUNT),
    **dict.fromkeys(["hunt_v0.env", "hunt_v0.parallel_env"], HUNT),
    **dict.fromkeys(["baselines.enemies_v0.env", "baselines.enemies_v0.parallel_env"], HUNT),
    **dict.fromkeys(["tanks.BattleEnv", "tanks.BattleVectorEnv"], BATTLE),
    **dict.fromkeys(["battle_v1.env", "battle_v1.parallel_env"], BATTLE),
    **dict.fromkeys(["tanks.MeleeEnv", "tanks.MeleeVectorEnv"], options(TankGame)),
    "tanks.DuelEnv": options(MeleeEnv, TankGame, but="opponents"),
    "tanks.DuelVectorEnv": options(MeleeVectorEnv, TankGame, but="opponents"),
    "RandomMissionEnv": options(MissionEnv, but="world case"),
    "make_batch": HUNT | BATTLE | options(hunt.HuntVectorEnv, BattleVectorEnv),
    "baselines.round_robin": options(baselines.battle) | {"executor"},
    "baselines.reproduce": options(
        mission.reproduce_mission, online.reproduce_online, tanks.reproduce_tanks, but="run"
    ),
    "baselines.make": {
        setting
        for game in GAMES
        for name in baselines.names(game)
        for setting in setting_names(name)
    }
    - options(baselines.EvolutionSettings),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_names_every_option(name):
    value = PUBLIC[name]
    assert value.__doc__ and not value.__doc__.startswith(f"{value.__name__}(")
    if not (isinstance(value, type) and issubclass(value, enum.Enum | Exception)):
        described = set(re.findall(r"(?m)(?:`|^ +)(\w+)[`:]", value.__doc__))
        assert options(value, but="me") | PASSED_ON.get(name, set()) <= described


def test_the_table_of_options_passed_on_names_only_public_things():
    assert PASSED_ON.keys() <= PUBLIC.keys()
