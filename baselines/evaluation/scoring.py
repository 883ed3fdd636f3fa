"""Scores a policy in any Gymnasium env. Only the mission has an optimum: see `evaluation`."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import gymnasium as gym

from baselines.evaluation.stats import Estimate, estimate
from baselines.policy import Env, Policy
from baselines.registry import as_policy
from baselines.runner.jobs import run_jobs
from baselines.runner.progress import progress_bar
from gym_gridwar._util.checks import shown, whole_number


@dataclass(frozen=True)
class Score:
    """Means over episodes."""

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
    """Play an episode on each seed from `seed` on. `policy` is anything that `evaluate` takes."""
    first = whole_number("seed", seed, 0)
    seeds = range(first, first + whole_number("episodes", episodes, 1))
    env = gym.make(env) if isinstance(env, str) else env
    if not isinstance(env, gym.Env):
        raise ValueError(f"env: found {shown(env)}; use a single Gymnasium env, or its id")
    ends: dict[int, tuple[float, float, float]] = {}
    with progress_bar("episodes", len(seeds), progress) as count:

        def finish(each: int, end: tuple[float, float, float]) -> None:
            ends[each] = end
            count("")

        run_jobs(partial(_episode, as_policy(policy), env), seeds, executor, finish)
    return Score(*map(estimate, zip(*map(ends.get, seeds), strict=True)))


def _episode(policy: Policy, env: Env, seed: int) -> tuple[float, float, float]:
    observation, info = env.reset(seed=seed)
    policy.reset(env, seed=seed)
    total, steps, terminated, truncated = 0.0, 0, False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, info = env.step(policy.act(observation))
        total, steps = total + float(reward), steps + 1
    return float(info.get("is_success", False)), total, steps
