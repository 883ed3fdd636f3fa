"""Runs with users' own code. Running this file with a release writes that release's samples."""

import gzip
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pettingzoo

import baselines
from gym_gridwar.tanks.robots import DONE, Robot, drive


class Wanderer(baselines.Policy):
    name, forward = "wanderer", 0.7

    def reset(self, env, seed=None):
        self.rng = np.random.default_rng(seed)

    def act(self, observation):
        return 0 if self.rng.random() < self.forward else 1


class Mirrored(gym.ActionWrapper):
    def action(self, action):
        return (0, 2, 1)[action]


def thrifty(world, one, other):
    return one.fuel > other.fuel


def patrol(me, memory, event, step):
    drive(me, 150)
    return DONE


def charge(now, memory):
    return 8.0 * now.has_target, now.target_bearing


def shots(profile):
    return profile.shots + profile.fitness


def best_of_two(fitness, count, generator):
    entrants = generator.integers(len(fitness), size=(count, 2))
    return entrants[range(count), fitness[entrants].argmax(axis=1)]


def uniform(mother, father, generator):
    swapped = generator.random(30) < 0.5
    return np.where(swapped, father, mother), np.where(swapped, mother, father)


def zeroing(genes, rate, generator):
    return np.where(generator.random(30) < rate, 0, genes)


ACTIONS = baselines.BasicActions(move=charge)
HOOKS = {"fitness": shots, "selection": best_of_two, "crossover": uniform, "mutation": zeroing}


def mission(path):
    planner = baselines.make("ep", generations=2, comparison=thrifty)
    env = Mirrored(gym.make("GridWar/Mission-v0", world="m15-1"))
    return baselines.evaluate([Wanderer(), planner], env, worlds=[0, 1], journal=path)


def escape(path):
    env = gym.make("GridWar/Escape-v0", world="m30-4")
    return baselines.evaluate("rbp", env, worlds=[0, 1], journal=path)


def enemies(path):
    env = pettingzoo.make("parallel", "GridWar/Enemies-v0", world="m30-4")
    return baselines.evaluate("online-ea", env, worlds=[0], journal=path)


def search(path, opponent="fire", method="ga", generations=3, **settings):
    settings |= {"population": 4, "generations": generations, "battles": 2}
    options = {"method": method, "fresh_rounds": 1, "checkpoint": path}
    return baselines.evolve(opponent, settings=settings, **options)


def search_with_hooks(path, **changes):
    return search(path, Robot("patrol", patrol), **HOOKS | {"actions": ACTIONS} | changes)


def search_by_map_elites(path, **changes):
    return search(path, method="map-elites", rounds=2, **changes)


def duel_with_added_actions():
    return gym.make("GridWar/Duel-v1", opponent=ACTIONS.genome("700310")).unwrapped


RUNS = {
    "mission.journal": mission,
    "escape.journal": escape,
    "enemies.journal": enemies,
    "hooks-checkpoint.json": search_with_hooks,
    "map-elites-checkpoint.json": search_by_map_elites,
    "continuous-network-checkpoint.json": lambda path: search(path, "trained"),
    "stochastic-network-checkpoint.json": lambda path: search(path, {"ppo-duel": "ppo-waves"}),
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name, run in RUNS.items():
        run(folder / name)
    duel = duel_with_added_actions()
    duel.reset(seed=0)
    state = gzip.compress(repr(duel.get_state()).encode())
    (folder / "added-actions-state.txt.gz").write_bytes(state)
