"""The compiled networks, against the same networks written out in NumPy."""

import copy
import itertools
import pickle
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from support.networks import random_network

import baselines
from baselines.learned.driver import NetworkDriver
from baselines.learned.network import InputScaling, Layer, Network
from baselines.learned.policy import NetworkPolicy, shipped_network
from baselines.policy import policy_generator
from gym_gridwar import Layout

DUEL, MELEE = "GridWar/Duel-v1", "GridWar/Melee-v1"
SCALING = InputScaling([0.1] * 48, [0.4] * 48, 1.5)


def numpy_outputs(network, values, state):
    """Return the outputs and the next state, in float64, by the equations of the file format."""
    values = np.asarray(values, float)
    if network.scaling:
        means, spreads, clip = network.scaling
        values = np.clip((values - means) / spreads, -clip, clip)
    for weights, biases, activation in network.layers:
        size = values.shape[-1]
        values = values @ weights[:size] + biases
        if activation == "gru":
            x, h = np.split(values, 3, -1), np.split(state @ weights[size:], 3, -1)
            reset, update = (1 / (1 + np.exp(-x[gate] - h[gate])) for gate in (0, 1))
            values = state = update * state + (1 - update) * np.tanh(x[2] + reset * h[2])
        values = {"tanh": np.tanh(values), "relu": values.clip(0)}.get(activation, values)
    return values, state


class InNumPy(baselines.Policy):
    def __init__(self, network):
        compiled = NetworkPolicy(network, "compiled")
        self.network, self.env_options = network, compiled.env_options
        self.env_signature = compiled.env_signature

    def reset(self, env, seed=None):
        self.state, self.generator = np.zeros(self.network.memory_size), policy_generator(seed)

    def act(self, observation):
        network = self.network
        outputs, self.state = numpy_outputs(network, observation[: network.input_size], self.state)
        if not network.choices:
            return outputs.clip(-1, 1)
        if network.samples:
            outputs = outputs + self.generator.gumbel(size=len(outputs))
        heads = np.split(outputs, np.cumsum(network.choices)[:-1])
        return np.squeeze([logits.argmax() for logits in heads])


def network_of(sizes, activations, generator):
    layers = []
    for (inputs, units), activation in zip(itertools.pairwise(sizes), activations, strict=True):
        shape = (inputs + units, 3 * units) if activation == "gru" else (inputs, units)
        weights, biases = generator.normal(0, inputs**-0.5, shape), generator.normal(size=shape[1])
        layers.append(Layer(np.float32(weights), np.float32(biases), activation))
    return Network(tuple(layers), Layout({"x": (sizes[0],)}))


@pytest.mark.parametrize("seed", range(30))
def test_any_shape_gives_numpys_outputs_and_rounds_a_row_alike_in_any_batch(seed):
    generator = np.random.default_rng(seed)
    depth = generator.integers(1, 5)
    sizes = generator.choice([1, 3, 16, 17, 32, 33, 49, 63, 64, 65, 128, 200], depth + 1).tolist()
    activations = generator.choice(["identity", "tanh", "relu"], depth).tolist()
    if seed % 2:
        activations[generator.integers(depth)] = "gru"
    network, count = network_of(sizes, activations, generator), 1 + seed % 11
    inputs = generator.normal(size=(count, sizes[0])) * (generator.random((count, sizes[0])) < 0.4)
    state = np.float32(generator.normal(size=(count, network.memory_size)))
    together, alone = state.copy(), state.copy()
    expected, expected_state = numpy_outputs(network, inputs, state)
    outputs = network.outputs(inputs, memory=together)
    assert outputs == pytest.approx(expected, abs=1e-5)
    assert together == pytest.approx(expected_state, abs=1e-5)
    for row in range(count):
        part = slice(row, row + 1)
        assert np.array_equal(network.outputs(inputs[part], memory=alone[part]), outputs[part])
    assert np.array_equal(alone, together)


def test_tanh_is_as_exact_as_a_float32_and_nan_is_not_skipped():
    network = Network((Layer(np.float32([[1]]), np.float32([0]), "tanh"),), Layout({"x": (1,)}))
    values = np.float32([*np.linspace(-12, 12, 100_001), 1e-20, 3e38, np.inf, np.nan])[:, None]
    assert network.outputs(values) == pytest.approx(np.tanh(values), rel=4e-7, nan_ok=True)


