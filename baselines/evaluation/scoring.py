"""Scores a policy in any Gymnasium env."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import gymnasium as gym
import numpy as np
from boltons.iterutils import chunked

from baselines.evaluation.rollout import rollout
from baselines.evaluation.side_by_side import SideBySide, batch_size
from baselines.runs.jobs import run_groups
from baselines.stats import Estimate, estimate, rate
from gym_gridwar.policies.policy import Env, Policy
from gym_gridwar.policies.registry import named_policy
from gym_gridwar.utils.checks import check_int, short_repr


@dataclass(frozen=True)
class Score:
    """Means over episodes: of `success`, of the whole `reward`, and of the number of `steps`."""

    success: Estimate
    reward: Estimate
    steps: Estimate


def score(
    policy: object,
    env: Env | str,
    *,
    episodes: int = 100,
    seed: int = 0,
    executor: Executor | None = None,
    progress: bool = False,
) -> Score:
    """Play a policy in any Gymnasium env.

    Args:
        policy: Anything that `make` takes.
        env: A single env, or its id. It must have the options that the policy learned with.
        episodes: How many, each on a seed of its own.
        seed: The first seed.
        executor: A `concurrent.futures.Executor` that shares the work out. It changes no result.
        progress: Show a bar, if standard error is a terminal.
    """
    first = check_int("seed", seed, 0)
    seeds = range(first, first + check_int("episodes", episodes, 1))
    env = gym.make(env) if isinstance(env, str) else env
    if not isinstance(env, gym.Env):
        raise ValueError(f"env: found {short_repr(env)}; use a single Gymnasium env, or its id")
    play = partial(_episodes, player := named_policy(policy)[1], env)
    size = batch_size(player, env, executor is not None)
    grouped = partial(chunked, size=size)
    ends = run_groups(play, seeds, grouped, executor, progress=progress, unit="episodes")
    successes, rewards, steps = zip(*ends, strict=True)
    return Score(rate(successes, 1), estimate(rewards), estimate(steps, least=1))


def _episodes(policy: Policy, env: Env, seeds: Sequence[int]) -> list[tuple[float, float, float]]:
    if len(seeds) == 1:
        return [_episode(policy, env, seeds[0])]
    totals, steps = np.zeros(len(seeds)), np.zeros(len(seeds), int)
    for going, rewards in (batch := SideBySide(policy, env, seeds)):
        totals[going] += rewards
        steps[going] += 1
    successes = batch.infos["is_success"].astype(float)
    return [*zip(successes.tolist(), totals.tolist(), steps.tolist(), strict=True)]


def _episode(policy: Policy, env: Env, seed: int) -> tuple[float, float, float]:
    total, steps = 0.0, -1
    for reward, info in rollout(policy, env, seed):  # noqa: B007
        total, steps = total + reward, steps + 1
    return float(info.get("is_success", False)), total, steps
