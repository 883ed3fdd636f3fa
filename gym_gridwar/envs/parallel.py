"""The part of a PettingZoo parallel env that is the same for every game."""

import struct
from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from gym_gridwar.compiled.batch import NO_LIMIT, RESTART, Report
from gym_gridwar.compiled.records import Array, bytes_of
from gym_gridwar.compiled.rng import counter_from
from gym_gridwar.envs.base import FLOAT32, SINGLE_MASK, SINGLE_ROW, check_generator
from gym_gridwar.envs.multi_agent import M, MultiAgentEnv
from gym_gridwar.envs.options import ParallelOptions, check_limit
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.utils.checks import check_int, short_repr, suggestion

Infos = dict[str, dict[str, Any]]
Step = tuple[dict[str, Array], dict[str, float], dict[str, bool], dict[str, bool], Infos]


def check_agents(actions: object, playing: Collection[str], possible: Collection[str]) -> None:
    """Require an action for each playing agent. An action for an agent that has left is ignored."""
    if not isinstance(actions, Mapping):
        raise ValueError(f"actions: found {short_repr(actions)}; use a dict by agent")
    for agent in actions:
        if agent not in possible:
            raise ValueError(
                f"actions: unknown agent {short_repr(agent)}; {suggestion(str(agent), possible)}"
            )
    for agent in playing:
        if agent not in actions:
            raise ValueError(f"actions: there is none for {agent}; give one for each of env.agents")


class HasMaxCycles:
    """A mixin for an env whose limit on steps may be assigned."""

    @property
    def max_cycles(self) -> int | None:
        """The number of steps after which an episode is truncated, or None for no limit."""
        return None if self._step_limit == NO_LIMIT else self._step_limit

    @max_cycles.setter
    def max_cycles(self, limit: int | None) -> None:
        self._step_limit = check_limit("max_cycles", limit) or NO_LIMIT


