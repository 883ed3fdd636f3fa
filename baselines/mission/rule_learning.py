"""Learns RBP's rules by an evolutionary search that A* guides.

A* guides the search in three ways. Its choices initialise the table, its distances score a failed
run, and a mutation often gives a rule the action that A* would take where the rule fired.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from baselines.mission.rbp import SHAPE, SIGHTS, Sight, rule_for
from gym_gridwar.compiled.interrupts import interruptible
from gym_gridwar.compiled.jit import inline, kernel, noinline
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import Stream, below, new_streams, uniform
from gym_gridwar.mission import Action, Outcome, rules
from gym_gridwar.mission.agent.sensors import SENSED_CELLS
from gym_gridwar.mission.constants import ACTIONS, HEADINGS, NO_ACTION
from gym_gridwar.mission.maps.catalog import random_worlds
from gym_gridwar.mission.solver.bounds import TIME, untimed_bounds
from gym_gridwar.mission.tables.records import Tables, WorldRecord, cell_at
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.utils.options import Options, integer, option

_RULES = math.prod(SHAPE)
_FAR = np.iinfo(np.int16).max
STAGES = 100
# Scores are whole numbers, so that a seed learns the same table on every machine.
_SUCCESS, _SPEED, _PROGRESS = 1000, 200, 300
_MAX_DEFICIT = 10 * _SUCCESS  # A mutant this far behind is not played on the remaining worlds.
# A slightly worse mutant may survive until this stage, with a tolerance that falls to 0.
_TOLERANT_STAGES = 60


@dataclass(frozen=True)
class LearningSettings(Options):
    """The settings of the rule learner. The defaults give the table that ships."""

    maps: int = option(2_400, "The number of training maps, of twelve worlds each.", integer(1))
    generations: int = option(500_000, "The number of mutants to try.", integer(1))
    seed: int = option(0, "The random seed of the search.", integer(0))


class _TrainingSet(NamedTuple):
    tables: Tables
    time_to_go: Array  # A*'s time to the target, indexed by [world, row, column, heading].
    vehicles: Array  # Scratch space for the vehicle that plays and for one that tries actions.
    run: Array  # Scratch space for the vehicle's state before each action of the latest run.


class _Individual(NamedTuple):
    table: Array
    scores: Array  # One for each world.
    fired: Array  # Indexed by [world, rule], so a mutant replays only the worlds it affects.


def learn_rules(
    settings: LearningSettings, progress: Callable[[float], None] | None = None
) -> tuple[Array, float]:
    """Return the learned table and the fraction of the training worlds that it solves.

    `progress` is called with that fraction after each stage.
    """
    worlds = random_worlds(maps=settings.maps)
    max_steps = max(world.scenario.max_steps for world in worlds)
    scratch = np.zeros(2, rules.VEHICLE), np.zeros(max_steps, rules.VEHICLE)
    training = _TrainingSet(worlds.tables, _astar_times(worlds), *scratch)
    votes = np.zeros((_RULES, ACTIONS), np.int64)
    _count_votes(training, votes)
    votes[[_is_fatal(rule, Action.FORWARD) for rule in range(_RULES)], Action.FORWARD] = -1
    parent = _Individual(
        votes.argmax(axis=1).astype(np.uint8),
        np.zeros(len(worlds), np.int64),
        np.zeros((len(worlds), _RULES), np.bool_),
    )
    mutant, changed = parent.table.copy(), np.zeros(_RULES, np.int64)
    _evaluate_parent(training, parent)
    streams = new_streams(settings.seed)
    for stage in range(STAGES):
        first, stop = (settings.generations * share // STAGES for share in (stage, stage + 1))
        tolerance = len(worlds) * max(_TOLERANT_STAGES - stage, 0) // _TOLERANT_STAGES
        _evolve(training, parent, mutant, changed, streams, stop - first, tolerance)
        solved = float(np.mean(parent.scores >= _SUCCESS))
        if progress:
            progress(solved)
    return parent.table, solved


def _astar_times(worlds: WorldSet) -> Array:
    """Return A*'s time from every position and heading, by one backward search for each world."""
    side = max(world.size for world in worlds)
    times = np.full((len(worlds), side, side, HEADINGS), _FAR, np.int16)
    for index, world in enumerate(worlds):
        rows, cols = world.scenario.shape
        times[index, :rows, :cols] = np.minimum(untimed_bounds(world.static())[0, ..., TIME], _FAR)
    return times


@inline
def _time_to_go(training: _TrainingSet, world: int, vehicle: rules.Vehicle) -> int:
    return int(training.time_to_go[world, vehicle.row, vehicle.col, vehicle.heading])


@noinline
def _astar_action(training: _TrainingSet, world: int) -> int:
    """Return A*'s action for the playing vehicle, leaving out actions that fail at once."""
    best, best_time = 1, 2 * _FAR
    for action in range(ACTIONS):
        training.vehicles[1] = training.vehicles[0]
        probe: rules.Vehicle = training.vehicles[1]
        outcome = rules.step(training.tables, training.tables.worlds[world], probe, action)
        time = probe.time + _time_to_go(training, world, probe)
        if (outcome == Outcome.RUNNING or outcome == Outcome.SUCCESS) and time < best_time:
            best, best_time = action, time
    return best


