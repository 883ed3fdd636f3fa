"""The built-in opponents. Each module that is named after one defines a `ROBOT`."""

from pkgutil import resolve_name

from gym_gridwar.policies.registry import READERS, register_opponent

SAMPLE_ROBOTS = (
    *("corners", "fire", "walls", "sittingduck", "spinbot"),
    *("crazy", "tracker", "trackfire", "ramfire"),
)
OPPONENTS = (*SAMPLE_ROBOTS, "veteran", "champion")

for _name in OPPONENTS:
    register_opponent(_name, f"{__name__}.{_name}:ROBOT")


def is_sparring(name: str) -> bool:
    return name.strip().lower().partition("-")[0] == "sparring" and "." not in name


def _sparring(name: str) -> object:
    if not is_sparring(name):
        return None
    name = name.strip().lower()
    family = "elite:Elite" if name.startswith("sparring-elite") else "family:Sparring"
    return resolve_name(f"{__name__}.sparring.{family}")(name)


READERS.append(_sparring)

__all__ = ["OPPONENTS", "SAMPLE_ROBOTS", "register_opponent"]
