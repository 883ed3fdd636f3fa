"""What every env shares: slots, saved states, copying and rendering."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from gym_gridwar.compiled.batch import Report
from gym_gridwar.compiled.jit import specialised
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.game import Game, Opponents
from gym_gridwar.envs.options import RENDER_MODES, check_reset_options
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.layout import Layout
from gym_gridwar.utils.checks import check_choice, short_repr

G = TypeVar("G", bound=Game)

FLOAT32, BOOL = np.dtype(np.float32), np.dtype(np.bool_)  # NumPy takes these faster than types.
# These select the only slot of a single env.
SINGLE_MASK, SINGLE_ROW = np.ones(1, np.bool_), np.zeros(1, np.intp)


def check_generator(value: object) -> np.random.Generator:
    if not isinstance(value, np.random.Generator):
        raise ValueError(
            f"np_random: found {short_repr(value)}; use numpy.random.default_rng(seed)"
        )
    return value


def full_env_of(env: Any) -> Any:
    """Return the env beneath all wrappers, with the agents that `WithPolicies` hides."""
    inner = getattr(env, "unwrapped", env)
    return getattr(inner, "full_env", inner)


class BaseEnv(Generic[G]):
    """The base of the envs of every game.

    Each concrete env also names Gymnasium's or PettingZoo's class among its own bases, because
    skrl tells the kind of an env from its direct bases alone.

    Attributes:
        game: The rules, tables and spaces.
        slots: The state of each env. Kernels trust it, so change it only through `set_state`.
        headers: The part of each slot that the kernels get.
    """

    metadata: dict[str, Any] = {"render_modes": list(RENDER_MODES)}  # noqa: RUF012
    render_mode: str | None = None
    option_names: frozenset[str] = frozenset()
    _opponents: Opponents | None = None
    _reset_kernel: Any = None

    def __init__(self, game: G, num_envs: int, render_mode: str | None) -> None:
        self.render_mode = render_mode
        # Gymnasium's vector envs write into this dict, so it must not be the class's.
        self.metadata = {"render_modes": list(RENDER_MODES), "render_fps": game.render_fps}
        self.game = game
        self.slots = game.new_slots(num_envs)
        self.headers = game.headers(self.slots)
        self._setup: Any = game.setup
        self._started = False
        self._local: dict[str, Any] = {}  # Windows, threads and the like, which no copy shares.

    @property
    def observation_layout(self) -> Layout:
        """The named parts of an observation."""
        return self.game.layout

    @property
    def reserved_names(self) -> frozenset[str]:
        """The options that are refused as keys of `reset` and as names for `set_attr`."""
        return self.option_names - self.game.unused_options

    def get_state(self) -> dict[str, Any]:
        """Return everything that the env's future depends on, its opponents' memory included."""
        self._need_reset("get_state()")
        state = self.game.save(self.slots)
        return state | self._opponents.get_state() if self._opponents else state

    def set_state(self, state: dict[str, Any]) -> None:
        """Restore a `state` of this env, or of one with the same worlds, rules and opponents."""
        self.game.restore(self.slots, state)
        self._setup, self._started = self.game.setup, True
        if self._opponents:
            self._opponents.set_state(state)

    def _get_weights(self) -> Array | None:
        """Return a read-only copy of the game's weights."""
        return None if self.game.weights is None else np.frombuffer(self.game.weights.tobytes())

    def _set_weights(self, weights: object) -> None:
        self.game.set_weights(weights)
        self._setup = self.game.setup

    def _specialise(self, kernel: Callable[..., Any], *examples: object) -> Any:
        """Return `kernel` compiled for arguments with the types of `examples`."""
        headers = self.game.example_headers(self.headers)
        arguments = (headers if example is self.headers else example for example in examples)
        return self.game.guard(specialised(kernel, *arguments), self._abandon_episodes)

    def _run_reset(
        self, mask: Array, rows: Array, report: Report, final_infos: tuple[Array, ...]
    ) -> None:
        arguments = self._setup, self.headers, mask, rows, report, final_infos
        if self._reset_kernel is None:
            self._reset_kernel = self._specialise(self.game.kernels.reset, *arguments)
        self._reset_kernel(*arguments)

    def _observe(self, shape: tuple[int, ...]) -> Array:
        """Return new observations of `shape`, from a reset that selects no env."""
        self._need_reset("observe()")
        report = Report(np.empty(shape, FLOAT32), self.game.new_infos(0, np.empty))
        self._run_reset(np.zeros(shape[0], BOOL), np.arange(shape[0]), report, report.infos)
        return report.observations

    def _abandon_episodes(self) -> None:
        """A user's compiled code has failed, so the env needs a reset."""
        self._started = False
        self.game.on_seed(self.slots, np.ones(len(self.slots), BOOL))

    def _apply_reset_options(self, mask: Array, options: Any) -> None:
        if options is not None:
            check_reset_options(options, self.game.reset_options, self.reserved_names)
            self.game.apply_reset_options(self.slots, mask, options)

    def _need_reset(self, call: str) -> None:
        if not self._started:
            raise EpisodeOverError(f"call reset() before {call}")

    def _render_slot(self, index: int) -> str | Array | None:
        if self.render_mode is None:
            return None
        self._need_reset("render()")
        mode = check_choice("render_mode", self.render_mode, RENDER_MODES)  # It can be assigned.
        if mode == "ansi":
            return self.game.render_text(self.slots[index])
        frame = self.game.render_frame(self.slots[index])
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
        self.game.close()

    def __getstate__(self) -> dict[str, Any]:
        rebuilt: Any = {"headers": None, "_setup": None, "_reset_kernel": None, "_local": {}}
        return {**self.__dict__, "slots": self.slots.view(np.uint8), **rebuilt}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.slots = state["slots"].copy().view(self.game.new_slots(1).dtype)
        self.headers = self.game.headers(self.slots)
        self._setup = self.game.setup
