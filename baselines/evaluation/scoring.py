"""Scores a policy in any Gymnasium env. Only the mission has an optimum: see `missions`."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import gymnasium as gym

from baselines.evaluation.rollout import rollout
from baselines.evaluation.stats import Estimate, estimate, rate
from baselines.runner.jobs import run_jobs
from gym_gridwar._util.checks import shown, whole_number
from gym_gridwar.policies.policy import Env, Policy
from gym_gridwar.policies.registry import named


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
    first = whole_number("seed", seed, 0)
    seeds = range(first, first + whole_number("episodes", episodes, 1))
    env = gym.make(env) if isinstance(env, str) else env
    if not isinstance(env, gym.Env):
        raise ValueError(f"env: found {shown(env)}; use a single Gymnasium env, or its id")
    play = partial(_episode, named(policy)[1], env)
    ends = run_jobs(play, seeds, executor, progress=progress, unit="episodes")
    successes, rewards, steps = zip(*ends, strict=True)
    return Score(rate(successes, 1), estimate(rewards), estimate(steps, least=1))


def _episode(policy: Policy, env: Env, seed: int) -> tuple[float, float, float]:
    total, steps = 0.0, -1
    for reward, info in rollout(policy, env, seed):  # noqa: B007
        total, steps = total + reward, steps + 1
    return float(info.get("is_success", False)), total, steps
