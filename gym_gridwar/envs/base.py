"""What the single and the vector env share: slots, saved state, copying and drawing."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from gym_gridwar.compiled.jit import specialised
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.game import Game
from gym_gridwar.envs.reset_options import check_reset_options
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.layout import Layout
from gym_gridwar.utils.checks import check_choice, short_repr

G = TypeVar("G", bound=Game)

RENDER_MODES = ("ansi", "rgb_array", "human")
FLOAT32, BOOL = np.dtype(np.float32), np.dtype(np.bool_)  # Faster to pass than the types.
THE_ONLY_SLOT = np.ones(1, np.bool_)


def checked_generator(value: object) -> np.random.Generator:
    if not isinstance(value, np.random.Generator):
        raise ValueError(
            f"np_random: found {short_repr(value)}; use numpy.random.default_rng(seed)"
        )
    return value


class BaseEnv(Generic[G]):
    """Any env of any game.

    Args:
        render_mode: None, "ansi", or with the `render` extra "rgb_array" or "human".
    """

    metadata: dict[str, Any] = {"render_modes": list(RENDER_MODES)}  # noqa: RUF012
    render_mode: str | None = None
    _options: frozenset[str] = frozenset()  # The constructor's.
    _setup: Any
    _policy_seats: Any = None  # The policies that play inside each step, in a game that has them.

    def __init__(self, game: G, count: int, render_mode: str | None) -> None:
        if render_mode is not None:
            render_mode = check_choice("render_mode", render_mode, RENDER_MODES)
        self.render_mode = render_mode
        # Not the class's dict: Gymnasium's vector envs write into it.
        self.metadata = {"render_modes": list(RENDER_MODES), "render_fps": game.render_fps}
        self.game = game
        self.slots = game.new_slots(count)
        self.headers = game.headers(self.slots)
        self._started = False
        self._local: dict[str, Any] = {}  # Windows and threads, which no copy may share.

    @property
    def observation_layout(self) -> Layout:
        """The named parts of an observation."""
        return self.game.layout

    def get_state(self) -> dict[str, Any]:
        """Everything that the env's future depends on, as plain values."""
        self._need_reset("get_state()")
        return self.game.save(self.slots)

    def set_state(self, state: dict[str, Any]) -> None:
        """Go back to a state of this env, or of one made with the same worlds and rules."""
        self.game.restore(self.slots, state)
        self._setup, self._started = self.game.setup, True

    def _weigh(self, weights: object) -> None:
        self.game.weigh(weights)
        self._setup = self.game.setup

    def _weights(self) -> Array | None:
        """Read-only, also in a copy of the env."""
        return None if self.game.weights is None else np.frombuffer(self.game.weights.tobytes())

    def _bound(self, kernel: Callable[..., Any], *examples: object) -> Any:
        """`kernel` as this env calls it, with arguments typed as `examples`."""
        own, typical = self.headers, self.game.typical(self.headers)
        return specialised(kernel, *(typical if each is own else each for each in examples))

    def _apply_options(self, chosen: Array, options: Any) -> None:
        if options is not None:
            check_reset_options(options, self.game.reset_options, self._options)
            self.game.apply_options(self.slots, chosen, options)

    def _need_reset(self, call: str) -> None:
        if not self._started:
            raise EpisodeOverError(f"call reset() before {call}")

    def _picture(self, index: int) -> str | Array | None:
        """One env as `render_mode` asks for it."""
        if self.render_mode is None:
            return None
        self._need_reset("render()")
        mode = check_choice(
            "render_mode", self.render_mode, RENDER_MODES
        )  # It may have been assigned.
        if mode == "ansi":
            return self.game.text(self.slots[index])
        frame = self.game.frame(self.slots[index])
        if mode == "rgb_array":
            return frame
        if "window" not in self._local:
            from gym_gridwar.display.window import Window

            self._local["window"] = Window()
        self._local["window"].show(frame, self.metadata["render_fps"])
        return None

    def _release(self) -> None:
        while self._local:
            self._local.popitem()[1].close()

    def __getstate__(self) -> dict[str, Any]:
        return {
            **self.__dict__,
            "slots": self.slots.view(np.uint8),
            "headers": None,
            "_local": {},
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.slots = state["slots"].copy().view(self.game.new_slots(1).dtype)
        self.headers = self.game.headers(self.slots)
