"""The built-in opponents. Each module defines one `ROBOT`."""

from gym_gridwar.policies.registry import register_opponent

SAMPLE_ROBOTS = (
    *("corners", "fire", "walls", "sittingduck", "spinbot"),
    *("crazy", "tracker", "trackfire", "ramfire"),
)
OPPONENTS = (*SAMPLE_ROBOTS, "veteran", "champion")

for _name in OPPONENTS:
    register_opponent(_name, f"{__name__}.{_name}:ROBOT")

__all__ = ["OPPONENTS", "SAMPLE_ROBOTS", "register_opponent"]
