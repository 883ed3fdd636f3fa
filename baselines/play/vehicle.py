"""The paper's real-time game: a person drives the vehicle, and the enemies do not wait."""

from collections import deque
from collections.abc import Set
from functools import partial
from typing import Any

from baselines.hunt.escape import EscapeEnv
from baselines.play.loop import Playable, play
from baselines.play.options import PlayOptions
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import Action, Outcome
from gym_gridwar.mission.constants import NO_ACTION
from gym_gridwar.utils.options import takes_options

_ACTIONS = {"up": Action.FORWARD, "left": Action.LEFT, "right": Action.RIGHT}
_MAX_QUEUED_KEYS = 3
_VERDICTS = {
    Outcome.SUCCESS: "You reached the target!",
    Outcome.TIMEOUT: "Out of time.",
    Outcome.DEATH: "Destroyed.",
    Outcome.WITHOUT_FUEL: "Out of fuel.",
    Outcome.ABORT: "Out of actions.",
    Outcome.OUT_OF_RANGE: "You drove off the map.",
    Outcome.IMPASSABLE: "You drove into an obstacle.",
}


@takes_options(PlayOptions)
def play_vehicle(world: Any = "m30", *, enemy: object = "online-ea", **options: Any) -> None:
    """Open a window in which you drive the vehicle. See docs/playing.md.

    Other keywords, such as `case` and `level`, are options of `GridWar/Escape-v0`.

    Args:
        world: The worlds to play, as for an env.
        enemy: The enemies' policy, which may be anything that `make` takes.
    """
    pace = PlayOptions(**{name: options.pop(name) for name in options.keys() & vars(PlayOptions())})
    make_game = partial(VehiclePlay, pace.seed, world=world, enemy=enemy, **options)
    play(make_game, pace, default_speed=4)


class VehiclePlay(Playable):
    controls = ("Up forward (hold to keep going)    Left, Right turn    N new world",)
    keys = frozenset(_ACTIONS)

    def __init__(self, seed: int | None, **options: Any) -> None:
        self.env = EscapeEnv(can_wait=True, render_mode="rgb_array", **options)
        self._world = self.env.reset(seed=seed)[1]["world"]
        self._queued: deque[Action] = deque()
        self.step(set())  # Compile now, so that the game does not stall at the first key.
        self.restart(new_world=False)

    def restart(self, new_world: bool) -> None:
        _, info = self.env.reset(options={"world": None if new_world else self._world})
        self._world = info["world"]
        self._queued.clear()
        self.verdict = None

    def press(self, key: str) -> None:
        if len(self._queued) < _MAX_QUEUED_KEYS:
            self._queued.append(_ACTIONS[key])

    def step(self, held: Set[str]) -> None:
        idle = Action.FORWARD if "up" in held else NO_ACTION
        info = self.env.step(int(self._queued.popleft() if self._queued else idle))[4]
        self.verdict = _VERDICTS.get(info["outcome"])

    def frame(self) -> Array:
        frame: Array = self.env.render()
        return frame

    def status(self) -> str:
        return "Reach the yellow target. Keep clear of the red enemies."
