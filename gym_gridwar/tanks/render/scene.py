"""A snapshot of a battle, and its `ansi` rendering, which needs no optional dependency."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gym_gridwar.tanks.constants import FLYING
from gym_gridwar.tanks.state import Bullet, Tank
from gym_gridwar.utils.checks import printable

_COLUMNS, _ROWS = 60, 20
_GUNS = "↑↗→↘↓↙←↖"


@dataclass(frozen=True)
class Scene:
    size: tuple[float, float]
    time: int
    names: list[str]
    tanks: list[Tank]
    bullets: list[Bullet]
    afterglow: int = 0  # The number of ticks by which explosions are animated past `time`.

    @property
    def caption(self) -> str:
        alive = [name for name, tank in zip(self.names, self.tanks, strict=True) if tank.alive]
        verdict = "" if len(alive) > 1 else f": {alive[0]} wins" if alive else ": a draw"
        return f"tick {self.time}{verdict}"


def scene_of(state: Any, roster_names: Sequence[str]) -> Scene:
    tanks, arena = list(state["tanks"]), state["arena"]
    return Scene(
        (float(tanks[0].width), float(tanks[0].height)),
        int(arena.time),
        [printable(roster_names[tank.player])[:24] for tank in tanks],
        tanks,
        list(state["bullets"][: arena.bullet_count]),
    )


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
