"""A program's sensors, functions and controls. Stored files hold these names, so they are fixed."""

# `_sense` in controller.py writes the sensors in this order.
SENSORS = (
    *("distance", "foe_circling", "foe_retreating", "foe_room", "foe_energy"),
    *("shot_power", "shot_age", "circling", "retreating", "way", "energy", "gun_heat"),
    *("room_clockwise", "room_anticlockwise", "room_behind"),
    *("wounded", "wounds", "bumped", "clock", "random", "memory"),
)
CONTROLS = ("circle", "retreat", "aim", "power", "remember")
ARITIES = {
    **dict.fromkeys(("+", "-", "*", "/", "min", "max"), 2),
    **dict.fromkeys(("negative", "abs", "sign", "wave"), 1),
    "if": 3,
}
CALLS = ("min", "max", "abs", "sign", "wave")  # The other functions are written as operators.

MAX_NODES = 500  # This counts all of a program's trees together.
MAX_DEPTH = 50
MAX_CONSTANT = 1e6

Node = str | float  # A function, a sensor or a constant.
Tree = tuple[Node, ...]  # In prefix order: each function comes before its arguments.
