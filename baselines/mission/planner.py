"""The base of the planning policies, which read the world, make a plan and play it in the env."""

from abc import abstractmethod
from collections import deque
from collections.abc import Sequence

import numpy as np

from gym_gridwar.compiled.jit import kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import Action, MissionEnv, Outcome, World, rules
from gym_gridwar.mission.tables.build import build_tables
from gym_gridwar.mission.tables.records import Tables
from gym_gridwar.policies.policy import Env, Policy


def _mission_of(env: Env, policy_name: str) -> MissionEnv:
    mission = getattr(env, "unwrapped", env)
    if not isinstance(mission, MissionEnv):
        raise ValueError(
            f"{policy_name} needs a single GridWar/Mission env, not {type(mission).__name__}"
        )
    return mission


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
        self._env = _mission_of(env, self.name)
        self._replan(self._env)

    def check_env(self, env: Env) -> None:
        _mission_of(env, self.name)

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
