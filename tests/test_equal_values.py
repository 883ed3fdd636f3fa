"""Equal values are taken alike: each public constructor gets its arguments in every form."""

import copy
import importlib
import inspect
import random
from collections import UserDict, UserList, deque
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path
from types import MappingProxyType

import gymnasium as gym
import numpy as np
import pytest
import typer
from hypothesis import given, settings, strategies as st
from omegaconf import OmegaConf
from support.public import MODULES

import baselines
import gym_gridwar
from baselines.cli import app
from gym_gridwar import battle_v1, hunt, hunt_v0, mission, tanks
from gym_gridwar.tanks.robots import DONE, Robot


def disguised(value, generator):
    """An equal value, of a type drawn at random; likewise all that it holds."""
    if isinstance(value, bool):
        return generator.choice([np.bool_, np.array])(value)
    if isinstance(value, int):
        kinds = [float, np.int64, np.uint16, np.float32, np.array, int, Fraction, Decimal]
        return generator.choice(kinds)(value)
    if isinstance(value, float):
        return generator.choice([np.float64, np.longdouble, np.array, float, Fraction, Decimal])(
            value
        )
    if isinstance(value, str):
        return generator.choice([np.str_, str])(value)
    if isinstance(value, dict | list) and generator.random() < 0.25:
        return OmegaConf.create(value)
    if isinstance(value, dict):
        inner = {key: disguised(each, generator) for key, each in value.items()}
        return generator.choice([UserDict, MappingProxyType, dict])(inner)
    if isinstance(value, list):
        if {*map(type, value)} in ({int}, {str}) and generator.random() < 0.3:
            return np.array(value)
        return generator.choice([tuple, UserList, deque, list])(
            [disguised(v, generator) for v in value]
        )
    return value


def played(env):
    """What an env shows of its options in a few steps."""
    env.reset(seed=0)
    rewards = []
    for _ in range(4):
        if hasattr(env, "agent_selection"):
            space = env.action_space(env.agent_selection)
            env.step(None if any(env.last()[2:4]) else np.ones(space.shape, space.dtype))
        elif hasattr(env, "agents"):
            spaces = {agent: env.action_space(agent) for agent in env.agents}
            rewards.append(env.step({a: np.ones(s.shape, s.dtype) for a, s in spaces.items()}))
        else:
            rewards.append(env.step(np.ones(env.action_space.shape, env.action_space.dtype)))
    return repr((rewards, env.get_state(), env.render()))


def idle(me, memory, event, step):
    return DONE


def sweep(now, memory):
    return 1.0


def without_time(result):
    return repr({key: value for key, value in vars(result).items() if "seconds" not in key})


