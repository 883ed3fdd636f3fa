"""Battles beside real Robocode, and the genetic algorithm."""

import time
from dataclasses import dataclass

import numpy as np

import baselines
from baselines.bench.envs import DUEL, vector
from baselines.bench.robocode import time_walls_against_fire
from baselines.bench.timing import rate
from baselines.robocode.engine import find_jdk


@dataclass(frozen=True)
class Battles:
    """Walls against Fire, and the vector Duel, for each CPU-second."""

    rounds: float
    ticks: float
    duel_steps: float
    robocode: dict[str, float] | None = None  # Its rounds and ticks, if it is installed.
    relayed: dict[str, float] | None = None  # The same, with our Walls relayed into it.


def measure_battles(seconds: float) -> Battles:
    duel = vector(DUEL, 1024)

    def ours() -> tuple[float, float, float]:
        played = baselines.battle(["walls", "fire"], battles=1 + int(20 * seconds), rounds=35)
        rounds = played.rounds / max(played.cpu_seconds, 1e-9)
        return rounds, rounds * played.mean_ticks.mean, rate(duel, seconds / 6, time.process_time)

    # Ours on both sides of Robocode's turn, so that a drift in the machine's pace falls on both.
    samples = [ours() for _ in range(3)]
    # Fewer rounds would time a cold JVM, which flatters us.
    real_rounds = max(int(150 * seconds), 200) if seconds else 2
    real = [each._asdict() for each in time_walls_against_fire(real_rounds)] if find_jdk() else []
    samples += [ours() for _ in range(3)]
    rounds, ticks, steps = np.median(samples, axis=0).tolist()
    return Battles(rounds, ticks, steps, *real)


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
