"""Plan the benchmark's missions by beam search. Usage: python beam_search.py [WIDTH] [WORLDS]"""

import sys

import gymnasium as gym
import numpy as np

from gym_gridwar.mission import World, load_worlds, solve


def beam_search(world: World, width: int) -> tuple[float, list[int]]:
    """Return the time and the actions of the fastest success found, or an infinite time."""
    envs = gym.make_vec("GridWar/Mission-v0", 3 * width, world=world).unwrapped
    envs.reset(seed=0)
    actions, plans, best = np.tile([0, 1, 2], width), np.empty((3 * width, 0), int), (np.inf, [])
    while True:
        _, _, terminated, truncated, infos = envs.step(actions)
        plans, v = np.column_stack([plans, actions]), envs.vehicles
        won = np.flatnonzero(infos["is_success"])
        best = min([best, *((v.time[index], plans[index].tolist()) for index in won)])
        bound = v.time + abs(v.row - world.target[0]) + abs(v.col - world.target[1])
        ranked = np.lexsort((-v.resistance, -v.fuel, bound))
        ranked = ranked[(~(terminated | truncated) & (bound < best[0]))[ranked]]
        if not len(ranked):
            return best
        # Keep only the best candidate in each state, so that the beam stays diverse.
        states = np.column_stack([v.row, v.col, v.heading, v.resistance // 20])[ranked]
        beam = ranked[np.sort(np.unique(states, axis=0, return_index=True)[1])]
        parents = np.resize(beam, width).repeat(3)  # Each survivor tries all three actions.
        envs.gather(parents)
        plans = plans[parents]


if __name__ == "__main__":
    width, count = [*map(int, sys.argv[1:]), *(1024, 60)[len(sys.argv) - 1 :]]
    ratios = np.array([beam_search(w, width)[0] / solve(w).time for w in load_worlds()[:count]])
    solved = ratios[np.isfinite(ratios)]
    print(f"solved {len(solved)} of {len(ratios)}, {(solved == 1).sum()} in the optimal time")
    print(f"mean time / optimal time: {solved.mean():.4f}")
