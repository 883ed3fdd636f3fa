"""Support for the journals and checkpoints of version 0.1.0."""

import re
from typing import Any

# A hook's digest follows its name, and a compiled robot's digest opens its parentheses.
_CODE_DIGEST = re.compile(r" [0-9a-f]{12}\b|(?<=\()[0-9a-f]{16}(?=[0-9]*\))")
_TRAINED_TANK = "trained('516486ccdd72b3c9')"  # Its weights were stored in another form.
_OUR_POLICY = re.compile(
    r"(.*: )?(random|online-ea|exhaustive|replan|rbp|astar|ep|ep\+|ep\+astar|ppo-\w+)"
    r"\(.*\)( with rules \w+)?"
)


def needs_no_replay(header: dict[str, Any]) -> bool:
    """Return whether a journal holds samples of only our own code, under that version's seeding.

    Hunts and searches draw other random numbers for a seed, so a replay could not match them.
    """
    if "release" in header:
        return False
    if "side" in (settings := header["settings"]):
        players = settings["policies"] + settings["opponents"]
        is_wrapped = any(not name.startswith("TimeLimit(") for name in settings["wrappers"])
        return all(map(_OUR_POLICY.fullmatch, players)) and not is_wrapped
    # These keys mark the studies "tanks", "sparring" and "online".
    return not {"fresh_rounds", "members", "levels"}.isdisjoint(settings)


def upgrade_settings(stored: dict[str, Any], current: dict[str, Any]) -> dict[str, Any]:
    """Return the `stored` settings in the current form. The replay checks whatever they lack."""
    if "robots" in current:  # A search listed its opponents' contents only in Robocode.
        stored = {"robots": current["robots"], **stored}
    if stored.get("side") == "vehicle" and isinstance(opponents := stored.get("opponents"), list):
        count = len(current.get("opponents", ()))  # The policy was listed once for each enemy.
        stored = stored | {"opponents": opponents[: max(count, 1)]}
    return {key: _upgrade(value, current.get(key)) for key, value in stored.items()}


def _upgrade(stored: Any, current: Any) -> Any:
    """Return `current` if the stored setting differs from it only by an obsolete digest."""
    if isinstance(stored, list) and isinstance(current, list) and len(stored) == len(current):
        return [*map(_upgrade, stored, current)]
    if not (isinstance(stored, str) and isinstance(current, str)):
        return stored
    is_trained_tank = stored == re.sub(r"trained\(.*\)$", _TRAINED_TANK, current)
    return current if is_trained_tank or _CODE_DIGEST.sub("", stored) == current else stored
