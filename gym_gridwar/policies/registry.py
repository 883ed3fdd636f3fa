"""The one place where a name, a file, a function, a model or an object becomes a policy."""

import copy
import functools
import importlib
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.metadata import entry_points
from operator import attrgetter
from typing import Any

from gym_gridwar.policies.models import MODEL_SETTINGS, ModelPolicy
from gym_gridwar.policies.objects import ObjectPolicy, parameter_names
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.signature import TANK_OPTIONS
from gym_gridwar.policies.user_errors import call_policy
from gym_gridwar.utils.checks import as_list, check_choice, short_repr, to_scalar
from gym_gridwar.utils.files import expand_path

# These map each name to its "module:attribute". In a tank's seat, an opponent's name goes first.
POLICY_SOURCES: dict[str, str] = {}
OPPONENT_SOURCES: dict[str, str] = {}
# A reader loads a policy from a file's name or a genome. It returns None for any other text.
READERS: list[Callable[[str], object]] = []


def register_opponent(name: str, source: str) -> None:
    """Let `name` stand for the policy at `source`, a `"module:attribute"` imported when used."""
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII)):
        raise ValueError(
            f"name: found {short_repr(name)}; use a letter, then letters, digits, _ or -"
        )
    if not (isinstance(source, str) and ":" in source):
        raise ValueError(f"source: found {short_repr(source)}; use 'module:attribute'")
    if (registered := OPPONENT_SOURCES.setdefault(name.lower(), source)) != source:
        raise ValueError(f"name: {name} is taken by {registered}; choose another")


def make(name: Any, /, **settings: Any) -> Policy:
    """Return the policy that a name or any other spec stands for. See docs/guides/policies.md.

    Args:
        name: One of `names()`, a built-in tank, a genome, an `.npz` weight file, an SB3 `.zip` file
            or `"module:attribute"`. It may also be a `Policy`, a function of the observation, an
            object with `act`, or a model with SB3's `predict`.
        **settings: Any policy takes the `observation`, `actions`, `lock_radar` and `frame_skip`
            that it needs as a tank. A model takes `deterministic` (True by default) and `scaling`,
            which is its VecNormalize, the file of one, or False for none; the default is that of
            the model's env. With `masks=False` or `wrappers=False` a model plays without the action
            masks or the wrappers that it learned with.
            A class takes the arguments of its constructor. "random" takes `seed`, "rbp" takes
            `rules`, and "trained" takes `weights` and `wrappers`. "ep", "ep+" and "ep+astar" take
            `seed`, and `settings` or any field of `EvolutionSettings`; the first two also take
            `rules`. "online-ea" takes `seed`, `population`, `generations`, `crossover_rate` and
            `mutation_rate`. The three planners take the hooks `mutation`, `completion` and
            `comparison`, and "online-ea" and "exhaustive" take `fitness`.
            See docs/guides/evolution.md.
    """
    return _make(name, "policy", settings)


def named_policy(spec: Any, role: str = "policy") -> tuple[str, Policy]:
    """Return the name that results give to `spec`, and its policy.

    A dict of one entry names its policy. An opponent that is not registered is named by its text.
    """
    if isinstance(spec := to_scalar(spec), Mapping) and len(spec) == 1:
        ((name, inner),) = spec.items()
        return str(name), _make(inner, role, {})
    policy = _make(spec, role, {})
    text = spec.strip() if role == "opponent" and isinstance(spec, str) else ""
    if text and "\n" not in text and text.lower() not in _sources(role):
        return text, policy
    return policy.name, policy


def as_policy_list(specs: Any) -> list[Any]:
    """Return a list or dict of policies, or a single one, as a list for `named_policy`."""
    if isinstance(specs, Mapping):
        return [{name: spec} for name, spec in specs.items()]
    return (as_list(specs) or []) if is_policy_collection(specs) else [specs]


def is_policy_collection(specs: Any) -> bool:
    """Return whether `specs` is a list or a dict of policies, and not a sequential model."""
    is_policy = callable(specs) or hasattr(type(specs), "act") or hasattr(type(specs), "predict")
    return isinstance(specs, Mapping) or (not is_policy and as_list(specs) is not None)


def setting_names(name: Any) -> list[str] | None:
    """Return the names of the settings that a policy takes, or None if it takes any keyword."""
    source = _resolve(name, "policy")
    if not isinstance(source, type):
        return list(MODEL_SETTINGS) if _is_model(source) else []
    names = parameter_names(source)
    return None if "**" in names else names


def _make(spec: Any, role: str, settings: dict[str, Any]) -> Policy:
    if isinstance(spec, type):
        raise ValueError(f"{role}: found the class {spec.__name__}; pass an instance of it")
    source = _resolve(to_scalar(spec), role)
    known = setting_names(source) if settings else None
    others = [] if known is None else sorted(settings.keys() - known)
    env_options = {key: settings.pop(key) for key in others}
    for key in others:
        if key not in TANK_OPTIONS:
            owner = role if source is spec else spec
            takes = ", ".join(known or ["no settings"])
            raise ValueError(f"unknown setting {key!r} for {owner}; it takes {takes}")

    if isinstance(source, type):
        source, settings = call_policy(source, **settings), {}
    if isinstance(source, Policy):
        policy = copy.copy(source) if env_options else source
    elif _is_model(source):
        policy = ModelPolicy(source, env_options, **settings)
    elif hasattr(source, "act") or callable(source):
        policy = ObjectPolicy(source)
    else:
        raise ValueError(
            f"{role}: found {short_repr(source)}; use a name, 'module:attribute', "
            "a function of the observation, or an object with act() or predict()"
        )
    if env_options:
        policy.env_options = {**policy.env_options, **env_options}
    return policy


def _is_model(source: object) -> bool:
    return hasattr(source, "predict") and not hasattr(source, "act")


def _resolve(spec: Any, role: str) -> Any:
    """Return the object or class that a name or a path stands for, or else `spec` itself."""
    if not isinstance(spec, str | os.PathLike):
        return spec
    name = spec if isinstance(spec, str) else str(spec)  # Readers need a subclass of str as it is.
    key = name.strip().lower()
    is_import = ":" in name and "\n" not in key and not os.path.isfile(expand_path(name))  # noqa: PTH113
    if key not in _sources(role) and not is_import:
        _load_plugins()
        for read in () if key in _sources(role) else READERS:
            if (policy := read(name)) is not None:
                return policy
        check_choice(role, name, _sources(role))
    module, _, attribute = _sources(role).get(key, name).partition(":")
    try:
        return attrgetter(attribute)(call_policy(importlib.import_module, module))
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise ValueError(f"cannot load the {role} {name!r}: {error}") from error


def _sources(role: str) -> dict[str, str]:
    """Return all names. Those of `role` are listed first, and win over namesakes."""
    preferred = OPPONENT_SOURCES if role == "opponent" else POLICY_SOURCES
    return preferred | POLICY_SOURCES | OPPONENT_SOURCES | preferred


@functools.cache
def _load_plugins() -> None:
    """Import the packages that register policies, so that a saved spec loads in a new process."""
    for plugin in entry_points(group="gym_gridwar.policies"):
        with suppress(ImportError):
            plugin.load()
