"""The episodes that a run plays outside training, to score a network or to verify a checkpoint."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from baselines.learned.driver import NetworkDriver
from baselines.learned.network import Network
from baselines.learned.policy import NetworkPolicy
from baselines.runs.resume import copy_for_replay
from baselines.training.games import EpisodeStats, LearnerEnvs, make_envs
from baselines.training.plan import Plan
from baselines.training.settings import POLICY_OPTIONS
from baselines.training.workers import ALONE, Workers
from gym_gridwar.policies.registry import as_policy_list

# Training's seeds begin at 2**40, so each purpose has episodes of its own.
_SCORE_SEED, _CHOICE_SEED, _REPLAY_SEED = 2**39, 2**38, 2**37
_MAX_EPISODES = {"mission": 2048, "escape": 1024}  # The slower games play 256.
_TRAINING_STEPS_PER_EPISODE = 2000
_REPLAYS_PER_POLICY = 16
_MAX_ROUNDS = 20
_GLOBAL_GENERATORS_LOCK = threading.Lock()


def num_episodes(plan: Plan) -> int:
    """Return the number of episodes in a score, which is smaller for a small run."""
    affordable = max(4 * plan.settings.envs, plan.settings.steps // _TRAINING_STEPS_PER_EPISODE)
    return min(_MAX_EPISODES.get(plan.game, 256), affordable)


def score(
    network: Network,
    envs: LearnerEnvs,
    workers: Workers = ALONE,
    seed: int = _SCORE_SEED,
    episodes_each: int = 1,
) -> dict[str, float]:
    """Return the mean success and return of `network`, playing as its weight file would."""
    seed += sum(workers.gather(envs.num_envs)[: workers.rank])  # Each plays other episodes.
    # The network reads only the rows that are still playing, since a user's may be slow.
    driver = NetworkDriver(NetworkPolicy(network, "learner"), envs.vector_env, envs.rows)
    stats, hidden = EpisodeStats(envs), np.zeros((envs.rows, network.memory_size), np.float32)
    obs, episodes_left = envs.reset(seed), np.full(envs.num_envs, episodes_each)
    actions, was_done = envs.random_actions(np.random.default_rng(0)), np.zeros(envs.rows, np.bool_)
    while (playing := episodes_left > 0).any():
        rows = np.flatnonzero(playing.repeat(envs.seats))
        state = hidden[rows]
        actions[rows] = driver.choose(0 * rows, obs[rows], state).reshape(len(rows), -1)
        hidden[rows] = state * ~was_done[rows, None]  # The next step resets those envs.
        step = envs.step(actions)
        stats.record(step, playing)
        obs, was_done = step.obs, step.dones
        episodes_left -= was_done[:: envs.seats]
    return stats.pop_means(workers)


def plays_better_sampling(
    network: Network, plan: Plan, options: dict[str, Any], workers: Workers = ALONE
) -> bool:
    """Compare stochastic with greedy play, in the training env and on seeds that no score uses."""
    # An opponent that learns over a battle exploits greedy play only in the later rounds.
    rounds = min(int(options.get("rounds", 1)), _MAX_ROUNDS)
    battles = -(-num_episodes(plan) // min(rounds, 4))
    envs = make_envs(plan.game, workers.share(battles) or 1, options, plan.wrap)

    def rank(samples: bool) -> tuple[float, float]:
        means = score(replace(network, samples=samples), envs, workers, _CHOICE_SEED, rounds)
        return means["success"], means["return"]

    return rank(True) > rank(False)


def replay(plan: Plan) -> list[list[float]]:
    """Play seeded episodes with random actions, and return sums that show how each of them went.

    The sums change if an opponent or a wrapper acts differently. They do not depend on the device.
    """
    policies = {key: plan.env[key] for key in POLICY_OPTIONS if key in plan.env}
    options = plan.env | copy_for_replay(policies)
    options.pop("opponent_weights", None)  # Even a rare opponent must take part.
    seats = as_policy_list(options.get("opponents", [options.get("opponent")]))
    num_candidates = max(len(as_policy_list(seat)) for seat in seats)
    with seeded_global_generators(0):
        wrap = copy_for_replay(plan.wrap)
        envs = make_envs(plan.game, _REPLAYS_PER_POLICY * num_candidates, options, wrap)
        generator = np.random.default_rng(_REPLAY_SEED)
        envs.reset(_REPLAY_SEED)
        sums, playing = np.zeros((envs.num_envs, 2)), np.ones(envs.num_envs, np.bool_)
        while playing.any():
            step = envs.step(envs.random_actions(generator))
            states = envs.states(step.obs)
            # Random weights tell apart episodes that hold the same values in another order.
            sums[:, 0] += playing * (states @ generator.random(states.shape[1]))
            sums[:, 1] += playing * step.rewards[:: envs.seats]
            playing &= ~step.dones[:: envs.seats]
    return sums.round(2).tolist()


def seed_global_generators(seed: int) -> None:
    torch.default_generator.manual_seed(seed)
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


@contextmanager
def seeded_global_generators(seed: int) -> Iterator[None]:
    """Seed the global generators, which a user's code may use, and restore them after the block."""
    with _GLOBAL_GENERATORS_LOCK, torch.random.fork_rng(devices=[]):
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        seed_global_generators(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
