"""Scores a policy in any Gymnasium env."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import gymnasium as gym
from boltons.iterutils import chunked

from baselines.evaluation.rollout import Rollout, batch_size
from baselines.runs.jobs import run_groups
from baselines.stats import Estimate, estimate, rate
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.registry import named_policy
from gym_gridwar.utils.checks import check_int, short_repr


@dataclass(frozen=True)
class Score:
    """The means over episodes of `success`, of the return (`reward`), and of the `steps`."""

    success: Estimate
    reward: Estimate
    steps: Estimate


def score(
    policy: object,
    env: Any,
    *,
    episodes: int = 100,
    seed: int = 0,
    executor: Executor | None = None,
    progress: bool = False,
) -> Score:
    """Play a policy in any Gymnasium env, and return its mean success, return and episode length.

    Args:
        policy: Anything that `make` takes.
        env: A single env or a native vector env, wrapped or not, or an id. It must have the options
            that the policy was trained with.
        episodes: The number of episodes. Each has a seed of its own.
        seed: The seed of the first episode.
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
        progress: Show a progress bar, if standard error is a terminal.
    """
    first = check_int("seed", seed, 0)
    seeds = range(first, first + check_int("episodes", episodes, 1))
    env = gym.make(env) if isinstance(env, str) else env
    if not isinstance(env, gym.Env | gym.vector.VectorEnv):
        raise ValueError(f"env: found {short_repr(env)}; use a Gymnasium env, or its id")
    _, player = named_policy(policy)
    batches = partial(chunked, size=batch_size(player, env, executor is not None))
    play = partial(_play, player, env)
    scores = run_groups(play, seeds, batches, executor, progress=progress, unit="episodes")
    successes, returns, lengths = zip(*scores, strict=True)
    return Score(rate(successes, 1), estimate(returns), estimate(lengths, least=1))


def _play(policy: Policy, env: Any, seeds: Sequence[int]) -> list[tuple[float, float, float]]:
    return Rollout(policy, env, seeds).scores()
