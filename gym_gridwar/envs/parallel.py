"""The part of a PettingZoo parallel env that is the same for every game."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from gym_gridwar.compiled.batch import Report, step_limit
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import counter_from
from gym_gridwar.envs.base import FLOAT32, THE_ONLY_SLOT, checked_generator
from gym_gridwar.envs.multi_base import M, MultiAgentEnv
from gym_gridwar.errors import EpisodeOverError
from gym_gridwar.utils.checks import check_int, short_repr, suggestion
from gym_gridwar.utils.settings import forwarded

Infos = dict[str, dict[str, Any]]
Step = tuple[dict[str, Array], dict[str, float], dict[str, bool], dict[str, bool], Infos]

_THE_ONLY_ROW = np.arange(1)
_BOUND = ("_setup", "_begin", "_play", "_actions", "_own_actions", "_results", "_columns", "_rows")


def check_agents(actions: object, playing: Collection[str], possible: Collection[str]) -> None:
    """Every playing agent needs an action. One for an agent that has left is ignored."""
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


class ParallelGameEnv(MultiAgentEnv[M], ParallelEnv[str, Array, Any]):  # type: ignore[misc]
    """It runs the batched env's kernels on a batch of one.

    Args:
        max_cycles: Steps after which an episode is truncated. None is no limit.
        render_mode: None, "ansi", or with the `render` extra "rgb_array" or "human".
    """

    def __init__(self, game: M, max_cycles: int | None, render_mode: str | None) -> None:
        super().__init__(game, 1, render_mode)
        self.metadata |= {"name": game.name.replace("-", "_"), "is_parallelizable": True}
        self._publish_agents()
        self._np_random: np.random.Generator | None = None  # Late, so that copies differ.
        self._stream_source: np.random.Generator | None = None
        self._shape, self._places = game.lone_table()
        self.max_cycles = max_cycles
        self._seat_agents([])
        self._bind()

    @abstractmethod
    def _info(self, row: tuple[Any, ...]) -> dict[str, Any]:
        """One agent's record as a dict. A literal takes half the time of a `zip`."""

    def _seats_in_play(self) -> list[int]:
        return [*range(len(self.game.agents))]

    def _bind(self) -> None:
        game, row = self.game, (1, len(self.game.agents))
        self._setup, self._actions = game.setup, game.blank_actions()[None]
        self._own_actions = self._actions[0]
        self._results = np.empty(row), np.empty(row, np.bool_), np.empty(row, np.bool_)
        self._columns = game.blank_infos(1, np.zeros)
        self._rows = self._columns[0][0]
        state = self._setup, self.headers
        report = Report(np.empty(self._shape, FLOAT32), self._columns)
        rows = THE_ONLY_SLOT, _THE_ONLY_ROW
        self._begin = self._bound(game.kernels.reset, *state, *rows, report, self._columns)
        rest = self._actions, 0, True, self._results, report, 0, 1
        self._play = self._bound(game.kernels.step, *state, *rest)

    @property
    def max_cycles(self) -> int | None:
        """Steps after which an episode is truncated. None is no limit."""
        return self._max_cycles

    @max_cycles.setter
    def max_cycles(self, limit: int | None) -> None:
        self._limit = step_limit("max_cycles", limit)
        self._max_cycles = None if limit is None else int(limit)

    @property
    def np_random(self) -> np.random.Generator:
        """A seed makes it anew. If one is assigned, the next reset draws its chance from that."""
        if self._np_random is None:
            self._np_random = np.random.default_rng()
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random = checked_generator(generator)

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
        self._apply_options(THE_ONLY_SLOT, options)
        if seed is not None:
            self._np_random = np.random.default_rng(seed)
        if self._stream_source is not self.np_random:
            self._stream_source = self._np_random
            self.headers["stream"]["counter"] = counter_from(self.np_random)
        self._started = True
        report = Report(np.empty(self._shape, FLOAT32), self._columns)
        self._begin(self._setup, self.headers, THE_ONLY_SLOT, _THE_ONLY_ROW, report, self._columns)
        self._seat_agents(self._seats_in_play())
        if self.render_mode == "human":
            self.render()
        seen = {agent: report.observations[place] for _, agent, place in self._playing}
        rows = self._rows.tolist()
        return seen, {agent: self._info(rows[seat]) for seat, agent, _ in self._playing}

    def step(self, actions: dict[str, Any]) -> Step:
        playing, own, checked = self._playing, self._own_actions, self.game.checked_action
        if not playing:
            return self._step_after_the_end(actions)
        if type(actions) is not dict or actions.keys() != self._names:
            check_agents(actions, self.agents, self.possible_agents)
        for seat, agent, _ in playing:
            own[seat] = checked(seat, actions[agent])
        table, results = np.empty(self._shape, FLOAT32), self._results
        report = Report(table, self._columns)
        inside = self._policy_seats
        given = inside.play(self.game, self.slots, self._actions) if inside else self._actions
        self._play(self._setup, self.headers, given, self._limit, True, results, report, 0, 1)
        (paid,), (ended,), (cut,) = results[0].tolist(), results[1].tolist(), results[2].tolist()
        rows, info = self._rows.tolist(), self._info
        seen, rewards, terminations, truncations, infos = {}, {}, {}, {}, {}
        for seat, agent, place in playing:
            seen[agent], rewards[agent], infos[agent] = table[place], paid[seat], info(rows[seat])
            terminations[agent], truncations[agent] = ended[seat], cut[seat]
        if True in ended or True in cut:
            self._seat_agents([seat for seat, *_ in playing if not (ended[seat] or cut[seat])])
        if self.render_mode == "human":
            self.render()
        return seen, rewards, terminations, truncations, infos

    def _step_after_the_end(self, actions: dict[str, Any]) -> Step:
        self._need_reset("step()")
        if actions:
            raise EpisodeOverError("the episode has ended; call reset() before step()")
        return {}, {}, {}, {}, {}  # SuperSuit steps once more.

    def _seat_agents(self, seats: list[int]) -> None:
        game = self.game
        self._playing = [(seat, game.agents[seat], self._places[seat]) for seat in seats]
        self.agents = [game.agents[seat] for seat in seats]
        self._names = frozenset(self.agents)

    def _check_action(self, agent: str, action: Any) -> None:
        self.game.checked_action(self.game.agents.index(agent), action)

    def state(self) -> Array:
        """The true state, for a centralised critic. `state_layout` names its parts."""
        self._need_reset("state()")
        row: Array = self.game.states(self.slots)[0]
        return row

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        self._stream_source = self.np_random
        self._seat_agents(self._seats_in_play() if self.headers[0].running else [])

    def render(self) -> Any:
        return self._picture(0)

    def close(self) -> None:
        self._release()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), **dict.fromkeys(_BOUND)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._bind()


class ParallelEnvHolder:
    """For a class that wraps a parallel env as its `env`. What is assigned reaches that env."""

    env: Any
    _options: frozenset[str] = frozenset()
    max_cycles, np_random, render_mode = map(forwarded, ("max_cycles", "np_random", "render_mode"))
    world_weights = forwarded("world_weights")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._options and not hasattr(type(self), name):
            raise AttributeError(f"{name} is fixed when the env is made; make another")
        super().__setattr__(name, value)
