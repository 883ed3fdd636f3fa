"""The reference agents on worlds and opponents that they never met, and the track at one budget."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import gymnasium as gym
import pettingzoo

from baselines.evaluation.evaluating import evaluate
from baselines.results.results import Results
from baselines.runs.jobs import run_jobs
from baselines.stats import Estimate, estimate, scaled
from baselines.studies.outside import percentage
from baselines.training.train import train
from gym_gridwar.mission.maps.pool import random_worlds
from gym_gridwar.mission.options import DEFAULT_MAPS
from gym_gridwar.tanks.opponents.sparring.traits import TEST

FEWER_MAPS = 120  # Where a planner drives, or many runs are scored.
TRACK, TRACK_SEEDS, TRACK_MEMBERS = ("ppo-sensors", "ppo-view", "ppo-duel"), range(3), 30


def _mission(maps: int, **options: Any) -> Any:
    return gym.make("GridWar/MissionRandom-v0", split="test", maps=maps, **options)


def _contests() -> Iterator[tuple[str, Any, list[str]]]:
    """Each agent comes first, and the baseline to beat second."""
    few = random_worlds(split="test", maps=FEWER_MAPS)
    yield "Mission, sensors", _mission(DEFAULT_MAPS), ["ppo-sensors", "rbp", "trained"]
    yield "Mission, view", _mission(DEFAULT_MAPS, observation="view"), ["ppo-view", "rbp"]
    escape = gym.make("GridWar/Escape-v0", world=few, observation="view")
    yield "Escape from `online-ea`", escape, ["ppo-escape", "replan"]
    hunt = pettingzoo.make("parallel", "GridWar/Enemies-v0", world=few)
    yield "Enemies of `replan`", hunt, ["ppo-enemy", "online-ea"]


def agent_rows(executor: Executor | None, progress: bool) -> Iterator[list[str]]:
    for game, env, (agent, *others) in _contests():
        results = evaluate([agent, *others], env, executor=executor, progress=progress)
        worlds = results.summary(agent).worlds
        yield [game, f"`{agent}`", f"{worlds:,}", _success(results, agent).text(3), ""]
        for other in others:
            lead = scaled(results.compare(agent, other).solved, 1 / worlds)
            yield ["", f"`{other}`", "", _success(results, other).text(3), lead.text(3)]


def track_rows(steps: int, executor: Executor | None, progress: bool) -> Iterator[list[str]]:
    for name in TRACK:
        run = partial(_score_after, name, steps)
        scores: Sequence[float] = run_jobs(
            run, TRACK_SEEDS, executor, progress=progress, unit="runs"
        )
        each = ", ".join(f"{score:.1f}" for score in scores)
        yield [f"`{name}`", each, estimate(scores, least=0).text(1)]


def _score_after(name: str, steps: int, seed: int) -> float:
    """In per cent."""
    agent = train(name, steps=steps, seed=seed)
    if name == "ppo-duel":
        return sum(percentage(agent, member) for member in TEST[:TRACK_MEMBERS]) / TRACK_MEMBERS
    env = _mission(FEWER_MAPS, observation=name.removeprefix("ppo-"))
    return 100 * _success(evaluate(agent, env), agent.name).mean


def _success(results: Results, policy: str) -> Estimate:
    summary = results.summary(policy)
    return scaled(summary.solved, 1 / summary.worlds)
