"""The mission with its options settled, as the single and the vector env see it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import episode
from gym_gridwar.mission.agent.views import AROUND, GRID, WHOLE_MAP, View, layout_of
from gym_gridwar.mission.constants import ACTIONS
from gym_gridwar.mission.inspection import VehicleGame
from gym_gridwar.mission.options import MAX_VIEW_RADIUS, OBSERVATIONS, REWARDS
from gym_gridwar.mission.render.scene import scene_of
from gym_gridwar.mission.render.text import scene_text
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.utils.checks import as_list, check_bool, check_choice, check_int, check_int_actions

ACTION_HINT = "use 0 (forward), 1 (turn left) or 2 (turn right)"


class MissionGame(VehicleGame):
    """A mission's rules and tables.

    Args:
        reward: "shaped" pays progress as it is made; "sparse" pays only a success.
        observation: "sensors" (43 values); "view" adds the cells around the vehicle, "grid" the
            same in three planes, and "map" the whole map.
        view_radius: Cells each way, for "view" and "grid"; up to 100.
    """

    name = "mission-v0"
    render_fps = 8
    reset_options = ("world",)
    info_types = episode.INFO_TYPES
    kernels = episode.BATCH_KERNELS

    def __init__(
        self, worlds: WorldSet, static: bool, reward: str, observation: str, view_radius: int
    ) -> None:
        self.worlds = worlds.static if check_bool("static", static) else worlds
        self._shaped = check_choice("reward", reward, REWARDS) == "shaped"
        kind = OBSERVATIONS.index(check_choice("observation", observation, OBSERVATIONS))
        side = 2 * check_int("view_radius", view_radius, 1, MAX_VIEW_RADIUS) + 1
        shape = (side, side) if kind in (AROUND, GRID) else (0, 0)
        if kind == WHOLE_MAP:
            shape = np.max([world.scenario.shape for world in worlds], axis=0).tolist()
        self._view = View(kind, *shape)
        self.layout = layout_of(self._view)

    @property
    def setup(self) -> episode.Setup:
        return self.setup_on(self.worlds.tables, self.world_table)

    def setup_on(self, tables: Tables, world_table: Array) -> episode.Setup:
        view_cache = self.worlds.view_cache if self._view.kind == GRID else None
        return episode.Setup(tables, self._view, self._shaped, world_table, view_cache)

    @property
    def fingerprint(self) -> str:
        return self.worlds.fingerprint

    def new_slots(self, count: int) -> Array:
        return np.zeros(count, episode.SLOT)

    def observation_space(self) -> spaces.Box:
        return spaces.Box(0.0, 1.0, (self.layout.size,), np.float32)

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(ACTIONS)

    def checked_actions(self, actions: object, count: int) -> Array:
        return checked_choices(actions, count, ACTIONS, ACTION_HINT)

    def apply_options(self, slots: Array, chosen: Array, options: Mapping[str, Any]) -> None:
        wanted = options.get("world")
        if wanted is None:
            return
        if (each := as_list(wanted)) is None:
            slots["world"][chosen] = self.worlds.find(wanted)
        elif len(each) == len(slots):
            slots["world"][chosen] = np.array([*map(self.worlds.find, each)])[chosen]
        else:
            raise ValueError(f"world: found {len(each)} worlds for {len(slots)} envs")
        slots["world_chosen"][chosen] = True

    def action_masks(self, slots: Array) -> Array:
        masks = np.ones((len(slots), ACTIONS), np.bool_)
        episode.mask_forward(self.worlds.tables, slots, masks)
        return masks

    def text(self, slot: episode.MissionSlot) -> str:
        return scene_text(scene_of(self.worlds, slot))

    def frame(self, slot: episode.MissionSlot) -> Array:
        from gym_gridwar.mission.render.frame import scene_frame

        return scene_frame(scene_of(self.worlds, slot))


def checked_choices(actions: object, count: int, choices: int, hint: str) -> Array:
    checked = check_int_actions(actions, (count,))
    unsigned = checked.view(np.uint64)
    if unsigned[unsigned.argmax()] >= choices:  # `max` takes longer to start.
        env = int(np.argmax(unsigned >= choices))
        raise ValueError(f"actions: found {np.asarray(actions)[env]} for env {env}; {hint}")
    return checked
