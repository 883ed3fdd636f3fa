"""The one evaluation loop, behind `evaluate`, `score` and `watch`.

It plays a batch of episodes to their ends. A vector env is played as it is, with its wrappers. A
single env that has no exact vector form, such as a wrapped one, is a batch of one.
"""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import VectorEnv
from pettingzoo import ParallelEnv

from baselines.evaluation.vector_episodes import FirstEnv, VectorEpisodes
from baselines.hunt.escape import EscapeEnv
from baselines.hunt.online_ea import Exhaustive, OnlineEA
from baselines.learned.policy import NetworkPolicy
from baselines.policy import RandomPolicy
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.assignments import PolicyAssignments
from gym_gridwar.envs.base import SINGLE_ROW
from gym_gridwar.envs.wrapped import check_scalar_rewards
from gym_gridwar.mission.env import MissionEnv
from gym_gridwar.policies.driver import borrow
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.seating import SeatedPolicy
from gym_gridwar.policies.signature import spaces_of
from gym_gridwar.policies.user_errors import call_policy
from gym_gridwar.tanks.env import DuelEnv, MeleeEnv
from gym_gridwar.tanks.seats.policy_seats import python_players
from gym_gridwar.utils.checks import to_array

_MAX_EPISODES = 1024
_MAX_EPISODES_PER_WORKER = 64  # Smaller batches, so that every worker of an executor gets some.
_MAX_OBSERVATION_VALUES = 2**24  # In one step of a batch.
_NO_ROWS = SINGLE_ROW[:0]


