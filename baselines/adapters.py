"""How a function, a model or a plain object becomes a policy."""

import hashlib
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from baselines.policy import Env, Policy
from gym_gridwar._util.checks import shown
from gym_gridwar.compiled.records import Array


class _FunctionPolicy(Policy):
    _remembers = False

    def _memory(self) -> Any:
        return None

    def __init__(self, function: Callable[[Array], Any]) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function = function

    def act(self, observation: Array) -> Any:
        return self._function(observation)


class _ModelPolicy(Policy):
    """A model with Stable-Baselines3's `predict`, recurrent and maskable ones included."""

    def __init__(self, model: Any) -> None:
        self.name = type(model).__name__
        self.settings = _weights_digest(model)
        self._model = model
        self._takes = set(inspect.signature(model.predict).parameters)
        self._state: Any = None
        self._at_start = True

    def _memory(self) -> Any:
        return self._state, self._at_start

    def _recall(self, memory: Any) -> None:
        self._state, self._at_start = memory

    def _twin(self) -> Policy:
        return _ModelPolicy(self._model)  # The same weights, so that an update shows at once.

    def reset(self, env: Env, seed: int | None = None) -> None:
        self._state, self._at_start = None, True
        if "action_masks" in self._takes:
            self._masks = env.get_wrapper_attr("action_masks")

    def act(self, observation: Array) -> Any:
        offered = {
            "state": self._state,
            "episode_start": np.array([self._at_start]),
            "deterministic": True,
            "action_masks": self._masks() if "action_masks" in self._takes else None,
        }
        extras = {name: value for name, value in offered.items() if name in self._takes}
        action, self._state = self._model.predict(observation, **extras)
        self._at_start = False
        return action


class _DuckPolicy(Policy):
    """An object with `act`, and perhaps `reset`, that is no subclass of `Policy`."""

    def __init__(self, agent: Any) -> None:
        self.name = str(getattr(agent, "name", type(agent).__name__))
        self.privileged = bool(getattr(agent, "privileged", False))
        self.settings = getattr(agent, "settings", None)
        self._agent, self._remembers = agent, hasattr(agent, "reset")

    def _memory(self) -> Any:
        return ... if self._remembers else None

    def reset(self, env: Env, seed: int | None = None) -> None:
        if hasattr(self._agent, "reset"):
            self._agent.reset(env, seed=seed)

    def act(self, observation: Array) -> Any:
        return self._agent.act(observation)


def _weights_digest(model: Any) -> str | None:
    network = getattr(model, "policy", model)
    if not hasattr(network, "state_dict"):
        return None
    weights = (tensor.cpu().numpy().tobytes() for tensor in network.state_dict().values())
    return hashlib.sha256(b"".join(weights)).hexdigest()[:16]


def adapted(agent: object) -> Policy:
    if isinstance(agent, Policy):
        return agent
    if isinstance(agent, type):
        raise ValueError(f"policy: found the class {agent.__name__}; pass an instance of it")
    if hasattr(agent, "act"):
        return _DuckPolicy(agent)
    if hasattr(agent, "predict"):
        return _ModelPolicy(agent)
    if callable(agent):
        return _FunctionPolicy(agent)
    raise ValueError(
        f"policy: found {shown(agent)}; use a name, a function of the observation, "
        "or an object with act() or predict()"
    )
