"""`GridWar/Escape-v0`."""

from typing import Any

import gymnasium as gym

from baselines.delegation import WithPolicies
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import RENDER_MODES, checked_generator
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.mission import World
from gym_gridwar.mission.inspection import VehicleState
from gym_gridwar.mission.world import Cell
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.utils.checks import check_int
from gym_gridwar.utils.settings import forwarded, refuse_slip, with_fixed_options

_VEHICLE = "vehicle_0"


@with_fixed_options(HuntEnv)
class EscapeEnv(gym.Env[Array, Any]):
    """A hunt with the vehicle alone, while a policy drives the enemies. See docs/escape.md.

    Args:
        enemy: Their policy: anything that `baselines.make` takes.
    """

    metadata: dict[str, Any] = {"render_modes": list(RENDER_MODES)}  # noqa: RUF012
    render_mode, max_cycles = forwarded("render_mode", "hunt"), forwarded("max_cycles", "hunt")
    world_weights = forwarded("world_weights", "hunt")

    def __init__(self, enemy: object = "online-ea", **options: Any) -> None:
        self.hunt = HuntEnv(**options)
        has_enemies = len(self.hunt.possible_agents) > 1
        self.game = WithPolicies(self.hunt, {"enemy": enemy} if has_enemies else {})
        self.metadata = {key: self.hunt.metadata[key] for key in ("render_modes", "render_fps")}
        self.observation_space = self.hunt.observation_space(_VEHICLE)
        self.action_space = self.hunt.action_space(_VEHICLE)
        self.observation_layout = self.hunt.observation_layouts[_VEHICLE]
        self._seed_source: object = None

    @property
    def worlds(self) -> WorldSet:
        return self.hunt.worlds

    @property
    def world(self) -> World:
        return self.hunt.world

    @property
    def vehicle(self) -> VehicleState:
        return self.hunt.vehicle

    @property
    def enemies(self) -> list[Cell]:
        return self.hunt.enemies

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=None if seed is None else check_int("seed", seed, 0))
        # A new generator, from a seed or assigned by the user, seeds the hunt anew.
        fresh = self._seed_source is not self.np_random
        own_seed = int(checked_generator(self.np_random).integers(2**63)) if fresh else None
        observations, infos = self.game.reset(own_seed, options)
        self._seed_source = self.np_random
        return observations[_VEHICLE], _own(infos)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        seen, paid, ended, cut, infos = self.game.step({_VEHICLE: action})
        return seen[_VEHICLE], paid[_VEHICLE], ended[_VEHICLE], cut[_VEHICLE], _own(infos)

    def action_masks(self) -> Array:
        return self.hunt.action_masks()

    def get_state(self) -> dict[str, Any]:
        return self.game.get_state()

    def set_state(self, state: dict[str, Any]) -> None:
        self.game.set_state(state)
        self._seed_source = self.np_random

    def set_wrapper_attr(self, name: str, value: Any, **how: Any) -> bool:
        """Gymnasium's, but an option does not end up on a wrapper, where nothing would read it."""
        refuse_slip(self, name)
        return super().set_wrapper_attr(name, value, **how)

    def render(self) -> Any:
        return self.hunt.render()

    def close(self) -> None:
        self.hunt.close()


def _own(infos: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The mission's keys."""
    del infos[_VEHICLE]["active"]
    return infos[_VEHICLE]