def batch_size(policy: Policy, env: Any, has_executor: bool) -> int:
    """Return how many episodes of `policy` can be played at once without changing any result."""
    if isinstance(env, VectorEnv):
        return env.num_envs if policy.evaluates_in_batches else 1
    if not (policy.evaluates_in_batches and _has_exact_vector_form(env)):
        return 1
    limit = _MAX_EPISODES_PER_WORKER if has_executor else _MAX_EPISODES
    return max(1, min(limit, _MAX_OBSERVATION_VALUES // env.observation_layout.size))


def _has_exact_vector_form(env: Any) -> bool:
    """A wrapper, a subclass or a patch may do anything, and PyTorch rounds by the batch size."""
    is_patched = not {"reset", "step"}.isdisjoint(vars(env))
    if is_patched or getattr(env, "render_mode", None) == "human":
        return False
    if type(env) is EscapeEnv:
        enemy = env.game.enemy  # type: ignore[attr-defined]
        return type(enemy) in (OnlineEA, Exhaustive, RandomPolicy) or _is_compiled_network(enemy)
    if type(env) in (DuelEnv, MeleeEnv):
        opponents = python_players(env.game.roster).values()
        return all(map(_is_compiled_network, opponents)) and not env.game.uses_robocode
    return type(env) is MissionEnv


def _is_compiled_network(policy: Policy) -> bool:
    is_unchanged = type(policy).make_driver is NetworkPolicy.make_driver
    return is_unchanged and isinstance(policy, NetworkPolicy) and not policy.network.encoder


def _must_round_as_batch(policy: Policy, env: Any) -> bool:
    """A padded call is slow for one row. Rounding changes a discrete action only at a tie."""
    is_continuous = all(isinstance(space, Box) for space in spaces_of(env))
    return policy.evaluates_in_batches and (is_continuous or _has_exact_vector_form(env))


def check_policy(policy: Policy, env: Any) -> None:
    """Raise a ValueError if `policy` cannot play in `env`."""
    if isinstance(env, ParallelEnv):
        PolicyAssignments(env, {"enemy": policy})
    else:
        policy.check_env(FirstEnv(VectorEpisodes(env)) if isinstance(env, VectorEnv) else env)


class Rollout:
    """One episode of `policy` in `env` for each of `seeds`, and each of `worlds` if they are given.

    Iterating plays them. It yields the indices of all episodes after the reset, and then those of
    the episodes that made each step. In a parallel env the policy drives the enemies.

    Attributes:
        unwrapped: The env that holds the episodes' state. Episode `i` is in its slot `i`.
    """

    def __init__(
        self, policy: Policy, env: Any, seeds: Sequence[int], worlds: Sequence[int] | None = None
    ) -> None:
        check_policy(policy, env)
        self._seeds, self._worlds = seeds, worlds
        if len(seeds) > 1 and not isinstance(env, VectorEnv):
            env = env.vectorize(len(seeds), copy=False)
        self.unwrapped = env.unwrapped
        self._context: Any = nullcontext()
        self._batch: _Batch | _BatchOfOne
        if isinstance(env, VectorEnv):
            self._context = episodes = VectorEpisodes(env)
            if policy.evaluates_in_batches:
                self._batch = _Batch(policy, episodes)
            else:
                self._batch = _BatchOfOne(policy, FirstEnv(episodes))
        elif isinstance(env, ParallelEnv):
            self._batch = _EnemyTeam(policy, env)
        elif _must_round_as_batch(policy, env):
            self._batch = _DrivenAlone(policy, env)
        else:
            self._batch = _BatchOfOne(policy, env)

    def __iter__(self) -> Iterator[Array]:
        batch, rows = self._batch, np.arange(len(self._seeds))
        with self._context:
            observations = batch.reset(self._seeds, self._worlds)
            yield rows
            while len(rows):
                actions = batch.act(rows, observations)
                still_running, observations = batch.step(rows, actions)
                yield rows
                rows = still_running

    def scores(self) -> list[tuple[float, float, float]]:
        """Play the episodes of a Gymnasium env, and return their successes, returns and lengths."""
        lengths = np.bincount(np.concatenate(list(self))) - 1
        columns = self._batch.successes, self._batch.returns, lengths
        check_scalar_rewards("score", columns[1].shape[1:], ())
        return list(zip(*(np.array(column, float).tolist() for column in columns), strict=True))


class _Batch:
    """The episodes in a vector env, played by one driver."""

    def __init__(self, policy: Policy, episodes: VectorEpisodes) -> None:
        self._episodes = episodes
        self._policy = SeatedPolicy(policy, episodes.envs, episodes.envs.num_envs)
        self._policy.driver.batch_invariant = True
        self.act = self._policy.act

    def reset(self, seeds: Sequence[int], worlds: Sequence[int] | None) -> Any:
        observations = self._episodes.reset(seeds, worlds)
        self._policy.begin(np.arange(len(seeds)), seeds)
        self.returns: Any = None
        self.successes = np.zeros(len(seeds))
        return observations

    def step(self, rows: Array, actions: Any) -> tuple[Array, Any]:
        if (actions := to_array(actions)).shape[:1] != rows.shape:
            raise ValueError(
                f"{self._policy.policy.name}: act_batch gave shape {actions.shape} "
                f"for {len(rows)} observations; give an action for each"
            )
        observations, rewards, dones, infos = self._episodes.step(rows, actions)
        if self.returns is None:  # Only now is it known whether a reward is a vector.
            self.returns = np.zeros(rewards.shape)
        self.returns[rows] += rewards
        self.successes[rows] = infos["is_success"][rows]
        rows = rows[~dones]
        return rows, observations[rows]


class _BatchOfOne:
    """One episode in the caller's own env, played by the caller's own policy object."""

    def __init__(self, policy: Policy, env: Any) -> None:
        self.env, self._policy = env, policy
        self._rewards: list[Any] = []
        self.successes: Any = [False]

    @property
    def returns(self) -> Array:
        return np.array(self._rewards, float).cumsum(0)[-1:]

    def reset(self, seeds: Sequence[int], worlds: Sequence[int] | None) -> Any:
        borrow(self._policy, self)  # If the policy is its own opponent, the opponent gets a copy.
        observation, _ = self.env.reset(seed=seeds[0], options=worlds and {"world": worlds[0]})
        self._begin(seeds[0])
        return observation

    def _begin(self, seed: int) -> None:
        call_policy(self._policy.reset, self.env, seed=seed)

    def act(self, rows: Array, observation: Any) -> Any:
        return call_policy(self._policy.act, observation)

    def step(self, rows: Array, action: Any) -> tuple[Array, Any]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._rewards.append(reward)
        self.successes[0] = info.get("is_success", False)
        return _NO_ROWS if terminated or truncated else rows, observation


class _DrivenAlone(_BatchOfOne):
    """One episode in the caller's own env, played by a driver just as it would be in a batch."""

    def _begin(self, seed: int) -> None:
        self._seated = SeatedPolicy(self._policy, self.env, 1)
        self._seated.driver.batch_invariant = True
        self._seated.begin(SINGLE_ROW, [seed])

    def act(self, rows: Array, observation: Any) -> Any:
        return self._seated.act(rows, observation[None])[0]


class _EnemyTeam(_BatchOfOne):
    """One episode in the Enemies env, where observations and actions are dicts by agent."""

    def reset(self, seeds: Sequence[int], worlds: Sequence[int] | None) -> Any:
        observations, _ = self.env.reset(seed=seeds[0], options=worlds and {"world": worlds[0]})
        self._team = PolicyAssignments(self.env, {"enemy": self._policy})
        self._team.begin(SINGLE_ROW, seeds)
        return observations

    def act(self, rows: Array, observation: Any) -> Any:
        return self._team.act(self.env, observation)

    def step(self, rows: Array, action: Any) -> tuple[Array, Any]:
        observations = self.env.step(action)[0]
        return rows if self.env.agents else _NO_ROWS, observations
