"""A snapshot of a battle, which the text and image renderers both draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gym_gridwar.tanks.state import Bullet, Tank
from gym_gridwar.utils.checks import printable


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
