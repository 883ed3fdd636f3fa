"""What an env offers a policy, and whether that is what the policy was trained with.

Each env writes its observation layout and options on its spaces. A trainer keeps those spaces with
its model, also in saved files, so the model can tell later what it was trained with.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from gym_gridwar.layout import Layout

DRIVING_OPTIONS = ("lock_radar", "frame_skip")  # These do not show in the shape of any space.
TANK_OPTIONS = ("observation", "actions", *DRIVING_OPTIONS)
WRAPPERS = gym.Wrapper, gym.vector.VectorWrapper


class EnvSignature(NamedTuple):
    """One agent's spaces. `layout` and `options` are known only for a GridWar env."""

    observation_space: Any
    action_space: Any
    layout: Layout | None = None
    options: Mapping[str, Any] = {}


def label_space(space: Any, layout: Layout, options: Mapping[str, Any]) -> Any:
    """Write `layout` and `options` on `space`, as plain values that load without this package."""
    space.gridwar = {"layout": layout.shapes, "options": dict(options)}
    if options and space.shape == (layout.size,):  # A tank's observations; see last_env.py.
        space.dtype = np.dtype(space.dtype, metadata={"gridwar": space.gridwar})
    return space


def label_of(carrier: Any) -> Any:
    """Return the label of a space or of an array, or None."""
    metadata = getattr(getattr(carrier, "dtype", None), "metadata", None) or {}
    return getattr(carrier, "gridwar", metadata.get("gridwar"))


def signature_of(env: Any, agent: int = 0, arrays: Sequence[Any] = ()) -> EnvSignature:
    """Return the signature of any env, seat or model. A label on one of `arrays` goes first."""
    spaces = spaces_of(env, agent)
    # A wrapper may have replaced either space.
    for carrier in (*arrays, *spaces, *spaces_of(getattr(env, "unwrapped", None), agent)):
        if label := label_of(carrier):
            return EnvSignature(*spaces, Layout(label["layout"]), label["options"])
    return EnvSignature(*spaces)


def spaces_of(env: Any, agent: int = 0) -> tuple[Any, Any]:
    """Return the observation space and the action space of one agent in one env."""
    if hasattr(env, "possible_agents"):
        name = env.possible_agents[agent]
        if callable(env.action_space):
            return env.observation_space(name), env.action_space(name)
        return env.observation_spaces[name], env.action_spaces[name]
    if hasattr(env, "single_action_space"):
        return env.single_observation_space, env.single_action_space
    return getattr(env, "observation_space", None), getattr(env, "action_space", None)


def wrappers_of(env: Any) -> Iterator[Any]:
    while isinstance(env, WRAPPERS):
        yield env
        env = env.env


def masks_of(env: Any) -> Any:
    """Return the outermost `action_masks` method of `env` and its wrappers, or None."""
    layers = [*wrappers_of(env), env.unwrapped if isinstance(env, WRAPPERS) else env]
    return next(filter(callable, (getattr(layer, "action_masks", None) for layer in layers)), None)


def check_options(name: str, needed: Mapping[str, Any], env: Any) -> None:
    """Raise a ValueError if `env` has other options than the policy `name` needs."""
    offered = signature_of(env).options if needed else {}
    if differing := [key for key, value in needed.items() if offered.get(key, value) != value]:
        learned = ", ".join(f"{key}={needed[key]!r}" for key in differing)
        actual = ", ".join(f"{key}={offered[key]!r}" for key in differing)
        raise ValueError(
            f"{name} learned with {learned}, and this env has {actual}; "
            "make the env with the same options"
        )


def can_read(learned: EnvSignature, offered: EnvSignature) -> bool:
    """Return whether a policy that was trained with `learned` can read `offered` observations.

    A policy that was trained on the first parts of an observation also plays on a wider one.
    """
    shape, offered_shape = learned.observation_space.shape, offered.observation_space.shape
    if learned.layout and not begins_with(offered.layout, learned.layout):
        return False
    if offered.layout is None or offered_shape != (offered.layout.size,):  # A wrapper reshaped it.
        return bool(shape == offered_shape)
    if learned.layout:
        return bool(shape == (learned.layout.size,))
    return any(shape == (part.stop,) for part in offered.layout.values())


def begins_with(layout: Layout | None, start: Layout) -> bool:
    return layout is not None and [*layout.shapes.items()][: len(start)] == [*start.shapes.items()]


def mismatch_error(name: str, option: str, needed: object, offered: object) -> ValueError:
    kind = "action space" if option == "actions" else "observation layout"
    return ValueError(
        f"{option}: {name} needs the {kind} {_summary(needed)}, and this env's is "
        f"{_summary(offered or 'unknown')}; use the game, the {option}= and the wrappers that it "
        "was made for"
    )


def refusal(problem: str, settings: str, alternative: str = "") -> ValueError:
    """Return the error for a model that lacks something, with the `settings` that supply it."""
    remedies = filter(None, [alternative, f"give baselines.make the model and {settings}"])
    return ValueError(
        f"{problem}; {', or '.join(remedies)}. For a command, assign what make returns in a "
        "module, and pass it as module:attribute"
    )


def _summary(description: object) -> str:
    if isinstance(description, Layout) and description:
        names = list(description)
        return f"{names[0]} ... {names[-1]} ({description.size} values)"
    return str(description)
