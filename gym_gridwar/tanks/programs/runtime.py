"""Robocode's event loop. A robot is a stack of frames: its main program and running handlers."""

from typing import Protocol

from gym_gridwar.compiled.alias_sampling import AliasEntry
from gym_gridwar.compiled.hints import rarely
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import call_at, copy_record
from gym_gridwar.compiled.records import Flag, Int32, Int64
from gym_gridwar.tanks.constants import DEATH, MAIN, NOBODY, ROUTINES, SCAN
from gym_gridwar.tanks.programs import blocking
from gym_gridwar.tanks.programs.blocking import DONE, NEXT, NOTHING
from gym_gridwar.tanks.programs.events import remove_first
from gym_gridwar.tanks.state import Event, Frame, Tank, event_at, frame_at

_KINDS = len(ROUTINES)
_MAX_STEPS_PER_TICK = 10_000  # After this many, a robot that never blocks skips its turn.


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
            if not blocking.is_over(me, frame.wait):
                break
            me.interruptible &= frame.wait != blocking.RESCAN
            me.awaits_turn &= frame.wait != blocking.TURN_CONDITION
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
