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
    """Load the policy of any SB3 algorithm. The file holds pickles, so it must be trusted."""
    if not expand_path(path).is_file():
        raise ValueError(f"{path}: there is no such file")
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern unused schedules.
            data: Any
            data, parameters, _ = load_from_zip_file(expand_path(path), device="cpu")
        spaces = data["observation_space"], data["action_space"]
        options = {"use_sde": True} if data.get("use_sde") else {}
        policy = data["policy_class"](*spaces, lambda _: 0.0, **options | data["policy_kwargs"])
        policy.load_state_dict(parameters["policy"])
    except Exception as error:  # Unpickling can raise anything.
        raise ValueError(f"{path}: cannot load it as an SB3 model ({short_repr(error)})") from None
    policy.name = str(path)
    policy._last_obs = data.get("_last_obs")  # noqa: SLF001 (the attribute is SB3's)
    return policy


def network_of(model: Any, env: Any) -> Network:
    """Convert `model`, with the scaling, masks and options that it was trained with in `env`."""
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
    if model.masked:
        _check_masks(first_env(env))
        _check_masks(first_env(getattr(model.agent_object, "env", None)))
    if model.scaling.is_by_wrapper or changes_observations(first_env(env)):
        raise ValueError("cannot translate a wrapper of observations; scale them with VecNormalize")
    fields = {key: options[key] for key in DRIVING_OPTIONS if key in options}
    fields["masked"] = model.masked
    normalizer = model.scaling.normalizer or normalizer_in(env)
    if normalizer := normalizer or model.scaling.normalizer_for(model.name):
        means, stds = normalizer.obs_rms.mean, np.sqrt(normalizer.obs_rms.var + normalizer.epsilon)
        fields["scaling"] = InputScaling(means.tolist(), stds.tolist(), float(normalizer.clip_obs))
    return Network(_layers_of(policy), layout, choices_in(policy.action_space), **fields)


def _check_masks(env: Any) -> None:
    """Check, by random play in a copy of `env`, that no wrapper changes the game's action masks."""
    if not any(hasattr(wrapper, "action_masks") for wrapper in wrappers_of(env)):
        return
    env, generator, done = copy.deepcopy(env), np.random.default_rng(0), True
    for step in range(_MASK_CHECK_STEPS):
        if done:
            env.reset(seed=step)
        masks, game_masks = masks_of(env)(), masks_of(env.unwrapped)
        if not (game_masks and np.array_equal(masks, game_masks())):
            raise ValueError("cannot store action masks other than the vehicle's")
        done = any(env.step(generator.choice(np.flatnonzero(masks)))[2:4])


def _layers_of(policy: Any) -> tuple[Layer, ...]:
    if any(isinstance(module, nn.RNNBase) for module in policy.modules()):
        raise ValueError("cannot translate a recurrent network; train a feed-forward MlpPolicy")
    extractor, modules = _actor_of(policy)
    if type(extractor) is not FlattenExtractor:
        raise ValueError(f"cannot translate the features extractor {type(extractor).__name__}")
    layers: list[Layer] = []
    for module in _leaf_modules(nn.Sequential(*modules)):
        if type(module) is nn.Linear:
            weights = module.weight.detach().cpu().numpy().T.astype(np.float32, order="C")
            biases = np.zeros(module.out_features, np.float32)
            if module.bias is not None:
                biases[:] = module.bias.detach().cpu().numpy()
            layers.append(Layer(weights, biases, "identity"))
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
    """Express SAC's clipping of its gSDE mean x as low + relu(x - low) - relu(x - high)."""
    weights, biases, identity = *layer[:2], np.eye(len(layer.biases), dtype=np.float32)
    return [
        Layer(np.hstack([weights, weights]), np.hstack([biases - low, biases - high]), "relu"),
        Layer(np.vstack([identity, -identity]), np.full_like(biases, low), "identity"),
    ]


def _actor_of(policy: Any) -> tuple[Any, list[Any]]:
    """Return the features extractor, and the modules that lead from it to the action."""
    squashing = [nn.Tanh()] if policy.squash_output else []
    if hasattr(policy, "mlp_extractor"):  # PPO, A2C and other actor-critics.
        modules = [policy.mlp_extractor.policy_net, policy.action_net, *squashing]
        return policy.pi_features_extractor, modules
    if hasattr(policy, "q_net"):
        return policy.q_net.features_extractor, [policy.q_net.q_net]
    actor: Any = getattr(policy, "actor", None)
    if hasattr(actor, "latent_pi"):  # SAC.
        return actor.features_extractor, [actor.latent_pi, actor.mu, *squashing]
    if hasattr(actor, "mu"):  # TD3, whose last layer squashes.
        return actor.features_extractor, [actor.mu]
    raise ValueError(f"cannot translate a policy of the class {type(policy).__name__}")


def _leaf_modules(module: Any) -> list[Any]:
    if type(module) is nn.Sequential:
        return [leaf for child in module for leaf in _leaf_modules(child)]
    return [] if type(module) in (nn.Identity, nn.Dropout) else [module]
