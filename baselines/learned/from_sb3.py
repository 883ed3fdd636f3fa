"""Reads the policy out of a Stable-Baselines3 model."""

import warnings
from typing import Any

import numpy as np

from baselines.learned.env_record import model_record
from baselines.learned.network import InputScaling, Layer, Network, choices_in
from gym_gridwar.policies.last_env import LAST_ARRAYS
from gym_gridwar.policies.models import ModelPolicy
from gym_gridwar.policies.registry import make
from gym_gridwar.policies.signature import (
    DRIVING_OPTIONS,
    check_options,
    mismatch_error,
    refusal,
    signature_of,
)
from gym_gridwar.policies.wrappers import altering_wrappers
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, expand_path

require("sb3", "stable_baselines3")
from stable_baselines3.common.save_util import load_from_zip_file  # noqa: E402
from stable_baselines3.common.torch_layers import FlattenExtractor  # noqa: E402
from torch import nn  # noqa: E402
from torch.random import fork_rng  # noqa: E402

_ACTIVATIONS = {nn.Tanh: "tanh", nn.ReLU: "relu"}
# `ModelPolicy` and `model_record` read these of an algorithm, so a policy from a file gets them.
_ALGORITHM_ATTRIBUTES = (
    *LAST_ARRAYS,
    *("exploration_rate", "gae_lambda", "num_timesteps", "_total_timesteps"),
)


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
        if (policy := data.get("policy")) is None:  # SBX stores the whole policy.
            options |= data["policy_kwargs"]
            with fork_rng(devices=[]):  # Its initial weights come from the user's global generator.
                policy = data["policy_class"](*spaces, lambda _: 0.0, **options)
            policy.load_state_dict(parameters["policy"])
    except Exception as error:  # Unpickling can raise anything.
        raise ValueError(f"{path}: cannot load it as an SB3 model ({short_repr(error)})") from None
    policy.name = str(path)
    vars(policy).update({key: data[key] for key in _ALGORITHM_ATTRIBUTES if key in data})
    return policy


def network_of(model: Any, env: Any) -> Network:
    """Convert `model`, with the scaling, masks and options that it was trained with in `env`."""
    model = make(model)
    if not isinstance(model, ModelPolicy) or not hasattr(model.network, "modules"):
        raise ValueError(f"cannot translate {model.name}; use an SB3 model, or its .zip file")
    policy, (_, action_space, layout, options) = model.network, signature_of(env)
    if layout is None:
        raise ValueError("env: this is not a GridWar env, so its observation layout is unknown")
    _check_wrappers(model, env)
    if (shape := policy.observation_space.shape) != (layout.size,):
        raise mismatch_error(model.name, "observation", f"of shape {shape}", layout)
    if (model.learned.layout or layout).shapes != layout.shapes:
        raise mismatch_error(model.name, "observation", model.learned.layout, layout)
    if policy.action_space != action_space:
        raise mismatch_error(model.name, "actions", policy.action_space, action_space)
    check_options(model.name, model.env_options, env)

    layers, choices = _layers_of(policy), choices_in(action_space)
    if model.samples and not (choices and hasattr(policy, "mlp_extractor")):
        raise ValueError(
            f"cannot translate how {model.name} samples: only the discrete actions of an "
            "actor-critic, such as PPO, can be sampled; leave out deterministic=False"
        )
    if model.masked and options:
        problem = "cannot store action masks other than the vehicle's"
        raise refusal(problem, "masks=False if it needs none")
    header = {key: options[key] for key in DRIVING_OPTIONS if key in options}
    header |= {"masked": model.masked, "samples": model.samples}
    if normalizer := model.scaling.normalizer_for(model.name, env):
        means, stds = normalizer.obs_rms.mean, np.sqrt(normalizer.obs_rms.var + normalizer.epsilon)
        header["scaling"] = InputScaling(means.tolist(), stds.tolist(), float(normalizer.clip_obs))
    record = model_record(model.agent_object, env)
    return Network(layers, layout, choices, training=record, **header)


def _check_wrappers(model: ModelPolicy, env: Any) -> None:
    problem = "cannot translate the wrapper {}, which changes observations, actions or masks"
    if model.wrappers:
        raise refusal(
            problem.format(model.wrappers[0].__name__),
            "wrappers=False if it plays the same without that wrapper",
            "train with the env's own options and VecNormalize in its place",
        )
    if wrappers := altering_wrappers(env, model.masked):
        hint = "pass the env without it if the model plays the same there"
        raise ValueError(f"env: {problem.format(wrappers[0].__name__)}; {hint}")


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
    raise ValueError(f"cannot translate a {type(policy).__name__}; save it as a .zip file instead")


def _leaf_modules(module: Any) -> list[Any]:
    if type(module) is nn.Sequential:
        return [leaf for child in module for leaf in _leaf_modules(child)]
    return [] if type(module) in (nn.Identity, nn.Dropout) else [module]
