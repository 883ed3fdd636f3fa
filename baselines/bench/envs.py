"""The rows that step envs: beside their peers, as trainers set them up, and at scale.

The actions are sampled beforehand, since sampling one costs more than a step does.
"""

import importlib
import itertools
import random
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import pettingzoo

from baselines.bench.timing import Burst, Case
from gym_gridwar import make_batch, mission

MISSION, RANDOM_MISSION, DUEL = "GridWar/Mission-v0", "GridWar/MissionRandom-v0", "GridWar/Duel-v1"
CARTPOLE, _MINIGRID = "CartPole-v1", "MiniGrid-FourRooms-v0"
_SAME_STEP: dict[str, Any] = {"autoreset_mode": "same_step"}
_SMALL_BATCH = 256
_JOURNEYS, _MAX_PATROL_LEG = 256, 4
_HUNT, _BATTLE = "GridWar/Hunt-v0", "GridWar/Battle-v1"
_TAG, _MAGENT = "mpe2 simple_tag", "MAgent2 battle"
_STEPS_PER_BURST = 50


def single(env_id: str) -> Burst:
    env: Any = gym.make(env_id)
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(20_000)]
    actions = [action if np.ndim(action) else int(action) for action in actions]
    chunks = itertools.cycle([actions[start : start + 200] for start in range(0, 20_000, 200)])

    def burst() -> int:
        chunk = next(chunks)
        for action in chunk:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(chunk)

    return burst


