"""`evaluate` and `score` in a batch. Any wrapper makes them play one by one."""

from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from support.networks import random_network
from support.worlds import MISSION

import baselines
from baselines.evaluation.rollout import batch_size
from baselines.mission.rbp import RuleBased
from gym_gridwar import Driver
from gym_gridwar.mission import optimum
from gym_gridwar.mission.maps.catalog import random_worlds


class Wandering(baselines.Policy):
    has_memory, most = False, 0

    def act(self, observation):
        return int(observation.argsort(kind="stable")[-2]) % 3

    def act_batch(self, observations):
        self.most = max(self.most, len(observations))
        return [*map(self.act, observations)]


@pytest.mark.parametrize("policy", ["rbp", "ppo-sensors", "random", Wandering()])
@pytest.mark.parametrize("options", [{}, {"static": True, "observation": "view"}])
def test_evaluate_gives_the_same_episodes(policy, options):
    env = gym.make(MISSION, world=["m15", "m30-1"], **options)
    assert batch_size(baselines.make(policy), env, False) > 1
    alone = baselines.evaluate(policy, gym.Wrapper(env), seeds=2)
    assert [*baselines.evaluate(policy, env, seeds=2)] == [*alone]
    with ThreadPoolExecutor(2) as executor:
        assert [*baselines.evaluate(policy, env, seeds=2, executor=executor)] == [*alone]


@pytest.mark.parametrize(
    ("policy", "env_id", "options"),
    [
        ("rbp", "MissionRandom-v0", {"maps": 2, "size": 12}),
        ("ppo-sensors", "Escape-v0", {"max_cycles": 25}),
        ("rbp", "Escape-v0", {"enemy": "random"}),
        ("rbp", "Escape-v0", {"enemy": "exhaustive"}),
        ("trained", "Duel-v1", {"opponent": ["corners", "veteran"], "rounds": 3}),
        ("rbp", "Escape-v0", {"enemy": "ppo-enemy"}),
        ("trained", "Duel-v1", {"opponent": ["trained", "ppo-duel"], "rounds": 3}),
        ("trained", "Melee-v1", {"max_ticks": 300}),
    ],
)
def test_score_gives_the_same_figures(policy, env_id, options):
    env = gym.make(f"GridWar/{env_id}", **options)
    assert batch_size(baselines.make(policy), env, False) > 1
    together, alone = (
        baselines.score(policy, each, episodes=9, seed=4) for each in (env, gym.Wrapper(env))
    )
    assert together == alone


def test_a_network_can_round_each_row_as_it_does_alone():
    network = random_network()
    rows = np.random.default_rng(0).uniform(-1, 1, (333, network.layout.size)).astype(np.float32)
    alone = [network.outputs(row[None])[0] for row in rows]
    assert np.array_equal(network.outputs(rows, batch_invariant=True), alone)


def test_a_users_batch_gets_all_episodes_and_must_answer_for_each():
    baselines.evaluate(policy := Wandering(), "GridWar/Mission15-v0")
    assert policy.most == 20
    policy.act_batch = lambda observations: [0]
    with pytest.raises(ValueError, match=r"act_batch gave shape \(1,\) for 20"):
        baselines.evaluate(policy, "GridWar/Mission15-v0")


def test_a_subclass_or_a_patch_is_not_passed_over():
    class Turning(RuleBased):
        def act(self, observation):
            return 1

    assert {each.actions[0] for each in baselines.evaluate(Turning(), worlds=range(9))} == {1}
    env = gym.make(MISSION)
    env.step = lambda action, step=env.step: step(2)
    assert {each.actions[0] for each in baselines.evaluate("rbp", env, worlds=range(9))} == {2}


@pytest.mark.parametrize("workers", [0, 2])
def test_optima_stay_with_their_worlds(workers, monkeypatch):
    env = gym.make(MISSION, world=random_worlds(10, maps=2 + workers))
    with ThreadPoolExecutor(2) as executor:
        first = baselines.evaluate("rbp", env, executor=executor if workers else None)
    monkeypatch.delattr(optimum, "_cached_solution")
    assert [*baselines.evaluate("rbp", env)] == [*first]


def test_any_object_with_act_batch_plays_in_a_batch_unless_it_is_stateful():
    class Plain:
        act, act_batch, most = Wandering.act, Wandering.act_batch, 0

    class Stateful(Plain):
        def reset(self, env, seed=None):
            pass

    plain, stateful = Plain(), Stateful()
    results = baselines.evaluate([plain, stateful], "GridWar/Mission15-v0")
    assert (plain.most, stateful.most) == (20, 0)
    actions = [episode.actions for episode in results]
    assert actions[:20] == actions[20:]


@pytest.mark.parametrize("episodes", [1, 3])
def test_a_policy_with_its_own_driver_is_asked_to_be_batch_invariant(episodes):
    calls = []

    class Recording(Driver):
        def act(self, rows, observations):
            calls.append((len(rows), self.batch_invariant))
            return np.zeros(len(rows), int)

    class Driven(baselines.Policy):
        def act(self, observation):
            return 0

        def make_driver(self, env, num_rows):
            return Recording()

    baselines.score(Driven(), MISSION, episodes=episodes)
    assert calls[0] == (episodes, True)
