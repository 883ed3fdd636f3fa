"""Reads the deterministic policy out of a Stable-Baselines3 model."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from baselines.learned.network import Layer, Network, choices_in
from gym_gridwar._util.checks import shown
from gym_gridwar._util.extras import require
from gym_gridwar._util.files import PathLike
from gym_gridwar.layout import Layout

require("sb3", "stable_baselines3")
from stable_baselines3.common.save_util import load_from_zip_file  # noqa: E402
from stable_baselines3.common.torch_layers import FlattenExtractor  # noqa: E402
from torch import nn  # noqa: E402

_ACTIVATIONS = {nn.Tanh: "tanh", nn.ReLU: "relu"}


def load_policy(path: PathLike) -> Any:
    """Of any algorithm. SB3's files hold pickles, so open only those that you trust."""
    if not Path(path).is_file():
        raise ValueError(f"{path}: there is no such file")
    try:
        with warnings.catch_warnings(action="ignore"):  # About schedules, which we do not need.
            data: Any
            data, parameters, _ = load_from_zip_file(Path(path), device="cpu")
        spaces = data["observation_space"], data["action_space"]
        options = {"use_sde": True} if data.get("use_sde") else {}
        policy = data["policy_class"](*spaces, lambda _: 0.0, **options | data["policy_kwargs"])
        policy.load_state_dict(parameters["policy"])
    except Exception as error:  # Unpickling can raise anything.
        raise ValueError(f"{path}: cannot load it as an SB3 model ({shown(error)})") from None
    return policy


def network_of(model: Any, layout: Layout, **options: Any) -> Network:
    policy = getattr(model, "policy", model)
    scaler = model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None
    if scaler is not None and scaler.norm_obs:
        raise ValueError(
            "cannot translate VecNormalize's scaling of observations; use norm_obs=False"
        )
    if any(isinstance(module, nn.RNNBase) for module in policy.modules()):
        raise ValueError("cannot translate a recurrent net; train a feed-forward MlpPolicy")
    if policy.observation_space.shape != (layout.size,):
        raise ValueError(
            f"the model observes shape {policy.observation_space.shape}, and not ({layout.size},)"
        )
    extractor, modules = _actor_of(policy)
    if type(extractor) is not FlattenExtractor:
        raise ValueError(f"cannot translate the features extractor {type(extractor).__name__}")
    layers: list[Layer] = []
    for module in (leaf for each in modules for leaf in _leaves(each)):
        if type(module) is nn.Linear:
            weights = module.weight.detach().cpu().numpy().T.astype(np.float32, order="C")
            biases = (
                np.zeros(weights.shape[1])
                if module.bias is None
                else module.bias.detach().cpu().numpy()
            )
            layers.append(Layer(weights, biases.astype(np.float32), "identity"))
        elif type(module) in _ACTIVATIONS and layers and layers[-1].activation == "identity":
            layers[-1] = layers[-1]._replace(activation=_ACTIVATIONS[type(module)])
        else:
            raise ValueError(
                f"cannot translate the layer {type(module).__name__}; use Linear, Tanh and ReLU"
            )
    return Network(tuple(layers), layout, choices_in(policy.action_space), **options)


def _actor_of(policy: Any) -> tuple[Any, list[Any]]:
    squashing = [nn.Tanh()] * bool(policy.squash_output)
    if hasattr(policy, "mlp_extractor"):  # PPO, A2C and their kin.
        modules = [policy.mlp_extractor.policy_net, policy.action_net, *squashing]
        return policy.pi_features_extractor, modules
    if hasattr(policy, "q_net"):
        return policy.q_net.features_extractor, [policy.q_net.q_net]
    actor = getattr(policy, "actor", None)
    if hasattr(actor, "latent_pi"):  # SAC.
        return policy.actor.features_extractor, [
            policy.actor.latent_pi,
            policy.actor.mu,
            *squashing,
        ]
    if hasattr(actor, "mu"):  # TD3, whose last layer squashes.
        return policy.actor.features_extractor, [policy.actor.mu]
    raise ValueError(f"cannot translate a policy of the class {type(policy).__name__}")


def _leaves(module: Any) -> list[Any]:
    if type(module) is nn.Sequential:
        return [leaf for child in module for leaf in _leaves(child)]
    return [] if type(module) in (nn.Identity, nn.Dropout) else [module]
