"""Makes the reference results again: `python -m baselines.tracks.references TRACK ALGORITHM`."""

import itertools
import sys
from dataclasses import replace
from typing import Any

import typer

import baselines
from baselines.tracks.entry import REFERENCES, TrackEntry, reference_file, reference_text
from baselines.tracks.references import dqn
from gym_gridwar.utils.checks import check_choice
from gym_gridwar.utils.files import write_text

_SEEDS, _TUNING_SEED = range(10), 100
# Every algorithm gets the same tuning budget: one run for each of four combinations.
_PPO_GRID = {"learning_rate": (0.002, 0.006), "entropy": (0.003, 0.03)}
_DQN_GRID = {"learning_rate": (0.0005, 0.002), "n_steps": (3, 10)}
_PPO_SETTINGS = {"envs": 256, "rollout": 32, "minibatches": 8}
_MEMORY = 64


def _run(
    track: baselines.Track, algorithm: str, settings: Any, seed: int, split: str
) -> TrackEntry:
    """Train one run, and score it on `split`."""
    if algorithm == "dqn":
        model, curve = dqn.train(track, **settings, seed=seed)
        results = track.score(model, curves=[curve], wrap=dqn.wrapper_for(track), split=split)
        entry = replace(results["mine"], commands=[dqn.command(track, **settings, seed=seed)])
    else:
        settings = _PPO_SETTINGS | settings | {"eval_every": track.budget // dqn.CURVE_POINTS}
        if algorithm == "recurrent-ppo":
            settings["memory"] = _MEMORY
        if track.game == "duel":  # An opponent's gun learns to hit a deterministic policy.
            settings["samples"] = True
        env = track.env_options
        agent = baselines.train(track.game, env=env, steps=track.budget, seed=seed, **settings)
        entry = track.score(agent, split=split)["mine"]
    if entry.outside:
        raise ValueError(f"{algorithm} is outside the track, since {entry.outside[0]}")
    print(f"{entry.commands[0]}: {entry.scores[0]} on the {split} data", file=sys.stderr)
    return entry


def main(name: str, algorithm: str) -> None:
    """Tune ALGORITHM on the validation data of the track NAME, and write the file of ten runs."""
    track, algorithm = baselines.track(name), check_choice("algorithm", algorithm, REFERENCES)
    grid: dict[str, Any] = _DQN_GRID if algorithm == "dqn" else _PPO_GRID
    candidates = [dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values())]
    trials = [_run(track, algorithm, option, _TUNING_SEED, "validation") for option in candidates]
    scores = [trial.scores[0] for trial in trials]
    best = candidates[scores.index(max(scores))]
    runs = [_run(track, algorithm, best, seed, "test") for seed in _SEEDS]
    entry = TrackEntry(
        algorithm,
        map_scores=[run.map_scores[0] for run in runs],
        curves=[run.curves[0] for run in runs],
        commands=[run.commands[0] for run in runs],
        tuning={str(trial.commands[0]): trial.scores[0] for trial in trials},
    )
    write_text(reference_file(track.name, track.version, algorithm), reference_text(entry))


if __name__ == "__main__":
    typer.run(main)