COST, ENEMY = {"time": 2, "fuel": 3}, {"position": [1, 1], "leg": 1, "reach": [1, 2], "damage": 5}
COSTS = dict.fromkeys(["flat", "gravel", "puddle", "bush", "hill"], COST) | {"turn": [1, 2]}
SCENARIO = {"map": ["..:", "...", ".o."], "enemies": [ENEMY], "timeout": 10_000, "fuel": 90}
SCENARIO |= {"resistance": 20, "max_steps": 30, "costs": COSTS}
VEHICLE = {"observation": "view", "view_radius": 2, "reward": "sparse", "render_mode": "ansi"}
WORLDS = {"world": ["m15-1", "m15-2"], "case": "b"}
VECTOR = {"num_envs": 2, "autoreset_mode": "same_step", "num_threads": 1, "copy": True}
LIMITED = VECTOR | {"max_episode_steps": 3}
MISSION = VEHICLE | WORLDS | {"static": True, "regret": True, "cost": True, "world_weights": [1, 3]}
HUNT = VEHICLE | WORLDS | {"level": "easy", "enemy_pace": 0.25, "can_wait": True, "max_cycles": 9}
HUNT |= {"enemy_actions": "paper", "enemy_observation": "view", "world_weights": [1, 3]}
GROUND = {"field": [1000, 700], "cooling": 0.5}
TANK = GROUND | {"actions": "multidiscrete", "observation": "contacts", "reward": "energy"}
TANK |= {"lock_radar": True, "frame_skip": 2, "max_ticks": 10_000, "inactivity": 100}
TANK |= {"render_mode": "ansi"}
DUEL = TANK | {"opponent": ["walls", {"hot": "fire"}], "rounds": 2, "engine": "gridwar"}
DUEL |= {"opponent_weights": [0.25, 2.0], "teacher": None}
MELEE = TANK | {"opponents": {"one": "walls", "other": "fire"}, "rounds": 2, "engine": "gridwar"}
MELEE |= {"opponent_weights": [1, 2], "teacher": None}
BATTLE = TANK | {"tanks": 3, "max_cycles": 9}
DIFFICULTY = {"enemies": 2.0, "damage": 0.5, "woods": 0.5, "budget": 2.0}
RANDOM = VEHICLE | {"size": [10, 12], "split": "test", "maps": 5, "static": True}
RANDOM |= {"difficulty": DIFFICULTY, "regret": True, "cost": True, "world_weights": [1, 2, 0] * 20}
EVOLUTION = {"population": 4, "generations": 3, "mutation_rate": 0.5, "mutation_per": "path"}
EVOLUTION |= {"late_bias": 2.0}
GENETIC = {"population": 4, "generations": 1, "selection_rate": 0.5, "crossover_rate": 0.5}
GENETIC |= {"mutation_rate": 0.25, "elites": 1, "battles": 1}
TRAINING = {"steps": 10_000, "envs": 8, "rollout": 4, "minibatches": 2, "epochs": 2, "memory": 4}
TRAINING |= {"learning_rate": 0.5, "discount": 0.5, "gae_lambda": 0.5, "clip": 0.25, "pool": 2}
TRAINING |= {"entropy": 0.25, "value_weight": 2.0, "layers": [8, 4], "samples": True}
TRAINING |= {"self_play": 0.5, "precision": "float32", "merge_planes": True, "shortcuts": False}
FIGHT = GROUND | {"players": ["walls", "fire"], "battles": 2, "rounds": 1, "seed": 3}
FIGHT |= {"inactivity": 100, "engine": "gridwar", "progress": False}


def planned(**options):
    return baselines.evaluate(baselines.make("ep+", **options), worlds=[0])[0].actions


