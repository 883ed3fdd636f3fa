"""What a policy is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from gym_gridwar.policies.signature import check_options

Env = gym.Env[Any, Any]

SB3_PACKAGES = ("stable_baselines3.", "sb3_contrib.")


class Policy(ABC):
    """Chooses actions. Call `reset` after each `env.reset`, then `act` for each step.

    A subclass needs only `act`. It can then sit wherever a policy's name can.

    Attributes:
        name: What results call it.
        privileged: Whether it reads more of the env than the observation.
        settings: Any value whose repr tells a journal whether a run may be resumed.
        has_memory: Whether it acts on more than the present observation. If so, each seat gets a
            copy, which is reset as each episode begins and is part of the env's state. If not,
            one object serves all seats through `act_batch`, and a batch resets it only once.
        env_options: Those of a tank env's `observation`, `actions`, `lock_radar` and `frame_skip`
            that it must play under. For the others it takes the env's.
    """

    name = "policy"
    privileged = False
    settings: Any = None
    has_memory = True
    env_options: Mapping[str, Any] = {}

    def reset(self, env: Env, seed: int | None = None) -> None:  # noqa: B027
        """Prepare for the episode that `env` has just begun. Draw all chance from `seed`."""

    @abstractmethod
    def act(self, observation: NDArray[Any]) -> Any:
        """The action for one `observation`."""

    def act_batch(self, observations: Any) -> Any:
        """An action for each of `observations`. Only for a policy that has no memory."""
        if self.has_memory:
            raise ValueError(f"{self.name} has a memory, so it takes one observation at a time")
        return [*map(self.act, observations)]

    def _act_in_seats(self, copies: Sequence[Any], observations: Any) -> Any:
        """What each copy of a policy with memory does on its observation."""
        return [own.act(seen) for own, seen in zip(copies, observations, strict=True)]

    def _for_many_episodes(self) -> Callable[[Any], Any] | None:
        """What does for a row of each of many episodes just what `act` does in each, if any."""
        kind = type(self)
        is_plain = kind.reset is Policy.reset and not (self.has_memory or self.privileged)
        return self.act_batch if is_plain and kind.act_batch is not Policy.act_batch else None

    def _keep_episodes(self, kept: NDArray[Any]) -> None:  # noqa: B027
        """Of the rows that `_for_many_episodes` last saw, only these come again."""

    def check_env(self, env: Any) -> None:
        """Raise a ValueError if it cannot play there as it learned."""
        check_options(self.name, self.env_options, env)

    def as_robot(self) -> "Policy":
        """A `Robot` that plays alike inside the tank engine, if there is one."""
        return self

    def shared_parts(self) -> tuple[object, ...]:
        """The parts that copies must not clone, so that new weights show in them at once."""
        return models_in(self) if self.has_memory else (self,)

    def get_memory(self) -> Any:
        """What it would act on beyond the observation, as plain values. `...` if it cannot say."""
        return ... if self.has_memory else None

    def set_memory(self, memory: Any) -> None:  # noqa: B027
        """Go back to what `_memory` gave."""

    def identity_for_resume(self) -> str:
        return f"{self.name}({'' if self.settings is None else repr(self.settings)})"

    def __repr__(self) -> str:
        facts = [
            type(self).__name__,
            "privileged" * self.privileged,
            "has a memory" if self.has_memory else "no memory",
            *(f"{key}={value!r}" for key, value in self.env_options.items()),
            "" if self.settings is None else f"settings={self.settings!r}",
        ]
        return f"<Policy {self.name}: {', '.join(filter(None, facts))}>"


class BatchPolicy(Policy):
    """A policy of ours that has no memory, and is written for a whole batch."""

    has_memory = False

    @abstractmethod
    def _act_on_rows(self, observations: NDArray[Any]) -> NDArray[Any]: ...

    def reset(self, env: Env, seed: int | None = None) -> None:
        self.check_env(env)

    def act(self, observation: NDArray[Any]) -> Any:
        action = self._act_on_rows(np.asarray(observation)[None])[0]
        return action.item() if action.ndim == 0 else action

    def act_batch(self, observations: Any) -> Any:
        return self._act_on_rows(np.asarray(observations))

    def predict(
        self,
        observation: ArrayLike,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[NDArray[Any], Any]:
        """Stable-Baselines3's interface, for one observation or a batch of any shape."""
        *batch, size = (observations := np.asarray(observation)).shape
        actions = self._act_on_rows(observations.reshape(-1, size))
        return actions.reshape((*batch, *actions.shape[1:])), state

    def shared_parts(self) -> tuple[object, ...]:
        return ()  # `reset` fits it to one env.


def models_in(owner: object) -> tuple[object, ...]:
    """Its SB3 models. They keep no memory of a game, and cannot be cloned after learning."""
    parts = getattr(owner, "__dict__", {}).values()
    return tuple(part for part in parts if type(part).__module__.startswith(SB3_PACKAGES))