def _random_steps(envs: Any, num_envs: int, space: Any) -> Burst:
    # There are so many batches of actions that no branch predictor can learn them.
    rng, shape = np.random.default_rng(0), (max(2**20 // num_envs, 8), num_envs, *space.shape)
    batches = rng.uniform(-1, 1, shape) if space.shape else rng.integers(space.n, size=shape)
    actions = itertools.cycle(list(batches.astype(space.dtype)))

    def burst() -> int:
        envs.step(next(actions))
        return num_envs

    return burst


def vector(env_id: str, num_envs: int, **options: Any) -> Burst:
    envs: Any = gym.make_vec(env_id, num_envs, vectorization_mode="vector_entry_point", **options)
    envs.reset(seed=0)
    return _random_steps(envs, num_envs, envs.single_action_space)


def _warmed_up(env_id: str, num_envs: int, **options: Any) -> Burst:
    """Skip the first steps, which are faster because no tank fires and no episode ends."""
    burst = vector(env_id, num_envs, **options)
    for _ in range(300):
        burst()
    return burst


def _envpool() -> Burst:
    import envpool

    envs = envpool.make_gymnasium(_MINIGRID, num_envs=_SMALL_BATCH, num_threads=1, seed=0)
    envs.reset()
    return _random_steps(envs, _SMALL_BATCH, envs.action_space)


def _through_sb3() -> Burst:
    from gym_gridwar.sb3 import make_vec_env

    envs = make_vec_env(MISSION, _SMALL_BATCH, seed=0)
    envs.reset()
    return _random_steps(envs, _SMALL_BATCH, envs.action_space)


def _fill_maps() -> Burst:
    shape = _SMALL_BATCH, *(gym.make(MISSION, observation="map").observation_space.shape or ())
    return lambda: len(np.full(shape, 0, np.float32))


def _oracle_labels() -> Burst:
    envs: Any = gym.make_vec(RANDOM_MISSION, _SMALL_BATCH, **_SAME_STEP)
    envs.reset(seed=0)
    rng = np.random.default_rng(0)

    def burst() -> int:
        advice = mission.oracle(envs)
        explores = (rng.random(_SMALL_BATCH) < 0.2) | ~advice.solvable
        envs.step(np.where(explores, rng.integers(3, size=_SMALL_BATCH), advice.action))
        return _SMALL_BATCH

    return burst


def _with_regret(env_id: str, num_envs: int) -> Burst:
    from gym_gridwar.mission.optimum import Optima

    optima = Optima(worlds := mission.load_worlds("train"))
    for index in range(len(worlds)):
        optima[index]  # Solve each world now, so that the row times no search.
    optima.store()
    return _warmed_up(env_id, num_envs, regret=True)


def _with_weights(env_id: str, num_envs: int) -> Burst:
    weights = np.random.default_rng(0).random(len(mission.load_worlds("train")))
    return _warmed_up(env_id, num_envs, world_weights=weights)


def _gathering(env_id: str, num_envs: int) -> Burst:
    envs: Any = gym.make_vec(env_id, num_envs)
    envs.reset(seed=0)
    # Permutations keep the envs distinct. After repeats, all would soon be copies of one env.
    orders = itertools.cycle(map(np.random.default_rng(0).permutation, [num_envs] * 64))
    return lambda: len(envs.gather(next(orders)))


def _on_open_ground(side: int, num_enemies: int) -> Burst:
    """Enemies and journeys are scattered over the whole map, so that all its tables are read."""
    rng = random.Random(0)
    cells = list(itertools.product(range(_MAX_PATROL_LEG, side), range(side - _MAX_PATROL_LEG)))
    rng.shuffle(cells)
    enemies = tuple(
        mission.Enemy(cells.pop(), rng.randint(2, _MAX_PATROL_LEG), (2, 2), 1)
        for _ in range(num_enemies)
    )
    scenario = mission.Scenario(("." * side,) * side, enemies)
    journeys = (rng.sample(cells, 2) for _ in range(_JOURNEYS))
    worlds = [mission.World("open", scenario, a, mission.Heading.EAST, b) for a, b in journeys]
    return vector(MISSION, 4096, world=worlds)


def _parallel(env: Any) -> Burst:
    """Step a PettingZoo env. Only an agent that is in play counts as a step."""
    spaces = {agent: env.action_space(agent) for agent in env.possible_agents}
    for seed, space in enumerate(spaces.values()):
        space.seed(seed)
    samples = itertools.cycle(
        [{agent: space.sample() for agent, space in spaces.items()} for _ in range(500)]
    )
    inactive = _count_inactive(env.reset(seed=0)[1])

    def burst() -> int:
        nonlocal inactive
        steps = 0
        for actions in itertools.islice(samples, _STEPS_PER_BURST):
            if not env.agents:
                inactive = _count_inactive(env.reset()[1])
            agents = env.agents
            steps += len(agents) - inactive
            env.step(actions if len(agents) == len(actions) else {a: actions[a] for a in agents})
        return steps

    return burst


def _count_inactive(infos: dict[str, dict[str, Any]]) -> int:
    return sum(not info.get("active", True) for info in infos.values())


def _our_parallel(env_id: str) -> Burst:
    return _parallel(pettingzoo.make("parallel", env_id))


def _peer_parallel(module: str) -> Burst:
    return _parallel(importlib.import_module(module).parallel_env())


def _multi_agent_batch(env_id: str, num_envs: int) -> Burst:
    envs = make_batch(env_id, num_envs)
    envs.action_space.seed(0)
    samples = itertools.cycle([envs.action_space.sample() for _ in range(2**17 // num_envs)])
    envs.reset(seed=0)

    def burst() -> int:
        # Count the agents that act in the next step. After an episode ends, that step only resets.
        *_, terminated, truncated, infos = envs.step(next(samples))
        return int(np.count_nonzero(infos["active"] & ~(terminated | truncated)))

    return burst


def _batch(
    prepare: Any, env_id: str, num_envs: int, note: str, *peers: Case, kind: str = "", **kwargs: Any
) -> Case:
    """Return a row whose name is made of its env, its size and `note`."""
    name = f"{env_id.removeprefix('GridWar/')}{kind}, {num_envs:,} envs"
    burst = partial(prepare, env_id, num_envs, **kwargs)
    return Case(f"{name}, {note}" if note else name, burst, tuple(peer.name for peer in peers))


_vector_batch = partial(_batch, kind=" vector")
_SINGLE_PEER = Case(CARTPOLE, partial(single, CARTPOLE))
_VECTOR_PEER = _vector_batch(vector, CARTPOLE, 16_384, "")
_MINIGRID_PEER = Case("MiniGrid FourRooms", partial(single, _MINIGRID), needs="minigrid")
_ENVPOOL_PEER = Case("EnvPool MiniGrid FourRooms, 256 envs", _envpool, needs="envpool")
CASES = (
    Case("Mission-v0", partial(single, MISSION), (CARTPOLE, _MINIGRID_PEER.name)),
    _SINGLE_PEER,
    _MINIGRID_PEER,
    _vector_batch(vector, MISSION, 16_384, "", _VECTOR_PEER, _ENVPOOL_PEER),
    _VECTOR_PEER,
    _vector_batch(vector, RANDOM_MISSION, 4096, "", _VECTOR_PEER),
    _ENVPOOL_PEER,
    Case("Duel-v1", partial(single, DUEL), (CARTPOLE,)),
    _against_walls := _vector_batch(_warmed_up, DUEL, 1024, "", _VECTOR_PEER),
    _vector_batch(_warmed_up, DUEL, 1024, "sparring", _against_walls, opponent="sparring"),
    _vector_batch(_warmed_up, DUEL, 1024, "teacher champion", _against_walls, teacher="champion"),
    _one_thread := _vector_batch(vector, MISSION, 65_536, ""),
    _vector_batch(vector, MISSION, 65_536, "2 threads", _one_thread, num_threads=2),
    _one_thread := _vector_batch(vector, DUEL, 16_384, ""),
    _vector_batch(vector, DUEL, 16_384, "2 threads", _one_thread, num_threads=2),
)

_FILLING = Case("Filling an array of the same size", _fill_maps)
_UNDER_SB3 = _batch(_warmed_up, MISSION, _SMALL_BATCH, "same-step", _VECTOR_PEER, **_SAME_STEP)
TRAINING_CASES = (
    _VECTOR_PEER,
    _batch(_warmed_up, MISSION, 16_384, "copy=False", _VECTOR_PEER, copy=False),
    _batch(_warmed_up, MISSION, 64, "same-step", _VECTOR_PEER, **_SAME_STEP),
    _batch(_warmed_up, RANDOM_MISSION, 1024, "same-step", _VECTOR_PEER, **_SAME_STEP),
    _batch(_warmed_up, RANDOM_MISSION, 1024, "view", _VECTOR_PEER, observation="view"),
    _batch(_warmed_up, "GridWar/Escape-v0", 1024, "", _VECTOR_PEER),
    _batch(_warmed_up, DUEL, _SMALL_BATCH, "trained", _VECTOR_PEER, opponent="trained"),
    _batch(_warmed_up, DUEL, _SMALL_BATCH, "champion", _VECTOR_PEER, opponent="champion"),
    _batch(_warmed_up, MISSION, _SMALL_BATCH, "map", _FILLING, observation="map"),
    _FILLING,
    Case(
        "Mission-v0, 256 envs, SB3's VecEnv", _through_sb3, (_UNDER_SB3.name,), "stable_baselines3"
    ),
    _UNDER_SB3,
)

STUDY_CASES = (
    Case("Oracle's labels, 256 envs, a fifth of the actions random", _oracle_labels, (CARTPOLE,)),
    _SINGLE_PEER,
    _plain := _vector_batch(_warmed_up, RANDOM_MISSION, _SMALL_BATCH, ""),
    _vector_batch(_with_regret, RANDOM_MISSION, _SMALL_BATCH, "regret", _plain),
    _vector_batch(_with_weights, RANDOM_MISSION, _SMALL_BATCH, "weights", _plain),
    _vector_batch(_warmed_up, RANDOM_MISSION, _SMALL_BATCH, "grid", _plain, observation="grid"),
    _plain := _vector_batch(_warmed_up, MISSION, 1024, ""),
    _vector_batch(_gathering, MISSION, 1024, "gather", _plain),
    _vector_batch(_warmed_up, MISSION, 1024, "vector reward", _plain, reward="vector"),
    _vector_batch(_warmed_up, MISSION, 1024, "cost", _plain, cost=True),
)

SCALING_CASES = (
    _small := _batch(vector, MISSION, 1000, ""),
    _batch(vector, MISSION, 100_000, "", _small),
    _small := _batch(vector, DUEL, 1000, ""),
    _batch(vector, DUEL, 100_000, "", _small),
    _small := Case("15x15, 3 enemies", partial(_on_open_ground, 15, 3)),
    Case("500x500, 3 enemies", partial(_on_open_ground, 500, 3), (_small.name,)),
    Case("50x50, 200 enemies", partial(_on_open_ground, 50, 200), (_small.name,)),
    Case("500x500, 200 enemies", partial(_on_open_ground, 500, 200), (_small.name,)),
)

MULTI_AGENT_CASES = (
    Case("Hunt-v0, parallel", partial(_our_parallel, _HUNT), (_TAG,)),
    Case("Battle-v1, parallel", partial(_our_parallel, _BATTLE), (_TAG,)),
    Case(_TAG, partial(_peer_parallel, "mpe2.simple_tag.simple_tag"), needs="mpe2"),
    Case("Hunt-v0, 1,024 envs", partial(_multi_agent_batch, _HUNT, 1024), (_MAGENT,)),
    Case("Battle-v1, 1,024 envs", partial(_multi_agent_batch, _BATTLE, 1024), (_MAGENT,)),
    Case(_MAGENT, partial(_peer_parallel, "magent2.environments.battle_v4"), needs="magent2"),
)
