"""Small worlds for tests."""

import random

import gymnasium as gym

from gym_gridwar import WorldError
from gym_gridwar.mission import Cost, Costs, Enemy, Scenario, World

FORWARD, LEFT, RIGHT = 0, 1, 2
MISSION = "gym_gridwar:GridWar/Mission-v0"


def drawn(picture, heading="east", enemies=(), **scenario):
    """A world from a map in which S and X are the start and the target, both on flat ground."""
    rows = picture.split()
    where = {s: (r, c) for r, row in enumerate(rows) for c, s in enumerate(row)}
    terrain = [row.replace("S", ".").replace("X", ".") for row in rows]
    return World("drawn", Scenario(terrain, enemies, **scenario), where["S"], heading, where["X"])


def sentry(row, col, reach=(0, 0), damage=0):
    return Enemy((row, col), 0, reach, damage)


def mission_on(world, **options):
    env = gym.make(MISSION, world=world, **options)
    env.reset(seed=0)
    return env


def after(env, letters):
    """The last step's results, for actions written as F, L and R."""
    return [env.step("FLR".index(letter)) for letter in letters][-1]


def tiny_world(seed, side=5, steps=(4, 40)):
    """A crowded world in which any budget may bind, and which may well be unsolvable."""
    dice = random.Random(seed)
    while True:
        rows, cols = dice.randint(2, side), dice.randint(2, side)
        grid = ["".join(dice.choices("." * 20 + ":o*n:o*n~^T", k=cols)) for _ in range(rows)]
        cells = [(row, col) for row in range(rows) for col in range(cols)]
        enemies = []
        for _ in range(dice.randint(0, 6)):
            reach = dice.randint(0, 2), dice.randint(0, 2)
            enemy = Enemy(dice.choice(cells), dice.randint(0, 3), reach, dice.randint(0, 25))
            try:
                enemies += Scenario(grid, [enemy]).enemies
            except WorldError:
                continue
        own_costs = Costs(*(Cost(dice.randint(1, 4), dice.randint(1, 9)) for _ in range(6)))
        try:
            scenario = Scenario(
                grid,
                enemies,
                timeout=dice.randint(6, 60),
                fuel=dice.randint(15, 120),
                resistance=dice.randint(10, 150),
                max_steps=dice.randint(*steps),
                costs=dice.choice([Costs(), own_costs]),
            )
            heading = dice.choice(["north", "east", "south", "west"])
            return World(f"tiny{seed}", scenario, dice.choice(cells), heading, dice.choice(cells))
        except WorldError:
            continue
