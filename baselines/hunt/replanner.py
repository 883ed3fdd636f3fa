"""A vehicle that searches for a new route at every step, around the enemies' current cells."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from gym_gridwar.compiled.heap import pop, push
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import inline, kernel, specialised
from gym_gridwar.compiled.pointers import copy_record
from gym_gridwar.compiled.records import Array
from gym_gridwar.hunt.game import HuntGame
from gym_gridwar.hunt.rules import moves_by
from gym_gridwar.hunt.state import Setup, enemy_record, hunter_at
from gym_gridwar.mission import Action, Outcome, World, rules
from gym_gridwar.mission.constants import ACTIONS, HEADINGS
from gym_gridwar.mission.episode import MissionSlot, world_of
from gym_gridwar.mission.rules import VEHICLE, Vehicle
from gym_gridwar.mission.solver.bounds import FUEL, LABEL_WORK, STEPS, TIME, untimed_bounds
from gym_gridwar.mission.tables.patrols import damage_of, with_shooter
from gym_gridwar.mission.tables.records import WorldRecord
from gym_gridwar.policies.driver import Driver
from gym_gridwar.policies.policy import BatchPolicy, Env
from gym_gridwar.utils.caching import lru_cached, weakly_cached

# Prices, in units of fuel.
_TIME_PRICE = 4
_CAPTURE_PRICE = 4000  # For a cell that an enemy can reach at once; it falls with the delay.
_WRECK_PRICE = 200  # For shots that would take all the resistance that is left.
_HORIZON = 12
_COST, _VISIT, _FIRST_ACTION = range(3)
_DONE = -1


class Replanner(BatchPolicy):
    """A* on time and fuel, with a price on shooting areas and on cells that enemies can reach."""

    name = "replan"
    privileged = True
    has_memory = False
    evaluates_in_batches = False  # It would hold the bounds of a thousand worlds at once.

    def check_env(self, env: Env) -> None:
        is_hunt = isinstance(getattr(env.unwrapped, "game", None), HuntGame)
        if not is_hunt or getattr(env, "agent", "vehicle_0") != "vehicle_0":
            raise ValueError("replan drives the vehicle of GridWar/Hunt-v0 or GridWar/Escape-v0")

    def make_driver(self, env: Any, num_rows: int) -> Driver:
        if env is None:
            raise ValueError("replan: call reset(env) before act()")
        if self._driver is not None and self._driver.env is env.unwrapped:
            return self._driver  # type: ignore[no-any-return]  # It keeps its scratch arrays.
        return _ReplanDriver(env.unwrapped)

    def _act_on_array(self, observations: Array) -> Any:
        """After a reset with a batch of hunts, there is one observation for each of its envs."""
        driver = self._driver or self.make_driver(None, 1)
        return driver.act(np.arange(len(observations)), observations)


class _ReplanDriver(Driver):
    """Plans from the env's true state, and ignores the observations."""

    def __init__(self, env: Any) -> None:
        self.env = env
        self._search: Any = None
        self._bounds: dict[int, tuple[World, Array]] = {}  # For each row, its world and its bounds.

    def act(self, rows: Array, observations: Any) -> Array:
        return np.array([self._plan(row) for row in rows.tolist()])

    def _plan(self, row: int) -> int:
        game, headers = self.env.game, self.env.headers
        if not (slot := headers[row])["running"]:
            return Action.LEFT
        world = game.worlds[int(slot["world"])]
        if row not in self._bounds or self._bounds[row][0] is not world:
            self._bounds[row] = world, _bounds(world)
        bounds = self._bounds[row][1]
        if self._search is None:
            poses = HEADINGS * max(math.prod(world.scenario.shape) for world in game.worlds)
            vehicles, nodes = np.zeros(poses + 1, VEHICLE), np.zeros((poses, 3), np.int64)
            heap = np.empty((ACTIONS * poses + 1, 2), np.int64)
            self._visit, self._scratch = 0, (vehicles, nodes, heap)
            examples = game.setup, game.example_headers(headers), row, bounds, *self._scratch, 0
            self._search = specialised(_first_action, *examples)
        self._visit += 1
        action: int = self._search(game.setup, headers, row, bounds, *self._scratch, self._visit)
        return action

    def __getstate__(self) -> dict[str, Any]:
        return {"env": self.env, "_search": None, "_bounds": {}}


