"""Large sets of generated worlds, for training, validation and testing."""

import math
from collections.abc import Sequence

from gym_gridwar.compiled.cache import disk_cached
from gym_gridwar.errors import WorldError
from gym_gridwar.mission.maps.benchmark import SIZES
from gym_gridwar.mission.maps.generate import CASES, MAX_SIZE, MIN_SIZE, Difficulty
from gym_gridwar.mission.options import DEFAULT_MAPS
from gym_gridwar.mission.world_set import WorldSet
from gym_gridwar.utils.caching import lru_cached, weakly_cached
from gym_gridwar.utils.checks import as_list, check_choice, check_int, short_repr, to_dataclass

Sizes = int | Sequence[int] | None

# The benchmark's seeds lie far below these.
FIRST_SEEDS = {"train": 1_000_000, "test": 2_000_000}
# "validation" is not a name for `load_worlds`, because users may have a folder of that name.
_SPLITS = FIRST_SEEDS | {"validation": 3_000_000}

_MAX_MAPS = 100_000
_MAX_CELLS = 50_000_000


def random_worlds(
    size: Sizes = None, split: str = "train", maps: int = DEFAULT_MAPS, difficulty: object = None
) -> WorldSet:
    """Return the worlds of consecutive seeds. `WorldOptions` describes the arguments."""
    if size is None:
        size = SIZES
    listed = as_list(size) or [size]
    sizes = tuple(check_int("size", side, MIN_SIZE, MAX_SIZE, WorldError) for side in listed)
    maps = check_int("maps", maps, 1, _MAX_MAPS, WorldError)
    max_maps = _MAX_CELLS * len(sizes) // sum(side * side for side in sizes)
    if maps > max_maps:
        raise WorldError(
            f"maps: {maps:,} of size {short_repr(size)} pass the limit of {_MAX_CELLS:,} cells; "
            f"use maps={max_maps} or fewer"
        )
    first_seed = _SPLITS[check_choice("split", split, _SPLITS, WorldError)]
    factors = {} if difficulty is None else difficulty
    difficulty = to_dataclass("difficulty", Difficulty, factors, WorldError)
    return _pool(sizes, first_seed, maps, difficulty)


def _bytes_of(pool: WorldSet) -> int:
    """Estimate the memory of a pool and its tables, at the rate measured on the default pool."""
    return 60 * sum(math.prod(world.scenario.shape) for world in pool[::CASES])


@weakly_cached
@lru_cached(256, _bytes_of)
def _pool(sizes: tuple[int, ...], first_seed: int, maps: int, difficulty: Difficulty) -> WorldSet:
    def generate() -> WorldSet:
        # The seed's remainder by 4 sets the kind of country, so each size takes four in a row.
        # The method is named through its class, so that the disk cache's digest covers it.
        return WorldSet(
            world
            for index in range(maps)
            for world in Difficulty.worlds(
                difficulty, sizes[index // 4 % len(sizes)], first_seed + index
            )
        )

    # Only the default pools are cached on disk, so that the cache cannot grow without bound.
    if (sizes, maps, difficulty) != (SIZES, DEFAULT_MAPS, Difficulty()):
        return generate()
    pool = disk_cached(name := f"pool-{first_seed}", generate)
    pool._cache_name = name
    return pool