# What to call, its plain arguments, and what of the result must not depend on their form.
CASES = [
    (gym_gridwar.Layout, {"shapes": {"a": [2, 3], "b": [1]}}, repr),
    (mission.Cost, COST, repr),
    (mission.Costs, COSTS, repr),
    (mission.Enemy, ENEMY, repr),
    (mission.Scenario, SCENARIO, lambda scenario: repr(vars(scenario))),
    (
        mission.World,
        {"name": "w", "scenario": SCENARIO, "start": [2, 0], "heading": 1, "target": [0, 2]},
        lambda world: repr((world, world.scenario, mission.solve(world))),
    ),
    (mission.generate_worlds, {"size": 10, "seed": 3}, repr),
    (mission.Difficulty, DIFFICULTY, repr),
    (mission.add_patrols, {"world": "m15-1a", "count": 2, "seed": 3}, lambda w: w.fingerprint),
    (mission.load_worlds, WORLDS, repr),
    (mission.MissionEnv, MISSION, played),
    (mission.MissionVectorEnv, MISSION | LIMITED, played),
    (mission.MissionEnv, RANDOM, played),
    (mission.MissionVectorEnv, RANDOM | LIMITED, played),
    (hunt.HuntEnv, HUNT, played),
    (hunt.HuntVectorEnv, HUNT | VECTOR, played),
    (hunt_v0.env, HUNT, played),
    (
        importlib.import_module("baselines.enemies_v0").parallel_env,
        HUNT | {"vehicle": "rbp"},
        played,
    ),
    (
        importlib.import_module("baselines.hunt.escape").EscapeEnv,
        HUNT | {"enemy": "random"},
        played,
    ),
    (tanks.DuelEnv, DUEL, played),
    (tanks.DuelVectorEnv, DUEL | LIMITED, played),
    (tanks.MeleeEnv, MELEE, played),
    (tanks.MeleeVectorEnv, MELEE | LIMITED, played),
    (tanks.BattleEnv, BATTLE, played),
    (tanks.BattleVectorEnv, BATTLE | VECTOR, played),
    (battle_v1.env, BATTLE, played),
    (gym_gridwar.make_batch, BATTLE | VECTOR | {"env_id": "GridWar/Battle-v1"}, played),
    (
        baselines.WithPolicies,
        {"env": hunt.HuntEnv("m15-1a"), "policies": {"enemy": "exhaustive"}},
        lambda env: played(copy.deepcopy(env)),
    ),
    (
        Robot,
        {"name": "idle", "main": idle, "advanced": False},
        lambda robot: repr((robot, robot.state_signature)),
    ),
    (baselines.EvolutionSettings, EVOLUTION, repr),
    (baselines.GeneticSettings, GENETIC, repr),
    (
        baselines.SearchSettings,
        GENETIC | {"rounds": 2, "max_nodes": 50, "fitness": "math:sqrt"},
        repr,
    ),
    (baselines.BasicActions, {"radar": [sweep]}, repr),
    (baselines.Program, {"text": str(baselines.make("gp-best").program)}, repr),
    (
        baselines.profile_batch,
        GROUND
        | {"candidates": ["012312", [0.5] * 30], "opponents": ["fire"], "battles": 1, "rounds": 2},
        repr,
    ),
    (baselines.TrainingSettings, TRAINING, repr),
    (baselines.Genome, {"text": "012312"}, repr),
    (baselines.GenomeTank, {"genome": "012312", "name": "mine"}, lambda tank: f"{tank}{tank.name}"),
    (planned, EVOLUTION | {"seed": 1}, repr),
    (planned, {"settings": EVOLUTION}, repr),
    (baselines.battle, FIGHT, without_time),
    (baselines.round_robin, FIGHT, repr),
    (
        baselines.profile,
        GROUND | {"tank": "fire", "opponents": ["walls"], "rounds": 2, "seed": 1},
        repr,
    ),
    (
        baselines.evolve,
        GROUND
        | {
            "opponents": ["fire"],
            "settings": GENETIC,
            "fresh_rounds": 2,
            "seed": 1,
            "melee": False,
        },
        without_time,
    ),
    (
        baselines.evaluate,
        {
            "policy": ["rbp", {"dice": "random"}],
            "env": "GridWar/Mission15-v0",
            "seeds": [1, 5],
            "worlds": 3,
        },
        lambda results: [*map(without_time, results)],
    ),
    (
        baselines.evaluate,
        {"policy": "random", "seed": 2, "seeds": 2, "worlds": [1, 2]},
        lambda results: [*map(without_time, results)],
    ),
    (
        baselines.score,
        {"policy": "random", "env": "GridWar/Mission15-v0", "episodes": 3, "seed": 1},
        repr,
    ),
]
# These only hold results, and check nothing; or need a library that tests/integration has.
NOT_MADE_BY_USERS = {
    "Plan",
    "VehicleState",
    "BattleResults",
    "LadderResults",
    "Episode",
    "Estimate",
    "EvolvedTanks",
}
NOT_MADE_BY_USERS |= {"Profile", "Results", "Score", "Standing", "Summary", "Policy"}
NOT_MADE_BY_USERS |= {"BatchPolicy", "Driver"}
NOT_MADE_BY_USERS |= {"Advice", "Comparison", "HuntEpisode", "RunComparison"}
NOT_MADE_BY_USERS |= {"Track", "TrackEntry", "TrackResults"}


