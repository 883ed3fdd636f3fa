"""The tank game's Gymnasium envs. They check input and call the kernels, which hold the rules."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.vector import VectorEnv

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import FLOAT32, BaseEnv
from gym_gridwar.envs.options import EnvOptions, VectorOptions, env_options
from gym_gridwar.envs.single import SingleEnv
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.tanks.agent.controls import ACTION_SHAPE, FLOATS
from gym_gridwar.tanks.episode import REFUSED
from gym_gridwar.tanks.game import TankGame
from gym_gridwar.tanks.options import DuelOptions
from gym_gridwar.tanks.teacher import TeacherGame
from gym_gridwar.utils.options import split_options

MELEE = ("corners", "fire", "walls")


def _new_game(opponents: Sequence[Any], options: DuelOptions) -> TankGame:
    return (TankGame if options.teacher is None else TeacherGame)(opponents, options)


class _HasOpponents(BaseEnv[TankGame]):
    @property
    def opponents(self) -> list[str]:
        """The opponents' names. `info["opponent"]` is an index into this list."""
        return self.game.roster.names[1:]

    @property
    def opponent_weights(self) -> Array | None:
        """The sampling weight of each of `opponents`, or None for uniform. It may be assigned."""
        return self._get_weights()

    @opponent_weights.setter
    def opponent_weights(self, weights: object) -> None:
        self._set_weights(weights)

    @property
    def field_size(self) -> tuple[int, int]:
        """The width and height of the field."""
        return self.game.field.size


class _TankVectorEnv(_HasOpponents, NativeVectorEnv[TankGame], VectorEnv[Array, Any, Array]):
    def __init__(self, game: TankGame, num_envs: int, options: VectorOptions) -> None:
        if game.uses_robocode:
            raise ValueError(
                "engine: robocode has no native batch; give make_vec vectorization_mode='async'"
            )
        super().__init__(game, num_envs, options)


@env_options(DuelOptions, EnvOptions)
class MeleeEnv(_HasOpponents, SingleEnv[TankGame], Env[Array, Any]):
    """One tank against one to nine others, by Robocode's physics. See docs/environments/tanks.md.

    Args:
        opponents: A list of 1 to 9 policies, or a dict that names them. An entry may itself be a
            list, from which each battle samples one opponent.
    """

    _vector_class = _TankVectorEnv

    def __init__(self, opponents: Sequence[Any] = MELEE, **options: Any) -> None:
        duel, common = split_options(options, DuelOptions, EnvOptions)
        super().__init__(_new_game(opponents, duel), common)
        self._takes_floats = duel.actions == "continuous" and not self._opponents
        self.game.roster.open()

    def _bind_kernel(self) -> None:
        self._actions = np.zeros((1, *ACTION_SHAPE))
        self._action_row = self._actions[0]
        self._label = self.slots["teacher"]["action"][0] if self.game.teacher_id else None
        observation = np.empty(self._observation_size, FLOAT32)
        arguments = self._setup, self.headers, True, self._actions, observation
        self._kernel = self._specialise(self.game.single_kernel, *arguments)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a round. `options={"starts": [(x, y, heading), ...]}` places the tanks."""
        self._prepare_reset(seed, options)
        observation, _, _, _, info = self._advance(True, self._actions)
        return observation, info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play `action`.

        A continuous action has five values from -1 to 1: the velocity, the turns of the body, the
        gun and the radar, and the fire power.
        """
        if not self._running:
            raise self._episode_over_error()
        # A float array skips NumPy's checks, which cost more than a tick. The kernel finds any NaN.
        is_array = type(action) is np.ndarray and action.shape == ACTION_SHAPE
        if self._takes_floats and is_array and action.dtype in FLOATS:
            self._action_row[:] = action
            return self._advance(False, self._actions)
        self._action_row[:] = self.game.controls.decode("action", action)
        if self._opponents:
            return self._advance(False, self._opponents.act(self.slots, self._actions[None])[0])
        return self._advance(False, self._actions)

    @property
    def present_opponents(self) -> list[str]:
        """The name of each opponent in this battle, such as the member that "sparring" sampled."""
        self._need_reset("present_opponents")
        return self.game.roster.names_in(self.slots[0])[1:]

    def _advance(
        self, is_reset: bool, actions: Array
    ) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observation = np.empty(self._observation_size, FLOAT32)
        (reward, terminated, truncated), (outcome, tick, energy, score, others, opponent, won) = (
            self._kernel(self._setup, self.headers, is_reset, actions, observation)
        )
        if outcome:
            if outcome == REFUSED:
                self.game.controls.decode("action", actions[0])  # This raises the error.
            self._running = False
        if self.render_mode == "human":
            self.render()
        info = {
            "outcome": outcome,
            "tick": tick,
            "energy": energy,
            "score": score,
            "opponent_score": others,
            "opponent": opponent,
            "is_success": won,
        }
        if self._label is not None:
            info["teacher_action"] = self._label.copy()
        return observation, reward, terminated, truncated, info


@env_options(DuelOptions, EnvOptions)
class DuelEnv(MeleeEnv, Env[Array, Any]):
    """One tank against another, by Robocode's physics. See docs/environments/tanks.md.

    Args:
        opponent: A built-in tank's name, a `Robot`, or anything else that `baselines.make` takes.
            From a list, or a dict that names them, each battle samples one.
    """

    def __init__(self, opponent: Any = "walls", **options: Any) -> None:
        super().__init__([opponent], **options)


@env_options(DuelOptions, VectorOptions)
class MeleeVectorEnv(_TankVectorEnv, VectorEnv[Array, Any, Array]):
    """A batch of melees. Real Robocode needs `vectorization_mode="async"` instead.

    Args:
        num_envs: The number of envs.
        opponents: As for `MeleeEnv`.
    """

    def __init__(self, num_envs: int = 1, opponents: Sequence[Any] = MELEE, **options: Any) -> None:
        duel, vector = split_options(options, DuelOptions, VectorOptions)
        super().__init__(_new_game(opponents, duel), num_envs, vector)


@env_options(DuelOptions, VectorOptions)
class DuelVectorEnv(MeleeVectorEnv, VectorEnv[Array, Any, Array]):
    """A batch of duels. Real Robocode needs `vectorization_mode="async"` instead.

    Args:
        num_envs: The number of envs.
        opponent: As for `DuelEnv`.
    """

    def __init__(self, num_envs: int = 1, opponent: Any = "walls", **options: Any) -> None:
        super().__init__(num_envs, [opponent], **options)
