"""A class takes whatever its id takes, and every vehicle game takes the generator's options."""

import dataclasses
from pkgutil import resolve_name

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from support.worlds import drawn

import baselines
from gym_gridwar import WorldError, make_batch
from gym_gridwar.mission import MissionEnv, MissionVectorEnv
from gym_gridwar.tanks import BattleEnv, BattleVectorEnv, DuelEnv, DuelVectorEnv, MeleeEnv

GENERATED = {"size": 12, "split": "test", "maps": 2, "difficulty": {"enemies": 2}}
VEHICLE_GAMES = {
    "Mission class": MissionEnv,
    "Hunt": lambda **options: pettingzoo.make("parallel", "GridWar/Hunt-v0", **options),
    "Hunt batch": lambda **options: make_batch("GridWar/Hunt-v0", 2, **options),
    "Enemies": lambda **options: pettingzoo.make("aec", "GridWar/Enemies-v0", **options),
    "Escape": lambda **options: gym.make("GridWar/Escape-v0", **options),
    "Escape vector": lambda **options: gym.make_vec("GridWar/Escape-v0", 2, **options),
}


@pytest.mark.parametrize("make", VEHICLE_GAMES.values(), ids=VEHICLE_GAMES)
def test_the_generators_options_give_the_worlds_of_mission_random(make):
    worlds = make(**GENERATED).unwrapped.worlds
    assert worlds == gym.make("GridWar/MissionRandom-v0", **GENERATED).unwrapped.worlds
    assert len(worlds) == 2 * 12 and {world.scenario.shape for world in worlds} == {(12, 12)}
    assert len(make().unwrapped.worlds) == 60
    with pytest.raises(WorldError, match=r"^size: .* leave world out"):
        make(world="m15", size=12)
    with pytest.raises(WorldError, match=r"unknown split 'tst'.*test"):
        make(split="tst")


@pytest.mark.parametrize("env_id", [name for name in gym.registry if name.startswith("GridWar/")])
def test_an_id_is_its_class_with_some_options(env_id):
    spec = gym.spec(env_id)
    assert type(gym.make(env_id)) is resolve_name(spec.entry_point)
    assert type(gym.make_vec(env_id, 2)) is resolve_name(spec.vector_entry_point)
    with pytest.raises(TypeError, match=r"'rewrd'; did you mean reward"):
        gym.make(env_id, rewrd="sparse")


def test_the_mission_classes_take_regret_weights_and_copy():
    worlds = [drawn("SX"), drawn("S.X")]
    env = MissionEnv(worlds, regret=True, world_weights=[1, 0])
    env.reset(seed=0)
    assert env.step(0)[4]["regret"] == 0
    envs = MissionVectorEnv(3, worlds, regret=True, world_weights=[1, 0], copy=False)
    first = envs.reset(seed=0)[0]
    observations, *_, infos = envs.step([0, 0, 0])
    assert infos["regret"].tolist() == [0, 0, 0] and np.shares_memory(first, observations)


@pytest.mark.parametrize("cls", [DuelEnv, MeleeEnv, DuelVectorEnv, BattleEnv, BattleVectorEnv])
def test_a_tank_class_defaults_to_the_reward_that_cannot_be_farmed(cls):
    options = cls().game.options
    assert options.reward == "victory"
    with pytest.raises(dataclasses.FrozenInstanceError):
        options.reward = "damage"


@pytest.mark.parametrize("name", ["Duel", "DuelDiscrete", "DuelMultiDiscrete", "Melee"])
@pytest.mark.filterwarnings("ignore:.*out of date")
def test_gymnasium_names_the_successor_of_a_removed_id(name):
    with pytest.raises(gym.error.DeprecatedEnv, match=f"GridWar/{name}-v1"):
        gym.make(f"GridWar/{name}-v0")


def test_a_generators_option_is_a_wrappers_reset_key_only_where_worlds_are_not_generated():
    MissionEnv("m15-1a").reset(options={"difficulty": 2})
    with pytest.raises(ValueError, match="difficulty is fixed"):
        MissionEnv(**GENERATED).reset(options={"difficulty": 2})


def test_every_listed_baseline_plays_with_the_options_that_it_declares():
    assert {"ppo-view", "ppo-escape"} <= {*baselines.names(), *baselines.names("escape")}
    assert "trained" not in [*baselines.names(), *baselines.names("escape")]
    for name in baselines.names("escape"):
        policy = baselines.make(name)
        env = gym.make("GridWar/Escape-v0", world="m15-1a", max_cycles=2, **policy.env_options)
        assert baselines.score(policy, env, episodes=2).steps.mean == 2


def test_a_single_env_gives_a_vector_env_with_its_options_and_weights():
    env = MissionEnv([drawn("S.X"), drawn("SX")], regret=True, reward="sparse")
    env.world_weights = [0, 1]
    envs = env.vectorize(9, autoreset_mode="same_step")
    envs.reset(seed=0)
    infos = envs.step(np.zeros(9, int))[4]["final_info"]
    assert infos["is_success"].all() and infos["regret"].tolist() == [0] * 9
    envs.world_weights = None
    assert env.world_weights.tolist() == [0, 1]