@pytest.mark.parametrize(("make", "plain", "view"), CASES, ids=[case[0].__name__ for case in CASES])
def test_every_form_of_an_argument_gives_the_same(make, plain, view):
    expected = view(make(**plain))

    @settings(max_examples=settings.default.max_examples // (30 if make is baselines.evolve else 8))
    @given(st.integers(0, 2**32))
    def check(seed):
        generator = random.Random(seed)
        assert view(make(**{k: disguised(v, generator) for k, v in plain.items()})) == expected

    check()


def test_no_public_class_or_env_option_is_left_out():
    modules = [importlib.import_module(name) for name in MODULES if not name.endswith("sb3")]
    public = [getattr(module, name) for module in modules for name in module.__all__]
    classes = {c for c in public if inspect.isclass(c) and not issubclass(c, Enum | Exception)}
    assert {kind.__name__ for kind in classes - {case[0] for case in CASES}} == NOT_MADE_BY_USERS
    for make, plain, _ in CASES:
        others = {"world", "case"} if "maps" in plain else {"size", "split", "maps", "difficulty"}
        assert set(getattr(make, "option_names", ())) - others <= set(plain), make


@pytest.mark.parametrize(
    ("name", "count", "plain"),
    [
        ("Mission-v0", 0, {"seed": 7, "options": {"world": 3}}),
        ("Mission-v0", 2, {"seed": [7, 9], "options": {"world": ["m15-1a", "m30-1b"]}}),
        ("Duel-v1", 0, {"seed": 7, "options": {"starts": [[100, 200, 1], None]}}),
        ("Duel-v1", 2, {"seed": 7, "options": {"reset_mask": [True, True]}}),
        ("Escape-v0", 0, {"seed": 7, "options": {"world": "m15-1a"}}),
    ],
)
def test_every_form_of_a_resets_arguments_gives_the_same(name, count, plain):
    env = gym.make_vec(f"GridWar/{name}", count) if count else gym.make(f"GridWar/{name}")
    expected, generator = repr(env.reset(**plain)), random.Random(0)
    for _ in range(30):
        assert repr(env.reset(**{k: disguised(v, generator) for k, v in plain.items()})) == expected


@pytest.mark.parametrize(
    "value",
    [
        *(1.5, np.inf, np.nan, "3", True, [3], np.array([3]), 3j, Fraction(3, 2)),
        *(Fraction(10**400, 3), *map(Decimal, ["1.5", "inf", "nan", "snan", "1e999999"])),
    ],
)
def test_what_is_not_a_whole_number_stays_refused(value):
    with pytest.raises(ValueError, match="frame_skip: found"):
        tanks.DuelEnv(frame_skip=value)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"costs": [mission.Cost(1, 1)] * 3}, "costs: found"),
        ({"costs": {"flat": [-5, 1]}}, "costs.flat.time: found -5"),
        ({"costs": {"flat": 1}}, "costs.flat: found 1"),
        ({"costs": {"flatt": [1, 1]}}, "unknown key 'flatt'"),
        ({"costs": None}, "costs: found None"),
        ({"enemies": [{"leg": 1}]}, r"enemies\[0\]: the key 'position' is missing"),
        ({"enemies": [[[0, 0], -1, [0, 0], 1]]}, r"enemies\[0\].leg: found -1"),
        ({"enemies": 3}, "enemies: found 3"),
    ],
)
def test_a_scenario_checks_its_parts(fields, complaint):
    with pytest.raises(gym_gridwar.WorldError, match=complaint):
        mission.Scenario(["..."], **fields)


def test_the_command_takes_1e4_and_a_tilde_in_every_option(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    commands, checked = [typer.main.get_command(app)], 0
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        hints = (
            inspect.get_annotations(inspect.unwrap(command.callback)) if command.callback else {}
        )
        for option in command.params:
            kind = getattr(hints.get(option.name), "__origin__", None)
            for own, text, value in ((int, "1e4", 10_000), (Path, "~/x", tmp_path / "x")):
                if kind in (own, own | None):
                    given = [f"{option.opts[0]}={text}"]
                    parsed = command.make_context("", given, resilient_parsing=True).params
                    assert repr(parsed[option.name]) == repr(value), (command.name, option.name)
                    checked += 1
    assert checked >= 50


def test_the_command_refuses_a_fraction(gridwar):
    run = gridwar("battle", "walls", "fire", "--rounds", "1.5")
    assert run.code == 2 and "found '1.5'" in run.err
