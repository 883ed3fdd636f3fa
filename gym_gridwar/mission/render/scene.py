"""A description of a mission's state that the text and the frame renderers share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gym_gridwar.mission import rules
from gym_gridwar.mission.agent.sensors import SENSED_CELLS, cell_from
from gym_gridwar.mission.constants import Action, Heading, Outcome
from gym_gridwar.mission.episode import MissionSlot, recent_actions
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.patrols import enemy_position
from gym_gridwar.mission.tables.records import Tables, on_grid
from gym_gridwar.mission.world import Cell, World
from gym_gridwar.mission.world_set import WorldSet


@dataclass(frozen=True)
class Scene:
    world: World
    position: Cell
    heading: Heading
    outcome: Outcome
    resources: dict[str, tuple[int, int]]  # The remaining and the initial amount of each.
    enemies: list[Cell]
    sensed: list[Cell]
    trail: list[Cell]  # The cells visited, newest first.
    firing: list[bool] | None = None  # Whether each enemy fired, in a hunt. Patrols always fire.
    best_route: Sequence[Cell] = ()
    lost_on: Cell | None = None  # Where the vehicle took the action that lost the mission.
    note: str = ""

    @property
    def shooters(self) -> list[int]:
        """The indices of the enemies whose fire hits the vehicle."""
        shooters = []
        for index, enemy in enumerate(self.world.scenario.enemies):
            distance = np.abs(np.subtract(self.enemies[index], self.position))
            fires = self.firing is None or self.firing[index]
            if fires and enemy.damage and (distance <= enemy.reach).all():
                shooters.append(index)
        return shooters


def scene_of(worlds: WorldSet, slot: MissionSlot) -> Scene:
    index = int(slot.world)
    return _scene(worlds[index], worlds.tables, index, slot.vehicle, recent_actions(slot))


def opening_scene(world: World) -> Scene:
    tables = build_tables([world])
    vehicle: Any = np.zeros(1, rules.VEHICLE)[0]
    rules.start(tables.worlds[0], vehicle)
    return _scene(world, tables, 0, vehicle, [])


def route_of(world: World, actions: Sequence[int]) -> list[Cell]:
    """Return the cells that a successful sequence of actions visits."""
    route, heading = [world.start], int(world.heading)
    for action in actions:
        down, across, heading, _ = map(int, rules.effect(action, heading))
        if action == Action.FORWARD:
            route.append((route[-1][0] + down, route[-1][1] + across))
    return route


def _scene(
    world: World, tables: Tables, index: int, vehicle: rules.Vehicle, actions: list[int]
) -> Scene:
    record, scenario = tables.worlds[index], world.scenario
    patrols = tables.patrols[record.first_enemy : record.first_enemy + record.enemy_count]
    sensed = [_int_cell(cell_from(vehicle, 1, side - 1)) for side in range(SENSED_CELLS)]
    return Scene(
        world,
        _int_cell((vehicle.row, vehicle.col)),
        Heading(vehicle.heading),
        Outcome(vehicle.outcome),
        {
            "time left": (scenario.timeout - int(vehicle.time), scenario.timeout),
            "fuel": (int(vehicle.fuel), scenario.fuel),
            "resistance": (int(vehicle.resistance), scenario.resistance),
        },
        [_int_cell(enemy_position(patrol, int(vehicle.steps))) for patrol in patrols],
        [cell for cell in sensed if on_grid(record, *cell)],
        _trail(vehicle, actions),
    )


def _trail(vehicle: rules.Vehicle, latest_first: list[int]) -> list[Cell]:
    row, col, heading = int(vehicle.row), int(vehicle.col), int(vehicle.heading)
    trail = [(row, col)]
    for action in latest_first:
        row, col, heading = map(int, rules.undone(action, row, col, heading))
        if action == Action.FORWARD:
            trail.append((row, col))
    return trail


def _int_cell(cell: Cell) -> Cell:
    return int(cell[0]), int(cell[1])
