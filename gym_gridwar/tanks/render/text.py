"""The `ansi` rendering of a battle, which needs no optional dependency."""

import math

from gym_gridwar.tanks.constants import FLYING
from gym_gridwar.tanks.render.scene import Scene

_COLUMNS, _ROWS = 60, 20
_GUNS = "↑↗→↘↓↙←↖"


def scene_text(scene: Scene) -> str:
    grid = [[" "] * _COLUMNS for _ in range(_ROWS)]

    def put(x: float, y: float, text: str) -> None:
        col = min(int(x / scene.size[0] * _COLUMNS), _COLUMNS - len(text))
        grid[min(int((1 - y / scene.size[1]) * _ROWS), _ROWS - 1)][col : col + len(text)] = text

    for bullet in scene.bullets:
        if bullet.fate == FLYING:
            put(bullet.x, bullet.y, "·")
    status = []
    for seat, (name, tank) in enumerate(zip(scene.names, scene.tanks, strict=True)):
        gun = _GUNS[round(tank.gun / math.tau * len(_GUNS)) % len(_GUNS)]
        put(tank.x, tank.y, f"{seat}{gun}" if tank.alive else "x")
        status.append(f"{seat} {name}: {f'{tank.energy:.1f}' if tank.alive else 'destroyed'}")
    edge = "─" * _COLUMNS
    field = [f"┌{edge}┐", *(f"│{''.join(row)}│" for row in grid), f"└{edge}┘"]
    return "\n".join([scene.caption, *field, *status]) + "\n"
