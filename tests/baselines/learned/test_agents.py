"""The reference agents, and the settings that make them."""

import json
import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import baselines
from baselines import enemies_v0
from baselines.training.plan import plans_of
from baselines.training.recipes import RECIPES
from gym_gridwar.mission import Difficulty
from gym_gridwar.mission.maps.catalog import random_worlds

AGENTS = [name for name in RECIPES if name.startswith("ppo-")]


def success(policy, env):
    summary = baselines.evaluate(policy, env).summary(policy)
    return summary.solved.mean / summary.worlds


@pytest.mark.parametrize("name", AGENTS)
def test_each_was_made_by_its_recipe_as_the_manual_says(name):
    training, plan = baselines.make(name).training, plans_of(name, {}, 0, {})[0]
    assert training["command"] == plan.command()
    assert baselines.TrainingSettings(**training["settings"]) == plan.settings
    assert training["env"] == plan.env_record()
    assert baselines.make(name).network.samples is plan.settings.samples
    page = (Path(__file__).parents[3] / "docs/reference/baselines.md").read_text(encoding="utf-8")
    millions, minutes = plan.settings.steps // 10**6, round(training["seconds"] / 60)
    row = rf"^\| `{name}` \|.*\| {millions} \| {minutes} \|$"
    assert re.search(row, page, re.MULTILINE) and len(training["curve"]) > 1


def test_they_need_no_pytorch():
    code = (
        f"import sys, baselines; [*map(baselines.make, {AGENTS})]; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_vehicles_and_the_enemies_beat_their_baselines_on_worlds_that_they_never_met():
    worlds = random_worlds(30, "test", 8)
    mission = gym.make("GridWar/Mission-v0", world=worlds, observation="view")
    assert success("ppo-view", mission) > success("ppo-sensors", mission) > success("rbp", mission)
    escape = gym.make("GridWar/Escape-v0", world=worlds[::2], observation="view")
    assert success("ppo-escape", escape) > success("replan", escape)
    hunt = enemies_v0.parallel_env(world=worlds[::2])
    assert success("ppo-enemy", hunt) > success("online-ea", hunt)


def test_the_tank_beats_veteran_and_the_other_agents():
    for other in ("veteran", "trained", "ppo-waves"):
        assert baselines.battle(["ppo-duel", other], battles=1).score_share[0].mean > 0.6


@pytest.mark.parametrize("name", ["ppo-sensors", "ppo-view", "ppo-enemy"])
def test_a_users_world_replaces_the_generated_ones(name):
    options = plans_of(name, {"world": "m15"}, 0, {})[0].env
    assert options.keys() - {"observation", "reward"} == {"world"}


def test_a_saved_agent_still_tells_how_it_was_trained(tmp_path):
    agent = baselines.make("ppo-enemy")
    agent.save(tmp_path / "a.npz")
    assert baselines.make(str(tmp_path / "a.npz")).training == agent.training != {}


def test_no_map_is_in_two_splits():
    maps = [random_worlds(15, split, 8)[::12] for split in ("train", "validation", "test")]
    assert len({world.scenario.map for worlds in maps for world in worlds}) == 24


@pytest.mark.parametrize("name", asdict(baselines.TrainingSettings()))
@pytest.mark.parametrize("value", [-1, float("nan"), "many", []])
def test_an_impossible_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        baselines.train("mission", **{name: value})


@pytest.mark.parametrize("name", RECIPES)
def test_the_default_minibatches_shrink_to_fit_few_envs(name):
    assert plans_of(name, {}, 0, {"envs": 3})[0].settings.minibatches == 3
    assert baselines.TrainingSettings(envs=3).minibatches == 3
    with pytest.raises(ValueError, match="minibatches"):
        plans_of(name, {}, 0, {"envs": 3, "minibatches": 4})[0]


def test_a_recipes_settings_give_way_to_the_users_env():
    assert plans_of("ppo-waves", {"actions": "continuous"}, 0, {})[0].settings.samples is None
    assert plans_of("ppo-waves", {"opponent_weights": [1]}, 0, {})[0].settings.self_play == 0
    (plan,) = plans_of("ppo-sensors", {"case": "a"}, 0, {})
    assert plan.env == {"case": "a", "reward": "success"}


def test_the_recorded_env_is_plain_json_that_makes_the_same_worlds():
    env = {"size": np.array([15]), "maps": np.int64(1), "difficulty": Difficulty(enemies=2)}
    record = json.loads(json.dumps(plans_of("mission", env, 0, {})[0].env_record()))
    made = gym.make("GridWar/MissionRandom-v0", **record).unwrapped
    assert record["split"] == "train" and made.worlds == random_worlds(
        15, "train", 1, {"enemies": 2}
    )


def test_a_slip_in_the_command_is_named_before_any_file_is_made(gridwar, tmp_path):
    for words, message in (
        (["misson"], "nearest: mission"),
        (["duel", "--envs", 4, "--minibatches", 8], "minibatches"),
        (["duel", "--layers", "64,x"], "layers"),
        (["duel", "--env", "opponent"], "NAME=VALUE"),
        (["duel", "--env", "opponent=wals"], "wals"),
        (["duel", "--checkpoint", tmp_path / "a.npz"], "weight file"),
    ):
        assert message in gridwar("train", *words, "--out", tmp_path / "a.npz").err
    assert not [*tmp_path.iterdir()]
    with pytest.raises(ValueError, match="did you mean learning_rate"):
        baselines.train("duel", learningrate=1)
