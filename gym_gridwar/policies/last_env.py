"""Finds the signature of the env in which a Stable-Baselines3 model last learned.

A model that goes on learning in another env keeps its first spaces, with their label. All that it
saves of the later env is a few arrays. Those have the dtype of that env's observation space, whose
metadata holds the label too.
"""

from collections.abc import Mapping
from typing import Any

from gym_gridwar.policies.signature import (
    DRIVING_OPTIONS,
    EnvSignature,
    label_of,
    refusal,
    signature_of,
)
from gym_gridwar.policies.wrappers import layers_of

LAST_ARRAYS = ("_last_obs", "_last_episode_starts", "_last_original_obs")
DRIVING_SETTINGS = "the lock_radar= and frame_skip= with which it last learned"


def last_signature(name: str, model: Any, envs: Any, given: Mapping[str, Any]) -> EnvSignature:
    """`envs` is the model's present env or None, and `given` are the user's own options."""
    last_obs, starts, _ = arrays = [getattr(model, key, None) for key in LAST_ARRAYS]
    recorded = signature_of(model, arrays=arrays)
    if envs is None or any(map(label_of, arrays)):
        return recorded
    if (present := signature_of(envs)).layout is None:  # Wrappers replaced both spaces.
        inner = signature_of([*layers_of(envs)][-1])
        present = present._replace(layout=inner.layout, options=inner.options)
    if last_obs is not None or starts is None or recorded.layout is None:
        return present

    # `load(env=...)` or `set_env` has cleared the last observations, and with them their label.
    for key in (key for key in DRIVING_OPTIONS if key in recorded.options and key not in given):
        first = recorded.options[key]
        if present.options.get(key, first) != first and not _learned_once(model, len(starts)):
            raise refusal(
                f"{name} began to learn with {key}={first}, and was given an env with "
                f"{key}={present.options[key]}, which erased its record of where it last learned",
                DRIVING_SETTINGS,
                "pass its .zip file",
            )
    return recorded


def _learned_once(model: Any, num_envs: int) -> bool:
    """Return whether the last call of an on-policy model's `learn` made all of its updates."""
    values = vars(model)
    if "gae_lambda" not in values or values.get("target_kl") or values["_num_timesteps_at_start"]:
        return False
    rollouts = model.num_timesteps // (model.n_steps * num_envs)
    return bool(values["_n_updates"] <= rollouts * values.get("n_epochs", 1))
