"""The mission's Gymnasium envs. They check input and translate; they decide no rule."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import FLOAT32, BaseEnv
from gym_gridwar.envs.single import SingleEnv
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.mission.constants import ACTIONS
from gym_gridwar.mission.episode import BEGIN, play_one
from gym_gridwar.mission.game import ACTION_HINT, MissionGame
from gym_gridwar.mission.inspection import ManyVehicles, OneVehicle
from gym_gridwar.mission.maps.catalog import WorldSpec, load_worlds
from gym_gridwar.mission.maps.pool import Sizes, random_worlds
from gym_gridwar.mission.options import DEFAULT_MAPS
from gym_gridwar.mission.regret import Regrets
from gym_gridwar.utils.checks import check_bool, check_discrete_action
from gym_gridwar.utils.settings import with_fixed_options

# One lookup by type and one by value are the cheapest full check of an action.
_PLAIN_TYPES = frozenset({int, np.int64, np.int32})
_ACTIONS = {action: action for action in range(ACTIONS)}


class _WithLaterOptions(ManyVehicles[MissionGame]):
    """The released constructors stay as they are, so newer options come through the ids."""

    _later = frozenset({"regret", "world_weights"})
    _regrets: Regrets | None = None

    @classmethod
    def _later_in(cls, options: dict[str, Any]) -> dict[str, Any]:
        return {name: options.pop(name) for name in cls._later & options.keys()}

    def _take_later(self, regret: bool = False, world_weights: object = None) -> None:
        """
        Args:
            regret: Through an id only. If True, the info of each ending has its "regret": the
                optimum's return less the episode's.
            world_weights: Through an id, or assigned at any time. One for each world, which
                episodes draw in proportion.
        """
        self._regrets = Regrets(self.worlds) if check_bool("regret", regret) else None
        self.world_weights = world_weights


_LATER = _WithLaterOptions._take_later


@with_fixed_options(load_worlds, MissionGame, BaseEnv, _LATER)
class MissionEnv(_WithLaterOptions, OneVehicle[MissionGame], SingleEnv[MissionGame]):
    """Drive a vehicle to its target on limited time, fuel and resistance. See docs/mission.md.

    Args:
        static: Enemies stay where they start, and still shoot.
    """

    def __init__(
        self,
        world: WorldSpec = "paper",
        *,
        case: str | None = None,
        static: bool = False,
        reward: str = "shaped",
        observation: str = "sensors",
        view_radius: int = 3,
        render_mode: str | None = None,
    ) -> None:
        game = MissionGame(load_worlds(world, case), static, reward, observation, view_radius)
        super().__init__(game, render_mode)

    def _bind(self) -> None:
        example = np.empty(self._size, FLOAT32)
        self._play = self._bound(play_one, self._setup, self.slots, BEGIN, example)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start an episode. `options={"world": name or index}` picks its world."""
        self._prepare_reset(seed, options)
        observation, _, _, _, info = self._advance(BEGIN)
        return observation, info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """`action` is 0 for forward, 1 to turn left, or 2 to turn right."""
        if not self._running:
            raise self._refuse_step()
        checked = _ACTIONS.get(action) if type(action) in _PLAIN_TYPES else None
        return self._advance(
            check_discrete_action("action", action, ACTIONS, ACTION_HINT)
            if checked is None
            else checked
        )

    def _advance(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        observation = np.empty(self._size, FLOAT32)
        (reward, terminated, truncated), (outcome, time, fuel, resistance, success, world) = (
            self._play(self._setup, self.slots, action, observation)
        )
        info = {
            "outcome": outcome,
            "time": time,
            "fuel": fuel,
            "resistance": resistance,
            "is_success": success,
            "world": world,
        }
        if outcome:
            self._running = False
            if self._regrets:
                info["regret"] = self._regrets.of(world, success, time)
        if self.render_mode == "human":
            self.render()
        return observation, reward, terminated, truncated, info


@with_fixed_options(load_worlds, MissionGame, NativeVectorEnv, _LATER)
class MissionVectorEnv(_WithLaterOptions, NativeVectorEnv[MissionGame]):
    """A batch of missions, each on a world of its own.

    Args:
        static: Enemies stay where they start, and still shoot.
        max_episode_steps: An outside limit, which truncates.
    """

    _later = _WithLaterOptions._later | {"copy"}

    def __init__(
        self,
        num_envs: int = 1,
        world: WorldSpec = "paper",
        *,
        case: str | None = None,
        static: bool = False,
        reward: str = "shaped",
        observation: str = "sensors",
        view_radius: int = 3,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        num_threads: int = 1,
    ) -> None:
        game = MissionGame(load_worlds(world, case), static, reward, observation, view_radius)
        super().__init__(
            game, num_envs, autoreset_mode, max_episode_steps, num_threads, render_mode, True
        )

    def _take_later(
        self, regret: bool = False, world_weights: object = None, copy: bool = True
    ) -> None:
        super()._take_later(regret, world_weights)
        self._copies, self._note_endings = check_bool("copy", copy), self._regrets


@with_fixed_options(random_worlds, MissionGame, BaseEnv, _LATER)
class RandomMissionEnv(MissionEnv):
    """The mission on generated worlds.

    Args:
        static: Enemies stay where they start, and still shoot.
    """

    def __init__(
        self, *, size: Sizes = None, split: str = "train", maps: int = DEFAULT_MAPS, **options: Any
    ) -> None:
        later, difficulty = self._later_in(options), options.pop("difficulty", None)
        super().__init__(random_worlds(size, split, maps, difficulty), **options)
        self._take_later(**later)


@with_fixed_options(random_worlds, MissionGame, NativeVectorEnv, _LATER)
class RandomMissionVectorEnv(MissionVectorEnv):
    """A batch of missions on generated worlds.

    Args:
        static: Enemies stay where they start, and still shoot.
        max_episode_steps: An outside limit, which truncates.
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        size: Sizes = None,
        split: str = "train",
        maps: int = DEFAULT_MAPS,
        **options: Any,
    ) -> None:
        later, difficulty = self._later_in(options), options.pop("difficulty", None)
        super().__init__(num_envs, random_worlds(size, split, maps, difficulty), **options)
        self._take_later(**later)


def _entry_point(kind: Any) -> Any:
    def make(*arguments: Any, **options: Any) -> Any:
        later = kind._later_in(options)
        env = kind(*arguments, **options)
        env._take_later(**later)
        return env

    make.metadata = kind.metadata  # type: ignore[attr-defined]
    return make


make_mission, make_missions = _entry_point(MissionEnv), _entry_point(MissionVectorEnv)
