"""`evaluate` and `score` in a user's vector env, and cross-play."""

from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from support.wrappers import Halved, StepPenalty, Sticky

import baselines
from gym_gridwar import make_batch

FEW = {"size": 15, "maps": 1, "split": "test"}
MISSION, ESCAPE = "GridWar/MissionRandom-v0", "GridWar/Escape-v0"


def reads_the_env():
    class Cautious(baselines.Policy):
        def reset(self, env, seed=None):
            self.env = env.unwrapped

        def act(self, observation):
            return int(not self.env.action_masks()[0] or self.env.vehicle.steps % 5 == 4)

    return Cautious()


@pytest.mark.parametrize("mode", ["next_step", "same_step", "disabled"])
@pytest.mark.parametrize(
    ("env_id", "names"),
    [(MISSION, ["rbp", "random", "optimal", "ppo-sensors"]), (ESCAPE, ["rbp", "replan"])],
)
def test_a_vector_env_gives_the_episodes_of_a_single_env(env_id, names, mode):
    envs = gym.make_vec(env_id, 7, autoreset_mode=mode, max_episode_steps=30, **FEW)
    single, policies = gym.make(env_id, max_episode_steps=30, **FEW), [*names, reads_the_env()]
    expected, before = baselines.evaluate(policies, single, seeds=2), envs.autoreset_mode
    assert baselines.evaluate(policies, StepPenalty(envs), seeds=2) == expected
    assert envs.autoreset_mode is before


@pytest.mark.parametrize(("env_id", "policy"), [(MISSION, "rbp"), ("GridWar/Duel-v1", "trained")])
@pytest.mark.parametrize("in_batches", [True, False])
def test_score_counts_the_wrappers_reward_until_each_episode_ends(env_id, policy, in_batches):
    options = FEW if env_id == MISSION else {"max_ticks": 40}
    plain = baselines.score(policy, gym.make(env_id, **options), episodes=10)
    player = policy if in_batches else baselines.make(policy).act
    wrapped = baselines.score(player, StepPenalty(gym.make_vec(env_id, 4, **options)), episodes=10)
    assert (wrapped.success, wrapped.steps) == (plain.success, plain.steps)
    assert wrapped.reward.mean == pytest.approx(plain.reward.mean - 0.25 * plain.steps.mean)


def test_results_hold_the_actions_that_the_env_received():
    stuck = baselines.evaluate(["rbp", "optimal"], Sticky(gym.make_vec(MISSION, 5, **FEW), 1.0))
    assert {action for episode in stuck for action in episode.actions} == {0}


def test_a_wrappers_randomness_follows_the_seed_with_any_executor():
    envs = Sticky(gym.make_vec(MISSION, 5, **FEW))
    first, other = (baselines.evaluate("rbp", envs, seed=seed) for seed in (0, 1))
    with ThreadPoolExecutor(2) as executor:
        assert baselines.evaluate("rbp", envs, executor=executor) == first
    assert [episode.actions for episode in first] != [episode.actions for episode in other]


def test_an_episode_that_a_wrapper_truncates_stops_there():
    class ByWorld(gym.vector.VectorWrapper):
        def step(self, actions):
            *results, truncated, infos = self.env.step(actions)
            steps = self.unwrapped.vehicles.steps
            return *results, truncated | (steps > infos["world"]), infos

    results = baselines.evaluate("rbp", ByWorld(gym.make_vec(MISSION, 12, **FEW)), worlds=[0, 3])
    assert [(len(e.actions), e.outcome) for e in results] == [(1, "running"), (4, "running")]
    assert results[0].time < results[1].time


@pytest.mark.parametrize("call", [baselines.evaluate, baselines.score])
def test_envs_that_cannot_be_played_are_refused(call):
    for declares in (True, False):
        with pytest.raises(ValueError, match="changes the number of envs from 4 to 2"):
            call("rbp", Halved(gym.make_vec(MISSION, 4, **FEW), declares))
    with pytest.raises(ValueError, match="native"):
        call("rbp", gym.make_vec(MISSION, 2, "sync", **FEW))
    with pytest.raises(ValueError, match=r"multi-agent|Enemies"):
        call("rbp", make_batch("GridWar/Hunt-v0", 2, **FEW))


def test_evaluate_needs_no_scalar_reward():
    expected = baselines.evaluate(["rbp", "astar"], gym.make(MISSION, **FEW))
    options = FEW | {"reward": "vector", "cost": True}
    for env in gym.make(MISSION, **options), gym.make_vec(MISSION, 5, **options):
        assert baselines.evaluate(["rbp", "astar"], env) == expected


def test_score_says_how_to_scalarise_a_vector_reward():
    options = FEW | {"reward": "vector"}
    for env in gym.make(MISSION, **options), gym.make_vec(MISSION, 3, **options):
        for policy in "rbp", "astar":
            with pytest.raises(ValueError, match=r"scalar reward.*rewards @ weights"):
                baselines.score(policy, env, episodes=3)


def test_each_cell_of_cross_play_is_that_pairings_own_evaluation(tmp_path):
    vehicles, enemies = ["replan", "rbp"], ["online-ea", "random"]
    env, journal = gym.make(ESCAPE, level="hard", **FEW), tmp_path / "journal"
    results = baselines.evaluate(vehicles, env, against=enemies, seeds=2, journal=journal)
    table = results.cross_play()
    other_side = pettingzoo.make("parallel", "GridWar/Enemies-v0", level="hard", **FEW)
    stops = baselines.evaluate(enemies, other_side, against=vehicles, seeds=2).cross_play()
    for vehicle in vehicles:
        for enemy in enemies:
            alone = gym.make(ESCAPE, enemy=enemy, level="hard", **FEW)
            expected = baselines.evaluate(vehicle, alone, seeds=2).summary().success_rate
            assert table[vehicle][enemy] == expected
            assert stops[enemy][vehicle].mean == pytest.approx(1 - expected.mean, abs=0.3)
    assert baselines.evaluate(vehicles, env, against=enemies, seeds=2, journal=journal) == results
    with pytest.raises(ValueError, match="other opponents"):
        swapped = {"online-ea": "online-ea", "random": "exhaustive"}
        baselines.evaluate(vehicles, env, against=swapped, seeds=2, journal=journal)
    results.save(tmp_path / "results.json")
    assert baselines.Results.load(tmp_path / "results.json").cross_play() == table


def test_cross_play_needs_a_hunt_and_names_that_can_be_told_apart():
    for env in MISSION, gym.make(ESCAPE, max_episode_steps=9), gym.make_vec(ESCAPE, 2):
        with pytest.raises(ValueError, match="against: it needs"):
            baselines.evaluate("rbp", env, against=["random"])
    with pytest.raises(ValueError, match="contains ' vs '"):
        baselines.evaluate("rbp", against={"a vs b": "random"})
    with pytest.raises(ValueError, match="names no opponent"):
        baselines.evaluate("rbp", worlds=[0]).cross_play()


def test_the_command_prints_the_cross_play_table(gridwar):
    flags = "--game", "escape", "--world", "m15-1", "--against", "random", "--against", "online-ea"
    output = gridwar("evaluate", "replan", "rbp", *flags).out
    env = gym.make(ESCAPE, world="m15-1", enemy="online-ea")
    rate = np.mean([episode.is_success for episode in baselines.evaluate("rbp", env)])
    assert f"{100 * rate:.1f}" in next(line for line in output.splitlines() if "rbp" in line)
    assert "online-ea" in output and "replan" in output
