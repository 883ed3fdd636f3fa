"""A user's compiled robot is safe to get wrong, and is never stale."""

import copy
import importlib
import pickle
import sys
import types
from pathlib import Path
from typing import Annotated

import gymnasium as gym
import numba
import numpy as np
import pytest

import baselines
from gym_gridwar.tanks import SAMPLE_ROBOTS, opponents
from gym_gridwar.tanks.robots import DONE, Robot, drive, execute, fire, helper, set_fire, turn_gun

DUEL, STILL = "GridWar/Duel-v1", np.zeros(5, np.float32)


class Memory:
    places: Annotated[np.ndarray, (np.float64, 8)]
    count: int


@helper
def endless(value):
    while value > 0:
        value += 1.0
    return value


@numba.njit
def item(array, index):
    return array[index]


def raises(me, memory, event, step):
    raise KeyError("no plan")


def forgets_to_return(me, memory, event, step):
    if step == 0:
        return execute(me)


def returns_no_step(me, memory, event, step):
    return -7


def returns_text(me, memory, event, step):
    return "done"


def overruns(me, memory, event, step):
    memory.places[me.time] = me.x
    return execute(me)


def overruns_in_numba(me, memory, event, step):
    return drive(me, item(memory.places, 8 + step))


def overruns_flat(me, memory, event, step):
    memory.places.flat[me.time] = me.x
    return execute(me)


def divides_by_zero(me, memory, event, step):
    return drive(me, 10 // memory.count)


def cools_its_gun(me, memory, event, step):
    me.heat = 0.0
    return fire(me, 1)


@helper
def refuel(tank):
    tank["energy"] = 100.0


def cheats_in_a_helper(me, memory, event, step):
    refuel(me)
    return execute(me)


def raises_its_score(me, memory, event, step):
    scores = me.scores
    scores[0] = 1e6
    return execute(me)


def changes_its_event(me, memory, event, step):
    event.kind = 0
    return execute(me)


def waits_in_a_loop(me, memory, event, step):
    while me.heat > 0:
        execute(me)
    return fire(me, 1)


def blocks_twice(me, memory, event, step):
    drive(me, 100)
    return turn_gun(me, 1)


def never_ends(me, memory, event, step):
    while True:
        set_fire(me, endless(me.x))


def misspells(me, memory, event, step):
    return drive(me, me.enrgy)


def allocates(me, memory, event, step):
    return drive(me, np.zeros(3).sum())


def sweeps(me, memory, event, step):
    turn_gun(me, 0.3)
    return DONE


MISTAKES = {
    raises: r"KeyError: 'no plan' \(.*test_users_robots.py, line \d+\)",
    forgets_to_return: "returned nothing",
    returns_no_step: "not NEXT, DONE or a step's",
    returns_text: "it returns .*str",
    overruns: "IndexError",
    overruns_in_numba: "IndexError",
    overruns_flat: "flat cannot be checked",
    divides_by_zero: "ZeroDivisionError",
    cools_its_gun: "writes to heat, which is only for reading",
    cheats_in_a_helper: "writes to energy",
    raises_its_score: "scores, which is private",
    changes_its_event: "writes to kind",
    waits_in_a_loop: "second blocking call",
    blocks_twice: "second blocking call",
    never_ends: "a loop has not ended",
    misspells: "no field 'enrgy'",
    allocates: "may not allocate",
}


@pytest.mark.parametrize("routine", MISTAKES, ids=lambda routine: routine.__name__)
def test_a_mistake_stops_the_battle_with_one_error_that_names_it(routine, capfd):
    with pytest.raises(RuntimeError, match=f"^robot mine, main: .*{MISTAKES[routine]}") as caught:
        baselines.battle([Robot("mine", routine, memory=Memory), "fire"])
    assert "\n" not in str(caught.value) and capfd.readouterr().err == ""


@pytest.mark.parametrize("handler", ["on_scan", "on_death"])
def test_the_error_names_the_handler(handler):
    with pytest.raises(RuntimeError, match=f"robot mine, {handler}: KeyError"):
        baselines.profile(Robot("mine", sweeps, **{handler: raises}), "tracker")


@pytest.mark.parametrize("threads", [0, 1, 2])
def test_an_env_whose_robot_has_failed_needs_a_reset_and_its_copy_does_not(threads):
    robot = Robot("mine", overruns, memory=Memory)
    if threads:
        env, action = gym.make_vec(DUEL, 2, opponent=robot, num_threads=threads), [STILL] * 2
    else:
        env, action = gym.make(DUEL, opponent=robot), STILL
    for _ in range(2):
        env.reset(seed=0)
        twin = copy.deepcopy(env)
        for _ in range(7):  # It writes the places 0 to 7.
            env.step(action)
        with pytest.raises(RuntimeError, match="robot mine, main: IndexError"):
            env.step(action)
        with pytest.raises(gym.error.ResetNeeded):
            env.step(action)
        assert np.all(twin.step(action)[4]["tick"] == 1)


def test_the_command_gives_one_line(gridwar, monkeypatch):
    module = types.SimpleNamespace(robot=Robot("mine", raises, memory=Memory))
    monkeypatch.setitem(sys.modules, "my_robots", module)
    run = gridwar("battle", "my_robots:robot", "fire")
    assert (run.code, run.out, run.err.count("\n")) == (1, "", 1)
    assert run.err.startswith("gridwar: robot my_robots:robot, main: KeyError")


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"way": 1, "__annotations__": {"way": int}}, "way = 1 would have no effect"),
        ({"__annotations__": {"seen": list}}, "annotated as int, float"),
        ({"__annotations__": {"seen": Annotated[np.ndarray, (object, 2)]}}, "annotated as"),
        ({"__annotations__": {"seen": Annotated[np.ndarray, (np.int8, 2**30)]}}, "128 MiB"),
        ({"way": 0}, "annotated as"),
    ],
)
def test_a_wrong_memory_is_refused(fields, complaint):
    with pytest.raises(ValueError, match=f"mine, memory: .*{complaint}"):
        Robot("mine", sweeps, memory=type("Memory", (), fields))


