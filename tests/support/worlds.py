"""Small worlds for tests."""

import random

import gymnasium as gym

from gym_gridwar import WorldError
from gym_gridwar.mission import Cost, Costs, Enemy, Scenario, World

FORWARD, LEFT, RIGHT = 0, 1, 2
MISSION = "gym_gridwar:GridWar/Mission-v0"


def drawn(picture, heading="east", enemies=(), **scenario):
    """Return a world from a map in which S and X mark the start and the target, on flat ground."""
    rows = picture.split()
    positions = {s: (r, c) for r, row in enumerate(rows) for c, s in enumerate(row)}
    terrain = [row.replace("S", ".").replace("X", ".") for row in rows]
    return World(
        "drawn", Scenario(terrain, enemies, **scenario), positions["S"], heading, positions["X"]
    )


def sentry(row, col, reach=(0, 0), damage=0):
    return Enemy((row, col), 0, reach, damage)


def mission_on(world, **options):
    env = gym.make(MISSION, world=world, **options)
    env.reset(seed=0)
    return env


def after(env, letters):
    """Play the actions written as F, L and R, and return the last step's results."""
    return [env.step("FLR".index(letter)) for letter in letters][-1]


def tiny_world(seed, side=5, steps=(4, 40)):
    """Return a crowded world in which any budget may bind, and which may be unsolvable."""
    rng = random.Random(seed)
    while True:
        rows, cols = rng.randint(2, side), rng.randint(2, side)
        grid = ["".join(rng.choices("." * 20 + ":o*n:o*n~^T", k=cols)) for _ in range(rows)]
        cells = [(row, col) for row in range(rows) for col in range(cols)]
        enemies = []
        for _ in range(rng.randint(0, 6)):
            reach = rng.randint(0, 2), rng.randint(0, 2)
            enemy = Enemy(rng.choice(cells), rng.randint(0, 3), reach, rng.randint(0, 25))
            try:
                enemies += Scenario(grid, [enemy]).enemies
            except WorldError:
                continue
        random_costs = Costs(*(Cost(rng.randint(1, 4), rng.randint(1, 9)) for _ in range(6)))
        try:
            scenario = Scenario(
                grid,
                enemies,
                timeout=rng.randint(6, 60),
                fuel=rng.randint(15, 120),
                resistance=rng.randint(10, 150),
                max_steps=rng.randint(*steps),
                costs=rng.choice([Costs(), random_costs]),
            )
            heading = rng.choice(["north", "east", "south", "west"])
            return World(f"tiny{seed}", scenario, rng.choice(cells), heading, rng.choice(cells))
        except WorldError:
            continue
