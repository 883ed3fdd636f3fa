"""Opens the policies' part of env states that earlier releases saved."""

import sys
from collections.abc import Mapping
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from gym_gridwar.policies.objects import ObjectPolicy
from gym_gridwar.policies.policy import Policy


def upgrade_memory(memory: Any) -> Any:
    """The first states held a user's stateful object itself, where later ones hold its policy."""
    is_bare_object = hasattr(memory, "reset") and hasattr(memory, "act")
    return ObjectPolicy(memory) if is_bare_object and not isinstance(memory, Policy) else memory


def upgrade_escape_state(state: Any) -> Any:
    """Convert a state that Escape saved in release 0.1.0. Return any other value unchanged."""
    if not isinstance(state, Mapping) or "enemy" in state:
        return state
    if isinstance(stored := state.get("enemies"), Mapping):  # A vector env's has one for each env.
        policies = {(row, 0): memory for row, memory in enumerate(stored["memories"])}
    elif isinstance(stored := state.get("policies"), Mapping) and "names" in stored:
        policies = {(0, index): memory for index, memory in enumerate(stored["memories"])}
    else:
        return state
    name = stored["names"][0][0] if stored["names"] else None
    return {**state, "enemy": name, "policies": policies}


def register_moved_classes(new_paths: Mapping[str, str], *old_packages: str) -> None:
    """Let pickles find each old "module:attribute" at its new path, which is imported on use."""

    def find(module: str, name: str) -> Any:
        if f"{module}:{name}" not in new_paths:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return resolve_name(new_paths[f"{module}:{name}"])

    for module in (*old_packages, *(old_path.partition(":")[0] for old_path in new_paths)):
        sys.modules[module] = ModuleType(module)
        vars(sys.modules[module]).update(__getattr__=partial(find, module), __path__=[])


register_moved_classes(
    {
        "gym_gridwar.policies.conditions:Conditions": "gym_gridwar.policies.signature:EnvSignature",
        "gym_gridwar.mission.inspection:VehicleState": "gym_gridwar.mission:VehicleState",
    }
)
