"""Weight files with a GRU, or with a stochastic policy."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from support.networks import random_network

import baselines
from baselines.learned.network import Layer, Network, load_network
from baselines.learned.policy import NetworkPolicy
from gym_gridwar import Layout

CHOICES = 5, 5, 9, 5, 5
OBSERVATIONS = np.random.default_rng(0).uniform(-1, 1, (6, 3, 48)).astype(np.float32)


def test_a_gru_follows_its_equations():
    """Both gates stand at a half, and the candidate is tanh(x + state / 2)."""
    gru = Layer(np.float32([[0, 0, 1], [0, 0, 1]]), np.zeros(3, np.float32), "gru")
    network, memory = Network((gru,), Layout({"x": (1,)})), np.float32([[0.4]])
    assert network.outputs(np.float32([[0.3]]), memory=memory) == pytest.approx(
        0.2 + np.tanh(0.5) / 2
    )
    assert memory == pytest.approx(0.2 + np.tanh(0.5) / 2)


def test_act_and_predict_carry_the_memory_and_a_new_episode_clears_it(tmp_path):
    random_network(memory=4).save(path := tmp_path / "net.npz")
    policy, env, state, predicted = baselines.make(path), gym.make("GridWar/Duel-v1"), None, []
    for step, rows in enumerate(OBSERVATIONS):
        actions, state = policy.predict(rows, state, [False, step == 3, False])
        predicted.append(actions)
    for row, first in ((0, 0), (1, 3)):
        policy.reset(env)
        alone = [policy.act(observation) for observation in OBSERVATIONS[first:, row]]
        assert np.array(alone) == pytest.approx(np.array(predicted)[first:, row], abs=1e-5)
    assert not np.allclose(policy.predict(OBSERVATIONS[-1])[0], predicted[-1])
    with pytest.raises(ValueError, match="has a memory"):
        policy.act_batch(OBSERVATIONS[0])


def test_choices_are_drawn_by_the_softmax_and_the_seed():
    logits = Layer(np.zeros((1, 5), np.float32), np.log(np.float32([1, 3, 5, 3, 2])), "identity")
    policy = NetworkPolicy(Network((logits,), Layout({"x": (1,)}), (2, 3), samples=True), "sampler")
    drawn = policy.act_batch(np.zeros((20_000, 1)))
    assert drawn[:, 0].mean() == pytest.approx(0.75, abs=0.02)
    assert np.bincount(drawn[:, 1]) / 20_000 == pytest.approx([0.5, 0.3, 0.2], abs=0.02)
    assert policy.predict(np.zeros((50, 1)), deterministic=True)[0].tolist() == [[1, 0]] * 50
    policy = NetworkPolicy(random_network(29, CHOICES, samples=True), "sampler")
    env = gym.make("GridWar/DuelMultiDiscrete-v1", max_ticks=100)
    assert baselines.score(policy, env, episodes=2) == baselines.score(policy, env, episodes=2)


@pytest.mark.parametrize("options", [{"memory": 4}, {"samples": True}])
def test_as_an_opponent_it_is_part_of_the_state(options, tmp_path):
    random_network(29, CHOICES, **options).save(path := tmp_path / "net.npz")
    envs = gym.make_vec("GridWar/Duel-v1", 2, opponent=path, observation="state", max_ticks=30)
    envs.reset(seed=0)

    def play(batch):
        return [batch.step(np.zeros((2, 5)))[0] for _ in range(20)]

    play(envs)
    state, twin = pickle.loads(pickle.dumps(envs.get_state())), copy.deepcopy(envs)
    expected = play(envs)
    envs.set_state(state)
    np.testing.assert_equal([play(envs), play(twin)], [expected] * 2)


def test_what_a_file_cannot_mean_is_refused(tmp_path):
    with pytest.raises(ValueError, match="samples"):
        random_network(samples=True)
    random_network(memory=4).save(path := tmp_path / "net.npz")
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays | {"weights_1": arrays["weights_1"][:16]})
    with pytest.raises(ValueError, match="layer 1"):
        load_network(path)


def test_episodes_side_by_side_each_have_their_own_memory():
    env = gym.make("GridWar/Mission-v0", world="m15")
    together, alone = (baselines.evaluate("ppo-sensors", form) for form in (env, gym.Wrapper(env)))
    assert [each.actions for each in together] == [each.actions for each in alone]