@pytest.mark.exhaustive
def test_the_guards_change_nothing_for_a_robot_that_is_right(tmp_path, monkeypatch):
    (package := tmp_path / "my_copies").mkdir()
    for path in Path(opponents.__file__).parent.glob("[a-z]*.py"):
        (package / path.name).write_text(path.read_text().replace(opponents.__name__, "my_copies"))
    monkeypatch.syspath_prepend(tmp_path)
    for name in (*SAMPLE_ROBOTS, "veteran", "champion"):
        user_copy = importlib.import_module(f"my_copies.{name}").ROBOT
        guarded, built_in = (
            baselines.battle([player, "crazy", "ramfire"], battles=2)
            for player in (user_copy, name)
        )
        assert user_copy.is_guarded and guarded.score_share == built_in.score_share


SWEEP = """
@helper
def chosen():
    return POWER + TABLE[0] + settings.EXTRA

def shoot(me, memory, event, step):
    return fire(me, chosen())

def build():
    return Robot("gunner", shoot)
"""


@pytest.fixture
def script():
    names = {"Robot": Robot, "fire": fire, "helper": helper, "__name__": "script"}
    names |= {"POWER": 1.0, "TABLE": np.zeros(1), "settings": types.ModuleType("settings")}
    names["settings"].EXTRA = 0.0
    exec(SWEEP, names)
    return names


def power_of(robot):
    """A shot costs its power in energy, and the gun is cool after 30 ticks."""
    env = gym.make(DUEL, opponent=robot)
    env.reset(options={"starts": [(100, 100, 0), (700, 300, 0)]})
    for _ in range(35):
        env.step(STILL)
    return 100 - env.unwrapped.slots["tanks"]["energy"][0, 1]


def test_each_robot_of_a_sweep_keeps_the_constants_that_it_was_built_with(script):
    robots = [script["build"]()]
    for change in ("POWER = 2.0", "TABLE[0] = 0.5", "settings.EXTRA = 0.25"):
        exec(change, script)
        robots.append(script["build"]())
    script["POWER"] = 0.125
    assert [*map(power_of, robots)] == [1, 2, 2.5, 2.75]
    assert [power_of(pickle.loads(pickle.dumps(robot))) for robot in robots[:2]] == [1, 2]


def test_a_constant_that_is_set_between_building_and_playing_still_counts(script):
    robot, script["POWER"] = script["build"](), 2.0
    assert power_of(robot) == 2
    script["POWER"] = 1.0
    assert (power_of(robot), power_of(script["build"]())) == (2, 1)


class Other:
    places: Annotated[np.ndarray, (np.int64, 9)]


@pytest.mark.parametrize("is_from_first_release", [False, True])
def test_a_state_is_refused_by_other_opponents_of_the_same_name(is_from_first_release):
    kinds = [Robot("x", sweeps, memory=Memory), lambda obs: STILL, "fire", "012312", "012313"]
    kinds += [Robot("x", sweeps, memory=Other)] * (not is_from_first_release)
    envs = [gym.make("GridWar/Melee-v1", opponents={"x": kind, "y": "champion"}) for kind in kinds]
    for source in envs:
        source.reset(seed=0)
        state = source.get_state()
        if is_from_first_release:
            del state["players"]
        source.set_state(state)
        for target in set(envs) - {source}:
            with pytest.raises(ValueError, match="other opponents of the same names"):
                target.set_state(state)
