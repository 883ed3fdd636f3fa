"""The oracle, which gives the optimal action from a vehicle's current state."""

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
from gym_gridwar.mission.optimum import with_step_limit
from gym_gridwar.mission.solver.search import Solver
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.mission.world import World
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.policies.signature import wrappers_of
from gym_gridwar.utils.caching import lru_cached

LOST, _OFF_PLAN = -1, -2


class Advice(NamedTuple):
    """The result of `oracle`. For a vector env, each field is an array with one entry per env.

    Attributes:
        action: The next action of the best plan, as `solve` ranks plans, or -1 if there is none.
        solvable: Whether the mission can still be won.
        time: The total time of the best plan, including time already spent, or -1 if there is none.
    """

    action: Any
    solvable: Any
    time: Any


def oracle(env: Any) -> Advice:
    """Return the exact `Advice` for a mission `env`, which may be single or vector, and wrapped.

    A failed episode is not solvable. A successful one gives its time and action 0, since actions no
    longer matter. A search that reaches the limits of `solve` raises `SearchLimitError`.
    """
    base_env = getattr(env, "unwrapped", env)
    if not isinstance(base_env, BaseEnv) and hasattr(base_env, "envs"):  # It holds other envs.
        if isinstance(base_env.envs, BaseEnv):
            return oracle(base_env.envs)
        return Advice(*map(np.array, zip(*map(oracle, base_env.envs), strict=True)))
    if not (isinstance(base_env, BaseEnv) and isinstance(base_env.game, MissionGame)):
        raise ValueError(
            f"oracle: found {type(base_env).__name__}; use a GridWar/Mission env in this process. "
            "The enemies' moves are known only in that game"
        )
    base_env._need_reset("oracle(env)")
    cache, slots = base_env._local.get("oracle"), base_env.slots
    limit = current_step_limit(env)
    if cache is None or cache.limit != limit:
        cache = base_env._local["oracle"] = _PlanCache(base_env.game.worlds, len(slots), limit)
    actions, times = cache.advise(slots)
    advice = Advice(actions, times != LOST, times)
    return Advice(*(part.item() for part in advice)) if isinstance(base_env, SingleEnv) else advice


def step_limit_of(env: Any) -> int:
    """Return the number of steps after which `env` or a `TimeLimit` truncates a new episode."""
    limits = [wrapper._max_episode_steps for wrapper in _time_limits(env)]
    return min([getattr(env.unwrapped, "_step_limit", NO_LIMIT), *limits])


def current_step_limit(env: Any) -> int:
    """Return the step at which the episode in progress will be truncated.

    A `TimeLimit` counts steps itself, and `set_state` does not restore that count.
    """
    base_env = getattr(env, "unwrapped", env)
    limit: int = getattr(base_env, "_step_limit", NO_LIMIT)
    for wrapper in _time_limits(env):
        steps_left = wrapper._max_episode_steps - (wrapper._elapsed_steps or 0)
        limit = min(limit, int(base_env.slots["elapsed"][0]) + steps_left)
    return limit


def _time_limits(env: Any) -> list[Any]:
    return [wrapper for wrapper in wrappers_of(env) if isinstance(wrapper, TimeLimit)]


class _PlanProgress(Protocol):
    """How far an env has followed its plan, or the proof that it has none."""

    vehicle: rules.Vehicle
    world: Int32
    time: Int32  # The total time of the plan, or `LOST`.
    actions_played: Int32
    is_valid: Flag


_PLAN_PROGRESS = record_dtype(_PlanProgress)


class _PlanCache:
    """Holds each env's latest plan. The remainder of an optimal plan is also optimal, so a new
    search is needed only after an env leaves its plan.
    """

    def __init__(self, worlds: WorldSet, count: int, limit: int) -> None:
        self.limit, self._worlds = limit, worlds
        self._progress = np.zeros(count, _PLAN_PROGRESS)
        self._actions = np.zeros((count, 1), np.uint8)

    def advise(self, slots: Array) -> tuple[Array, Array]:
        actions, times = np.empty((2, len(slots)), np.int64)
        plans = self._progress, self._actions
        _follow_plans(self._worlds.tables, slots, self.limit, *plans, actions, times)
        for index in np.flatnonzero(times == _OFF_PLAN).tolist():
            world, origin = int(slots["world"][index]), slots["vehicle"][index : index + 1]
            actions[index] = times[index] = LOST
            for plan in _solver(self._worlds[world], self.limit).plans(1, origin):
                length = len(plan.actions)
                if length > self._actions.shape[1]:
                    self._actions = np.pad(self._actions, ((0, 0), (0, length)))
                self._actions[index, :length] = plan.actions
                actions[index], times[index] = plan.actions[0], plan.time
            self._progress[index] = origin.item(), world, times[index], 0, True
        return actions, times

    def close(self) -> None:
        """Do nothing. An env calls `close` on everything in its `_local`."""


@lru_cached(256, lambda solver: solver.nbytes + 4096)
def _solver(world: World, limit: int) -> Solver:
    return Solver(with_step_limit(world, limit))


@kernel
def _follow_plans(
    tables: Tables,
    slots: Array,
    limit: int,
    progress_records: Array,
    plans: Array,
    actions: Array,
    times: Array,
) -> None:
    for index in range(len(slots)):
        slot: MissionSlot = slots[index]
        progress: _PlanProgress = progress_records[index]
        if slot.vehicle.outcome == Outcome.SUCCESS:
            actions[index], times[index] = 0, slot.vehicle.time
        elif not slot.running or slot.elapsed >= limit:
            actions[index], times[index] = LOST, LOST
        elif progress.is_valid and _is_on_plan(tables, slot, progress, plans[index]):
            is_lost = progress.time == LOST
            actions[index] = LOST if is_lost else plans[index, progress.actions_played]
            times[index] = progress.time
        else:
            progress.is_valid, times[index] = False, _OFF_PLAN


@inline
def _is_on_plan(tables: Tables, slot: MissionSlot, progress: _PlanProgress, plan: Array) -> bool:
    """Advance `progress` to the step of `slot`, and return whether the two vehicles agree."""
    if progress.world != slot.world:
        return False
    planned, actual = progress.vehicle, slot.vehicle
    while planned.steps < actual.steps and planned.outcome == Outcome.RUNNING:
        # Every state that follows a lost state is lost too, so any action counts as on plan.
        action = actual.last_action if progress.time == LOST else plan[progress.actions_played]
        rules.step(tables, tables.worlds[slot.world], planned, action)
        progress.actions_played += 1
    return (
        (planned.row, planned.col, planned.heading, planned.steps)
        == (actual.row, actual.col, actual.heading, actual.steps)
        and (planned.time, planned.fuel, planned.resistance)
        == (actual.time, actual.fuel, actual.resistance)
        and planned.outcome == actual.outcome
    )
