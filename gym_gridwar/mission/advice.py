"""The oracle: the optimum from wherever a vehicle is."""

from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from gymnasium.wrappers import TimeLimit

from gym_gridwar.compiled.batch import NO_LIMIT
from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array, Flag, Int32, record_dtype
from gym_gridwar.envs.base import BaseEnv
from gym_gridwar.envs.single import SingleEnv
from gym_gridwar.mission import rules
from gym_gridwar.mission.constants import Outcome
from gym_gridwar.mission.episode import MissionSlot
from gym_gridwar.mission.game import MissionGame
from gym_gridwar.mission.solver.plans import Solver
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.mission.world import World
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.policies.signature import wrappers_of
from gym_gridwar.utils.caching import lru_cached

LOST, _STRAYED = -1, -2


class Advice(NamedTuple):
    """What `oracle` says. For a vector env, each is an array with an entry for each env.

    Attributes:
        action: The first of the best success from here, as `solve` ranks them. -1 if lost.
        solvable: Whether the mission can still be won.
        time: The least total time still possible, with what is spent. -1 if lost.
    """

    action: Any
    solvable: Any
    time: Any


def oracle(env: Any) -> Advice:
    """The exact `Advice` for a mission `env` as it stands: single or vector, wrapped or not.

    An episode that has failed is lost. One that has succeeded gives its time, and action 0, since
    no action counts any more. A search that outgrows about 1 GB raises `SearchLimitError`.
    """
    inner = getattr(env, "unwrapped", env)
    if not isinstance(inner, BaseEnv) and hasattr(inner, "envs"):  # Gymnasium's, SB3's or ours.
        if isinstance(inner.envs, BaseEnv):
            return oracle(inner.envs)
        return Advice(*map(np.array, zip(*map(oracle, inner.envs), strict=True)))
    if not (isinstance(inner, BaseEnv) and isinstance(inner.game, MissionGame)):
        raise ValueError(
            f"oracle: found {type(inner).__name__}; use a GridWar/Mission env in this process. "
            "Only there are the enemies' moves known"
        )
    inner._need_reset("oracle(env)")
    limits = [each._max_episode_steps for each in wrappers_of(env) if isinstance(each, TimeLimit)]
    limit = min([getattr(inner, "_step_limit", NO_LIMIT), *limits])
    plans = inner._local.get("oracle")
    if plans is None or plans.limit != limit:
        plans = inner._local["oracle"] = _Plans(inner.game.worlds, len(inner.slots), limit)
    actions, times = plans.advise(inner.slots)
    advice = Advice(actions, times != LOST, times)
    return Advice(*(each.item() for each in advice)) if isinstance(inner, SingleEnv) else advice


class _Course(Protocol):
    """A plan, or the proof that there is none, and how far an env has followed it."""

    vehicle: rules.Vehicle
    world: Int32
    time: Int32  # At its end, or `LOST`.
    played: Int32
    is_known: Flag


_COURSE = record_dtype(_Course)


class _Plans:
    """The latest plan of each env. The rest of a best plan is a best plan, so it searches only
    where an env has strayed.
    """

    def __init__(self, worlds: WorldSet, count: int, limit: int) -> None:
        self.limit, self._worlds = limit, worlds
        self._courses, self._actions = np.zeros(count, _COURSE), np.zeros((count, 1), np.uint8)

    def advise(self, slots: Array) -> tuple[Array, Array]:
        actions, times = np.empty((2, len(slots)), np.int64)
        plans = self._courses, self._actions
        _follow(self._worlds.tables, slots, self.limit, *plans, actions, times)
        for at in np.flatnonzero(times == _STRAYED).tolist():
            world, origin = int(slots["world"][at]), slots["vehicle"][at : at + 1]
            actions[at] = times[at] = LOST
            for best in _solver(self._worlds[world], self.limit).plans(1, origin):
                self._keep(at, best.actions)
                actions[at], times[at] = best.actions[0], best.time
            self._courses[at] = origin.item(), world, times[at], 0, True
        return actions, times

    def _keep(self, at: int, actions: tuple[int, ...]) -> None:
        if len(actions) > self._actions.shape[1]:
            self._actions = np.pad(self._actions, ((0, 0), (0, len(actions))))
        self._actions[at, : len(actions)] = actions

    def close(self) -> None:
        """An env closes all that it holds for one process."""


@lru_cached(256, lambda solver: solver.nbytes + 4096)
def _solver(world: World, limit: int) -> Solver:
    if limit < world.scenario.max_steps:
        world = replace(world, scenario=replace(world.scenario, max_steps=limit))
    return Solver(world)


@kernel
def _follow(
    tables: Tables,
    slots: Array,
    limit: int,
    courses: Array,
    plans: Array,
    actions: Array,
    times: Array,
) -> None:
    for at in range(len(slots)):
        slot: MissionSlot = slots[at]
        course: _Course = courses[at]
        if slot.vehicle.outcome == Outcome.SUCCESS:
            actions[at], times[at] = 0, slot.vehicle.time
        elif not slot.running or slot.elapsed >= limit:
            actions[at], times[at] = LOST, LOST
        elif course.is_known and _catches_up(tables, slot, course, plans[at]):
            actions[at] = LOST if course.time == LOST else plans[at, course.played]
            times[at] = course.time
        else:
            course.is_known, times[at] = False, _STRAYED


@inline
def _catches_up(tables: Tables, slot: MissionSlot, course: _Course, plan: Array) -> bool:
    """Play `course` on to the step of `slot`, and say whether they then agree."""
    if course.world != slot.world:
        return False
    own, real = course.vehicle, slot.vehicle
    while own.steps < real.steps and own.outcome == Outcome.RUNNING:
        # Whatever follows a lost state is lost too.
        action = real.last_action if course.time == LOST else plan[course.played]
        rules.step(tables, tables.worlds[slot.world], own, action)
        course.played += 1
    return (
        (own.row, own.col, own.heading, own.steps) == (real.row, real.col, real.heading, real.steps)
        and (own.time, own.fuel, own.resistance) == (real.time, real.fuel, real.resistance)
        and own.outcome == real.outcome
    )
