"""The rows that time `evaluate` and `score` with users' models, each beside a weight file.

Every network ends in a layer that gives one constant action, so all play the same episodes.
"""

from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

import baselines
from baselines.bench.envs import DUEL, MISSION
from baselines.bench.timing import Burst, Case
from baselines.learned.network import GRU, Layer, Network, choices_in
from baselines.learned.policy import NetworkPolicy
from gym_gridwar import BatchPolicy, Driver

_OUTPUTS = {MISSION: [0.0, 1.0, 0.0], DUEL: [1.0, 0.5, 0.0, 1.0, 1.0]}
_SEEDS, _DUELS = 4, 100
_UNITS = 64  # SB3's default, in each of two layers.
_GRU_UNITS = 296  # A GRU of this size has as many weights as SB3's default LSTM.


def _weight_file(env: Any, is_recurrent: bool) -> NetworkPolicy:
    def layer(inputs: int, outputs: int, activation: str = "tanh") -> Layer:
        weights = np.random.default_rng(0).normal(0, inputs**-0.5, (inputs, outputs))
        return Layer(weights.astype(np.float32), np.zeros(outputs, np.float32), activation)

    size, outputs = env.observation_layout.size, np.array(_OUTPUTS[env.spec.id], np.float32)
    gru = [layer(size + _GRU_UNITS, 3 * _GRU_UNITS, GRU)] if is_recurrent else []
    dense = layer(_GRU_UNITS if gru else size, _UNITS), layer(_UNITS, _UNITS)
    head = Layer(np.zeros((_UNITS, len(outputs)), np.float32), outputs, "identity")
    network = Network((*gru, *dense, head), env.observation_layout, choices_in(env.action_space))
    return NetworkPolicy(network, "weights")


def _sb3_model(env: Any, is_recurrent: bool) -> Any:
    from sb3_contrib import RecurrentPPO
    from stable_baselines3 import PPO

    algorithm, name = (RecurrentPPO, "MlpLstmPolicy") if is_recurrent else (PPO, "MlpPolicy")
    model = algorithm(name, env, device="cpu")
    _make_constant(model.policy.action_net, env)
    return baselines.make(model)


def _make_constant(head: Any, env: Any) -> None:
    head.weight.data.zero_()
    head.bias.data = head.bias.new_tensor(_OUTPUTS[env.spec.id])


class _UserPolicy(BatchPolicy):
    """A user's PyTorch network, which may begin with a GRU."""

    def __init__(self, env: Any, is_recurrent: bool) -> None:
        from torch.nn import GRUCell, Linear, Sequential, Tanh

        size, self.has_memory = env.observation_layout.size, is_recurrent
        self.gru = GRUCell(size, _GRU_UNITS).requires_grad_(False)
        first = Linear(_GRU_UNITS if is_recurrent else size, _UNITS)
        _make_constant(head := Linear(_UNITS, len(_OUTPUTS[env.spec.id])), env)
        self.mlp = Sequential(first, Tanh(), Linear(_UNITS, _UNITS), Tanh(), head)
        self.mlp.requires_grad_(False)
        self.is_discrete = env.spec.id == MISSION

    def make_driver(self, env: Any, num_rows: int) -> Driver:
        return _UserDriver(self, num_rows)


class _UserDriver(Driver):
    def __init__(self, policy: _UserPolicy, num_rows: int) -> None:
        self._policy, self._hidden = policy, policy.gru.bias_hh.new_zeros(num_rows, _GRU_UNITS)

    def act(self, rows: Any, observations: Any) -> Any:
        values = self._hidden.new_tensor(observations)
        if self._policy.has_memory:
            self._hidden[rows] = values = self._policy.gru(values, self._hidden[rows])
        outputs = self._policy.mlp(values).numpy()
        return outputs.argmax(1) if self._policy.is_discrete else outputs


def _episodes(env_id: str, make_policy: Any, is_recurrent: bool) -> Burst:
    from baselines.training.run import one_thread

    policy = make_policy(env := gym.make(env_id), is_recurrent)

    def burst() -> int:
        with one_thread():
            if env_id == DUEL:
                return round(_DUELS * baselines.score(policy, env, episodes=_DUELS).steps.mean)
            return sum(len(each.actions) for each in baselines.evaluate(policy, env, seeds=_SEEDS))

    return burst


def _cases(call: str, env_id: str, is_recurrent: bool) -> list[Case]:
    kind, cases = "recurrent" if is_recurrent else "feed-forward", []
    peer = f"{call}, weight file, {kind}"
    for name, maker in (
        ("SB3", _sb3_model),
        ("a user's", _UserPolicy),
        ("weight file", _weight_file),
    ):
        peers = () if maker is _weight_file else (peer,)
        prepare = partial(_episodes, env_id, maker, is_recurrent)
        cases.append(Case(f"{call}, {name}, {kind}", prepare, peers, "sb3_contrib"))
    return cases


EVALUATION_CASES = [
    case
    for call, env_id in (("evaluate", MISSION), ("score", DUEL))
    for is_recurrent in (False, True)
    for case in _cases(call, env_id, is_recurrent)
]
