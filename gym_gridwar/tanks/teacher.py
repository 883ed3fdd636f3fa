"""`teacher=`: a robot that runs in a shadow of the learner's tank, and labels its states.

The shadow is not on the field. It carries out its own orders for one tick, which gives the label,
and then takes the state and the events that the learner really got.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np

from gym_gridwar.compiled.batch import batch_kernels
from gym_gridwar.compiled.jit import gil_kernel, inline, noinline
from gym_gridwar.compiled.pointers import copy_record, element
from gym_gridwar.compiled.records import Array, record_dtype
from gym_gridwar.policies.registry import named_policy
from gym_gridwar.tanks import constants, episode
from gym_gridwar.tanks.agent.controls import CONTROLS, carry_out_orders
from gym_gridwar.tanks.game import TankGame
from gym_gridwar.tanks.opponents import SAMPLE_ROBOTS
from gym_gridwar.tanks.options import DuelOptions
from gym_gridwar.tanks.physics import energy, engine
from gym_gridwar.tanks.physics.field import STORES
from gym_gridwar.tanks.physics.lineup import player_at
from gym_gridwar.tanks.programs import events
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.seats.roster import Roster
from gym_gridwar.tanks.state import Arena, Tank, event_at, tank_at

_NEEDED = {"actions": "continuous", "frame_skip": 1, "engine": "gridwar"}
_UNAIDED = ("tracker", "trackfire", "ramfire")  # These plain Robots score the same without aids.


class Shadow(Protocol):
    tank: Tank
    action: Annotated[Array, (np.float32, len(CONTROLS))]


SHADOW = record_dtype(Shadow)


class TeacherSetup(NamedTuple):
    """The fields of `episode.Setup`, so that the episode takes it too, and the teacher's lineup."""

    lineups: Array
    options: episode.Options
    extras: bool | None
    teachers: Array


@inline
def _shadow_of(arena: Arena) -> Shadow:
    """Return the shadow, which follows the last tank's memory."""
    last = tank_at(arena, arena.tank_count - 1)
    return element(last, last.memory_at + 4 * last.memory_words, 1, 0, SHADOW)


@noinline
def _label(arena: Arena, teachers: Array) -> None:
    """Run the teacher on the learner's latest tick, and store its next action."""
    learner, shadow, player = tank_at(arena, 0), _shadow_of(arena), player_at(teachers[0], 0)
    tank = shadow.tank
    if arena.time == 0:
        if arena.round == 1:
            engine.load_player(tank, player)
        engine.reset_tank(tank)
        tank.stream.counter = learner.stream.counter  # The learner never samples from its own.
    _copy_tick(tank, learner)
    if arena.time == 0:
        events.start_program(tank, player)
    elif tank.alive:
        events.run_program(tank, player)
    else:
        events.run_last_time(tank, player)
    carry_out_orders(tank, shadow.action)


@inline
def _copy_tick(tank: Tank, learner: Tank) -> None:
    """Give `tank` the learner's state and events. A collision ends its drive, as in the engine."""
    tank.time, tank.others, tank.heat = learner.time, learner.others, learner.heat
    events.drop_stale(tank)
    tank.x, tank.y, tank.velocity = learner.x, learner.y, learner.velocity
    tank.body, tank.gun, tank.radar = learner.body, learner.gun, learner.radar
    tank.body_east, tank.body_north = learner.body_east, learner.body_north
    tank.radar_east, tank.radar_north = learner.radar_east, learner.radar_north
    tank.alive, tank.rammed = learner.alive, learner.rammed
    energy.set_energy(tank, learner.energy)
    tank.senses.in_flight = learner.senses.in_flight
    for index in range(learner.queue_length):
        event = event_at(learner, index)
        copy_record(event_at(tank, tank.queue_length), event)
        tank.queue_length += 1
        # The learner's count has already lost this bullet, and the teacher has yet to hear of it.
        tank.senses.in_flight += constants.BULLET_HIT <= event.kind <= constants.BULLET_MISSED
        if event.kind == constants.HIT_WALL or event.at_fault:
            tank.distance_left = 0.0


