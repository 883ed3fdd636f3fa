"""The hunt with its options applied: the mission's vehicle against enemies that are agents."""

import functools
import itertools
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.jit import specialised
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.multi_agent import MultiGame
from gym_gridwar.errors import WorldError
from gym_gridwar.hunt import episode, sensors
from gym_gridwar.hunt.constants import LEVELS, PACE_UNITS, EnemyAction
from gym_gridwar.hunt.options import HuntOptions
from gym_gridwar.hunt.pursuit import terrains_of
from gym_gridwar.hunt.rules import first_cell
from gym_gridwar.hunt.state import HUNTER, Options, Setup, Terrains
from gym_gridwar.mission.constants import HEADINGS
from gym_gridwar.mission.episode import SLOT, mask_forward
from gym_gridwar.mission.game import VehicleGame, worlds_for
from gym_gridwar.mission.render.scene import Scene
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.mission.world import Cell, World
from gym_gridwar.utils.checks import check_discrete_action, check_int_actions, to_array

# A hunt without enemies has contiguous headers, for which Numba would compile the kernels again.
_STRIDED_HEADERS = np.zeros(3, SLOT)[::2]
_ENEMY_HINTS = {
    "paper": "use 0 (shot), 1 (attack), 2 (move_destination) or 3 (random_move)",
    "primitive": "use 0 (shot), 1 (north), 2 (east), 3 (south) or 4 (west)",
}


