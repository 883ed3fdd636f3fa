"""Adapts a function, or an object that is not a `Policy`, to the policy interface."""

import inspect
from typing import Any

from gym_gridwar.policies.policy import Env, Policy, sb3_models_in


class ObjectPolicy(Policy):
    """An object counts as stateful if it has a method `reset(env, seed=...)`.

    Saved env states hold pickles of this class, so its attributes keep their names.
    """

    _resets = True

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self.name = str(getattr(agent, "name", getattr(agent, "__name__", type(agent).__name__)))
        self.privileged = bool(getattr(agent, "privileged", False))
        self.settings = getattr(agent, "settings", None) if hasattr(agent, "act") else None
        self.env_options = dict(getattr(agent, "env_options", {}))
        # A model may have a `reset` for another purpose, which then takes no seed.
        self.has_memory = self._resets = hasattr(agent, "reset") and (
            hasattr(agent, "act") or not {"seed", "**"}.isdisjoint(parameter_names(agent.reset))
        )

    @property
    def agent_object(self) -> Any:
        """The user's function, object or model."""
        return self._agent

    def reset(self, env: Env, seed: int | None = None) -> None:
        if self._resets:
            self._agent.reset(env, seed=seed)

    def act(self, observation: Any) -> Any:
        return getattr(self._agent, "act", self._agent)(observation)

    def act_batch(self, observations: Any) -> Any:
        if self.has_memory or not hasattr(self._agent, "act_batch"):
            return super().act_batch(observations)
        return self._agent.act_batch(observations)

    @property
    def evaluates_in_batches(self) -> bool:
        return hasattr(self._agent, "act_batch") and not (self.has_memory or self.privileged)

    def shared_parts(self) -> tuple[object, ...]:
        return sb3_models_in(self._agent) if self._resets else (self._agent,)


def parameter_names(function: Any) -> list[str]:
    """Return the names of the parameters of `function`, with "**" in place of `**kwargs`."""
    return [
        "**" if parameter.kind is parameter.VAR_KEYWORD else parameter.name
        for parameter in inspect.signature(function).parameters.values()
    ]
