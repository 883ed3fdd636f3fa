"""Trains the reference agents, with Stable-Baselines3's PPO."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from baselines.learned.from_sb3 import network_of
from baselines.learned.network import Network
from baselines.runner.progress import progress_bar
from gym_gridwar._util.checks import one_of, whole_number
from gym_gridwar.sb3 import make_vec_env

import torch  # isort: skip (after the imports that name the extra if it is missing)
from stable_baselines3 import PPO  # isort: skip
from stable_baselines3.common.vec_env import VecNormalize  # isort: skip

_POINTS = 50  # On the learning curve.


@dataclass(frozen=True)
class _Recipe:
    env_id: str
    env: Mapping[str, Any]
    steps: int
    learning_rate: float  # It falls to 0 in a straight line.
    ppo: Mapping[str, Any]
    scales_rewards: bool = False


RECIPES = {
    "mission": _Recipe(
        "GridWar/MissionRandom-v0",
        {"n_envs": 1024},
        steps=50_000_000,
        learning_rate=4e-3,
        ppo={
            "n_steps": 64,
            "batch_size": 16_384,
            "n_epochs": 2,
            "gamma": 0.998,
            "gae_lambda": 0.9,
            "ent_coef": 0.02,
            "policy_kwargs": {
                "net_arch": {"pi": [128, 64], "vf": [64, 64]},
                "activation_fn": torch.nn.ReLU,
            },
        },
    ),
    "duel": _Recipe(
        "GridWar/Duel-v0",
        {
            "n_envs": 256,
            "opponent": [
                *("walls", "walls", "walls", "corners", "fire"),
                *("spinbot", "crazy", "tracker", "trackfire", "ramfire"),
            ],
        },
        steps=20_000_000,
        scales_rewards=True,
        learning_rate=1e-3,
        ppo={
            "n_steps": 128,
            "batch_size": 4096,
            "gamma": 0.995,
            "gae_lambda": 0.97,
            "n_epochs": 4,
            "policy_kwargs": {"net_arch": [64, 64], "log_std_init": -1},
        },
    ),
}


def train(game: str, *, steps: int | None = None, seed: int = 0, progress: bool = False) -> Network:
    game, seed = one_of("game", game, RECIPES), whole_number("seed", seed, 0, 2**32 - 1)
    recipe = RECIPES[game]
    steps = recipe.steps if steps is None else whole_number("steps", steps, 1)
    envs, threads = make_vec_env(recipe.env_id, **recipe.env), torch.get_num_threads()
    rollout = envs.num_envs * recipe.ppo["n_steps"]
    rollouts, began = -(-steps // rollout), time.perf_counter()
    torch.set_num_threads(1)  # A second gains little on nets this small, and changes the sums.
    try:
        model = PPO(
            "MlpPolicy",
            VecNormalize(
                envs, norm_obs=False, norm_reward=recipe.scales_rewards, gamma=recipe.ppo["gamma"]
            ),
            lambda remaining: recipe.learning_rate * max(remaining, 0),
            stats_window_size=1000,
            seed=seed,
            device="cpu",
            **recipe.ppo,
        )
        with progress_bar("rollouts", rollouts, progress) as count:
            curve: list[dict[str, float]] = []
            model.learn(steps, _recorder(model, rollout, max(rollouts // _POINTS, 1), curve, count))
    finally:
        torch.set_num_threads(threads)
    training = {
        "command": f"gridwar train {game} --steps {steps} --seed {seed}",
        "seed": seed,
        "seconds": round(time.perf_counter() - began),
        "curve": curve,
    }
    return network_of(model, envs, training=training)


def _recorder(
    model: Any,
    rollout: int,
    stride: int,
    curve: list[dict[str, float]],
    count: Callable[[str], None],
) -> Callable[..., bool]:
    def after_step(*_: object) -> bool:
        if model.num_timesteps % rollout == 0:
            success = statistics.fmean(model.ep_success_buffer or [0])
            count(f"success {success:.0%}")
            if model.num_timesteps // rollout % stride == 0 and model.ep_info_buffer:
                paid = statistics.fmean(episode["r"] for episode in model.ep_info_buffer)
                curve.append({"steps": model.num_timesteps, "success": success, "return": paid})
        return True

    return after_step
