import subprocess
import sys

import gymnasium as gym
import pytest
from support.networks import random_network

import baselines
import gym_gridwar
from gym_gridwar.policies import registry
from gym_gridwar.tanks import BattleEnv, register_opponent

DUEL = "GridWar/Duel-v1"


def still(observation):
    return [0, 0, 0, 0, 0]


@pytest.fixture(autouse=True)
def names_of_its_own(monkeypatch):
    monkeypatch.setattr(registry, "OPPONENT_SOURCES", dict(registry.OPPONENT_SOURCES))
    monkeypatch.setitem(sys.modules, "mine", sys.modules[__name__])


def test_there_is_one_policy_class():
    assert gym_gridwar.Policy is baselines.Policy


@pytest.mark.parametrize(
    "name",
    ["random", "Rambo", "trained", "412422", "mine:still", "r2d2-000123", "run-20261226.npz"],
)
def test_a_name_works_in_every_place(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random_network().save("run-20261226.npz")
    register_opponent("r2d2-000123", "mine:still")
    env = gym.make(DUEL, opponent=name, max_ticks=3)
    assert baselines.score(name, env, episodes=1).steps.mean == 3
    assert baselines.battle([name, "trackfire"], battles=1, rounds=1).rounds == 1
    assert baselines.profile("trackfire", name, rounds=1).rounds == 1
    assert baselines.WithPolicies(BattleEnv(), {"tank_0": name}).possible_agents == ["tank_1"]


@pytest.mark.parametrize("name", ["ppo100000", "3rd-try", "2026-run", "12345x7", "v1.2.3.4.5"])
def test_a_name_with_digits_is_not_taken_for_a_genome(name):
    with pytest.raises(ValueError, match="unknown policy"):
        baselines.make(name)


@pytest.mark.parametrize(("text", "fault"), [("41242", "5 digits"), ("4124x2", "digit 5")])
def test_a_mistyped_genome_is_told_what_is_wrong(text, fault):
    with pytest.raises(ValueError, match=fault):
        baselines.make(text)


def test_a_dict_gives_the_names():
    tanks = {"old": "walls", "new": "walls", "idle": still}
    assert baselines.battle(tanks, battles=1, rounds=1).names == [*tanks]
    standings = baselines.round_robin(tanks, battles=1, rounds=1)
    assert standings[-1].name == "idle" and [*standings[-1].against] == ["old", "new"]
    assert gym.make(DUEL, opponent=tanks).opponents == [*tanks]
    assert gym.make("GridWar/Melee-v1", opponents=tanks).opponents == [*tanks]
    settings = baselines.GeneticSettings(2, 1)
    assert [*baselines.evolve({"w": "walls"}, settings=settings, fresh_rounds=1).win_rates] == ["w"]


def test_an_opponent_may_share_its_name_with_a_policy_of_another_game():
    register_opponent("optimal", "mine:still")
    assert gym.make(DUEL, opponent="optimal").opponents == ["still"]
    assert baselines.make("optimal").privileged


def test_a_built_in_tank_says_where_it_can_play():
    assert gym.make(DUEL, opponent=baselines.make("walls")).opponents == ["walls"]
    for use in (
        lambda: baselines.score("walls", DUEL),
        lambda: baselines.evaluate("walls"),
        lambda: baselines.WithPolicies(BattleEnv(), {"tank_1": "walls"}),
    ):
        with pytest.raises(ValueError, match="walls is a compiled tank: use it as opponent="):
            use()


def test_a_saved_spec_finds_the_baselines_in_a_new_process():
    spec = gym.make(DUEL, opponent=["trained", "rambo", "412422"]).spec.to_json()
    code = "import sys, gymnasium as g; spec = g.envs.registration.EnvSpec.from_json(sys.argv[1])"
    code += "; print(g.make(spec).opponents)"
    done = subprocess.run([sys.executable, "-c", code, spec], capture_output=True, text=True)
    assert done.stdout == "['trained', 'rambo', '412422']\n", done.stderr


@pytest.mark.parametrize("package", ["baselines", "gym_gridwar.mission", "gym_gridwar.tanks"])
def test_lazy_names_are_offered_for_completion_without_importing_numba(package):
    code = f"import sys, {package} as p; print('numba' in sys.modules, *dir(p))"
    loaded, *offered = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert loaded == "False" and {"evaluate", "MissionEnv", "DuelEnv"} & {*offered}
