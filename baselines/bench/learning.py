"""The speed of our trainer, of its matrix products alone, and of SB3's PPO on equal networks."""

from collections.abc import Callable
from functools import partial
from typing import Any

from baselines.bench.timing import Burst, Case

# For each game: the id, the number of envs, and settings with which SB3's PPO learns it.
_SB3: dict[str, Any] = {
    "mission": (
        "GridWar/MissionRandom-v0",
        1024,
        {"n_steps": 64, "batch_size": 16_384, "n_epochs": 2},
    ),
    "duel": ("GridWar/Duel-v1", 256, {"n_steps": 128, "batch_size": 4096, "n_epochs": 4}),
}


def _trainer(game: str) -> Any:
    from baselines.training.games import make_envs
    from baselines.training.ppo import PPO
    from baselines.training.recipes import RECIPES

    _, settings, env = RECIPES[game]
    return PPO(make_envs(game, settings.envs, env), settings, 0, "cpu")


def _our_ppo(game: str) -> Burst:
    ppo = _trainer(game)
    return _on_one_thread(ppo.update, ppo.settings.envs * ppo.settings.rollout)


def _matrix_products(game: str) -> Burst:
    """Time only the matrix products of an update: to act, and in the forward and backward pass."""
    ppo = _trainer(game)
    settings, pairs = ppo.settings, []
    steps = settings.envs * settings.rollout
    for index, layer in enumerate([*ppo.model.body, ppo.model.head]):
        weights = layer.weight.detach().to(ppo.precision)
        inputs = weights.new_ones(steps // settings.minibatches, layer.in_features)
        gradients = weights.new_ones(len(inputs), layer.out_features)
        update_pairs = [(inputs, weights.T), (gradients.T, inputs)]
        if index > 0:  # The observations need no gradient.
            update_pairs.append((gradients, weights))
        pairs += [(inputs[: settings.envs], weights.T)] * settings.rollout
        pairs += update_pairs * settings.minibatches * settings.epochs
    return _on_one_thread(lambda: [len(left @ right) for left, right in pairs], steps)


def _sb3_ppo(game: str) -> Burst:
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecNormalize

    from baselines.training.recipes import RECIPES
    from gym_gridwar.sb3 import make_vec_env

    env_id, num_envs, settings = _SB3[game]
    envs = VecNormalize(make_vec_env(env_id, num_envs, **RECIPES[game].env), norm_obs=False)
    wide = {"net_arch": {"pi": [128, 64], "vf": [64, 64]}, "activation_fn": torch.nn.ReLU}
    policy_kwargs = wide if game == "mission" else {"net_arch": [64, 64], "log_std_init": -1}
    model = PPO("MlpPolicy", envs, policy_kwargs=policy_kwargs, seed=0, device="cpu", **settings)
    steps = num_envs * settings["n_steps"]
    return _on_one_thread(partial(model.learn, steps, reset_num_timesteps=False), steps)


def _on_one_thread(work: Callable[[], object], steps: int) -> Burst:
    from baselines.training.run import one_thread

    def burst() -> int:
        with one_thread():
            work()
        return steps

    return burst


def _cases(game: str) -> list[Case]:
    peers = [
        Case(f"SB3's PPO, {game}", partial(_sb3_ppo, game), needs="stable_baselines3"),
        Case(f"Its matrix products alone, {game}", partial(_matrix_products, game), needs="torch"),
    ]
    names = tuple(peer.name for peer in peers)
    return [Case(f"gridwar train {game}", partial(_our_ppo, game), names, "torch"), *peers]


CASES: tuple[Case, ...] = (*_cases("mission"), *_cases("duel"))
