"""An env's options as plain values, which a weight file holds as `training["env"]`."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from os import PathLike
from typing import Any

from gym_gridwar.mission import Difficulty
from gym_gridwar.policies.signature import signature_of
from gym_gridwar.policies.wrappers import layers_of
from gym_gridwar.utils.checks import as_list, is_integer, short_repr, to_scalar


def env_record(env: Any) -> dict[str, Any]:
    """Return a tank's seat options, and every other option of `env` that is not the default.

    Of envs in other processes, only the seat options are known.
    """
    *_, inner = layers_of(env)
    options = dict(signature_of(env).options)
    if game := getattr(inner, "game", None):
        for field in fields(game.options):
            if (value := to_plain(getattr(game.options, field.name))) != to_plain(field.default):
                options[field.name] = value
    keywords = getattr(getattr(inner, "spec", None), "kwargs", {})
    players = keywords.keys() & {"opponent", "opponents", "enemy"}
    return options | {key: to_plain(keywords[key]) for key in players}


def model_record(model: Any, env: Any) -> dict[str, Any]:
    """Return what is known of how an SB3 `model` trained in `env`, as a weight file records it."""
    record: dict[str, Any] = {}
    if env is not None:
        record["env"] = env_record(env)
        if game := getattr([*layers_of(env)][-1], "game", None):
            record["game"] = type(game).__name__.removesuffix("Game").lower()
    steps: Any = getattr(model, "num_timesteps", None)
    if is_integer(steps):
        requested = getattr(model, "_total_timesteps", 0) or steps
        record |= {"steps": int(steps), "settings": {"steps": int(requested)}}
    return record


def to_plain(value: Any) -> Any:
    """Return `value` as JSON can hold it. A world or a policy is given by its name."""
    if isinstance(value, Difficulty):
        return to_plain(asdict(value))
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if (items := as_list(value)) is not None:
        return [*map(to_plain, items)]
    if isinstance(value := to_scalar(value), PathLike):
        return str(value)
    if isinstance(value, str | int | float | None):
        return value
    return str(getattr(value, "name", getattr(value, "__name__", short_repr(value))))