@weakly_cached
@lru_cached(128, lambda bounds: bounds.nbytes + 1000)
def _bounds(world: World) -> Array:
    bounds: Array = untimed_bounds(replace(world, scenario=replace(world.scenario, enemies=())))[0]
    return bounds


@kernel
def _first_action(
    setup: Setup,
    slots: Array,
    row: int,
    bounds: Array,
    vehicles: Array,
    nodes: Array,
    heap: Array,
    visit: int,
) -> int:
    """A pose's entries in `vehicles` and `nodes` are valid only if it has this `visit` mark."""
    slot: MissionSlot = slots[row]
    world, probe = world_of(setup.mission, slot), vehicles[len(vehicles) - 1]
    origin, fallback, best_estimate = _pose_of(world, slot.vehicle), Action.LEFT.value, np.inf
    copy_record(vehicles[origin], slot.vehicle)
    nodes[origin, _COST], nodes[origin, _VISIT] = 0, visit
    size, work = push(heap, 0, 0, origin), 0
    while size > 0:
        work = interruptible(work + LABEL_WORK + world.enemy_count)
        _, pose, size = pop(heap, size)
        cost, nodes[pose, _COST] = nodes[pose, _COST], _DONE
        if cost == _DONE:
            continue
        if rules.is_target(world, vehicles[pose].row, vehicles[pose].col):
            return int(nodes[pose, _FIRST_ACTION])
        for action in range(ACTIONS):
            copy_record(probe, vehicles[pose])
            if rules.drive(setup.mission.tables, world, probe, action) != Outcome.RUNNING:
                continue
            probe.steps += 1
            to_go, before = bounds[probe.row, probe.col, probe.heading], vehicles[pose]
            total = cost + _price(probe.time - before.time, before.fuel - probe.fuel)
            total += _danger(setup, world, slot, probe)
            estimate, first = total + _price(to_go[TIME], to_go[FUEL]), nodes[pose, _FIRST_ACTION]
            if pose == origin:
                first = action
                fallback, best_estimate = (
                    (action, float(estimate))
                    if estimate < best_estimate
                    else (fallback, best_estimate)
                )
            after = _pose_of(world, probe)
            better = nodes[after, _VISIT] != visit or total < nodes[after, _COST]
            if better and _can_afford(world, probe, to_go):
                copy_record(vehicles[after], probe)
                nodes[after, _COST], nodes[after, _VISIT] = total, visit
                nodes[after, _FIRST_ACTION] = first
                size = push(heap, size, estimate, after)
    return fallback


@inline
def _pose_of(world: WorldRecord, vehicle: Vehicle) -> int:
    return (vehicle.row * world.cols + vehicle.col) * HEADINGS + vehicle.heading


@inline
def _price(time: int, fuel: int) -> int:
    return _TIME_PRICE * time + fuel


@inline
def _can_afford(world: WorldRecord, vehicle: Vehicle, to_go: Array) -> bool:
    in_time = vehicle.time + to_go[TIME] <= world.timeout
    return bool(
        in_time and to_go[FUEL] <= vehicle.fuel and vehicle.steps + to_go[STEPS] <= world.max_steps
    )


@inline
def _danger(setup: Setup, world: WorldRecord, slot: MissionSlot, probe: Vehicle) -> int:
    """Return the price of the danger at the cell of `probe`, at the step when it gets there."""
    now, pace = slot.vehicle.steps, setup.options.pace
    ahead, moves = probe.steps - now, moves_by(pace, probe.steps) - moves_by(pace, now)
    if rules.is_target(world, probe.row, probe.col):
        return 0
    price = threat = 0
    for index in range(world.enemy_count):
        hunter = hunter_at(slot, world, index)
        arms, place = enemy_record(setup.mission.tables, world, index), (hunter.row, hunter.col)
        threat = with_shooter(threat, arms, place, probe.row, probe.col)
        slack = moves - abs(hunter.row - probe.row) - abs(hunter.col - probe.col)
        if slack >= 0 and ahead <= _HORIZON:
            price += _CAPTURE_PRICE * (1 + slack) // (ahead * ahead)
    resistance = slot.vehicle.resistance
    return price + _WRECK_PRICE * min(damage_of(threat), resistance) // resistance
