import math

import gymnasium as gym
import numpy as np
import pytest

import baselines
from gym_gridwar.tanks import BattleEnv, Outcome

IDLE, FIRE = [0, 0, 0, 0, 0], [0, 0, 0, 0, 1]
FACING = [(400, 100, 0), (400, 400, math.pi)]


def play_out(env, starts, *actions):
    env.reset(seed=0, options={"starts": starts})
    steps = []
    while env.agents:
        steps.append(env.step(dict(zip(env.possible_agents, actions, strict=True))))
    return steps


def outcomes(step):
    return {agent: info["outcome"] for agent, info in step[4].items()}


def test_a_tank_that_dies_early_is_in_that_step_and_in_no_later_one():
    env = BattleEnv(3, reward="win", max_ticks=400)
    steps = play_out(env, [*FACING, (100, 300, 0)], FIRE, IDLE, IDLE)
    death = next(index for index, step in enumerate(steps) if any(step[2].values()))
    assert all("tank_1" in by_agent for by_agent in steps[death])
    assert steps[death][1:3] == (
        {"tank_0": 0, "tank_1": -1, "tank_2": 0},
        {"tank_0": False, "tank_1": True, "tank_2": False},
    )
    assert not any("tank_1" in by_agent for step in steps[death + 1 :] for by_agent in step)
    assert len(steps) == 400 and steps[-1][3] == {"tank_0": True, "tank_2": True}
    assert set(outcomes(steps[-1]).values()) == {Outcome.OUT_OF_TICKS}


def test_a_double_kill_ends_both_at_once_as_a_draw():
    # Side by side, so that the bullets pass each other. Each exchange costs both 3 + 16 - 9.
    starts = [(395, 100, 0), (405, 250, math.pi)]
    last = play_out(BattleEnv(reward="win"), starts, FIRE, FIRE)[-1]
    assert outcomes(last) == {"tank_0": Outcome.DRAW, "tank_1": Outcome.DRAW}
    assert all(last[2].values()) and not any(last[1].values())


def test_with_two_tanks_the_energy_reward_is_zero_sum():
    steps = play_out(BattleEnv(reward="energy"), FACING, FIRE, IDLE)
    assert all(sum(step[1].values()) == pytest.approx(0) for step in steps)
    assert outcomes(steps[-1]) == {"tank_0": Outcome.WIN, "tank_1": Outcome.LOSS}
    final = steps[-1][4]["tank_0"]["energy"]
    assert sum(step[1]["tank_0"] for step in steps) == pytest.approx(1 + final / 100)


@pytest.mark.parametrize(
    "options", [{"reward": "victory"}, {"frame_skip": 3, "lock_radar": True, "reward": "score"}]
)
def test_a_duel_policy_plays_the_same_round_in_a_battle(options):
    def turret(obs):
        return [0.5, 0.4, obs[layout["gun_error"]][2], 1, 0.6]

    duel = gym.make("GridWar/Duel-v1", opponent=turret, **options)
    battle = baselines.WithPolicies(BattleEnv(**options), {"tank_1": turret})
    layout, tanks = duel.observation_layout, [baselines.make("rambo"), baselines.make("rambo")]
    assert battle.observation_space("tank_0") == duel.observation_space
    assert battle.action_space("tank_0") == duel.action_space
    obs, other_obs = duel.reset(seed=5)[0], battle.reset(seed=5)[0]
    for tank, env in zip(tanks, (duel, battle), strict=True):
        tank.reset(env, seed=1)
    while battle.agents:
        obs, *duel_results, info = duel.step(tanks[0].act(obs))
        other_obs, *battle_results, infos = battle.step(
            {"tank_0": tanks[1].act(other_obs["tank_0"])}
        )
        assert obs.tolist() == other_obs["tank_0"].tolist()
        assert duel_results == [by_agent["tank_0"] for by_agent in battle_results]
    assert info["score"] == infos["tank_0"]["score"] > 0


@pytest.mark.parametrize("tanks", [1, 11, "2"])
def test_a_battle_takes_two_to_ten_tanks(tanks):
    with pytest.raises(ValueError, match=r"tanks: .* from 2 to 10"):
        BattleEnv(tanks)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_nan_action_is_refused_by_its_agents_name_and_changes_nothing(dtype):
    env = BattleEnv(3)
    env.reset(seed=0)
    state, actions = env.get_state(), {agent: np.ones(5, dtype) for agent in env.agents}
    with pytest.raises(ValueError, match=r"tank_2: found NaN at \[3\]"):
        env.step(actions | {"tank_2": np.array([0, 0, 0, np.nan, 0], dtype)})
    assert env.get_state() == state
    opposite_infinities = np.array([np.inf, -np.inf, 0, 0, 0], dtype)  # Their sum is NaN too.
    infos = env.step(actions | {"tank_0": opposite_infinities})[4]
    assert infos["tank_0"]["tick"] == 1
    assert env.last_actions[0, 1:].tolist() == [[1] * 5] * 2
