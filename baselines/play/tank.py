"""A person drives a tank, against any opponents."""

from collections.abc import Sequence, Set
from functools import partial
from typing import Any

from baselines.play.loop import Playable, play
from baselines.play.options import PlayOptions
from gym_gridwar.compiled.records import Array
from gym_gridwar.tanks.agent.sensors import SENSORS, STALE_AFTER
from gym_gridwar.tanks.constants import MAX_POWER
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.options import FieldOptions
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.render.frame import scene_frame
from gym_gridwar.tanks.seats.roster import Roster
from gym_gridwar.utils.options import split_options, takes_options

_GUN_RATE = 0.2  # This is 4 degrees a tick. At the full 20, no person could aim.
_RADAR_OVERSHOOT = 0.15
_ENDLESS = 10**9


@takes_options(PlayOptions, FieldOptions)
def play_tank(opponents: Sequence[Any], **options: Any) -> None:
    """Open a window in which you drive a tank. See docs/playing.md.

    Args:
        opponents: A list of one to nine of anything that `make` takes.
    """
    pace, rules = split_options(options, PlayOptions, FieldOptions)
    field = Field(1 + len(opponents), rules.field, rules.cooling, rules.inactivity)
    play(partial(TankPlay, opponents, field, pace.seed), pace, default_speed=30)


class _Player:
    """A policy that follows the keys. Its radar searches and then tracks, as with `lock_radar`."""

    name = "you"

    def __init__(self) -> None:
        self.keys: Set[str] = set()
        self.power = 2.0

    def act(self, observation: Array) -> list[float]:
        keys, (known, age) = self.keys, observation[SENSORS["scan_age"]]
        gun_error = observation[SENSORS["gun_error"]][2]
        radar_error = observation[SENSORS["radar_error"]][2]
        overshoot = _RADAR_OVERSHOOT if radar_error > 0 else -_RADAR_OVERSHOOT
        is_tracking = known and age * STALE_AFTER < 2
        return [
            ("up" in keys) - ("down" in keys),
            ("right" in keys) - ("left" in keys),
            gun_error if "s" in keys else _GUN_RATE * (("d" in keys) - ("a" in keys)),
            radar_error + overshoot if is_tracking else 1,
            self.power / MAX_POWER if "space" in keys else 0,
        ]


class TankPlay(Playable):
    """The rounds make one battle, so an opponent that learns goes on learning."""

    controls = (
        "Up, Down drive    Left, Right turn    A, D turn the gun    S aim at the scanned tank",
        "Space fire    1, 2, 3 power",
    )
    keys = frozenset({"up", "down", "left", "right", "a", "d", "s", "space", "1", "2", "3"})

    def __init__(self, opponents: Sequence[Any], field: Field, seed: int | None) -> None:
        self._player = _Player()
        self._tapped: set[str] = set()  # A tap between two ticks must count too.
        self.match = Match(Roster([self._player, *opponents]), field, _ENDLESS, seed)
        self.restart(new_world=True)
        self.step(set())  # Compile now, so that the game does not stall at the first key.

    def restart(self, new_world: bool) -> None:
        self.match.next_round()
        self._tapped.clear()
        self.verdict = None

    def press(self, key: str) -> None:
        self._tapped.add(key)
        if key.isdigit():
            self._player.power = float(key)

    def step(self, held: Set[str]) -> None:
        self._player.keys, self._tapped = held | self._tapped, set()
        decided, alive = self.match.tick(), self.match.scene.tanks[0].alive
        if alive and decided:
            self.verdict = "You win!"
        elif not alive:
            self.verdict = "A draw." if decided and self.match.result.winner < 0 else "Destroyed."

    def frame(self) -> Array:
        return scene_frame(self.match.scene)

    def status(self) -> str:
        tank = self.match.scene.tanks[0]
        gun = f"cooling, {tank.heat:.1f}" if tank.heat else "ready"
        return f"energy {tank.energy:.0f}    power {self._player.power:.0f}    gun {gun}"