@inline
def begin(setup: Any, arena: Arena) -> None:
    episode.begin(setup, arena)
    _label(arena, setup.teachers)


@inline
def advance(setup: Any, arena: Arena, actions: Array) -> tuple[float, bool, bool]:
    result = episode.advance(setup, arena, actions)
    _label(arena, setup.teachers)
    return result


@inline
def write_info(setup: Any, arena: Arena, infos: tuple[Array, ...], row: int) -> None:
    episode.write_info(setup, arena, infos[:-1], row)
    for control, value in enumerate(_shadow_of(arena).action):
        infos[-1][row, control] = value


@gil_kernel
def play_one(setup: Any, arenas: Array, is_reset: bool, actions: Array, out: Array) -> Any:
    result, info = episode.play_one(setup, arenas, is_reset, actions, out)
    if info[0] != episode.REFUSED:
        _label(arenas[0], setup.teachers)
    return result, info


def _obstacle(robot: object, options: DuelOptions) -> str | None:
    """Return the reason why a learner could not follow `robot`, if there is one."""
    if not isinstance(robot, Robot):
        return "is not a compiled tank; use one such as 'champion', or call the policy's act()"
    if not robot.advanced and (robot.is_guarded or robot.name not in _UNAIDED):
        return "has aim assist and takes no wall damage, unlike a learner; use an advanced Robot"
    if options.lock_radar and (robot.is_guarded or robot.name in SAMPLE_ROBOTS):
        return "may aim with its radar, which a learner must then turn; use lock_radar=False"
    for name, needed in _NEEDED.items():
        if (found := getattr(options, name)) != needed:
            return f"has no exact labels with {name}={found!r}; use {name}={needed!r}"
    return None


class TeacherGame(TankGame):
    """The tank game with a teacher, whose shadow and arrays end each slot."""

    info_types = episode.INFO_TYPES | {"teacher_action": SHADOW["action"]}
    kernels = batch_kernels(begin, advance, episode.observe, write_info, episode.prefetch_ahead)
    single_kernel = staticmethod(play_one)

    def __init__(self, opponents: Sequence[Any], options: DuelOptions) -> None:
        name, policy = named_policy(options.teacher, "teacher")
        if reason := _obstacle(robot := policy.as_robot(), options):
            raise ValueError(f"teacher: {name} {reason}")
        super().__init__(opponents, options)
        self._teachers = Roster([{name: robot}])
        self.teacher_id = f"{name} ({self._teachers.fingerprint})"

    @property
    def setup(self) -> Any:
        return TeacherSetup(*super().setup, self._teachers.lineup["head"])

    def new_slots(self, num_envs: int) -> Array:
        plain, own = super().new_slots(1).dtype, self._teachers.state_dtype(self.field, 0)
        parts = [(name, plain[name]) for name in plain.names or ()]
        stores = [(f"teacher_{name}", own[name].base, own[name].shape[1:]) for name in STORES]
        dtype: Any = np.dtype([*parts, ("teacher", SHADOW), *stores])
        slots = self.field.new_states(num_envs, dtype)
        tanks = slots["teacher"]["tank"]
        tanks[:] = slots["tanks"][:, 0]
        for name, (offset_field, size_field) in STORES.items():
            tanks[offset_field] = dtype.fields[f"teacher_{name}"][1] - plain.itemsize
            if size_field:
                tanks[size_field] = own[name].shape[1]
        return slots

    def guard(self, kernel: Any, on_failure: Callable[[], None]) -> Any:
        return self._teachers.checking_faults(super().guard(kernel, on_failure), on_failure)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        clone: Any = super().__deepcopy__(memo)
        clone._teachers = copy.copy(self._teachers)
        return clone