@kernel
def _count_votes(training: _TrainingSet, votes: Array) -> None:
    """Count A*'s actions under each sensor reading, over every cell of the first 600 worlds."""
    vehicle: rules.Vehicle = training.vehicles[0]
    work = 0
    for world_index in range(min(len(training.tables.worlds), 600)):
        world: WorldRecord = training.tables.worlds[world_index]
        work = interruptible(work + world.rows * world.cols * HEADINGS * ACTIONS)
        for pose in range(world.rows * world.cols * HEADINGS):
            row, col = divmod(pose // HEADINGS, world.cols)
            if rules.is_passable(cell_at(training.tables, world, row, col).terrain):
                rules.place(world, vehicle, row, col, pose % HEADINGS)
                action = _astar_action(training, world_index)
                for last_action in range(NO_ACTION + 1):
                    vehicle.last_action = last_action
                    votes[rule_for(training.tables, world, vehicle), action] += 1


@noinline
def _play(training: _TrainingSet, table: Array, world_index: int) -> tuple[int, int]:
    """Play `table` on a world, filling `training.run`. Return its score and number of actions."""
    world: WorldRecord = training.tables.worlds[world_index]
    vehicle: rules.Vehicle = training.vehicles[0]
    rules.start(world, vehicle)
    start_time_to_go = nearest = _time_to_go(training, world_index, vehicle)
    length = turns = 0
    # A vehicle that turns on the spot for this long is stuck, so the run stops early.
    while vehicle.outcome == Outcome.RUNNING and turns < 24:
        training.run[length] = training.vehicles[0]
        action = table[rule_for(training.tables, world, vehicle)]
        rules.step(training.tables, world, vehicle, int(action))
        nearest = min(nearest, _time_to_go(training, world_index, vehicle))
        length, turns = length + 1, (turns + 1 if action else 0)
    if vehicle.outcome == Outcome.SUCCESS:
        speed_bonus = _SPEED * min(start_time_to_go, vehicle.time) // vehicle.time
        return _SUCCESS + _PROGRESS + speed_bonus, length
    return _PROGRESS * (start_time_to_go - nearest) // start_time_to_go, length


@noinline
def _record(training: _TrainingSet, parent: _Individual, world: int) -> None:
    parent.scores[world], length = _play(training, parent.table, world)
    for rule in range(_RULES):
        parent.fired[world, rule] = False
    for index in range(length):
        rule = rule_for(training.tables, training.tables.worlds[world], training.run[index])
        parent.fired[world, rule] = True


@kernel
def _evaluate_parent(training: _TrainingSet, parent: _Individual) -> None:
    work = 0
    for world in range(len(parent.scores)):
        work = interruptible(work + _RULES)
        _record(training, parent, world)


@kernel
def _evolve(
    training: _TrainingSet,
    parent: _Individual,
    mutant: Array,
    changed: Array,
    streams: Array,
    generations: int,
    tolerance: int,
) -> None:
    """A (1+1) evolution strategy."""
    worlds, work = len(parent.scores), 0
    for _ in range(generations):
        work = interruptible(work + _RULES + 10 * worlds)
        _mutate(training, parent, mutant, streams[0])
        count = 0
        for rule in range(_RULES):
            if mutant[rule] != parent.table[rule]:
                changed[count] = rule
                count += 1
        improvement, first = 0, below(streams[0], worlds)
        for offset in range(worlds):
            world = (first + offset) % worlds
            if _fired_any(parent.fired[world], changed, count):
                improvement += _play(training, mutant, world)[0] - parent.scores[world]
                if improvement < -tolerance - _MAX_DEFICIT:
                    break
        survives = improvement > -tolerance * uniform(streams[0])
        for rule in changed[:count]:
            parent.table[rule] = mutant[rule] = mutant[rule] if survives else parent.table[rule]
        for world in range(worlds if survives else 0):
            if _fired_any(parent.fired[world], changed, count):
                _record(training, parent, world)


@inline
def _fired_any(fired: Array, changed: Array, count: int) -> bool:
    for index in range(count):  # noqa: SIM110 (Numba has no generator expressions)
        if fired[changed[index]]:
            return True
    return False


@inline
def _mutate(training: _TrainingSet, parent: _Individual, mutant: Array, stream: Stream) -> None:
    """Change rules that fire in one world, preferably a failed one, until its score improves."""
    world = below(stream, len(parent.scores))
    for _ in range(3):
        if parent.scores[world] >= _SUCCESS:
            world = below(stream, len(parent.scores))
    for _ in range(1 + below(stream, 4)):
        score, length = _play(training, mutant, world)
        if score > parent.scores[world]:
            break
        training.vehicles[0] = training.run[below(stream, length)]
        rule = rule_for(training.tables, training.tables.worlds[world], training.vehicles[0])
        action = _astar_action(training, world)
        if action == mutant[rule] or uniform(stream) < 0.3:
            action = (int(mutant[rule]) + 1 + below(stream, ACTIONS - 1)) % ACTIONS
        # Half the time the change holds for any open ground in some of the sensed cells.
        any_ground = below(stream, 2**SENSED_CELLS) if uniform(stream) < 0.5 else 0
        first = rule - rule % SIGHTS**SENSED_CELLS
        for other in range(first, first + SIGHTS**SENSED_CELLS):
            if _matches(rule, other, any_ground) and not _is_fatal(other, action):
                mutant[other] = action


@inline
def _is_fatal(rule: int, action: int) -> bool:
    return action == Action.FORWARD and rule // SIGHTS % SIGHTS >= Sight.ENEMY


@inline
def _matches(rule: int, other: int, any_ground: int) -> bool:
    for cell in range(SENSED_CELLS):
        sight, other_sight = rule % SIGHTS, other % SIGHTS
        both_open = max(sight, other_sight) <= Sight.SLOW
        if sight != other_sight and not (both_open and any_ground >> cell & 1):
            return False
        rule, other = rule // SIGHTS, other // SIGHTS
    return True
