"""What the sample robots share. They reckon in degrees, since their rounding depends on it."""

from typing import Any

from gym_gridwar.jit import inline
from gym_gridwar.tanks.blocking import execute
from gym_gridwar.tanks.geometry import degrees
from gym_gridwar.tanks.state import Event, Tank


@inline
def heading_of(me: Tank) -> float:
    heading = degrees(me.body)
    return heading - 360 if heading >= 360 else heading


def celebrate(me: Tank, memory: Any, event: Event, step: int) -> int:
    """A victory dance. All that matters of it is that it never returns."""
    return execute(me)
