"""What makes one compiled robot play a particular genome or program."""

import hashlib
from typing import NamedTuple


class Loadout(NamedTuple):
    setting: int
    first_memory: bytes = b""


def setting_for(text: str) -> int:
    """For a tank that does not fit in a setting. A saved state knows it by this."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1
