"""Support for journals and checkpoints of version 0.1.0, whose settings hold digests of code."""

import re
from typing import Any

# A hook's digest follows its name, and a compiled robot's digest opens its parentheses.
_CODE_DIGEST = re.compile(r" [0-9a-f]{12}\b|(?<=\()[0-9a-f]{16}(?=[0-9]*\))")
_TRAINED_TANK = "trained('516486ccdd72b3c9')"  # Its weights were stored in another form.


def upgrade_setting(stored: Any, current: Any) -> Any:
    """Return `current` if the stored setting differs from it only by an obsolete digest."""
    if isinstance(stored, list) and isinstance(current, list) and len(stored) == len(current):
        return [*map(upgrade_setting, stored, current)]
    if not (isinstance(stored, str) and isinstance(current, str)):
        return stored
    is_trained_tank = stored == re.sub(r"trained\(.*\)$", _TRAINED_TANK, current)
    return current if is_trained_tank or _CODE_DIGEST.sub("", stored) == current else stored
