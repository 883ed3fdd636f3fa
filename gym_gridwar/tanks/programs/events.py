"""Each tank's queue of events, kept in the order in which Robocode delivers them."""

from gym_gridwar.compiled.hints import as_int64
from gym_gridwar.compiled.jit import inline, noinline
from gym_gridwar.compiled.pointers import copy_record
from gym_gridwar.tanks.constants import HIT_ROBOT, SCAN
from gym_gridwar.tanks.state import Event, Tank, event_at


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
    return post(tank, kind, as_int64(other), 0.0, False)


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
