"""The base of the policies that read the world and play a plan, with A* and the exact optimum."""

from abc import abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import cast

import gymnasium as gym
import numpy as np

from gym_gridwar.compiled.jit import kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.errors import SearchLimitError
from gym_gridwar.mission import Action, MissionEnv, Outcome, World, rules
from gym_gridwar.mission.constants import PASSABLE_TERRAINS
from gym_gridwar.mission.game import MissionGame
from gym_gridwar.mission.optimal_actions import current_step_limit
from gym_gridwar.mission.optimum import with_step_limit
from gym_gridwar.mission.solver.bounds import UNREACHABLE, cell_bounds
from gym_gridwar.mission.solver.search import best_plans, search
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.policies.policy import Env, Policy

_MAX_LABELS = 2**20


class Planner(Policy):
    """Plans in `reset`, and again whenever the env is not where the plan should have led."""

    privileged = True

    def __init__(self) -> None:
        self.plan: tuple[int, ...] = ()  # The most recently planned actions.
        self._env: MissionEnv | None = None

    @abstractmethod
    def _make_plan(self, world: World, origin: Array) -> Sequence[int]:
        """Return the actions to play. `origin` is an array of one record, the vehicle's state."""

    def milestones(self) -> tuple[tuple[int, int], ...]:
        """Return (generation, time) for each faster success that the latest search found."""
        return ()

    def reset(self, env: Env, seed: int | None = None) -> None:
        self.check_env(env)
        self._env = cast(MissionEnv, env.unwrapped)
        self._replan(self._env)

    def check_env(self, env: Env) -> None:
        inner = getattr(env, "unwrapped", env)
        if not (isinstance(inner, gym.Env) and isinstance(getattr(inner, "game", 0), MissionGame)):
            raise ValueError(
                f"{self.name} needs a single GridWar/Mission env, not {type(inner).__name__}"
            )

    def act(self, observation: Array) -> int:
        if self._env is None:
            raise RuntimeError(f"{self.name} plans from the env: call reset(env) before act()")
        if self._env.world is not self._world or self._env.vehicle != self._expected[0]:
            self._replan(self._env)
        if not self._ahead:
            # There is no plan from here, and driving straight on soon ends the mission.
            self._follow(self._env, [Action.FORWARD] * self._world.size)
        self._expected.popleft()
        return self._ahead.popleft()

    def _replan(self, env: MissionEnv) -> None:
        self._world = env.world
        origin = np.array([tuple(env.vehicle)], rules.VEHICLE)
        running = env.vehicle.outcome == Outcome.RUNNING
        self.plan = tuple(self._make_plan(self._world, origin)) if running else ()
        self._follow(env, self.plan)

    def _follow(self, env: MissionEnv, actions: Sequence[int]) -> None:
        self._ahead = deque(map(int, actions))
        self._expected = deque(rehearse(self._world, actions, tuple(env.vehicle)).tolist())


def rehearse(world: World, actions: Sequence[int], origin: tuple[int, ...]) -> Array:
    """Return the vehicle's state before each action and after the last. A final state repeats."""
    vehicles = np.zeros(len(actions) + 1, rules.VEHICLE)
    vehicles[0] = origin
    _rehearse(build_tables([world]), np.array(actions, np.int64), vehicles)
    return vehicles


@kernel
def _rehearse(tables: Tables, actions: Array, vehicles: Array) -> None:
    for index in range(len(actions)):
        vehicles[index + 1] = vehicles[index]
        if vehicles[index].outcome == Outcome.RUNNING:
            rules.step(tables, tables.worlds[0], vehicles[index + 1], actions[index])


class Optimal(Planner):
    """Plays the optimal plan within the env's step limit. `plan` is empty if there is none."""

    name = "optimal"

    def reset(self, env: Env, seed: int | None = None) -> None:
        self._wrapped_env = env
        super().reset(env, seed)

    def _make_plan(self, world: World, origin: Array) -> Sequence[int]:
        limit = current_step_limit(self._wrapped_env)
        if origin["steps"][0] >= limit:
            return ()
        plans = best_plans(with_step_limit(world, limit), 1, origin)
        return plans[0].actions if plans else ()


class AStar(Planner):
    """The paper's section 3.4. It plans as if the enemies never moved, and plays that plan."""

    name = "astar"

    def _make_plan(self, world: World, origin: Array) -> Sequence[int]:
        return static_route(world, origin)


def static_route(world: World, origin: Array) -> tuple[int, ...]:
    """Return the static game's fastest route, or () if there is none. Ties go to less fuel."""
    static = world.static()
    try:
        plans = search(build_tables([static]), 0, 1, _euclidean(world), _MAX_LABELS, origin=origin)
    except SearchLimitError:
        # On a huge map the Euclidean heuristic is too weak. A tighter one finds the same optimum.
        plans = best_plans(static, 1, origin)
    return plans[0].actions if plans else ()


def _euclidean(world: World) -> Array:
    rows, cols = np.indices(world.scenario.shape)
    distance = np.sqrt((rows - world.target[0]) ** 2 + (cols - world.target[1]) ** 2)
    cheapest = min(cost.time for cost in list(world.scenario.costs)[:PASSABLE_TERRAINS])
    return cell_bounds(np.minimum(distance.astype(np.int64) * cheapest, UNREACHABLE))
