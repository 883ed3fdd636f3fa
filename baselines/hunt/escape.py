"""`GridWar/Escape-v0`: a hunt in which the caller drives the vehicle, and a policy the enemies."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import Env
from gymnasium.vector import VectorEnv

from gym_gridwar.compiled.batch import RESTART, BatchKernels, Report, batch_kernels
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.compiled.rng import random_bits
from gym_gridwar.envs.assignments import Seat, share_groups
from gym_gridwar.envs.base import BOOL, FLOAT32, SINGLE_MASK, SINGLE_ROW
from gym_gridwar.envs.options import ParallelOptions, VectorOptions, env_options
from gym_gridwar.envs.parallel import HasMaxCycles
from gym_gridwar.envs.single import SingleEnv
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.hunt import episode, sensors
from gym_gridwar.hunt.env import HasHunts, HasOneHunt
from gym_gridwar.hunt.game import HuntGame
from gym_gridwar.hunt.options import HuntOptions
from gym_gridwar.hunt.state import Setup
from gym_gridwar.layout import Layout
from gym_gridwar.mission import episode as mission
from gym_gridwar.mission.game import VehicleGame
from gym_gridwar.policies.registry import named_policy
from gym_gridwar.policies.seating import SeatedPolicy, get_policy_states, set_policy_states
from gym_gridwar.policies.stored_states import upgrade_escape_state
from gym_gridwar.utils.checks import check_int_actions
from gym_gridwar.utils.options import Options, option, split_options


@inline
def _begin(setup: Setup, slot: mission.MissionSlot) -> None:
    episode.begin(setup, slot)
    random_bits(slot.stream)  # The stream seeds the enemies, so it must differ in each episode.


@inline
def _advance(setup: Setup, slot: mission.MissionSlot, actions: Array) -> tuple[float, bool, bool]:
    """Kernels are named after the module of their `advance`, so this game needs its own."""
    return episode.advance(setup, slot, actions)


@inline
def _write_info(
    setup: Setup, slot: mission.MissionSlot, infos: tuple[Array, ...], row: int
) -> None:
    mission.write_info(setup.mission, slot, infos, row)


class EscapeGame(HuntGame):
    """The hunt's rules and state, with the mission's spaces and infos."""

    kernels = batch_kernels(
        _begin, _advance, sensors.observe_as_vehicle, _write_info, episode.prefetch_ahead
    )
    info_types = mission.INFO_TYPES
    new_infos = VehicleGame.new_infos
    info_columns = VehicleGame.info_columns
    observation_space = VehicleGame.observation_space
    action_space = VehicleGame.action_space
    check_actions = VehicleGame.check_actions

    def __init__(self, enemy: object, options: HuntOptions) -> None:
        super().__init__(options)
        self.layout, self.agent_shape = self.layouts[0], ()
        self.enemy = named_policy(enemy)[1]
        self._enemy_name = self.enemy.name if len(self.agents) > 1 else None

    def new_opponents(self, env: Any) -> "_Enemies":
        return _Enemies(self, env)

    def save(self, slots: Array) -> dict[str, Any]:
        return super().save(slots) | {"enemy": self._enemy_name}

    def check_state(self, state: Mapping[str, Any], slots: Array) -> None:
        if state.get("enemy", "") != self._enemy_name:
            raise ValueError("state: use one from get_state(), of an env with the same enemy")


class _Enemies:
    """Asks the enemies' policy for its actions. Its episode begins at the env's first step."""

    def __init__(self, game: EscapeGame, env: Any) -> None:
        self._game, num_envs = game, len(env.slots)
        self.actions = np.zeros((num_envs, len(game.agents)), np.int64)
        self._seated: dict[int, SeatedPolicy] = {}  # By the index of the first enemy it drives.
        self._counts: dict[int, Array] = {}  # How many of those enemies each world has.
        enemy_counts = game.setup.mission.tables.worlds["enemy_count"].astype(np.int64)
        for agents in filter(None, share_groups(game.enemy, game.agents[1:])):
            first = game.agents.index(agents[0]) - 1
            seat = Seat(agents[0], env, *game.agent_spaces(1), game.layouts[1])
            game.enemy.check_env(seat)
            self._seated[first] = SeatedPolicy(game.enemy, seat, num_envs)
            self._counts[first] = np.clip(enemy_counts - first, 0, len(agents))

    def act(self, slots: Array, actions: Array) -> Array:
        game, headers = self._game, self._game.headers(slots)
        self.actions[:, 0] = actions
        running = headers["running"]
        starting = np.flatnonzero(running & (headers["elapsed"] == 0))
        for first, policy in self._seated.items():
            if len(starting):
                policy.begin(
                    starting, ((headers["stream"]["counter"][starting] >> 32) + first).tolist()
                )
            counts = self._counts[first].take(headers["world"]) * running
            rows, indices, observations = game.observe_enemies(slots, first, counts)
            if len(rows):
                chosen = check_int_actions(policy.act(rows, observations), rows.shape)
                largest = chosen.view(np.uint64).argmax()  # A negative action counts as huge.
                game.check_action(indices[largest] % len(game.agents), chosen[largest])
                self.actions.ravel()[indices] = chosen
        return self.actions

    def get_state(self) -> dict[str, Any]:
        return get_policy_states(self._seated)

    def set_state(self, state: Mapping[str, Any]) -> None:
        set_policy_states(self._seated, state)

    def gather(self, indices: Array) -> None:
        for policy in self._seated.values():
            policy.gather(indices)
        self.actions[:] = self.actions[indices]


class _HasEnemies(HasHunts):
    """What the single and the vector env share."""

    _opponents: _Enemies

    @property
    def observation_layouts(self) -> dict[str, Layout]:
        """The named parts of each agent's observation, the enemies included."""
        return dict(zip(self.game.agents, self.game.layouts, strict=True))

    @property
    def last_actions(self) -> Array:
        """The actions of the latest step, with a row for each env and the vehicle's first."""
        return self._opponents.actions

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(upgrade_escape_state(state))


