"""The rows that time `evaluate` and `score` with users' models, each beside a weight file."""

import itertools
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

import baselines
from baselines.bench.envs import DUEL, MISSION
from baselines.bench.timing import Burst, Case
from gym_gridwar import BatchPolicy, Driver

_SEEDS, _DUELS = 4, 100
_OUTPUTS = {MISSION: [0.0, 1.0, 0.0], DUEL: [1.0, 0.5, 0.0, 1.0, 1.0]}
_GRU_UNITS = 296  # A GRU of this size has as many weights as SB3's default LSTM.


def _sb3_model(env: Any, is_recurrent: bool) -> Any:
    from sb3_contrib import RecurrentPPO
    from stable_baselines3 import PPO

    algorithm, name = (RecurrentPPO, "MlpLstmPolicy") if is_recurrent else (PPO, "MlpPolicy")
    head = (model := algorithm(name, env, device="cpu")).policy.action_net
    head.weight.data.zero_()
    head.bias.data = head.bias.new_tensor(_OUTPUTS[env.spec.id])
    return model


def _weight_file(env: Any, is_recurrent: bool) -> Any:
    from baselines.learned.from_sb3 import network_of
    from baselines.learned.inference import GRU
    from baselines.learned.network import Layer
    from baselines.learned.policy import NetworkPolicy

    def layer(inputs: int, outputs: int, activation: str) -> Layer:
        weights = np.random.default_rng(0).normal(0, 0.05, (inputs, outputs)).astype(np.float32)
        return Layer(weights, weights[0], activation)

    network = network_of(_sb3_model(env, False), env)
    if is_recurrent:
        gru = layer(network.layout.size + _GRU_UNITS, 3 * _GRU_UNITS, GRU)
        dense = layer(_GRU_UNITS, network.layers[0].units, "tanh")
        network = replace(network, layers=(gru, dense, *network.layers[1:]))
    return NetworkPolicy(network, "weights")


def _users_policy(env: Any, is_recurrent: bool) -> Any:
    network = _sb3_model(env, is_recurrent).policy.requires_grad_(False)

    class UsersDriver(Driver):
        def __init__(self, env: Any, num_rows: int) -> None:
            units = network.lstm_actor.hidden_size if is_recurrent else 0
            self.hidden = network.action_net.bias.new_zeros(2, 1, num_rows, units)

        def act(self, rows: Any, observations: Any) -> Any:
            values = self.hidden.new_tensor(observations)
            if is_recurrent:
                (values,), state = network.lstm_actor(values[None], tuple(self.hidden[:, :, rows]))
                self.hidden[0, :, rows], self.hidden[1, :, rows] = state
            outputs = network.action_net(network.mlp_extractor.forward_actor(values)).numpy()
            return outputs if env.spec.id == DUEL else outputs.argmax(1)

    class UsersPolicy(BatchPolicy):
        make_driver: Any = UsersDriver

    return UsersPolicy()


def _episodes(call: str, make_policy: Any, is_recurrent: bool) -> Burst:
    from baselines.training.run import one_thread

    env = gym.make(DUEL if call == "score" else MISSION)
    policy = baselines.make(make_policy(env, is_recurrent))

    @one_thread()
    def burst() -> int:
        if call == "score":
            return round(_DUELS * baselines.score(policy, env, episodes=_DUELS).steps.mean)
        return sum(len(each.actions) for each in baselines.evaluate(policy, env, seeds=_SEEDS))

    return burst


EVALUATION_CASES = [
    Case(
        f"{call}, {kind}, {name}",
        partial(_episodes, call, maker, kind == "recurrent"),
        () if maker is _weight_file else (f"{call}, {kind}, weight file",),
        "sb3_contrib",
    )
    for call, kind in itertools.product(("evaluate", "score"), ("feed-forward", "recurrent"))
    for name, maker in [
        ("SB3", _sb3_model),
        ("a user's", _users_policy),
        ("weight file", _weight_file),
    ]
]
