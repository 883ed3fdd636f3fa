"""The paper's real-time game: a person drives the vehicle, and the enemies do not wait."""

from collections import deque
from collections.abc import Set
from typing import Any

from baselines.hunt.escape import EscapeEnv
from baselines.play.loop import Playable
from gym_gridwar.compiled.records import Array
from gym_gridwar.mission import Action, Outcome
from gym_gridwar.mission.constants import NO_ACTION

_ACTIONS = {"up": Action.FORWARD, "left": Action.LEFT, "right": Action.RIGHT}
_KEYS_AHEAD = 3
_VERDICTS = {
    Outcome.SUCCESS: "You reached the target!",
    Outcome.TIMEOUT: "Out of time.",
    Outcome.DEATH: "Destroyed.",
    Outcome.WITHOUT_FUEL: "Out of fuel.",
    Outcome.ABORT: "Out of actions.",
    Outcome.OUT_OF_RANGE: "You drove off the map.",
    Outcome.IMPASSABLE: "You drove into an obstacle.",
}


class VehiclePlay(Playable):
    controls = ("Up forward (hold to keep going)    Left, Right turn    N new world",)
    keys = frozenset(_ACTIONS)

    def __init__(self, seed: int | None, **options: Any) -> None:
        self.env = EscapeEnv(can_wait=True, render_mode="rgb_array", **options)
        self._world = self.env.reset(seed=seed)[1]["world"]
        self._typed: deque[Action] = deque()
        self.step(set())  # Compiles now, and not under the player's hands.
        self.restart(afresh=False)

    def restart(self, afresh: bool) -> None:
        self._world = self.env.reset(options={"world": None if afresh else self._world})[1]["world"]
        self._typed.clear()
        self.verdict = None

    def press(self, key: str) -> None:
        if len(self._typed) < _KEYS_AHEAD:
            self._typed.append(_ACTIONS[key])

    def step(self, held: Set[str]) -> None:
        idle = Action.FORWARD if "up" in held else NO_ACTION
        info = self.env.step(int(self._typed.popleft() if self._typed else idle))[4]
        self.verdict = _VERDICTS.get(info["outcome"])

    def frame(self) -> Array:
        frame: Array = self.env.render()
        return frame

    def status(self) -> str:
        return "Reach the yellow target. Keep clear of the red enemies."
