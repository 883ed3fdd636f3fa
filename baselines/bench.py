"""Our envs' speed beside that of the installed peers.

Machines and moments differ by a factor of two, so rows are measured in turn, several rounds over,
and each ratio is the median of the rounds' ratios.
"""

import importlib
import itertools
import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import baselines
from baselines.executors import process_pool
from baselines.policy import Env
from baselines.tanks import robocode

Burst = Callable[[], int]  # Runs for a moment, and says how many steps that was.

ROUNDS = 7
_MISSION, _RANDOM_MISSION = "GridWar/Mission-v0", "GridWar/MissionRandom-v0"
_DUEL = "GridWar/Duel-v0"
_CARTPOLE, _MINIGRID = "CartPole-v1", "MiniGrid-FourRooms-v0"
_SINGLE_PEER, _VECTOR_PEER = "CartPole-v1", "CartPole-v1 vector, 16,384 envs"
_MINIGRID_PEER, _ENVPOOL_PEER = "MiniGrid FourRooms", "EnvPool MiniGrid FourRooms, 256 envs"
_ONE_THREAD = "Mission-v0 vector, 65,536 envs"


@dataclass(frozen=True)
class _Case:
    name: str
    prepare: Callable[[], Burst]
    peers: tuple[str, ...] = ()
    needs: str = "gymnasium"


@dataclass(frozen=True)
class Row:
    name: str
    steps_per_second: float
    ratios: dict[str, float]  # To each of its peers that is installed.


def _single(env_id: str) -> Burst:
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


def _batched(envs: Any, count: int, space: Any) -> Burst:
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


def _vector(env_id: str, count: int, **options: Any) -> Burst:
    envs: Any = gym.make_vec(env_id, count, vectorization_mode="vector_entry_point", **options)
    envs.reset(seed=0)
    return _batched(envs, count, envs.single_action_space)


def _envpool(count: int) -> Burst:
    import envpool

    envs = envpool.make_gymnasium(_MINIGRID, num_envs=count, num_threads=1, seed=0)
    envs.reset()
    return _batched(envs, count, envs.action_space)


_CASES = (
    _Case("Mission-v0", partial(_single, _MISSION), (_SINGLE_PEER, _MINIGRID_PEER)),
    _Case(_SINGLE_PEER, partial(_single, _CARTPOLE)),
    _Case(_MINIGRID_PEER, partial(_single, _MINIGRID), needs="minigrid"),
    _Case(
        "Mission-v0 vector, 4,096 envs",
        partial(_vector, _MISSION, 4096),
        (_VECTOR_PEER, _ENVPOOL_PEER),
    ),
    _Case(_VECTOR_PEER, partial(_vector, _CARTPOLE, 16_384)),
    _Case(
        "MissionRandom-v0 vector, 4,096 envs",
        partial(_vector, _RANDOM_MISSION, 4096),
        (_VECTOR_PEER,),
    ),
    _Case(_ENVPOOL_PEER, partial(_envpool, 256), needs="envpool"),
    _Case("Duel-v0", partial(_single, _DUEL), (_SINGLE_PEER,)),
    _Case("Duel-v0 vector, 1,024 envs", partial(_vector, _DUEL, 1024), (_VECTOR_PEER,)),
    _Case(_ONE_THREAD, partial(_vector, _MISSION, 65_536)),
    _Case(
        f"{_ONE_THREAD}, 2 threads",
        partial(_vector, _MISSION, 65_536, num_threads=2),
        (_ONE_THREAD,),
    ),
)


def missing_peers() -> list[str]:
    return [case.needs for case in _CASES if not _is_installed(case.needs)]


