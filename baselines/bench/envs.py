"""The Gymnasium envs and their peers."""

import itertools
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from baselines.bench.timing import Burst, Case
from gym_gridwar.policies.policy import Env

MISSION, RANDOM_MISSION = "GridWar/Mission-v0", "GridWar/MissionRandom-v0"
DUEL = "GridWar/Duel-v0"
CARTPOLE, _MINIGRID = "CartPole-v1", "MiniGrid-FourRooms-v0"
_SINGLE_PEER, _VECTOR_PEER = "CartPole-v1", "CartPole-v1 vector, 16,384 envs"
_MINIGRID_PEER, _ENVPOOL_PEER = "MiniGrid FourRooms", "EnvPool MiniGrid FourRooms, 256 envs"
_AGAINST_WALLS = "Duel-v0 vector, 1,024 envs"
_ONE_THREAD, _ONE_DUEL_THREAD = "Mission-v0 vector, 65,536 envs", "Duel-v0 vector, 16,384 envs"


def single(env_id: str) -> Burst:
    env: Env = gym.make(env_id)
    env.reset(seed=0)
    env.action_space.seed(0)
    # Drawn beforehand: sampling one action costs more than a step does.
    actions = [env.action_space.sample() for _ in range(20_000)]
    actions = [action if np.ndim(action) else int(action) for action in actions]
    chunks = itertools.cycle([actions[at : at + 200] for at in range(0, len(actions), 200)])

    def burst() -> int:
        chunk = next(chunks)
        for action in chunk:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(chunk)

    return burst


def batched(envs: Any, count: int, space: Any) -> Burst:
    # So many batches that no branch predictor can learn them.
    generator, shape = np.random.default_rng(0), (max(2**20 // count, 8), count, *space.shape)
    batches = (
        generator.uniform(-1, 1, shape) if space.shape else generator.integers(space.n, size=shape)
    )
    actions = itertools.cycle(list(batches.astype(space.dtype)))

    def burst() -> int:
        envs.step(next(actions))
        return count

    return burst


def vector(env_id: str, count: int, **options: Any) -> Burst:
    envs: Any = gym.make_vec(env_id, count, vectorization_mode="vector_entry_point", **options)
    envs.reset(seed=0)
    return batched(envs, count, envs.single_action_space)


def under_way(env_id: str, count: int, **options: Any) -> Burst:
    """An episode's first steps have no shots and no endings, and would flatter it."""
    burst = vector(env_id, count, **options)
    for _ in range(300):
        burst()
    return burst


def _envpool(count: int) -> Burst:
    import envpool

    envs = envpool.make_gymnasium(_MINIGRID, num_envs=count, num_threads=1, seed=0)
    envs.reset()
    return batched(envs, count, envs.action_space)


VECTOR_PEER = Case(_VECTOR_PEER, partial(vector, CARTPOLE, 16_384))
CASES = (
    Case("Mission-v0", partial(single, MISSION), (_SINGLE_PEER, _MINIGRID_PEER)),
    Case(_SINGLE_PEER, partial(single, CARTPOLE)),
    Case(_MINIGRID_PEER, partial(single, _MINIGRID), needs="minigrid"),
    Case(
        "Mission-v0 vector, 16,384 envs",
        partial(vector, MISSION, 16_384),
        (_VECTOR_PEER, _ENVPOOL_PEER),
    ),
    VECTOR_PEER,
    Case(
        "MissionRandom-v0 vector, 4,096 envs",
        partial(vector, RANDOM_MISSION, 4096),
        (_VECTOR_PEER,),
    ),
    Case(_ENVPOOL_PEER, partial(_envpool, 256), needs="envpool"),
    Case("Duel-v0", partial(single, DUEL), (_SINGLE_PEER,)),
    Case(_AGAINST_WALLS, partial(under_way, DUEL, 1024), (_VECTOR_PEER,)),
    Case(
        f"{_AGAINST_WALLS}, sparring",
        partial(under_way, DUEL, 1024, opponent="sparring"),
        (_AGAINST_WALLS,),
    ),
    Case(_ONE_THREAD, partial(vector, MISSION, 65_536)),
    Case(
        f"{_ONE_THREAD}, 2 threads",
        partial(vector, MISSION, 65_536, num_threads=2),
        (_ONE_THREAD,),
    ),
    Case(_ONE_DUEL_THREAD, partial(vector, DUEL, 16_384)),
    Case(
        f"{_ONE_DUEL_THREAD}, 2 threads",
        partial(vector, DUEL, 16_384, num_threads=2),
        (_ONE_DUEL_THREAD,),
    ),
)


def state_bytes_per_env() -> dict[str, int]:
    sizes = {}
    for env_id in (MISSION, DUEL):
        env: Any = gym.make(env_id)
        env.reset(seed=0)
        sizes[env_id] = len(env.get_state()["slots"])
    return sizes
