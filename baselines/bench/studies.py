"""What a study of the mission adds to a step: the oracle, regret, weights and the grid."""

from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from baselines.bench.envs import CARTPOLE, RANDOM_MISSION, single, under_way
from baselines.bench.timing import Burst, Case
from gym_gridwar import mission

_ENVS, _RANDOM_SHARE = 256, 0.2
_PLAIN = f"MissionRandom-v0 vector, {_ENVS} envs"


def labels() -> Burst:
    envs: Any = gym.make_vec(RANDOM_MISSION, _ENVS, autoreset_mode="same_step")
    envs.reset(seed=0)
    generator = np.random.default_rng(0)

    def burst() -> int:
        advice = mission.oracle(envs)
        strays = (generator.random(_ENVS) < _RANDOM_SHARE) | ~advice.solvable
        envs.step(np.where(strays, generator.integers(3, size=_ENVS), advice.action))
        return _ENVS

    return burst


def _with_regret() -> Burst:
    from gym_gridwar.mission.optimum import Optima

    optima = Optima(worlds := mission.load_worlds("train"))
    for index in range(len(worlds)):
        optima[index]
    optima.store()
    return under_way(RANDOM_MISSION, _ENVS, regret=True)


def _with_weights() -> Burst:
    weights = np.random.default_rng(0).random(len(mission.load_worlds("train")))
    return under_way(RANDOM_MISSION, _ENVS, world_weights=weights)


CASES = (
    Case(f"Oracle's labels, {_ENVS} envs, a fifth of the actions random", labels, (CARTPOLE,)),
    Case(CARTPOLE, partial(single, CARTPOLE)),
    Case(_PLAIN, partial(under_way, RANDOM_MISSION, _ENVS)),
    Case(f"{_PLAIN}, regret", _with_regret, (_PLAIN,)),
    Case(f"{_PLAIN}, weights", _with_weights, (_PLAIN,)),
    Case(
        f"{_PLAIN}, grid", partial(under_way, RANDOM_MISSION, _ENVS, observation="grid"), (_PLAIN,)
    ),
)