class HuntGame(MultiGame, VehicleGame):
    """A hunt's rules and tables.

    Attributes:
        rules: The options as the kernels read them.
        action_counts: The number of actions of each agent.
    """

    name = "hunt-v0"
    info_dtype = episode.INFO
    info_types: Any = episode.INFO.fields
    kernels = episode.BATCH_KERNELS
    low = 0.0
    shared_infos = ("outcome", "time", "fuel", "resistance", "world")
    options: HuntOptions

    def __init__(self, options: HuntOptions) -> None:
        super().__init__(options, worlds_for(options))
        for world in self.worlds:
            _check_room_beside_target(world)
        num_enemies = max(len(world.scenario.enemies) for world in self.worlds)
        self.agents = "vehicle_0", *(f"enemy_{index}" for index in range(num_enemies))
        self.agent_shape = (len(self.agents),)

        radius = options.view_radius if options.enemy_observation == "view" else 0
        vehicle_layout, enemy_layout = self.layout, sensors.enemy_layout(radius)
        self.layouts = vehicle_layout, *[enemy_layout] * num_enemies
        self.layout = max(self.layouts, key=lambda layout: layout.size)
        self.state_layout = sensors.state_layout(num_enemies)
        self._largest_side = max(world.size for world in self.worlds)

        if options.can_wait:  # The rules play `NO_ACTION` as a turn by zero degrees.
            self.num_actions += 1
            self.action_hint += ", or 3 (wait)"
        is_primitive = options.enemy_actions == "primitive"
        enemy_actions = 1 + HEADINGS if is_primitive else len(EnemyAction)
        self.action_counts = [self.num_actions] + [enemy_actions] * num_enemies
        self._hints = [self.action_hint] + [_ENEMY_HINTS[options.enemy_actions]] * num_enemies

        pace = LEVELS[options.level] if options.enemy_pace is None else options.enemy_pace
        sizes = vehicle_layout.size, enemy_layout.size
        self.rules = Options(round(pace * PACE_UNITS), int(is_primitive), *sizes, radius)

    @functools.cached_property
    def _tables(self) -> tuple[Tables, Terrains]:
        tables = build_tables(self.worlds, patrolling=False)
        return tables, terrains_of(self.worlds, tables)

    @functools.cached_property
    def setup(self) -> Setup:
        tables, terrains = self._tables
        return Setup(self.mission_setup(tables), terrains, self.rules)

    def set_weights(self, weights: object) -> None:
        super().set_weights(weights)
        vars(self).pop("setup", None)

    @property
    def fingerprint(self) -> str:
        return f"{self.worlds.fingerprint}-{self.rules.pace}"

    @property
    def enemy_pace(self) -> float:
        return self.rules.pace / PACE_UNITS

    def new_slots(self, num_envs: int) -> Array:
        num_enemies = len(self.agents) - 1
        records = num_enemies + num_enemies % 2  # An even number keeps the next slot aligned.
        return np.zeros(num_envs, [("head", SLOT), ("hunters", HUNTER, (records,))])

    def headers(self, slots: Array) -> Array:
        return slots["head"]

    def example_headers(self, headers: Array) -> Array:
        return _STRIDED_HEADERS

    def single_env_layout(self) -> tuple[tuple[int, ...], list[Any]]:
        """Put all agents in one row, since padding would give each enemy room for a whole map."""
        edges = [0, *itertools.accumulate(layout.size for layout in self.layouts)]
        return (1, 1, edges[-1]), [(0, 0, slice(*ends)) for ends in itertools.pairwise(edges)]

    def agent_action_space(self, seat: int) -> spaces.Space[Any]:
        return spaces.Discrete(self.action_counts[seat])

    def action_space(self) -> spaces.Space[Any]:
        return spaces.MultiDiscrete(self.action_counts)

    def check_action(self, seat: int, action: Any) -> int:
        if type(action) in (int, np.int64) and 0 <= action < self.action_counts[seat]:
            return action  # type: ignore[no-any-return]
        name = f"the action of {self.agents[seat]}"
        return check_discrete_action(name, action, self.action_counts[seat], self._hints[seat])

    def check_actions(self, actions: object, num_envs: int) -> Array:
        checked = check_int_actions(actions, (num_envs, len(self.agents)))
        invalid = checked.view(np.uint64) >= np.array(self.action_counts, np.uint64)
        if invalid.any():
            env, seat = np.argwhere(invalid)[0]
            raise ValueError(
                f"actions: found {to_array(actions)[env, seat]} for {self.agents[seat]} "
                f"in env {env}; {self._hints[seat]}"
            )
        return checked

    def new_actions(self) -> Array:
        return np.zeros(len(self.agents), np.int64)

    def action_masks(self, slots: Array) -> Array:
        masks = np.ones((len(slots), self.num_actions), np.bool_)
        self._mask_forward(self.setup.mission.tables, slots["head"], masks)
        return masks

    def states(self, slots: Array) -> Array:
        states = np.zeros((len(slots), self.state_layout.size), np.float32)
        self._write_states(self.setup, slots["head"], self._largest_side, states)
        return states

    def observe_enemies(self, slots: Array, first: int, counts: Array) -> tuple[Array, ...]:
        """Observe `counts[env]` enemies from `first` on.

        Return their envs and observations, with their indices in the flattened actions between.
        """
        pairs = np.empty((2, counts.sum()), np.int64)
        observations = np.zeros((pairs.shape[1], self.layouts[-1].size), np.float32)
        arguments = len(self.agents), first, counts, pairs, observations
        self._observe_enemies(self.setup, slots["head"], *arguments)
        return *pairs, observations

    @functools.cached_property
    def _mask_forward(self) -> Any:
        masks = np.ones((1, 1), np.bool_)
        return specialised(mask_forward, self.setup.mission.tables, _STRIDED_HEADERS, masks)

    @functools.cached_property
    def _write_states(self) -> Any:
        states = np.ones((1, 1), np.float32)
        return specialised(episode.write_states, self.setup, _STRIDED_HEADERS, 0, states)

    @functools.cached_property
    def _observe_enemies(self) -> Any:
        counts, out = np.ones(1, np.int64), np.ones((1, 1), np.float32)
        arguments = self.setup, _STRIDED_HEADERS, 0, 0, counts, counts[None], out
        return specialised(episode.observe_enemies, *arguments)

    def enemy_cells(self, slot: Any) -> list[Cell]:
        num_enemies = len(self.worlds[int(slot["head"]["world"])].scenario.enemies)
        return [(row, col) for row, col, _ in slot["hunters"][:num_enemies].tolist()]

    def scene(self, slot: Any) -> Scene:
        cells, scene = self.enemy_cells(slot), super().scene(slot["head"])
        return replace(scene, enemies=cells, firing=slot["hunters"]["fired"][: len(cells)].tolist())

    def __getstate__(self) -> dict[str, Any]:
        rebuilt = ("_tables", "setup", "_mask_forward", "_write_states", "_observe_enemies")
        return {name: value for name, value in vars(self).items() if name not in rebuilt}


def _check_room_beside_target(world: World) -> None:
    if all(enemy.position != world.target for enemy in world.scenario.enemies):
        return
    tables = Tables(*(part.view(np.recarray) for part in build_tables([world], patrolling=False)))
    if first_cell(tables, tables.worlds[0], *world.target) == world.target:
        raise WorldError(
            f"{world.name}: an enemy begins on the target, where none may stand in a hunt, "
            "and no cell beside it is free"
        )