class ParallelGameEnv(HasMaxCycles, MultiAgentEnv[M], ParallelEnv[str, Array, Any]):  # type: ignore[misc]
    """Runs the batch's kernels on a batch of one.

    Attributes:
        last_actions: The actions of the latest step, with an axis for the one env.
    """

    def __init__(self, game: M, options: ParallelOptions) -> None:
        super().__init__(game, 1, options.render_mode)
        self.metadata["is_parallelizable"] = True
        self.max_cycles = options.max_cycles
        self._describe_agents()
        self._np_random: np.random.Generator | None = None  # Made late, so that copies differ.
        self._stream_source: np.random.Generator | None = None
        self._shape, self._indices = game.single_env_layout()
        self._set_playing([])
        self._bind_kernels()

    @abstractmethod
    def _info_dict(self, record: tuple[Any, ...]) -> dict[str, Any]:
        """Return one agent's info. A dict literal takes half the time of a `zip`."""

    def _playing_seats(self) -> list[int]:
        return list(range(len(self.game.agents)))

    def _bind_kernels(self) -> None:
        game, shape = self.game, (1, len(self.game.agents))
        self.last_actions = game.new_actions()[None]
        self._action_row = self.last_actions[0]
        self._results = np.empty(shape), np.empty(shape, np.bool_), np.empty(shape, np.bool_)
        self._infos = game.new_infos(1, np.zeros)
        # Python reads a number from a memoryview, or a record by `struct`, faster than from NumPy.
        dtype = game.info_dtype
        record = struct.Struct("".join(dtype[name].char for name in dtype.names or ()))
        records = [row.data for row in bytes_of(self._infos[0][0])]
        self._views: Any = (
            record.unpack_from,
            records,
            *(result[0].data for result in self._results),
        )
        state, report = (
            (self._setup, self.headers),
            Report(np.empty(self._shape, FLOAT32), self._infos),
        )
        self._reset_kernel = self._specialise(
            game.kernels.reset, *state, SINGLE_MASK, SINGLE_ROW, report, self._infos
        )
        self._step_kernel = self._specialise(
            game.kernels.step, *state, self.last_actions, 0, RESTART, self._results, report, 0, 1
        )

    @property
    def np_random(self) -> np.random.Generator:
        """A reset with a seed replaces it. If one is assigned, it seeds the next reset."""
        if self._np_random is None:
            self._np_random = np.random.default_rng()
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random = check_generator(generator)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], Infos]:
        """Start an episode. `options` may pick a hunt's "world", or give a battle's "starts"."""
        if seed is not None:
            seed = check_int("seed", seed, 0)
        self._apply_reset_options(SINGLE_MASK, options)
        if seed is not None:
            self._np_random = np.random.default_rng(seed)
        if self._stream_source is not self.np_random:
            self._stream_source = self._np_random
            self.headers["stream"]["counter"] = counter_from(self.np_random)
        self._started = True
        report = Report(np.empty(self._shape, FLOAT32), self._infos)
        self._reset_kernel(self._setup, self.headers, SINGLE_MASK, SINGLE_ROW, report, self._infos)
        self._set_playing(self._playing_seats())
        if self.render_mode == "human":
            self.render()
        observations = {agent: report.observations[index] for _, agent, index in self._playing}
        unpack, records, *_ = self._views
        infos = {agent: self._info_dict(unpack(records[seat])) for seat, agent, _ in self._playing}
        return observations, infos

    def step(self, actions: dict[str, Any]) -> Step:
        playing = self._playing
        if not playing:
            return self._step_after_the_end(actions)
        if type(actions) is not dict or actions.keys() != self._playing_names:
            check_agents(actions, self.agents, self.possible_agents)
        self._write_actions(actions)
        batch = self.last_actions
        if self._opponents:
            batch = self._opponents.act(self.slots, batch)

        table, results, limit = np.empty(self._shape, FLOAT32), self._results, self._step_limit
        report = table, self._infos  # The kernel takes this for a `Report`, which is slow to make.
        self._step_kernel(self._setup, self.headers, batch, limit, RESTART, results, report, 0, 1)

        unpack, records, reward, terminated, truncated = self._views
        observations, rewards, terminations, truncations, infos = {}, {}, {}, {}, {}
        info_dict = self._info_dict
        for seat, agent, index in playing:
            observations[agent], rewards[agent] = table[index], reward[seat]
            terminations[agent], truncations[agent] = terminated[seat], truncated[seat]
            infos[agent] = info_dict(unpack(records[seat]))
        if True in terminations.values() or True in truncations.values():
            seats = [seat for seat, *_ in playing if not (terminated[seat] or truncated[seat])]
            self._set_playing(seats)
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminations, truncations, infos

    def _write_actions(self, actions: dict[str, Any]) -> None:
        """Check the playing agents' actions, and write them into `last_actions`."""
        action_row, check_action = self._action_row, self.game.check_action
        for seat, agent, _ in self._playing:
            action_row[seat] = check_action(seat, actions[agent])

    def _step_after_the_end(self, actions: dict[str, Any]) -> Step:
        self._need_reset("step()")
        if actions:
            raise EpisodeOverError("the episode has ended; call reset() before step()")
        return {}, {}, {}, {}, {}  # SuperSuit steps once more.

    def _set_playing(self, seats: list[int]) -> None:
        self._playing = [(seat, self.game.agents[seat], self._indices[seat]) for seat in seats]
        self.agents = [self.game.agents[seat] for seat in seats]
        self._playing_names = frozenset(self.agents)

    def _check_action(self, agent: str, action: Any) -> None:
        self.game.check_action(self.game.agents.index(agent), action)

    def state(self) -> Array:
        """Return the true state, for a centralised critic. `state_layout` names its parts."""
        self._need_reset("state()")
        state: Array = self.game.states(self.slots)[0]
        return state

    def observe(self) -> dict[str, Array]:
        """Return the current observation of each of `agents`, such as after `set_state`."""
        table = self._observe(self._shape)
        return {agent: table[index] for _, agent, index in self._playing}

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self._stream_source = self.np_random
        self._set_playing(self._playing_seats() if self.headers[0].running else [])

    def render(self) -> Any:
        return self._render_slot(0)

    def close(self) -> None:
        self._release()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_step_kernel": None, "_views": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._bind_kernels()


def _forwarded(name: str) -> Any:
    return property(
        lambda self: getattr(self.env, name),
        lambda self, value: setattr(self.env, name, value),
        doc=f"The `{name}` of the wrapped env.",
    )


class ParallelEnvHolder:
    """A mixin for a wrapper of a parallel env, so that assignments reach its `env`."""

    env: Any
    reserved_names: frozenset[str] = frozenset()
    max_cycles = _forwarded("max_cycles")
    np_random = _forwarded("np_random")
    render_mode = _forwarded("render_mode")
    world_weights = _forwarded("world_weights")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.reserved_names and not hasattr(type(self), name):
            raise AttributeError(f"{name} is fixed when the env is made; make another")
        super().__setattr__(name, value)
