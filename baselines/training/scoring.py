"""The episodes that a run plays outside training, to score a network or to verify a checkpoint."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch

from baselines.learned.network import Network
from baselines.learned.policy import NetworkPolicy
from baselines.runs.resume import copy_for_replay
from baselines.training.games import EpisodeStats, LearnerEnvs, make_envs
from baselines.training.recipes import Plan
from baselines.training.settings import POLICY_OPTIONS
from gym_gridwar.policies.registry import as_policy_list

# Training's seeds begin at 2**40, so each purpose has episodes of its own.
_SCORE_SEED, _CHOICE_SEED, _REPLAY_SEED = 2**39, 2**38, 2**37
_MAX_EPISODES = {"mission": 2048, "escape": 1024}  # The slower games play 256.
_TRAINING_STEPS_PER_EPISODE = 2000
_REPLAYS_PER_POLICY = 16
_GLOBAL_GENERATORS_LOCK = threading.Lock()


def num_episodes(plan: Plan) -> int:
    """Return the number of episodes in a score, which is smaller for a small run."""
    affordable = max(4 * plan.settings.envs, plan.settings.steps // _TRAINING_STEPS_PER_EPISODE)
    return min(_MAX_EPISODES.get(plan.game, 256), affordable)


def score(network: Network, envs: LearnerEnvs, seed: int = _SCORE_SEED) -> dict[str, float]:
    """Return the mean success and return of `network`, playing as its weight file would."""
    agent, stats, hidden = NetworkPolicy(network, "learner"), EpisodeStats(envs), None
    agent.reset(None, seed=0)
    obs, playing = envs.reset(seed), np.ones(envs.num_envs, np.bool_)
    while playing.any():
        actions, hidden = agent.predict(obs, hidden, episode_start=False)
        step = envs.step(actions)
        stats.record(step, playing)
        obs, playing = step.obs, playing & ~step.dones[:: envs.seats]
    return stats.pop_means()


def plays_better_sampling(network: Network, plan: Plan) -> bool:
    """Compare stochastic with greedy play, in the training env and on seeds that no score uses."""
    envs = make_envs(plan.game, num_episodes(plan), plan.env)

    def rank(samples: bool) -> tuple[float, float]:
        means = score(replace(network, samples=samples), envs, _CHOICE_SEED)
        return means["success"], means["return"]

    return rank(True) > rank(False)


def replay(plan: Plan) -> list[list[float]]:
    """Play seeded episodes with random actions, and return sums that show how each of them went.

    The sums change if an opponent plays differently. They do not depend on the network's device.
    """
    policies = {key: plan.env[key] for key in POLICY_OPTIONS if key in plan.env}
    options = plan.env | copy_for_replay(policies)
    options.pop("opponent_weights", None)  # Even a rare opponent must take part.
    seats = as_policy_list(options.get("opponents", [options.get("opponent")]))
    num_candidates = max(len(as_policy_list(seat)) for seat in seats)
    with _seeded_global_generators():
        envs = make_envs(plan.game, _REPLAYS_PER_POLICY * num_candidates, options)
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


@contextmanager
def _seeded_global_generators() -> Iterator[None]:
    """Seed the global generators, which an opponent may use, and restore them after the block."""
    with _GLOBAL_GENERATORS_LOCK, torch.random.fork_rng(devices=[]):
        python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
        torch.default_generator.manual_seed(0)
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)  # noqa: NPY002
