"""What an env gives a policy, and whether that is what the policy learned with.

Each env writes its conditions on its spaces. A trainer keeps those spaces with its model, in saved
files too, so a model can tell later what it learned with.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import gymnasium as gym

from gym_gridwar.layout import Layout

DRIVING_OPTIONS = ("lock_radar", "frame_skip")  # These do not show in the shape of any space.
TANK_OPTIONS = ("observation", "actions", *DRIVING_OPTIONS)


class EnvSignature(NamedTuple):
    observation_space: Any
    action_space: Any
    layout: Layout | None = None
    options: Mapping[str, Any] = {}


def label_space(space: Any, layout: Layout, options: Mapping[str, Any]) -> Any:
    """The label is plain values, since users' files hold it and may be read without us."""
    space.gridwar = {"layout": layout.shapes, "options": dict(options)}
    return space


def signature_of(env: Any, agent: int = 0) -> EnvSignature:
    """Of any kind of env, a seat or a model. `layout` is None unless it has one of our games."""
    spaces = spaces_of(env, agent)
    # A wrapper may have replaced either space.
    for space in (*spaces, *spaces_of(getattr(env, "unwrapped", None), agent)):
        if label := getattr(space, "gridwar", None):
            return EnvSignature(*spaces, Layout(label["layout"]), label["options"])
    return EnvSignature(*spaces)


def spaces_of(env: Any, agent: int = 0) -> tuple[Any, Any]:
    """The observation space and the action space of one agent, in one game."""
    if not hasattr(env, "possible_agents"):
        own = "single_" * hasattr(env, "single_action_space")
        seen = getattr(env, f"{own}observation_space", None)
        return seen, getattr(env, f"{own}action_space", None)
    name = env.possible_agents[agent]
    if callable(env.action_space):
        return env.observation_space(name), env.action_space(name)
    return env.observation_spaces[name], env.action_spaces[name]


def wrappers_of(env: Any) -> Iterator[Any]:
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env


def masks_of(env: Any) -> Any:
    """Its function `action_masks`, or None."""
    layers = [*wrappers_of(env), env.unwrapped if isinstance(env, gym.Wrapper) else env]
    return next(filter(callable, (getattr(each, "action_masks", None) for each in layers)), None)


def check_options(name: str, learned: Mapping[str, Any], env: Any) -> None:
    given = signature_of(env).options if learned else {}
    if differing := [key for key, own in learned.items() if given.get(key, own) != own]:
        own, here = (", ".join(f"{k}={each[k]!r}" for k in differing) for each in (learned, given))
        raise ValueError(f"{name} learned with {own}, and this env has {here}; make the env alike")


def begins_with(layout: Layout | None, start: Layout) -> bool:
    return layout is not None and [*layout.shapes.items()][: len(start)] == [*start.shapes.items()]


def mismatch_error(name: str, option: str, own: object, given: object) -> ValueError:
    kind = "action space" if option == "actions" else "observation layout"
    return ValueError(
        f"{option}: {name} needs the {kind} {_brief(own)}, and this env's is "
        f"{_brief(given or 'unknown')}; use its own game, with the {option}= that it is made for"
    )


def _brief(form: object) -> str:
    if isinstance(form, Layout) and form:
        return f"{next(iter(form))} ... {[*form][-1]} ({form.size} values)"
    return str(form)