def measure_envs(seconds: float, after_round: Callable[[], None]) -> list[Row]:
    """Time each row for `seconds` in all."""
    cases = [case for case in _CASES if _is_installed(case.needs)]
    bursts = {case.name: case.prepare() for case in cases}
    for burst in bursts.values():
        burst()  # Compiles.
    rates: dict[str, list[float]] = {name: [] for name in bursts}
    for _ in range(ROUNDS):
        for name, burst in bursts.items():
            rates[name].append(_rate(burst, seconds / ROUNDS))
        after_round()
    return [
        Row(
            case.name,
            statistics.median(rates[case.name]),
            {
                peer: float(np.median(np.divide(rates[case.name], rates[peer])))
                for peer in case.peers
                if peer in rates
            },
        )
        for case in cases
    ]


@dataclass(frozen=True)
class Planning:
    seconds: dict[str, float]  # By planner, for the 60 worlds at the paper's settings.
    peak_megabytes: float | None  # Of the whole process. None where the system does not tell.
    cartpole_steps: float  # As many as `gym.make("CartPole-v1")` takes in the same time.


def measure_planners() -> Planning:
    # A new process, so that the memory is the planners' alone.
    with process_pool(1) as pool:
        return pool.submit(_plan_the_benchmark).result()


def _plan_the_benchmark() -> Planning:
    results = baselines.evaluate(["ep", "ep+", "ep+astar"])
    seconds = {
        name: sum(e.seconds for e in results if e.policy == name) for name in results.policies
    }
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+) kB", status.read_text()) if status.exists() else None
    peer = _rate(_single(_CARTPOLE), 0.5) * sum(seconds.values())
    return Planning(seconds, int(peak[1]) * 1024 / 1e6 if peak else None, peer)


@dataclass(frozen=True)
class Battles:
    """Walls against Fire, and the vector Duel, for each CPU-second."""

    rounds: float
    ticks: float
    duel_steps: float
    robocode: dict[str, float] | None  # Its rounds and ticks, if it is installed.


def measure_battles(seconds: float) -> Battles:
    duel = _vector(_DUEL, 1024)

    def ours() -> tuple[float, float, float]:
        played = baselines.battle(["walls", "fire"], battles=1 + int(20 * seconds), rounds=35)
        rounds = played.rounds / max(played.cpu_seconds, 1e-9)
        return rounds, rounds * played.mean_ticks.mean, _rate(duel, seconds / 6, time.process_time)

    # Ours on both sides of Robocode's turn, so that a drift in the machine's pace falls on both.
    samples = [ours() for _ in range(3)]
    jdk = robocode.find_jdk()
    # Fewer rounds would time a cold JVM, which flatters us.
    real_rounds = max(int(150 * seconds), 200) if seconds else 2
    real = robocode.time_walls_against_fire(jdk, real_rounds)._asdict() if jdk else None
    samples += [ours() for _ in range(3)]
    rounds, ticks, steps = np.median(samples, axis=0).tolist()
    return Battles(rounds, ticks, steps, real)


@dataclass(frozen=True)
class Evolving:
    """One run of the GA at the paper's size, with its confirmation rounds."""

    seconds: dict[str, float]  # By opponent.
    rounds: int  # Of the search alone.


def measure_evolution(seconds: float) -> Evolving:
    settings = baselines.GeneticSettings() if seconds else baselines.GeneticSettings(2, 1)
    spent = {
        opponent: baselines.evolve(opponent, settings=settings).seconds
        for opponent in ("corners", "fire", "walls")
    }
    return Evolving(spent, settings.population * settings.generations * settings.battles)


def state_bytes_per_env() -> dict[str, int]:
    sizes = {}
    for env_id in (_MISSION, _DUEL):
        env: Any = gym.make(env_id)
        env.reset(seed=0)
        sizes[env_id] = len(env.get_state()["slots"])
    return sizes


def _rate(burst: Burst, seconds: float, clock: Callable[[], float] = time.perf_counter) -> float:
    burst()  # Refills the caches that the row before has used.
    began, steps = clock(), 0
    while (elapsed := clock() - began) <= seconds or not steps:
        steps += burst()
    return steps / elapsed


def _is_installed(module: str) -> bool:
    try:
        importlib.import_module(module)
    except ImportError:
        return False
    return True
