"""A function, or an object that is no `Policy`, as a policy."""

import inspect
from typing import Any

from gym_gridwar.policies.policy import Env, Policy, models_in


class ObjectPolicy(Policy):
    """An object has a memory if it has a `reset(env, seed=...)`."""

    _resets = True

    def __init__(self, agent: Any) -> None:
        self.name = str(getattr(agent, "name", getattr(agent, "__name__", type(agent).__name__)))
        self.privileged = bool(getattr(agent, "privileged", False))
        self.settings = getattr(agent, "settings", None) if hasattr(agent, "act") else None
        self._agent, self.env_options = agent, dict(getattr(agent, "env_options", {}))
        # A model may have a `reset` for another purpose.
        self.has_memory = self._resets = hasattr(agent, "reset") and (
            hasattr(agent, "act") or not {"seed", "**"}.isdisjoint(parameters_of(agent.reset))
        )

    def reset(self, env: Env, seed: int | None = None) -> None:
        if self._resets:
            self._agent.reset(env, seed=seed)

    def act(self, observation: Any) -> Any:
        return getattr(self._agent, "act", self._agent)(observation)

    def shared_parts(self) -> tuple[object, ...]:
        return models_in(self._agent) if self._resets else (self._agent,)


def parameters_of(function: Any) -> list[str]:
    """Their names, with "**" for the one that takes any keyword."""
    every = inspect.signature(function).parameters.values()
    return ["**" if each.kind is each.VAR_KEYWORD else each.name for each in every]
