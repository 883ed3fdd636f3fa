"""The mission with its options applied, and what it shares with the hunt."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.alias_sampling import UNIFORM, alias_table, check_weights
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.game import Game
from gym_gridwar.errors import WorldError
from gym_gridwar.mission import episode
from gym_gridwar.mission.agent.views import AROUND, GRID, WHOLE_MAP, View, layout_of
from gym_gridwar.mission.constants import ACTIONS, REWARD_DIM
from gym_gridwar.mission.maps.catalog import load_worlds, random_worlds
from gym_gridwar.mission.options import (
    GENERATOR_OPTIONS,
    OBSERVATIONS,
    MissionOptions,
    VehicleOptions,
    WorldOptions,
)
from gym_gridwar.mission.render.scene import Scene, scene_of
from gym_gridwar.mission.render.text import scene_text
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.utils.checks import as_list, check_int_actions, to_array


def worlds_for(options: WorldOptions) -> WorldSet:
    """Load or generate the worlds that `options` ask for."""
    if not (generator_options := options.generator_options):
        return load_worlds("paper" if options.world is None else options.world, options.case)
    for name in ("world", "case"):
        if getattr(options, name) is not None:
            raise WorldError(
                f"{next(iter(generator_options))}: it asks for generated worlds, and {name} asks "
                f"for named ones; leave {name} out, as GridWar/MissionRandom-v0 does"
            )
    return random_worlds(**generator_options)


class VehicleGame(Game):
    """A game in which a vehicle crosses one of `worlds`. The spaces are the vehicle's."""

    render_fps = 8
    reset_options = ("world",)
    info_types: Any = episode.INFO_TYPES
    num_actions = ACTIONS
    action_hint = "use 0 (forward), 1 (turn left) or 2 (turn right)"

    def __init__(self, options: VehicleOptions, worlds: WorldSet) -> None:
        self.options, self.worlds = options, worlds
        if not options.generator_options:
            self.unused_options = frozenset(GENERATOR_OPTIONS)
        kind = OBSERVATIONS.index(options.observation)
        shape = [0, 0]
        if kind in (AROUND, GRID):
            shape = [2 * options.view_radius + 1] * 2
        elif kind == WHOLE_MAP:
            shape = np.max([world.scenario.shape for world in worlds], axis=0).tolist()
        self._view = View(kind, *shape)
        self.layout = layout_of(self._view)
        self.set_weights(options.world_weights)

    @abstractmethod
    def action_masks(self, slots: Array) -> Array: ...

    def mission_setup(self, tables: Tables) -> episode.Setup:
        view_cache = self.worlds.view_cache if self._view.kind == GRID else None
        planes = self._view if self._view.kind in (AROUND, WHOLE_MAP) else None
        reward = self.options.reward
        kind = reward in ("shaped", "success"), reward != "success"
        return episode.Setup(tables, self._view, *kind, self._world_table, view_cache, planes)

    def set_weights(self, weights: object) -> None:
        self.weights = check_weights("world_weights", weights, len(self.worlds), "worlds")
        self._world_table = UNIFORM if self.weights is None else alias_table(self.weights)

    def observation_space(self) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (self.layout.size,), np.float32)

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.num_actions)

    def check_actions(self, actions: object, num_envs: int) -> Array:
        checked = check_int_actions(actions, (num_envs,))
        unsigned = checked.view(np.uint64)  # A negative action becomes a huge one.
        if unsigned[unsigned.argmax()] >= self.num_actions:  # This is faster than `max`.
            env = int(np.argmax(unsigned >= self.num_actions))
            raise ValueError(
                f"actions: found {to_array(actions)[env]} for env {env}; {self.action_hint}"
            )
        return checked

    def apply_reset_options(self, slots: Array, mask: Array, options: Mapping[str, Any]) -> None:
        if (world := options.get("world")) is None:
            return
        headers = self.headers(slots)
        if (worlds := as_list(world)) is None:
            headers["world"][mask] = self.worlds.find(world)
        elif len(worlds) == len(slots):
            headers["world"][mask] = np.array([*map(self.worlds.find, worlds)])[mask]
        else:
            raise ValueError(f"world: found {len(worlds)} worlds for {len(slots)} envs")
        headers["world_chosen"][mask] = True

    def scene(self, slot: Any) -> Scene:
        return scene_of(self.worlds, slot)

    def render_text(self, slot: Any) -> str:
        return scene_text(self.scene(slot))

    def render_frame(self, slot: Any) -> Array:
        from gym_gridwar.mission.render.frame import scene_frame

        return scene_frame(self.scene(slot))


class MissionGame(VehicleGame):
    """The vehicle against enemies that patrol."""

    name = "mission-v0"
    kernels = episode.BATCH_KERNELS
    options: MissionOptions

    def __init__(self, options: MissionOptions) -> None:
        worlds = worlds_for(options)
        super().__init__(options, worlds.static if options.static else worlds)
        if options.reward == "vector":
            self.reward_dtype = np.dtype((np.float32, REWARD_DIM))
        if options.cost:
            self.info_types = episode.INFO_TYPES | {"cost": float}
            self.step_infos = ("cost",)

    @property
    def setup(self) -> episode.Setup:
        return self.mission_setup(self.worlds.tables)

    @property
    def fingerprint(self) -> str:
        return self.worlds.fingerprint

    def new_slots(self, num_envs: int) -> Array:
        return np.zeros(num_envs, episode.SLOT)

    def action_masks(self, slots: Array) -> Array:
        masks = np.ones((len(slots), ACTIONS), np.bool_)
        episode.mask_forward(self.worlds.tables, slots, masks)
        return masks
