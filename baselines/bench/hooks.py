"""Times programs and hooks, each beside the built-in code that it replaces."""

import itertools
from typing import Any

import gymnasium as gym
import numpy as np

import baselines
from baselines.bench.timing import Burst, Case
from baselines.evaluation.profiles import Profile
from baselines.evolution.gp.language import SENSORS

_GENOME, _GA, _EP, _EA = "A genome, ticks", "The GA, rounds", "ep+, paths", "online-ea, decisions"
_ROUNDS = 20


def hundred_nodes() -> str:
    """Return a program with a tree of 100 nodes, which has every function and no subtree twice."""
    terms = [
        *("({} + {}) * {}", "min({}, {}) / {}", "max({}, wave({}))", "abs({} - {})", "sign(-{})"),
        "({} if {} > 0 else {})",
    ]
    names = itertools.cycle(SENSORS)
    parts = [term.format(*itertools.islice(names, 3)) for term in terms * 3]
    fighter = "circle = way\nretreat = 1 - distance\naim = foe_circling\npower = 2"
    return f"format = 1\n{fighter}\nremember = {' + '.join(parts)} + wave(0.3 * clock) + abs(way)"


def _ticks(tank: Any) -> Burst:
    from gym_gridwar.tanks.match import Match
    from gym_gridwar.tanks.physics.field import Field
    from gym_gridwar.tanks.seats.roster import Roster

    match = Match(Roster([tank, "walls"]), Field(2), 1, 0)
    return lambda: sum(match.play_round().ticks for _ in range(_ROUNDS))


def _search(**hooks: Any) -> Burst:
    from baselines.evaluation.matchups import Matchups
    from baselines.evolution.evaluator import Evaluator
    from baselines.evolution.operators.genomes import GenomeOperators
    from baselines.evolution.population import Search
    from baselines.evolution.search import run_generations

    settings = baselines.SearchSettings(generations=2, **hooks)
    evaluator = Evaluator(Matchups("walls"), None, settings.hook("fitness"))
    arguments = "ga", settings, 0, GenomeOperators(settings), evaluator
    rounds = settings.population * settings.battles
    return lambda: rounds * len([*run_generations(Search(), *arguments)])


def _planning(**hooks: Any) -> Burst:
    env, planner = gym.make("GridWar/Mission-v0", world="m30-4e"), baselines.make("ep+", **hooks)
    env.reset(seed=0)

    def burst() -> int:
        planner.reset(env, seed=0)
        return int(planner.evaluations)  # type: ignore[attr-defined]

    return burst


def _deciding(**hooks: Any) -> Burst:
    from gym_gridwar.hunt.sensors import ENEMY_SENSORS

    policy = baselines.make("online-ea", seed=0, **hooks)
    obs = np.random.default_rng(0).integers(2, size=(4096, ENEMY_SENSORS.size)).astype(np.float32)
    return lambda: len(policy.act_batch(obs))


def _default_fitness(profile: Profile) -> float:
    """Return the built-in fitness, so that both searches play the same rounds."""
    return profile.fitness


def _orbit(now: Any, memory: Any) -> tuple[float, float]:
    return 8.0, now.target_bearing - 1.5


def _sooner(world: Any, one: Any, other: Any) -> bool:
    return bool((one.outcome != 1, one.time) < (other.outcome != 1, other.time))


def _by_sensor(obs: Any, action: int) -> float:
    return float(obs[action] + 0.1 * action)


CASES = [
    Case(_GENOME, lambda: _ticks("412422")),
    Case("A tree of 100 nodes, ticks", lambda: _ticks(hundred_nodes()), (_GENOME,)),
    Case(
        "A genome with a user's move, ticks",
        lambda: _ticks(baselines.BasicActions(move=_orbit).genome("712422")),
        (_GENOME,),
    ),
    Case(_GA, _search),
    Case("The GA with a user's fitness", lambda: _search(fitness=_default_fitness), (_GA,)),
    Case(_EP, _planning),
    Case("ep+ with a user's comparison", lambda: _planning(comparison=_sooner), (_EP,)),
    Case(_EA, _deciding),
    Case("online-ea with a user's fitness", lambda: _deciding(fitness=_by_sensor), (_EA,)),
]
