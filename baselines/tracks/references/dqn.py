"""Stable-Baselines3's DQN on a track. Like any outside algorithm, it uses only the public track."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
import typer
from stable_baselines3 import DQN

import baselines
from baselines.runs.folders import unused_path
from gym_gridwar.sb3 import GridWarVecEnv

_NUM_ENVS = 128
CURVE_POINTS = 8


class FewerActions(gym.vector.VectorActionWrapper):
    """DQN needs one discrete action, and the duel has 1,725 combinations of its four.

    This keeps the 69 that circle at a constant distance and fire with power 2.
    """

    def __init__(self, envs: Any) -> None:
        super().__init__(envs)
        self._combinations = np.array([(way, 2, aim, 3) for way in range(3) for aim in range(23)])
        self.single_action_space = gym.spaces.Discrete(len(self._combinations))
        self.action_space = gym.vector.utils.batch_space(self.single_action_space, self.num_envs)

    def actions(self, actions: Any) -> Any:
        return self._combinations[actions]


def wrapper_for(track: baselines.Track) -> Any:
    return FewerActions if track.name == "duel" else None


def train(
    track: baselines.Track, learning_rate: float, n_steps: int, seed: int
) -> tuple[Any, list[tuple[int, float]]]:
    """Return the trained model and its learning curve."""
    torch.set_num_threads(1)
    wrap, envs = wrapper_for(track), track.make_envs(_NUM_ENVS, seed, autoreset_mode="same_step")
    model = DQN(
        "MlpPolicy",
        GridWarVecEnv(wrap(envs) if wrap else envs),
        learning_rate=lambda remaining: learning_rate * remaining,
        n_steps=n_steps,
        buffer_size=200_000,
        learning_starts=10_000,
        batch_size=256,
        train_freq=1,
        target_update_interval=200 * _NUM_ENVS,
        exploration_fraction=0.2,
        exploration_final_eps=0.02,
        policy_kwargs={"net_arch": [128, 128], "optimizer_kwargs": {"fused": True}},
        seed=seed * _NUM_ENVS,  # SB3 seeds the envs with this number and those that follow it.
        device="cpu",
    )
    curve: list[tuple[int, float]] = []

    def validate_when_due(*_: object) -> bool:
        if model.num_timesteps >= track.budget * (len(curve) + 1) / CURVE_POINTS:
            curve.append((model.num_timesteps, round(track.validate(model, wrap=wrap), 2)))
        return True

    return model.learn(track.budget, validate_when_due), curve


def command(track: baselines.Track, learning_rate: float, n_steps: int, seed: int) -> str:
    flags = f"--learning-rate {learning_rate} --n-steps {n_steps} --seed {seed}"
    return f"python -m baselines.tracks.references.dqn {track.name} {flags}"


def main(name: str, learning_rate: float = 1e-3, n_steps: int = 3, seed: int = 0) -> None:
    """Train DQN on the track NAME, save the model, and print its test score."""
    track = baselines.track(name)
    model, _ = train(track, learning_rate, n_steps, seed)
    with unused_path(Path(f"dqn-{track.name}-{seed}.zip")) as path:
        model.save(path)
    (score,) = track.score(model, wrap=wrapper_for(track))["mine"].scores
    print(f"{path} scores {score:.1f} on the test data")


if __name__ == "__main__":
    typer.run(main)
