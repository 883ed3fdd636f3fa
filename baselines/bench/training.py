"""The envs as trainers set them up: small batches, same-step resets, views and strong opponents."""

from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from baselines.bench.envs import DUEL, MISSION, RANDOM_MISSION, VECTOR_PEER, batched, under_way
from baselines.bench.timing import Burst, Case

_MAP_ENVS, _SB3_ENVS = 256, 256
_SAME_STEP = {"autoreset_mode": "same_step"}


def _case(env_id: str, count: int, about: str, *peers: Case, **options: Any) -> Case:
    name = ", ".join(filter(None, [env_id.removeprefix("GridWar/"), f"{count:,} envs", about]))
    prepare = partial(under_way, env_id, count, **options)
    return Case(name, prepare, tuple(peer.name for peer in peers or [VECTOR_PEER]))


def _filling() -> Burst:
    shape = _MAP_ENVS, *(gym.make(MISSION, observation="map").observation_space.shape or ())
    return lambda: len(np.full(shape, 0, np.float32))


def _through_sb3() -> Burst:
    from gym_gridwar.sb3 import make_vec_env

    envs = make_vec_env(MISSION, _SB3_ENVS, seed=0)
    envs.reset()
    return batched(envs, _SB3_ENVS, envs.action_space)


_FILLING = Case("Filling an array of their size", _filling)
_UNDER_SB3 = _case(MISSION, _SB3_ENVS, "same-step", **_SAME_STEP)
CASES = (
    VECTOR_PEER,
    _case(MISSION, 16_384, "copy=False", copy=False),
    _case(MISSION, 64, "same-step", **_SAME_STEP),
    _case(RANDOM_MISSION, 1024, "same-step", **_SAME_STEP),
    _case(RANDOM_MISSION, 1024, "view", observation="view"),
    _case("GridWar/Escape-v0", 1024, ""),
    _case(DUEL, 256, "trained", opponent="trained"),
    _case(DUEL, 256, "champion", opponent="champion"),
    _case(MISSION, _MAP_ENVS, "map", _FILLING, observation="map"),
    _FILLING,
    Case("SB3's VecEnv over it", _through_sb3, (_UNDER_SB3.name,), "stable_baselines3"),
    _UNDER_SB3,
)
