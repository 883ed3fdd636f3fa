"""How the pace of a step depends on the batch, the map and the number of enemies."""

import random
from functools import partial

from baselines.bench.envs import DUEL, MISSION, vector
from baselines.bench.timing import Burst, Case
from gym_gridwar import mission

_JOURNEYS = 256
_LONGEST_LEG = 4


def _on_open_ground(side: int, enemy_count: int) -> Burst:
    """Enemies and journeys are scattered over the whole map, so that all its tables are read."""
    dice = random.Random(0)
    cells = [(row, col) for row in range(_LONGEST_LEG, side) for col in range(side - _LONGEST_LEG)]
    dice.shuffle(cells)
    enemies = tuple(
        mission.Enemy(cells.pop(), dice.randint(2, _LONGEST_LEG), (2, 2), 1)
        for _ in range(enemy_count)
    )
    scenario = mission.Scenario(("." * side,) * side, enemies)
    journeys = (dice.sample(cells, 2) for _ in range(_JOURNEYS))
    worlds = [mission.World("open", scenario, a, mission.Heading.EAST, b) for a, b in journeys]
    return vector(MISSION, 4096, world=worlds)


def _batches(name: str, env_id: str) -> tuple[Case, Case]:
    small = Case(f"{name}, 1,000 envs", partial(vector, env_id, 1000))
    return small, Case(f"{name}, 100,000 envs", partial(vector, env_id, 100_000), (small.name,))


def _map(side: int, enemies: int, *peers: str) -> Case:
    return Case(f"{side}x{side}, {enemies} enemies", partial(_on_open_ground, side, enemies), peers)


_SMALLEST = _map(15, 3)
CASES = (
    *_batches("Mission-v0", MISSION),
    *_batches("Duel-v0", DUEL),
    _SMALLEST,
    *(_map(*shape, _SMALLEST.name) for shape in ((500, 3), (50, 200), (500, 200))),
)
