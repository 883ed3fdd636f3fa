"""The tank game in which every tank is an agent: its compiled episode, and its options applied."""

import math
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from gym_gridwar.compiled.batch import StepResults, batch_kernels
from gym_gridwar.compiled.jit import inline, kernel
from gym_gridwar.compiled.records import Array, Flag, Float64, Int32, record_dtype
from gym_gridwar.envs.multi_agent import MultiGame
from gym_gridwar.layout import Layout
from gym_gridwar.tanks import episode
from gym_gridwar.tanks.agent.controls import ACTION_SHAPE, FLOATS
from gym_gridwar.tanks.agent.rewards import energy_of, score_of
from gym_gridwar.tanks.agent.views import true_state_shapes, write_true_state
from gym_gridwar.tanks.constants import Outcome
from gym_gridwar.tanks.episode import Setup
from gym_gridwar.tanks.game import TankGame
from gym_gridwar.tanks.options import BattleOptions, DuelOptions
from gym_gridwar.tanks.seats.roster import ExternalSeat
from gym_gridwar.tanks.state import Arena, tank_at


class Info(Protocol):
    outcome: Int32
    tick: Int32
    energy: Float64
    score: Float64
    opponent_score: Float64
    is_success: Flag
    active: Flag


INFO = record_dtype(Info)


@inline
def advance(setup: Setup, arena: Arena, actions: Array) -> tuple[float, bool, bool]:
    options = setup.options
    episode.drive_one_step(setup, arena, actions, False)
    truncated = False
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        status = tank.status
        status.retired, status.reward = status.outcome != Outcome.RUNNING, 0.0
        if not status.retired:
            episode.update_status(arena, tank, options)
        truncated |= status.outcome == Outcome.OUT_OF_TICKS
    arena.elapsed += 1
    arena.running = not episode.is_over(arena, options)
    return 0.0, not (arena.running or truncated), truncated


@inline
def write_results(
    arena: Arena, result: tuple[float, bool, bool], stepped: bool, results: StepResults, row: int
) -> None:
    rewards, terminations, truncations = results
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        rewards[row, seat] = tank.status.reward if stepped else 0.0
        terminations[row, seat] = result[1] or (stepped and not tank.alive)
        truncations[row, seat] = result[2]


@inline
def observe(setup: Setup, arena: Arena, out: Array) -> None:
    for seat in range(arena.tank_count):
        if tank_at(arena, seat).status.retired:
            for index in range(out.shape[1]):
                out[seat, index] = 0
        else:
            episode.observe_seat(arena, seat, setup.options.observation, setup.extras, out[seat])


@inline
def write_info(setup: Setup, arena: Arena, infos: tuple[Array, ...], row: int) -> None:
    total = 0.0
    for seat in range(arena.tank_count):
        tank = tank_at(arena, seat)
        info: Info = infos[0][row, seat]
        info.outcome, info.is_success = tank.status.outcome, tank.status.outcome == Outcome.WIN
        info.energy, info.score = energy_of(tank), score_of(tank)
        info.tick, info.active = arena.time, tank.alive
        total += info.score
    for seat in range(arena.tank_count):
        infos[0][row, seat].opponent_score = total - infos[0][row, seat].score


BATCH_KERNELS = batch_kernels(
    episode.begin, advance, observe, write_info, episode.prefetch_ahead, write_results
)


@kernel
def write_states(arenas: Array, out: Array) -> None:
    for index in range(len(arenas)):
        write_true_state(arenas[index], tank_at(arenas[index], 0), out[index], 0)


class BattleGame(MultiGame, TankGame):
    """A melee of one round, in which the caller drives the opponents too."""

    name = "battle-v0"
    info_dtype = INFO
    info_types: Any = INFO.fields
    kernels = BATCH_KERNELS
    low = -1.0
    shared_infos = ("tick",)
    ends_with_first_tank = False
    _first_name = "tank_0"

    def __init__(self, options: BattleOptions) -> None:
        self.agents = tuple(f"tank_{seat}" for seat in range(options.tanks))
        self.agent_shape = (options.tanks,)
        rules = {name: value for name, value in vars(options).items() if name != "tanks"}
        super().__init__([*map(ExternalSeat, self.agents[1:])], DuelOptions(**rules))
        self.layouts = (self.layout,) * options.tanks
        self.state_layout = Layout(true_state_shapes(options.tanks, self.field.bullet_capacity))
        self.float_dtypes = FLOATS if options.actions == "continuous" else ()

    def agent_action_space(self, seat: int) -> spaces.Space[Any]:
        return self.controls.space()

    def action_space(self) -> spaces.Space[Any]:
        return batch_space(self.controls.space(), len(self.agents))

    def check_action(self, seat: int, action: Any) -> Any:
        # A float array skips NumPy's checks, which cost more than a tick.
        is_array = type(action) is np.ndarray and action.shape == ACTION_SHAPE
        if is_array and action.dtype in self.float_dtypes and not math.isnan(sum(action.tolist())):
            return action
        return self.controls.decode(f"the action of {self.agents[seat]}", action)

    def check_actions(self, actions: object, num_envs: int) -> Array:
        return self.controls.decode("actions", actions, (num_envs, len(self.agents)))

    def new_actions(self) -> Array:
        return np.zeros(self.agent_shape + ACTION_SHAPE)

    def states(self, slots: Array) -> Array:
        states = np.empty((len(slots), self.state_layout.size), np.float32)
        write_states(self.headers(slots), states)
        return states
