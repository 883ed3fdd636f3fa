"""Robocode's event queue, in its order of delivery, and the event loop that runs a robot.

A running robot is a stack of frames: its main program, and the handlers that have not finished.
"""

from typing import Protocol

from gym_gridwar.compiled.alias_sampling import AliasEntry
from gym_gridwar.compiled.hints import as_int64, rarely
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import call_at, copy_record
from gym_gridwar.compiled.records import Flag, Int32, Int64
from gym_gridwar.tanks.constants import DEATH, HIT_ROBOT, MAIN, NOBODY, ROUTINES, SCAN
from gym_gridwar.tanks.programs import orders
from gym_gridwar.tanks.programs.orders import DONE, NEXT, NOTHING
from gym_gridwar.tanks.state import Event, Frame, Tank, event_at, frame_at

_KINDS = len(ROUTINES)
_MAX_STEPS_PER_TICK = 10_000  # After this many, a robot that never blocks skips its turn.


@noinline
def post(tank: Tank, kind: int, other: int, distance: float, at_fault: bool) -> Event:
    """Queue an event, and return its record so that the caller can fill in the other fields."""
    index = as_int64(tank.queue_length)
    # A tank that died in an earlier tick gets a scratch record, past the end of its empty queue.
    if tank.alive or tank.died_at == tank.time:
        tank.queue_length += 1
    while index > 0 and _goes_before(
        event_at(tank, index - 1), tank.time, kind, distance, at_fault
    ):
        copy_record(event_at(tank, index), event_at(tank, index - 1))
        index -= 1
    event = event_at(tank, index)
    event.kind, event.other, event.time = kind, other, tank.time
    event.distance, event.at_fault = distance, at_fault
    event.bearing = event.energy = event.heading = event.velocity = event.power = 0.0
    return event


@inline
def notify(tank: Tank, kind: int, other: int) -> Event:
    """Queue an event whose place in the queue depends on neither distance nor fault."""
    return post(tank, kind, other, 0.0, False)


@inline
def _goes_before(ahead: Event, time: int, kind: int, distance: float, at_fault: bool) -> bool:
    """Order events by age, then priority. Nearer scans and rams at fault come first."""
    if ahead.time != time:
        return False
    if ahead.kind != kind:
        return kind > ahead.kind
    if kind == SCAN:
        return ahead.distance - distance >= 1
    return kind == HIT_ROBOT and at_fault and not ahead.at_fault


@inline
def remove_first(tank: Tank, count: int) -> None:
    tank.queue_length -= count
    for index in range(tank.queue_length):
        copy_record(event_at(tank, index), event_at(tank, index + count))


@inline
def drop_stale(tank: Tank) -> None:
    """Drop old events as a tick begins. Only a running program keeps the last tick's events."""
    if tank.queue_length == 0:
        return
    oldest = tank.time - 1 if tank.handler_mask and tank.alive else tank.time
    stale = 0
    while stale < tank.queue_length and event_at(tank, stale).time < oldest:
        stale += 1
    remove_first(tank, stale)


class Player(Protocol):
    """A roster entry. A player that is driven from outside has no program or handlers."""

    program: Int64  # An address.
    setting: Int64
    fault: Int64  # 0 until the program fails. It is one number, since threads may fail at once.
    initial_memory: Int64  # The address of the memory with which it begins each battle.
    initial_words: Int32
    handler_mask: Int32
    advanced: Flag
    alias: AliasEntry  # For sampling the player among its seat's candidates.


def decode_fault(fault: int) -> tuple[int, int]:
    """Return the failed program's return value, and the kind of the routine that failed."""
    return divmod(fault, _KINDS)


@inline
def start_program(me: Tank, player: Player) -> None:
    frame = frame_at(me, 0)
    frame.event.kind, frame.step, frame.wait = MAIN, 0, NOTHING
    me.depth = 1
    run_program(me, player)


@noinline
def run_program(me: Tank, player: Player) -> None:
    """Run until a blocking call lets the next tick pass."""
    for _ in range(0 if player.fault else _MAX_STEPS_PER_TICK + me.queue_length):
        frame = frame_at(me, me.depth - 1)
        if frame.wait != NOTHING:
            if me.queue_length > 0 and _serve_first_event(me, frame):
                continue
            if not orders.is_over(me, frame.wait):
                break
            me.interruptible &= frame.wait != orders.RESCAN
            me.awaits_turn &= frame.wait != orders.TURN_CONDITION
        if frame.step == DONE and me.depth > 1:
            me.interruptible &= frame.event.kind != SCAN
            me.depth -= 1
            continue
        step = max(frame.step, 0)  # The main program starts over when it is done.
        next_step = _run_step(me, player, frame.event, frame.event.kind, step)
        if rarely(next_step < DONE):
            break
        frame.step, frame.wait = step + 1 if next_step == NEXT else next_step, me.wait
        if frame.wait != NOTHING:
            break
    if me.awaits_turn and me.body_left == 0:
        me.awaits_turn, me.wants_scan = False, True


@inline
def _serve_first_event(me: Tank, running: Frame) -> bool:
    """Serve the first event if it outranks the running frame. Later events wait, even if urgent."""
    event = event_at(me, 0)
    if event.kind == SCAN and running.event.kind == SCAN and me.interruptible:
        me.interruptible = False
        me.depth -= 1
        return True
    if event.kind <= running.event.kind:
        return False
    me.assist_time, me.assist_bearing = event.time if event.kind == SCAN else NOBODY, event.bearing
    if me.handler_mask >> event.kind & 1:
        frame = frame_at(me, me.depth)
        copy_record(frame.event, event)
        frame.step, frame.wait = 0, NOTHING
        me.depth += 1
    remove_first(me, 1)
    return True


@noinline
def run_last_time(me: Tank, player: Player) -> None:
    """A robot that has just died still gets this tick's events, and then one step for its death."""
    run_program(me, player)
    if not player.fault:
        _run_step(me, player, frame_at(me, 0).event, DEATH, 0)


@inline
def _run_step(me: Tank, player: Player, event: Event, kind: int, step: int) -> int:
    me.wait = NOTHING
    next_step = call_at(player.program, me, event, kind, step)
    if rarely(next_step < DONE):
        player.fault = next_step * _KINDS + kind
    return next_step
