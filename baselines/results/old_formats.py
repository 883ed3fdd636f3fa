"""Support for results of format 1, which may name their worlds without storing them.

Journals have had only one format, so they need nothing here.
"""

import re
from typing import Any

_MAP_IN_NAME = re.compile(r"((?:[mg][0-9]+|hard)-[0-9]+)[a-z]")


def upgrade_results(document: dict[str, Any]) -> dict[str, Any]:
    """Return a results document with all the keys of the current format."""
    return {"worlds": {}, "scenarios": []} | document if document["format"] == 1 else document


def map_name(world_name: str) -> str:
    """Return the map of a world that was not stored. A user's world counts as its own map."""
    match = _MAP_IN_NAME.fullmatch(world_name)
    return match[1] if match else world_name