class _EscapeBatch(_HasEnemies, NativeVectorEnv[HuntGame], VectorEnv[Array, Any, Array]):
    pass


@dataclass(frozen=True)
class EscapeOptions(Options):
    """The option that Escape adds to those of a hunt."""

    enemy: Any = option("online-ea", "The enemies' policy: anything that `baselines.make` takes.")


@env_options(EscapeOptions, HuntOptions, ParallelOptions)
class EscapeEnv(_HasEnemies, HasMaxCycles, HasOneHunt, SingleEnv[HuntGame], Env[Array, Any]):
    """A hunt with the vehicle alone, while a policy drives the enemies.

    See docs/environments/hunt.md.
    """

    _vector_class = _EscapeBatch

    def __init__(self, enemy: object = EscapeOptions.enemy, **options: Any) -> None:
        hunt, common = split_options(options, HuntOptions, ParallelOptions)
        super().__init__(EscapeGame(enemy, hunt), common)
        self.max_cycles = common.max_cycles

    def vectorize(self, num_envs: int, **options: Any) -> NativeVectorEnv[HuntGame]:
        return super().vectorize(num_envs, **{"max_episode_steps": self.max_cycles, **options})

    def state(self) -> Array:
        """Return the true state of the hunt, as `HuntEnv.state` does."""
        self._need_reset("state()")
        state: Array = self.game.states(self.slots)[0]
        return state

    def _bind_kernel(self) -> None:
        self._results: Any = np.empty(1), np.empty(1, BOOL), np.empty(1, BOOL)
        self._infos = self.game.new_infos(1, np.zeros)
        state, report, kernels = (self._setup, self.headers), self._new_report(), self.game.kernels
        actions = self.game.new_actions()[None]
        self._kernel = BatchKernels(
            self._specialise(kernels.reset, *state, SINGLE_MASK, SINGLE_ROW, report, self._infos),
            self._specialise(kernels.step, *state, actions, 0, 0, self._results, report, 0, 1),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start an episode. `options={"world": name or index}` picks its world."""
        self._prepare_reset(seed, options)
        report = self._new_report()
        self._kernel.reset(self._setup, self.headers, SINGLE_MASK, SINGLE_ROW, report, self._infos)
        return report.observations[0], self._finish_step()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play the vehicle's `action`, and the actions that the enemies' policy chooses."""
        if not self._running:
            raise self._episode_over_error()
        actions = self._opponents.act(self.slots, np.array(self.game.check_action(0, action)))
        report, results, limit = self._new_report(), self._results, self._step_limit
        self._kernel.step(self._setup, self.headers, actions, limit, RESTART, results, report, 0, 1)
        reward, terminated, truncated = (result.item() for result in results)
        self._running = not (terminated or truncated)
        return report.observations[0], reward, terminated, truncated, self._finish_step()

    def _new_report(self) -> Report:
        return Report(np.empty((1, self._observation_size), FLOAT32), self._infos)

    def _finish_step(self) -> dict[str, Any]:
        """Render to the window if there is one, and return the info."""
        if self.render_mode == "human":
            self.render()
        columns = zip(self.game.info_types, self._infos, strict=True)
        return {key: column.item() for key, column in columns}


@dataclass(frozen=True)
class EscapeVectorOptions(VectorOptions, ParallelOptions):
    """Escape takes both Gymnasium's and PettingZoo's name for a limit on an episode's steps."""


@env_options(EscapeOptions, HuntOptions, EscapeVectorOptions)
class EscapeVectorEnv(_EscapeBatch, VectorEnv[Array, Any, Array]):
    """A batch of escapes. See docs/environments/hunt.md.

    Args:
        num_envs: The number of envs.
    """

    def __init__(
        self, num_envs: int = 1, enemy: object = EscapeOptions.enemy, **options: Any
    ) -> None:
        hunt, vector = split_options(options, HuntOptions, EscapeVectorOptions)
        super().__init__(EscapeGame(enemy, hunt), num_envs, vector)
