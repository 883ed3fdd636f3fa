"""The tank game's Gymnasium envs. They check input and translate; they decide no rule."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import FLOAT32, BaseEnv
from gym_gridwar.envs.single import SingleEnv
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.tanks.agent.controls import ACTION_SHAPE, FLOATS
from gym_gridwar.tanks.episode import REFUSED, play_one
from gym_gridwar.tanks.game import TankGame, game_in_engine
from gym_gridwar.tanks.seats.policy_seats import blank_actions, seated_opponents
from gym_gridwar.utils.settings import with_fixed_options

MELEE = ("corners", "fire", "walls")


class _TankEnv(BaseEnv[TankGame]):
    @property
    def opponents(self) -> list[str]:
        """The names that `info["opponent"]` counts through."""
        return self.game.roster.names[1:]

    @property
    def opponent_weights(self) -> Array | None:
        """In proportion to these, one for each of `opponents`, each seat draws for a battle. With
        None it draws evenly. It may be assigned at any time.
        """
        return self._weights()

    @opponent_weights.setter
    def opponent_weights(self, weights: object) -> None:
        self._weigh(weights)

    @property
    def field_size(self) -> tuple[int, int]:
        return self.game.field.size

    def get_state(self) -> dict[str, Any]:
        """Everything that the env's future depends on, with what its opponents remember."""
        self._need_own_engine("get_state()")
        state = super().get_state()
        if seats := self._policy_seats:
            memories = {
                (game, player): seated.memory(game)
                for player, seated in seats.seated.items()
                for game in (seated.copies if seated.apart else ())
            }
            state |= {"policies": memories} if memories else {}
            state |= {} if seats.in_step else {"actions": seats.actions.tolist()}
        return state

    def set_state(self, state: dict[str, Any]) -> None:
        """Go back to a `state` of this env, or of one made with the same opponents and rules."""
        self._need_own_engine("set_state()")
        super().set_state(state)
        if seats := self._policy_seats:
            seats.actions[:] = state.get("actions", 0)
            for (game, player), memory in state.get("policies", {}).items():
                seats.seated[player].recall(game, memory)

    def _need_own_engine(self, call: str) -> None:
        if self.game.uses_robocode:
            raise ValueError(f"{call}: the engine robocode has no saved states")

    def _release(self) -> None:
        super()._release()
        self.game.roster.close()

    def _bound(self, kernel: Callable[..., Any], *examples: object) -> Any:
        return self.game.roster.watching(super()._bound(kernel, *examples), self._abandon)

    def _abandon(self) -> None:
        """A robot has failed, so what was played is worthless."""
        self._started = self._running = False
        self.game.clear_battle(self.slots, np.ones(len(self.slots), np.bool_))

    def _seat_opponents(self) -> None:
        game = self.game
        self._policy_seats = game.new_policy_seats(
            seated_opponents(game.roster, game.seat, self), self
        )


