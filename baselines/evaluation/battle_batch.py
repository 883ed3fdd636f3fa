"""Plays whole battles in a vector duel, through any wrappers that it has."""

from typing import Any

import numpy as np

from baselines.evaluation.vector_episodes import FirstEnv, VectorEpisodes
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.seating import SeatedPolicy
from gym_gridwar.utils.checks import to_array


def score_shares(policy: Policy, envs: Any, seed: int, battles: int) -> list[float]:
    """Return the policy's share of the points in each battle, whose seeds count up from `seed`.

    `envs` must use next-step autoreset, and be one env unless the policy evaluates in batches.
    """
    seat = envs if policy.evaluates_in_batches else FirstEnv(VectorEpisodes(envs))
    player, points = SeatedPolicy(policy, seat, envs.num_envs), []
    player.driver.batch_invariant = True
    for first in range(0, battles, envs.num_envs):
        points += _play(player, envs, seed, first)
    return [own / (own + other) if own + other else 0.5 for own, other in points[:battles]]


def _play(player: SeatedPolicy, envs: Any, seed: int, first: int) -> list[Any]:
    """Play the battles from number `first` on, and return both tanks' points in each."""
    num_envs, rounds = envs.num_envs, envs.unwrapped.game.options.rounds
    observations, _ = envs.reset(seed=seed + first)
    points, played = np.zeros((num_envs, 2)), np.zeros(num_envs, np.int64)
    begins, ended = np.ones(num_envs, np.bool_), np.zeros(num_envs, np.bool_)
    actions: Any = None
    while (running := played < rounds).any():
        if len(rows := np.flatnonzero(running & begins)):
            player.begin(rows, (seed + (first + rows) * rounds + played[rows]).tolist())
        if len(rows := np.flatnonzero(running & ~ended)):
            chosen = to_array(player.act(rows, observations[rows]))
            if len(rows) == num_envs:
                actions = chosen.copy()
            else:
                actions[rows] = chosen  # The other envs get their last actions again.
        observations, _, terminated, truncated, infos = envs.step(actions)
        begins, ended = ended, terminated | truncated
        for row in np.flatnonzero(running & ended).tolist():
            points[row] += infos["score"][row], infos["opponent_score"][row]
            played[row] += 1
    return [*points.tolist()]
