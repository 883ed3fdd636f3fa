"""The online game with its options settled, as the parallel and the batched env see it."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.jit import specialised
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.multi_game import MultiGame
from gym_gridwar.errors import WorldError
from gym_gridwar.hunt import episode, sensors
from gym_gridwar.hunt.constants import LEVELS, PACE_UNITS, EnemyAction
from gym_gridwar.hunt.pursuit import terrains_of
from gym_gridwar.hunt.rules import first_cell
from gym_gridwar.hunt.state import HUNTER, Options, Setup, Terrains
from gym_gridwar.mission.constants import ACTIONS, HEADINGS
from gym_gridwar.mission.episode import SLOT, mask_forward
from gym_gridwar.mission.game import ACTION_HINT, MissionGame
from gym_gridwar.mission.inspection import VehicleGame
from gym_gridwar.mission.maps.catalog import WorldSpec, load_worlds
from gym_gridwar.mission.options import MAX_VIEW_RADIUS
from gym_gridwar.mission.render.scene import Scene, scene_of
from gym_gridwar.mission.render.text import scene_text
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.mission.world import Cell, World
from gym_gridwar.utils.checks import (
    check_bool,
    check_choice,
    check_discrete_action,
    check_float,
    check_int,
    check_int_actions,
)
from gym_gridwar.utils.docstrings import with_options_of

_SPACED_HEADERS = np.zeros(3, SLOT)[::2]
_ENEMY_HINTS = {
    "paper": "use 0 (shot), 1 (attack), 2 (move_destination) or 3 (random_move)",
    "primitive": "use 0 (shot), 1 (north), 2 (east), 3 (south) or 4 (west)",
}


@with_options_of(load_worlds, MissionGame)
class HuntGame(MultiGame, VehicleGame):
    """A hunt's rules and tables.

    Args:
        level: The enemies' pace: "easy" (0.35), "normal" (0.5, the default) or "hard" (0.75).
        enemy_pace: In place of a level, the share of steps in which they can move, from 0 to 1.
        enemy_actions: "paper" (the default) for `EnemyAction`, or "primitive" to shoot or step
            north, east, south or west.
        enemy_observation: "sensors" (the default), or "view" to add the cells around each enemy.
        can_wait: Gives the vehicle action 3, which stands still at the cost of a turn.
        world_weights: One for each world, which episodes draw in proportion. It may be assigned.
    """

    name = "hunt-v0"
    render_fps, reset_options = MissionGame.render_fps, MissionGame.reset_options
    info_dtype = episode.INFO
    info_types: ClassVar[Any] = episode.INFO.fields
    kernels = episode.BATCH_KERNELS
    lowest, shared_infos = 0.0, ("outcome", "time", "fuel", "resistance", "world")

    def __init__(
        self,
        world: WorldSpec,
        *,
        case: str | None = None,
        level: str = "normal",
        enemy_pace: float | None = None,
        enemy_actions: str = "paper",
        enemy_observation: str = "sensors",
        observation: str = "sensors",
        view_radius: int = 3,
        reward: str = "shaped",
        can_wait: bool = False,
    ) -> None:
        self.worlds = load_worlds(world, case)
        self._mission = MissionGame(self.worlds, False, reward, observation, view_radius)
        for each in self.worlds:
            _check_room_beside_target(each)
        pace = LEVELS[check_choice("level", level, LEVELS)]
        pace = pace if enemy_pace is None else check_float("enemy_pace", enemy_pace, 0, 1)
        kind = check_choice("enemy_actions", enemy_actions, _ENEMY_HINTS)
        views = check_choice("enemy_observation", enemy_observation, ("sensors", "view")) == "view"
        radius = check_int("view_radius", view_radius, 1, MAX_VIEW_RADIUS) * views
        sizes = self._mission.layout.size, sensors.enemy_layout(radius).size
        self.options = Options(round(pace * PACE_UNITS), int(kind == "primitive"), *sizes, radius)
        enemies = max(len(each.scenario.enemies) for each in self.worlds)
        self.agents = "vehicle_0", *(f"enemy_{index}" for index in range(enemies))
        self.agent_shape = (len(self.agents),)
        self.layouts = self._mission.layout, *[sensors.enemy_layout(radius)] * enemies
        self.layout = max(self.layouts, key=lambda layout: layout.size)
        self.state_layout = sensors.state_layout(enemies)
        self._scale = max(each.size for each in self.worlds)
        waits = check_bool("can_wait", can_wait)  # The rules' `NO_ACTION` is a turn by nothing.
        choices = len(EnemyAction) if kind == "paper" else 1 + HEADINGS
        self.counts = [ACTIONS + waits] + [choices] * enemies
        self.hints = [ACTION_HINT + ", or 3 (wait)" * waits] + [_ENEMY_HINTS[kind]] * enemies

    @functools.cached_property
    def _tables(self) -> tuple[Tables, Terrains]:
        tables = build_tables(self.worlds, patrolling=False)
        return tables, terrains_of(self.worlds, tables)

    @functools.cached_property
    def setup(self) -> Setup:
        tables, terrains = self._tables
        return Setup(self._mission.setup_on(tables, self.world_table), terrains, self.options)

    def weigh(self, weights: object) -> None:
        super().weigh(weights)
        vars(self).pop("setup", None)

    @property
    def fingerprint(self) -> str:
        return f"{self._mission.fingerprint}-{self.options.pace}"

    def new_slots(self, count: int) -> Array:
        enemies = len(self.agents) - 1
        # An even number keeps the next slot aligned.
        return np.zeros(count, [("head", SLOT), ("hunters", HUNTER, (enemies + enemies % 2,))])

    def headers(self, slots: Array) -> Array:
        return slots["head"]

    def typical(self, headers: Array) -> Array:
        # With no enemies between them they are contiguous, which would compile apart.
        return _SPACED_HEADERS

    def lone_table(self) -> tuple[tuple[int, ...], list[Any]]:
        """All in one row, since padding would give each enemy room for the vehicle's map."""
        edges = [0, *itertools.accumulate(layout.size for layout in self.layouts)]
        return (1, 1, edges[-1]), [(0, 0, slice(*ends)) for ends in itertools.pairwise(edges)]

    def agent_action_space(self, seat: int) -> spaces.Space[Any]:
        return spaces.Discrete(self.counts[seat])

    def action_space(self) -> spaces.Space[Any]:
        return spaces.MultiDiscrete(self.counts)

    def checked_action(self, seat: int, action: Any) -> int:
        if type(action) in (int, np.int64) and 0 <= action < self.counts[seat]:
            return action  # type: ignore[no-any-return]
        place = f"the action of {self.agents[seat]}"
        return check_discrete_action(place, action, self.counts[seat], self.hints[seat])

    def checked_actions(self, actions: object, count: int) -> Array:
        checked = check_int_actions(actions, (count, len(self.agents)))
        wrong = checked.view(np.uint64) >= np.array(self.counts, np.uint64)
        if wrong.any():
            env, seat = np.argwhere(wrong)[0]
            raise ValueError(
                f"actions: found {np.asarray(actions)[env, seat]} for {self.agents[seat]} "
                f"in env {env}; {self.hints[seat]}"
            )
        return checked

    def blank_actions(self) -> Array:
        return np.zeros(len(self.agents), np.int64)

    def apply_options(self, slots: Array, chosen: Array, options: Mapping[str, Any]) -> None:
        self._mission.apply_options(slots["head"], chosen, options)

    def action_masks(self, slots: Array) -> Array:
        masks = np.ones((len(slots), self.counts[0]), np.bool_)
        self._mask_forward(self.setup.mission.tables, slots["head"], masks)
        return masks

    def states(self, slots: Array) -> Array:
        rows = np.zeros((len(slots), self.state_layout.size), np.float32)
        self._write_states(self.setup, slots["head"], self._scale, rows)
        return rows

    @functools.cached_property
    def _mask_forward(self) -> Any:
        masks = np.ones((1, 1), np.bool_)
        return specialised(mask_forward, self.setup.mission.tables, _SPACED_HEADERS, masks)

    @functools.cached_property
    def _write_states(self) -> Any:
        rows = np.ones((1, 1), np.float32)
        return specialised(episode.write_states, self.setup, _SPACED_HEADERS, 0, rows)

    @functools.cached_property
    def observe_enemies(self) -> Any:
        games, rows = np.arange(1), np.ones((1, 1, 1), np.float32)
        return specialised(episode.observe_enemies, self.setup, _SPACED_HEADERS, games, rows)

    def enemy_cells(self, slot: Any) -> list[Cell]:
        count = len(self.worlds[int(slot["head"]["world"])].scenario.enemies)
        return [(row, col) for row, col, _ in slot["hunters"][:count].tolist()]

    def scene(self, slot: Any) -> Scene:
        cells, scene = self.enemy_cells(slot), scene_of(self.worlds, slot["head"])
        return replace(scene, enemies=cells, firing=slot["hunters"]["fired"][: len(cells)].tolist())

    def text(self, slot: Any) -> str:
        return scene_text(self.scene(slot))

    def frame(self, slot: Any) -> Array:
        from gym_gridwar.mission.render.frame import scene_frame

        return scene_frame(self.scene(slot))

    def __getstate__(self) -> dict[str, Any]:
        remade = ("_tables", "setup", "_mask_forward", "_write_states", "observe_enemies")
        return {name: value for name, value in vars(self).items() if name not in remade}


def _check_room_beside_target(world: World) -> None:
    if all(enemy.position != world.target for enemy in world.scenario.enemies):
        return
    tables = Tables(*(part.view(np.recarray) for part in build_tables([world], patrolling=False)))
    if first_cell(tables, tables.worlds[0], *world.target) == world.target:
        raise WorldError(
            f"{world.name}: an enemy begins on the target, where none may stand in a hunt, "
            "and no cell beside it is free"
        )