@with_fixed_options(TankGame, game_in_engine, BaseEnv)
class MeleeEnv(_TankEnv, SingleEnv[TankGame]):
    """One tank against one to nine others, by Robocode's physics. See docs/tanks.md.

    Args:
        opponents: A list of 1 to 9 of what `baselines.make` takes, or a dict that names them. From
            a list inside it, each battle draws one.
        rounds: Episodes in a battle, over which the opponents keep their memory; 1 by default.
        engine: "gridwar" (the default), or "robocode" for the real game, where an opponent may be a
            robot's jar. See docs/robocode.md.
    """

    def __init__(
        self, opponents: Sequence[Any] = MELEE, *, render_mode: str | None = None, **options: Any
    ) -> None:
        super().__init__(game_in_engine(opponents, **options), render_mode)
        self._seat_opponents()
        self._takes_floats = self.game.controls.kind == "continuous" and not self._policy_seats
        self.game.roster.open()

    def _bind(self) -> None:
        self._own = blank_actions(1, 1)[0]
        self._own_row, example = self._own[0], np.empty(self._size, FLOAT32)
        self._play = self._bound(play_one, self._setup, self.headers, True, self._own, example)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start a round. `options={"starts": [(x, y, heading), ...]}` places the tanks."""
        self._prepare_reset(seed, options)
        observation, _, _, _, info = self._advance(True, self._own)
        return observation, info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """A continuous `action` is the velocity, the turns of body, gun and radar, and the fire's
        power, each from -1 to 1.
        """
        if not self._running:
            raise self._refuse_step()
        # The usual action skips NumPy's checks, which cost more than a tick; the kernel finds NaN.
        usual = type(action) is np.ndarray and action.shape == ACTION_SHAPE
        if self._takes_floats and usual and action.dtype in FLOATS:
            self._own_row[:] = action
            return self._advance(False, self._own)
        self._own_row[:] = self.game.controls.decode("action", action)
        if seats := self._policy_seats:
            return self._advance(False, seats.play(self.game, self.slots, self._own[None])[0])
        return self._advance(False, self._own)

    @property
    def present_opponents(self) -> list[str]:
        """By seat, the names of those in this battle, such as the member that "sparring" drew."""
        self._need_reset("present_opponents")
        return self.game.roster.names_in(self.slots[0])[1:]

    def _advance(
        self, resets: bool, actions: Array
    ) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observation = np.empty(self._size, FLOAT32)
        (reward, terminated, truncated), (outcome, tick, energy, score, theirs, opponent, won) = (
            self._play(self._setup, self.headers, resets, actions, observation)
        )
        if outcome:
            if outcome == REFUSED:
                self.game.controls.decode("action", actions[0])
            self._running = False
        if self.render_mode == "human":
            self.render()
        info = {
            "outcome": outcome,
            "tick": tick,
            "energy": energy,
            "score": score,
            "opponent_score": theirs,
            "opponent": opponent,
            "is_success": won,
        }
        return observation, reward, terminated, truncated, info


@with_fixed_options(TankGame, game_in_engine, BaseEnv)
class DuelEnv(MeleeEnv):
    """One tank against another, by Robocode's physics. See docs/tanks.md.

    Args:
        opponent: A built-in tank's name, a `Robot`, or whatever else `baselines.make` takes. From a
            list, or a dict that names them, each battle draws one.
        rounds: Episodes in a battle, over which the opponents keep their memory; 1 by default.
        engine: "gridwar" (the default), or "robocode" for the real game, where an opponent may be a
            robot's jar. See docs/robocode.md.
    """

    def __init__(self, opponent: Any = "walls", **options: Any) -> None:
        super().__init__([opponent], **options)


@with_fixed_options(TankGame, game_in_engine, NativeVectorEnv)
class MeleeVectorEnv(_TankEnv, NativeVectorEnv[TankGame]):
    """A batch of melees.

    Args:
        opponents: A list of 1 to 9 of what `baselines.make` takes, or a dict that names them. From
            a list inside it, each battle draws one.
        rounds: Episodes in a battle, over which the opponents keep their memory; 1 by default.
        engine: Only "gridwar". Real Robocode needs `vectorization_mode="async"`.
        max_episode_steps: An outside limit, which truncates.
    """

    def __init__(
        self,
        num_envs: int = 1,
        opponents: Sequence[Any] = MELEE,
        *,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        num_threads: int = 1,
        **options: Any,
    ) -> None:
        copy = options.pop("copy", True)
        game = game_in_engine(opponents, **options)
        if game.uses_robocode:
            raise ValueError(
                "engine: robocode has no native batch; give make_vec vectorization_mode='async'"
            )
        super().__init__(
            game, num_envs, autoreset_mode, max_episode_steps, num_threads, render_mode, copy
        )
        self._seat_opponents()


@with_fixed_options(TankGame, game_in_engine, NativeVectorEnv)
class DuelVectorEnv(MeleeVectorEnv):
    """A batch of duels.

    Args:
        opponent: A built-in tank's name, a `Robot`, or whatever else `baselines.make` takes. From a
            list, or a dict that names them, each battle draws one.
        rounds: Episodes in a battle, over which the opponents keep their memory; 1 by default.
        engine: Only "gridwar". Real Robocode needs `vectorization_mode="async"`.
        max_episode_steps: An outside limit, which truncates.
    """

    def __init__(self, num_envs: int = 1, opponent: Any = "walls", **options: Any) -> None:
        super().__init__(num_envs, [opponent], **options)
