"""What the sample robots share. They reckon in degrees, since their rounding depends on it."""

from gym_gridwar.compiled.jit import inline
from gym_gridwar.tanks.geometry import degrees
from gym_gridwar.tanks.state import Tank


@inline
def heading_of(me: Tank) -> float:
    heading = degrees(me.body)
    return heading - 360 if heading >= 360 else heading
