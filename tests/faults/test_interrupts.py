"""A signal stops compiled code within a second. It is counted in this process's CPU time."""

import signal
import time

import gymnasium as gym
import numpy as np
import pytest

import baselines
from baselines.mission.rule_learning import LearningSettings, learn_rules
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.mission import Enemy, Scenario, World, load_world, pareto_front, solve
from gym_gridwar.tanks.robots import Robot, execute


def vast(side, enemies=(), resistance=10**6):
    budgets = dict.fromkeys(["timeout", "fuel", "max_steps"], 10**6) | {"resistance": resistance}
    scenario = Scenario([".:" * (side // 2)] * side, enemies, **budgets)
    return World("vast", scenario, (0, 0), "east", (side - 1, side - 1))


def guarded(side):
    """Open ground is solved at once, but not under fire."""
    reach = side // 2, side // 2
    return vast(
        side, [Enemy((side - 2, side - 2 - i), 1 + i, reach, 1) for i in range(7)], 3 * side
    )


def maze(side):
    walls = "~" * (side - 1) + ".", "." + "~" * (side - 1)
    rows = [walls[row // 2 % 2] if row % 2 else "." * side for row in range(side - 1)]
    return World("maze", Scenario(rows), (0, 0), "east", (side - 2, 5))


def ponders(me, memory, event, step):
    total = 0.0
    for iteration in range(1_000_000):
        total += np.sin(iteration * me.x)
    return execute(me) if total < 1e9 else 0


def plan(name, long):
    env = gym.make("GridWar/Mission-v0", world="m50-4e")
    env.reset(seed=0)
    baselines.make(name, population=800, generations=50_000 if long else 1).reset(env, seed=0)


def crowded_tables(long):
    side = 1000 if long else 10
    enemies = [Enemy((side - 1, 1), 1 + index % 8, (side, side), 1) for index in range(side)]
    gym.make("GridWar/Mission-v0", world=vast(side, enemies))


PONDERER = Robot("ponderer", ponders)
# Each is run briefly first, so that it is compiled.
WORK = {
    "ep+": lambda long: plan("ep+", long),
    "ep+astar": lambda long: plan("ep+astar", long),
    "pareto": lambda long: pareto_front(load_world("g500-0a" if long else "m15-1a")),
    "solve": lambda long: solve(guarded(1000 if long else 10)),
    "tables": crowded_tables,
    "flood": lambda long: HuntEnv(maze(1000 if long else 10)),
    # A single chromosome seldom finds the best action, so it runs through all its generations.
    "online-ea": lambda long: baselines.make("online-ea", population=1, generations=10_000).predict(
        np.zeros((10**6 if long else 1, 11), np.float32)
    ),
    "learn-rules": lambda long: learn_rules(LearningSettings(4, 10**10 if long else 1)),
    "battle": lambda long: baselines.battle(
        ["champion"] * 10, battles=10**6 if long else 1, rounds=1
    ),
    "slow robot": lambda long: (
        baselines.battle([PONDERER, "fire"])
        if long
        else gym.make("GridWar/Duel-v1", opponent=PONDERER)
    ),
}


@pytest.mark.parametrize("name", WORK)
def test_ctrl_c_stops_it_within_a_second(name):
    WORK[name](False)
    previous_handler = signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        for delay in (0.3, 1.2):
            start = time.process_time()
            signal.setitimer(signal.ITIMER_PROF, delay)
            with pytest.raises(KeyboardInterrupt):
                WORK[name](True)
            lag = time.process_time() - start - delay
            print(name, f"{lag:.3f}")
            assert lag < 1
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous_handler)