def test_a_state_of_the_wrong_size_is_refused():
    policy = NetworkPolicy(random_network(memory=4), "recurrent")
    with pytest.raises(ValueError, match=r"state: .* shape \(2, 4\)"):
        policy.predict(np.zeros((2, 48)), np.zeros((2, 3)), [False, False])


NETWORKS = {
    "relative, sampled": lambda: shipped_network("ppo-waves"),
    "forecasts": lambda: shipped_network("ppo-duel"),
    "discrete, scaled": lambda: random_network(378, (378,), scaling=SCALING, lock_radar=True),
    "recurrent": lambda: random_network(29, (5, 5, 9, 5, 5), memory=5, frame_skip=3, samples=True),
}


def steps(env, count=120):
    """Return the observations of the first steps with seeded actions."""
    env.action_space.seed(0)
    observations = [env.reset(seed=3)[0]]
    return np.array(observations + [env.step(env.action_space.sample())[0] for _ in range(count)])


def in_parallel_env(policy):
    env = pettingzoo.make("parallel", "GridWar/Battle-v1", tanks=3, observation="forecasts")
    env = baselines.WithPolicies(env, {"tank_1": policy})
    env.reset(seed=1)
    for _ in range(60):
        env.step({agent: np.ones(5) for agent in env.agents})
    return env.state()


SEATS = {
    "first in a battle": lambda tank: (
        baselines.battle([tank, "fire"], battles=1, rounds=2).score_share
    ),
    "beside a function": lambda tank: (
        baselines.battle([lambda _: np.ones(5), "walls", tank], battles=1, rounds=1).score_share
    ),
    "profile": lambda tank: baselines.profile("tracker", tank, rounds=2),
    "sampled in a batch": lambda tank: steps(
        gym.make_vec(DUEL, 50, opponent={"a": tank, "b": "fire"}, frame_skip=2, max_ticks=40), 25
    ),
    "twice in a melee": lambda tank: steps(gym.make(MELEE, opponents=[tank, "fire", tank]), 80),
    "parallel env": in_parallel_env,
}


@pytest.mark.parametrize("seat", SEATS)
@pytest.mark.parametrize("kind", NETWORKS)
def test_in_every_seat_it_plays_as_in_numpy_with_no_call_to_python(kind, seat, monkeypatch):
    network = NETWORKS[kind]()
    expected = SEATS[seat](InNumPy(network))
    monkeypatch.setattr(NetworkDriver, "choose", None)
    np.testing.assert_equal(SEATS[seat](NetworkPolicy(network, "policy")), expected)


def test_continuous_actions_differ_from_numpys_only_by_rounding():
    tanks = "trained", InNumPy(shipped_network("duel"))
    compiled, expected = (steps(gym.make_vec(DUEL, 5, opponent=tank), 40) for tank in tanks)
    assert compiled == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_of_an_env_plays_on_by_itself(clone):
    envs = gym.make_vec(DUEL, 3, opponent=NetworkPolicy(NETWORKS["recurrent"](), "recurrent"))
    steps(envs, 10)
    other, actions = clone(envs), np.ones((3, 5))
    expected = [envs.step(actions)[0] for _ in range(60)]
    del envs
    np.testing.assert_equal([other.step(actions)[0] for _ in range(60)], expected)


def test_a_network_that_is_assigned_takes_over_at_once():
    policy = NetworkPolicy(random_network(seed=1), "snapshot")
    steps(envs := gym.make_vec(DUEL, 2, opponent=policy, observation="state"), 5)
    policy.network = random_network(seed=2)
    fresh = gym.make_vec(
        DUEL, 2, opponent=NetworkPolicy(policy.network, "new"), observation="state"
    )
    assert np.array_equal(steps(envs, 20), steps(fresh, 20))


def test_an_action_that_is_not_a_number_or_has_another_size_is_refused():
    first, *others = random_network().layers
    huge = first._replace(weights=np.full_like(first.weights, 3e38), activation="identity")
    overflowing = replace(random_network(), layers=(huge, *others))
    for network, message in (overflowing, "NaN"), (random_network(4), r"shape \(1, 5\)"):
        with pytest.raises(ValueError, match=message):
            baselines.battle([NetworkPolicy(network, "broken"), "fire"], battles=1, rounds=1)
