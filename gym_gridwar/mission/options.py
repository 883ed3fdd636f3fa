"""The mission's options. This module imports no Numba, so the command line can read it."""

from dataclasses import dataclass
from typing import Any

from gym_gridwar.utils.checks import check_bool
from gym_gridwar.utils.options import Options, choice, integer, option

REWARDS = ("shaped", "sparse", "success")
_REWARDS_HELP = (
    '"shaped" rewards progress as it is made, and "sparse" rewards only a success. "success" is '
    "shaped too, but does not reward speed."
)
OBSERVATIONS = ("sensors", "view", "map", "grid")
GENERATOR_OPTIONS = ("size", "split", "maps", "difficulty")
MAX_VIEW_RADIUS = 100
DEFAULT_MAPS = 840  # With twelve cases each, these make 10,080 worlds.


@dataclass(frozen=True)
class WorldOptions(Options):
    """Which worlds an env plays: those that `world` names, or generated ones."""

    world: Any = option(
        None,
        'A world ("m30-4e"), a scenario ("m30-4"), a set ("paper", "hard", "test"), a file, a '
        'folder, a `World`, or a list of these. The default is "paper", unless `size`, `split`, '
        "`maps` or `difficulty` asks for generated worlds.",
    )
    case: str | None = option(None, "Play only this case of each scenario.")
    size: Any = option(
        None,
        "The side length of the generated maps, or a list of lengths to cycle through. The "
        "default is `[15, 30, 50]`.",
    )
    split: str | None = option(
        None,
        'The split of the generated maps: "train" (the default), "validation" or "test". The '
        "splits share no map with each other or with the benchmark.",
    )
    maps: int | None = option(
        None,
        f"The number of generated maps. Each has twelve worlds. The default is {DEFAULT_MAPS}.",
    )
    difficulty: Any = option(
        None, "How hard the generated worlds are, as a `Difficulty` or a dict of its fields."
    )
    world_weights: Any = option(
        None,
        "A sampling weight for each world. The default is uniform sampling. You can assign new "
        "weights at any time.",
    )

    @property
    def generator_options(self) -> dict[str, Any]:
        """The options of the world generator that were given."""
        values = {name: getattr(self, name) for name in GENERATOR_OPTIONS}
        return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class VehicleOptions(WorldOptions):
    """The options of every game that has a vehicle."""

    observation: str = option(
        "sensors",
        'What the vehicle observes. "sensors" has 43 values, "view" adds the cells around the '
        'vehicle, "grid" adds the same cells as three planes, and "map" adds the whole map.',
        choice(OBSERVATIONS),
    )
    view_radius: int = option(
        3,
        f"How many cells a view reaches in each direction, up to {MAX_VIEW_RADIUS}.",
        integer(1, MAX_VIEW_RADIUS),
    )
    reward: str = option("shaped", _REWARDS_HELP, choice(REWARDS))


@dataclass(frozen=True)
class MissionOptions(VehicleOptions):
    """The options of the Mission envs."""

    reward: str = option(
        "shaped",
        f'{_REWARDS_HELP} "vector" has one reward each for time, fuel and resistance.',
        choice((*REWARDS, "vector")),
    )
    static: bool = option(
        False, "Keep every enemy where it starts. Enemies still shoot.", check_bool
    )
    regret: bool = option(
        False,
        'Add "regret", the optimal return minus the actual return, to each episode\'s last info.',
        check_bool,
    )
    cost: bool = option(
        False, 'Add "cost", the resistance lost in the step, to every info.', check_bool
    )
