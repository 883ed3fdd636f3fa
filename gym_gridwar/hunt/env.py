"""`GridWar/Hunt-v0`. The envs check input and translate; they decide no rule."""

from typing import Any

from gymnasium.vector import AutoresetMode

from gym_gridwar.envs.multi_base import MultiAgentEnv
from gym_gridwar.envs.multi_vector import MultiVectorEnv
from gym_gridwar.envs.parallel import ParallelGameEnv
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.hunt.constants import PACE_UNITS
from gym_gridwar.hunt.game import HuntGame
from gym_gridwar.mission.inspection import ManyVehicles, OneVehicle
from gym_gridwar.mission.maps.catalog import WorldSpec
from gym_gridwar.mission.world import Cell
from gym_gridwar.utils.settings import with_fixed_options


def _weighted_game(world: WorldSpec, world_weights: object = None, **options: Any) -> HuntGame:
    game = HuntGame(world, **options)
    game.weigh(world_weights)
    return game


class _HuntEnv(MultiAgentEnv[HuntGame]):
    @property
    def enemy_pace(self) -> float:
        return self.game.options.pace / PACE_UNITS


@with_fixed_options(HuntGame, _weighted_game, ParallelGameEnv)
class HuntEnv(_HuntEnv, OneVehicle[HuntGame], ParallelGameEnv[HuntGame]):
    """The vehicle mission, against enemies that are agents too. See docs/hunt.md."""

    def __init__(
        self,
        world: WorldSpec = "paper",
        *,
        max_cycles: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(_weighted_game(world, **options), max_cycles, render_mode)

    @property
    def enemies(self) -> list[Cell]:
        """Where each enemy of the present world is."""
        self._need_reset("reading enemies")
        return self.game.enemy_cells(self.slots[0])

    def _info(self, row: tuple[Any, ...]) -> dict[str, Any]:
        outcome, time, fuel, resistance, is_success, world, active = row
        return {
            "outcome": outcome,
            "time": time,
            "fuel": fuel,
            "resistance": resistance,
            "is_success": is_success,
            "world": world,
            "active": active,
        }


@with_fixed_options(HuntGame, _weighted_game, NativeVectorEnv)
class HuntVectorEnv(_HuntEnv, ManyVehicles[HuntGame], MultiVectorEnv[HuntGame]):
    """A batch of hunts, with arrays of (envs, agents, ...).

    Args:
        max_cycles: Steps after which an episode is truncated. None is no limit.
    """

    def __init__(
        self,
        num_envs: int = 1,
        world: WorldSpec = "paper",
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_cycles: int | None = None,
        num_threads: int = 1,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        copy = options.pop("copy", True)
        game = _weighted_game(world, **options)
        super().__init__(game, num_envs, autoreset_mode, max_cycles, num_threads, render_mode, copy)
