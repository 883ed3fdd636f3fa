"""Reads the deterministic policy out of a Stable-Baselines3 model."""

import copy
import warnings
from typing import Any

import numpy as np

from baselines.learned.network import InputScaling, Layer, Network, choices_in
from gym_gridwar.policies.models import ModelPolicy
from gym_gridwar.policies.registry import make
from gym_gridwar.policies.scaling import changes_observations, first_env, normalizer_in
from gym_gridwar.policies.signature import (
    DRIVING_OPTIONS,
    check_options,
    masks_of,
    signature_of,
    wrappers_of,
)
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, expand_path

require("sb3", "stable_baselines3")
from stable_baselines3.common.save_util import load_from_zip_file  # noqa: E402
from stable_baselines3.common.torch_layers import FlattenExtractor  # noqa: E402
from torch import nn  # noqa: E402

_ACTIVATIONS = {nn.Tanh: "tanh", nn.ReLU: "relu"}
_MASK_CHECK_STEPS = 500


def load_policy(path: PathLike) -> Any:
    """Of any algorithm. SB3's files hold pickles, so open only those that you trust."""
    if not expand_path(path).is_file():
        raise ValueError(f"{path}: there is no such file")
    try:
        with warnings.catch_warnings(action="ignore"):  # About schedules, which we do not need.
            data: Any
            data, parameters, _ = load_from_zip_file(expand_path(path), device="cpu")
        spaces = data["observation_space"], data["action_space"]
        options = {"use_sde": True} if data.get("use_sde") else {}
        policy = data["policy_class"](*spaces, lambda _: 0.0, **options | data["policy_kwargs"])
        policy.load_state_dict(parameters["policy"])
    except Exception as error:  # Unpickling can raise anything.
        raise ValueError(f"{path}: cannot load it as an SB3 model ({short_repr(error)})") from None
    policy.name, policy._last_obs = str(path), data.get("_last_obs")
    return policy


def network_of(model: Any, env: Any, **fields: Any) -> Network:
    """With all that it learned with in `env`, or a ValueError that says what cannot be kept."""
    model = make(model)
    if not isinstance(model, ModelPolicy) or not hasattr(model.network, "modules"):
        raise ValueError(f"cannot translate {model.name}; use an SB3 model, or its .zip file")
    policy, (_, _, layout, options) = model.network, signature_of(env)
    if layout is None:
        raise ValueError("env: this is not a GridWar env, so its observation layout is unknown")
    if policy.observation_space.shape != (layout.size,):
        raise ValueError(
            f"the model observes shape {policy.observation_space.shape}, and not ({layout.size},)"
        )
    check_options(model.name, model.env_options, env)
    for masked_env in (env, getattr(model._agent, "env", None)) * model.masked:
        _check_masks(first_env(masked_env))
    normalizer, scaling = model.scaling.normalizer or normalizer_in(env), None
    if model.scaling.is_by_wrapper or changes_observations(first_env(env)):
        raise ValueError("cannot translate a wrapper of observations; scale them with VecNormalize")
    if normalizer := normalizer or model.scaling.normalizer_for(model.name):
        spreads = np.sqrt(normalizer.obs_rms.var + normalizer.epsilon).tolist()
        scaling = InputScaling(
            normalizer.obs_rms.mean.tolist(), spreads, float(normalizer.clip_obs)
        )
    fields |= {key: options[key] for key in DRIVING_OPTIONS if key in options}
    fields |= {"scaling": scaling, "masked": model.masked}
    return Network(_layers_of(policy), layout, choices_in(policy.action_space), **fields)


def _check_masks(env: Any) -> None:
    """A wrapper may only pass the game's masks on, which a walk through a copy shows."""
    if any(hasattr(wrapper, "action_masks") for wrapper in wrappers_of(env)):
        env, generator = copy.deepcopy(env), np.random.default_rng(0)
        for step in range(_MASK_CHECK_STEPS):
            if step == 0 or any(env.step(generator.choice(np.flatnonzero(masks_of(env)())))[2:4]):
                env.reset(seed=step)
            if not (game_masks := masks_of(env.unwrapped)) or not np.array_equal(
                masks_of(env)(), game_masks()
            ):
                raise ValueError("cannot store action masks other than the vehicle's")


def _layers_of(policy: Any) -> tuple[Layer, ...]:
    if any(isinstance(module, nn.RNNBase) for module in policy.modules()):
        raise ValueError("cannot translate a recurrent net; train a feed-forward MlpPolicy")
    extractor, modules = _actor_of(policy)
    if type(extractor) is not FlattenExtractor:
        raise ValueError(f"cannot translate the features extractor {type(extractor).__name__}")
    layers: list[Layer] = []
    for module in (leaf for parent in modules for leaf in _leaf_modules(parent)):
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
        elif type(module) is nn.Hardtanh and layers and layers[-1].activation == "identity":
            layers[-1:] = _clipping_layers(layers[-1], module.min_val, module.max_val)
        else:
            raise ValueError(
                f"cannot translate the layer {type(module).__name__}; use Linear, Tanh and ReLU"
            )
    return tuple(layers)


def _clipping_layers(layer: Layer, low: float, high: float) -> list[Layer]:
    """Clipping x is low + relu(x - low) - relu(x - high). SAC with gSDE clips its mean."""
    weights, biases, identity = *layer[:2], np.eye(len(layer.biases), dtype=np.float32)
    return [
        Layer(np.hstack([weights, weights]), np.hstack([biases - low, biases - high]), "relu"),
        Layer(np.vstack([identity, -identity]), np.full_like(biases, low), "identity"),
    ]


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


def _leaf_modules(module: Any) -> list[Any]:
    if type(module) is nn.Sequential:
        return [leaf for child in module for leaf in _leaf_modules(child)]
    return [] if type(module) in (nn.Identity, nn.Dropout) else [module]
