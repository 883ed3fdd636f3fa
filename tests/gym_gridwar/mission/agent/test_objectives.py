"""The vector reward and the cost."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from support.worlds import MISSION, after, drawn, mission_on, sentry, tiny_world

import baselines  # noqa: F401
from gym_gridwar import EpisodeOverError, make_batch
from gym_gridwar.mission import Enemy, Outcome, oracle, pareto_front

BOTH = {"reward": "vector", "cost": True}


def test_a_step_is_rewarded_with_minus_the_shares_that_it_spends():
    world = drawn("S:X", enemies=[sentry(0, 2, (0, 1), 10)], timeout=20, fuel=40, resistance=80)
    env = mission_on(world, **BOTH)
    _, reward, _, _, info = env.step(0)
    assert reward == pytest.approx([-2 / 20, -8 / 40, -10 / 80]) and info["cost"] == 10
    assert reward in env.reward_space and env.reward_dim == 3 and env.reset()[1]["cost"] == 0


FIRE = sentry(1, 3, (1, 3), 30)
FAILURES = [
    (Outcome.OUT_OF_RANGE, "LF", {"enemies": [FIRE]}, [30, 0]),
    (Outcome.IMPASSABLE, "RF", {}, [0, 0]),
    (Outcome.WITHOUT_FUEL, "FF", {"fuel": 6}, [0, 0]),
    (Outcome.WITHOUT_FUEL, "F", {"fuel": 4, "enemies": [FIRE]}, [30]),
    (Outcome.TIMEOUT, "LL", {"timeout": 2}, [0, 0]),
    (Outcome.ABORT, "LL", {"max_steps": 2}, [0, 0]),
    (Outcome.DEATH, "LLLL", {"enemies": [FIRE]}, [30, 30, 30, 10]),
    (Outcome.DEATH, "FF", {"enemies": [FIRE, sentry(0, 2)]}, [30, 70]),
    (Outcome.DEATH, "F", {"enemies": [Enemy((1, 1), 1, (0, 0), 0)]}, [100]),  # The enemy moves in.
]


@pytest.mark.parametrize(("outcome", "letters", "scenario", "costs"), FAILURES)
def test_any_failure_returns_minus_one_and_only_a_death_costs_the_rest(
    outcome, letters, scenario, costs
):
    env = mission_on(drawn("S..X ~...", **scenario), **BOTH)
    _, rewards, _, _, infos = zip(*(after(env, letter) for letter in letters), strict=True)
    assert infos[-1]["outcome"] == outcome and [info["cost"] for info in infos] == costs
    assert sum(rewards) == pytest.approx([-1, -1, -1])


def test_the_rewards_of_each_plan_of_the_front_sum_to_its_point():
    env = gym.make("GridWar/MissionRandom-v0", split="test", size=15, maps=2, reward="vector")
    points = 0
    for index, world in enumerate(env.worlds):
        env.reset(options={"world": index})
        budgets = world.scenario
        for plan, point in zip(pareto_front(world), env.pareto_front(), strict=True):
            env.reset(options={"world": index})
            spent = plan.time, budgets.fuel - plan.fuel, budgets.resistance - plan.resistance
            assert -point * (budgets.timeout, budgets.fuel, 100) == pytest.approx(spent)
            assert sum(env.step(action)[1] for action in plan.actions) == pytest.approx(point)
            points += 1
    assert points > len(env.worlds)


def test_the_front_needs_one_world_and_no_discount():
    assert gym.make(MISSION, world=drawn("S~X")).pareto_front() == []
    with pytest.raises(ValueError, match=r"exact only for gamma=1"):
        mission_on("m15-1a").pareto_front(gamma=0.99)
    envs = gym.make_vec(MISSION, 2, world=[drawn("SX", timeout=8, fuel=8), drawn("S.X")])
    with pytest.raises(EpisodeOverError):
        envs.pareto_front()
    envs.reset(options={"world": [0, 1]})
    with pytest.raises(ValueError, match="different worlds"):
        envs.pareto_front()
    envs.reset(options={"world": 0})
    assert np.array_equal(envs.pareto_front(), [[-1 / 8, -1 / 2, 0]])
    assert gym.make_vec(MISSION, world=drawn("S.X"), max_episode_steps=1).pareto_front() == []


@pytest.mark.parametrize("mode", ["next_step", "same_step", "disabled", "stay_finished"])
@pytest.mark.parametrize("options", [BOTH, {"cost": True, "copy": False}], ids=["both", "cost"])
def test_a_vector_env_reports_what_its_single_envs_do(mode, options):
    game = {"world": [*map(tiny_world, range(30))], "cost": True}
    game["reward"] = options.get("reward", "shaped")
    envs = gym.make_vec(MISSION, 8, autoreset_mode=mode, max_episode_steps=6, **game | options)
    singles = [gym.make(MISSION, max_episode_steps=6, **game) for _ in range(8)]
    assert not envs.reset(seed=0)[1]["cost"].any()
    for seed, env in enumerate(singles):
        env.reset(seed=seed)
    done, total_cost = np.zeros(8, bool), 0
    for step, actions in enumerate(np.random.default_rng(0).integers(3, size=(60, 8))):
        if mode == "disabled" or (mode == "stay_finished" and step % 10 == 0):
            envs.reset(options={"reset_mask": done})
            for index in np.flatnonzero(done):
                done[index] = singles[index].reset() is None
        _, rewards, _, _, infos = envs.step(actions)
        for index, env in enumerate(singles):
            reward, cost = 0, 0
            if not done[index]:
                _, reward, terminated, truncated, info = env.step(actions[index])
                cost, done[index] = info["cost"], terminated or truncated
            elif mode == "next_step":
                done[index] = env.reset() is None
            total_cost += cost
            if done[index] and mode == "same_step":
                assert infos["final_info"]["cost"][index] == cost
                cost, done[index] = env.reset()[1]["cost"], False
            assert (rewards[index] == reward).all() and infos["cost"][index] == cost
    assert total_cost > 100


def test_only_the_options_add_anything():
    env = mission_on("m15-1a")
    assert not (hasattr(env, "reward_space") or hasattr(env, "reward_dim"))
    assert "cost" not in env.step(1)[4]
    envs = copy.deepcopy(mission_on("m15-1a", **BOTH)).vectorize(2)
    envs.reset()
    assert envs.step([1, 1])[1].shape == (2, envs.reward_dim)


def test_the_regret_and_the_oracle_do_not_depend_on_the_reward():
    world = drawn("S.X", timeout=10)
    envs = gym.make_vec(MISSION, 2, world=world, regret=True, autoreset_mode="same_step", **BOTH)
    envs.reset(seed=0)
    assert oracle(envs).time.tolist() == [2, 2]
    envs.step([0, 1])
    assert envs.step([0, 0])[4]["final_info"]["regret"].tolist() == [0, 1.8]
    assert after(mission_on(world, regret=True, **BOTH), "LRFF")[4]["regret"] == pytest.approx(0.2)


@pytest.mark.parametrize("options", [{"reward": "vector"}, {"cost": True}])
def test_a_hunt_refuses_both_options(options):
    for make, env_id in (gym.make, "GridWar/Escape-v0"), (make_batch, "GridWar/Hunt-v0"):
        with pytest.raises((ValueError, TypeError), match=next(iter(options))):
            make(env_id, **options)
