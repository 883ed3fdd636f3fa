"""The tracks with real trainers, and their statistics beside SciPy's."""

import shlex
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from stable_baselines3 import PPO

import baselines
from baselines.tracks import entry
from baselines.tracks.references import __main__ as references, dqn
from gym_gridwar.sb3 import GridWarVecEnv, make_vec_env

NAMES = "sensors", "view", "escape", "duel"


def scipy_interval(statistic, *sizes):
    indices = [np.arange(size) for size in sizes]
    options = {"method": "percentile", "vectorized": False, "n_resamples": 3000, "rng": 1}
    return tuple(stats.bootstrap(indices, statistic, **options).confidence_interval)


@pytest.mark.parametrize("name", ["sensors", "duel"])  # Success rates have many ties.
def test_the_statistics_are_those_of_scipy(name):
    reference = baselines.track(name).reference
    ours, theirs = (np.array(reference[key].map_scores) for key in ("recurrent-ppo", "ppo"))

    def iqm(runs, maps):
        return stats.trim_mean(ours[np.ix_(runs, maps)], 0.25, axis=None)

    def improvement(our_runs, their_runs, maps):
        test = stats.mannwhitneyu(ours[our_runs], theirs[their_runs], method="asymptotic")
        return test.statistic[maps].mean() / (len(ours) * len(theirs))

    for estimate, statistic, sizes in (
        (reference["recurrent-ppo"].iqm, iqm, ours.shape),
        (
            reference.probability_of_improvement("recurrent-ppo", "ppo"),
            improvement,
            (10, *ours.shape),
        ),
    ):
        assert estimate.mean == pytest.approx(statistic(*map(np.arange, sizes)))
        expected = scipy_interval(statistic, *sizes)
        assert (estimate.low, estimate.high) == pytest.approx(expected, abs=0.12 * estimate.margin)


@pytest.mark.parametrize("name", NAMES)
def test_a_short_form_of_a_reference_command_is_inside_the_track(name, gridwar, tmp_path):
    track = baselines.track(name)
    command = shlex.split(track.reference["recurrent-ppo"].commands[0])[1:]
    assert not gridwar(*command, "--steps", 1, "--out", tmp_path / "run.npz").code
    result = track.score(tmp_path / "run.npz", split="validation")["mine"]
    assert result.outside == [] and result.curves[0][0][0] == 256 * 32
    assert result.scores[0] < min(track.reference["recurrent-ppo"].scores)


def test_an_sb3_model_and_its_files_carry_their_record(tmp_path):
    track = replace(baselines.track("sensors"), budget=100)

    def reasons(envs, steps):
        model = PPO("MlpPolicy", envs, n_steps=13, batch_size=52, n_epochs=1).learn(steps)
        model.save(tmp_path / "model.zip")
        baselines.save_weights(model, envs, tmp_path / "model.npz")
        runs = {"live": model, "zip": tmp_path / "model.zip", "npz": tmp_path / "model.npz"}
        return [entry.outside for entry in track.score(runs, split="validation").values()]

    assert reasons(GridWarVecEnv(track.make_envs(4, 0)), 100) == [[], [], []]  # It takes 104.
    too_long = ["it trained for 156 steps, and the budget is 100"]
    assert reasons(GridWarVecEnv(track.make_envs(4, 0)), 150) == 3 * [too_long]
    benchmark = ["it trained with world='paper'"]
    assert reasons(make_vec_env("GridWar/Mission-v0", 4), 100) == [benchmark, [], benchmark]


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_the_references_can_be_made_again(algorithm, monkeypatch, tmp_path):
    small = replace(baselines.track("sensors"), budget=16_384)
    monkeypatch.setattr(baselines, "track", lambda name: small)
    monkeypatch.setattr(references, "_SEEDS", range(2))
    vars(small)["reference"] = {}
    monkeypatch.setattr(entry, "REFERENCE_FOLDER", tmp_path)
    references.main("sensors", algorithm)
    monkeypatch.setattr(entry, "REFERENCES", [algorithm])
    (made,) = entry.load_references("sensors", 1)
    assert np.shape(made.map_scores) == (2, 240) and all(made.curves)
    assert made.commands[1] == max(made.tuning, key=made.tuning.get).removesuffix("00")


def test_the_dqn_command_plays_the_duel_through_its_wrapper(monkeypatch, tmp_path, capsys):
    small = replace(baselines.track("duel"), budget=256)
    monkeypatch.setattr(baselines, "track", lambda name: small)
    monkeypatch.chdir(tmp_path)
    dqn.main("duel")
    assert capsys.readouterr().out.startswith("dqn-duel-0.zip scores ")
    with pytest.raises(ValueError, match="actions"):
        small.score("dqn-duel-0.zip")
