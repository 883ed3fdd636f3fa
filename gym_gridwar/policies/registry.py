"""The one place where a name, a function, a model or an object becomes a policy."""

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
from gym_gridwar.policies.objects import ObjectPolicy, parameters_of
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.signature import TANK_OPTIONS
from gym_gridwar.policies.user_errors import call_policy
from gym_gridwar.utils.checks import as_list, check_choice, short_repr, to_scalar
from gym_gridwar.utils.files import expand_path

# Names, each with its "module:attribute". In a tank's seat an opponent goes before a namesake.
POLICY_SOURCES: dict[str, str] = {}
OPPONENT_SOURCES: dict[str, str] = {}
# Each gives what a file's name or a code stands for, or None if it is not of its kind.
READERS: list[Callable[[str], object]] = []


def register_opponent(name: str, source: str) -> None:
    """Let `name` stand for the policy at `source`, a `"module:attribute"` imported when used."""
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII)):
        raise ValueError(
            f"name: found {short_repr(name)}; use a letter, then letters, digits, _ or -"
        )
    if not (isinstance(source, str) and ":" in source):
        raise ValueError(f"source: found {short_repr(source)}; use 'module:attribute'")
    if (taker := OPPONENT_SOURCES.setdefault(name.lower(), source)) != source:
        raise ValueError(f"name: {name} is taken by {taker}; choose another")


def make(name: Any, /, **settings: Any) -> Policy:
    """The policy for a name, or for anything else that stands for one. See docs/policies.md.

    Args:
        name: One of `names()`, a built-in tank, a genome, an `.npz` weight file, an SB3 `.zip` file
            or `"module:attribute"`. Or a `Policy`, a function of the observation, an object with
            `act`, or a model with SB3's `predict`.
        **settings: Any policy takes the `observation`, `actions`, `lock_radar` and `frame_skip`
            that it needs as a tank. A model takes `deterministic` (True) and `scaling`: its
            VecNormalize, the file of that, or False for none; by default that of the model's env. A
            class takes its own arguments. For "random" that is `seed`, for "rbp" `rules`, and for
            "trained" `weights`. "ep", "ep+" and "ep+astar" take `seed`, and `settings` or any field
            of `EvolutionSettings`; the first two also `rules`. "online-ea" takes `seed`,
            `population`, `generations`, `crossover_rate` and `mutation_rate`. As hooks, the three
            planners take `mutation`, `completion` and `comparison`, and "online-ea" and
            "exhaustive" take `fitness`: see docs/hooks.md.
    """
    return _made(name, "policy", settings)


def named_policy(spec: Any, role: str = "policy") -> tuple[str, Policy]:
    """A dict of one entry gives the name. An opponent that has no listed name goes by its text."""
    if isinstance(spec := to_scalar(spec), Mapping) and len(spec) == 1:
        ((name, inner),) = spec.items()
        return str(name), _made(inner, role, {})
    policy = _made(spec, role, {})
    text = spec.strip() if role == "opponent" and isinstance(spec, str) else ""
    is_a_name = text and "\n" not in text and text.lower() not in _sources(role)
    return text if is_a_name else policy.name, policy


def as_policy_list(specs: Any) -> list[Any]:
    """Each of a list or a dict of policies, or the only one, as `named_policy` takes it."""
    if isinstance(specs, Mapping):
        return [{name: spec} for name, spec in specs.items()]
    return (as_list(specs) or []) if is_policy_collection(specs) else [specs]


def is_policy_collection(specs: Any) -> bool:
    """Whether it is a list or a dict of policies. A model may be a sequence of its layers."""
    is_policy = callable(specs) or hasattr(type(specs), "act") or hasattr(type(specs), "predict")
    return isinstance(specs, Mapping) or (not is_policy and as_list(specs) is not None)


def setting_names(name: Any) -> list[str] | None:
    """Those that are the policy's own. None if it takes any."""
    source = _source(name, "policy")
    if not isinstance(source, type):
        return [*MODEL_SETTINGS] * _is_model(source)
    names = list(getattr(source, "setting_names", None) or parameters_of(source))
    return None if "**" in names else [name for name in names if name not in _hooks_of(source)]


def keywords_of(name: Any) -> list[str] | None:
    """Its settings, and then its hooks."""
    known = setting_names(name)
    return None if known is None else [*known, *_hooks_of(_source(name, "policy"))]


def _hooks_of(source: object) -> tuple[str, ...]:
    return getattr(source, "_hook_names", ()) if isinstance(source, type) else ()


def _made(spec: Any, role: str, settings: dict[str, Any]) -> Policy:
    if isinstance(spec, type):
        raise ValueError(f"{role}: found the class {spec.__name__}; pass an instance of it")
    source = _source(to_scalar(spec), role)
    known = keywords_of(source) if settings else None
    needs = {} if known is None else {key: settings.pop(key) for key in settings.keys() - known}
    for key in sorted(needs.keys() - TANK_OPTIONS):
        takes, owner = ", ".join(known or ["no settings"]), role if source is spec else spec
        raise ValueError(f"unknown setting {key!r} for {owner}; it takes {takes}")
    if isinstance(source, type):
        source, settings = call_policy(source, **settings), {}
    if isinstance(source, Policy):
        policy = copy.copy(source) if needs else source
    elif _is_model(source):
        policy = ModelPolicy(source, **settings)
    elif hasattr(source, "act") or callable(source):
        policy = ObjectPolicy(source)
    else:
        raise ValueError(
            f"{role}: found {short_repr(source)}; use a name, 'module:attribute', "
            "a function of the observation, or an object with act() or predict()"
        )
    if needs:
        policy.env_options = {**policy.env_options, **needs}
    return policy


def _is_model(source: object) -> bool:
    return hasattr(source, "predict") and not hasattr(source, "act")


def _source(spec: Any, role: str) -> Any:
    """What `spec` stands for. That may be a class."""
    if not isinstance(spec, str | os.PathLike):
        return spec
    name = spec if isinstance(spec, str) else str(spec)  # A reader may know more of a subclass.
    key = name.strip().lower()
    is_import = ":" in name and "\n" not in key and not os.path.isfile(expand_path(name))  # noqa: PTH113
    if key not in _sources(role) and not is_import:
        _load_plugins()
        for read in () if key in _sources(role) else READERS:
            if (found := read(name)) is not None:
                return found
        check_choice(role, name, _sources(role))
    module, _, attribute = _sources(role).get(key, name).partition(":")
    try:
        return attrgetter(attribute)(call_policy(importlib.import_module, module))
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise ValueError(f"cannot load the {role} {name!r}: {error}") from error


def _sources(role: str) -> dict[str, str]:
    first = OPPONENT_SOURCES if role == "opponent" else POLICY_SOURCES
    return first | POLICY_SOURCES | OPPONENT_SOURCES | first


@functools.cache
def _load_plugins() -> None:
    """Packages add their names when they are imported, so a saved spec loads in a new process."""
    for plugin in entry_points(group="gym_gridwar.policies"):
        with suppress(ImportError):
            plugin.load()
