import json
import math
import re
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from support.networks import random_network

import baselines
from baselines.learned.network import load_network
from baselines.learned.policy import WEIGHTS_FOLDER, shipped_network
from gym_gridwar import Layout
from gym_gridwar.tanks import Outcome
from gym_gridwar.tanks.agent.sensors import SENSORS


def test_the_sensors_agent_solves_41_of_the_60_and_the_rule_table_27_as_the_leaderboard_says():
    results = baselines.evaluate(["ppo-sensors", "rbp"])
    assert [results.summary(name).solved.mean for name in ("ppo-sensors", "rbp")] == [41, 27]
    assert not baselines.make("ppo-sensors").privileged


def test_trained_is_only_a_tank():
    with pytest.raises(ValueError, match="trained needs the observation layout"):
        baselines.evaluate("trained")


@pytest.mark.parametrize(
    ("opponent", "rate"), [("corners", 0.984), ("fire", 0.932), ("walls", 0.994)]
)
def test_the_duel_agent_wins_as_often_as_the_manual_says(opponent, rate):
    tolerance = 3 * math.sqrt(rate * (1 - rate) / 100)  # Three standard errors, in 100 rounds.
    assert baselines.battle(["trained", opponent], seed=11).win_rate[0].mean >= rate - tolerance


def test_it_plays_through_env_step_and_as_an_opponent_of_a_batch():
    assert baselines.score("trained", "GridWar/Duel-v1", episodes=20).success.mean >= 0.95
    envs, outcomes = gym.make_vec("GridWar/Duel-v1", 8, opponent="trained"), np.zeros(8, int)
    envs.reset(seed=0)
    while not outcomes.all():
        info = envs.step(np.zeros((8, 5)))[4]
        # The points show a kill: a tank that idles would also die of inactivity.
        outcomes = np.where(outcomes, outcomes, info["outcome"] * (info["opponent_score"] > 100))
        assert info["tick"].max() < 1000
    assert (outcomes == Outcome.LOSS).all()


def test_it_comes_with_its_command_seed_and_curve():
    training = baselines.make("trained").training
    page = (Path(__file__).parents[3] / "docs/reference/baselines.md").read_text(encoding="utf-8")
    minutes = round(training["seconds"] / 60)
    millions = int(re.search(r"--steps (\d+)", training["command"])[1]) // 10**6
    assert re.search(rf"^\| `trained`[^|]*\|.*\| {millions} \| {minutes} \|$", page, re.MULTILINE)
    assert training["curve"][-1]["success"] > training["curve"][0]["success"] + 0.2


def test_it_needs_no_pytorch():
    code = "import sys, baselines; baselines.make('trained').act([0] * 48)"
    code += "; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_weight_file_reads_back_and_plays(tmp_path):
    network, path = random_network(29, (5, 5, 9, 5, 5), frame_skip=2), str(tmp_path / "net.npz")
    network.save(path)
    observations = np.random.default_rng(0).uniform(-1, 1, (6, 48)).astype(np.float32)
    assert (load_network(path).outputs(observations) == network.outputs(observations)).all()
    assert (
        baselines.make(path).predict(observations)[0][:, 2].tolist()
        == network.outputs(observations)[:, 10:19].argmax(1).tolist()
    )
    env = gym.make("GridWar/DuelMultiDiscrete-v1", max_ticks=6, frame_skip=2)
    assert baselines.score(path, env, episodes=1).steps.mean == 3
    with pytest.raises(ValueError, match="action space"):
        baselines.score(path, "GridWar/Duel-v1")
    with pytest.raises(ValueError, match="frame_skip=2, and this env has frame_skip=1"):
        baselines.score(path, "GridWar/DuelMultiDiscrete-v1")


def test_weights_for_another_layout_are_refused(tmp_path):
    path, shuffled = str(tmp_path / "net.npz"), Layout(dict(reversed(SENSORS.shapes.items())))
    random_network(layout=shuffled).save(path)
    for use in (
        lambda: baselines.score(path, "GridWar/Duel-v1"),
        lambda: baselines.evaluate(path),
        lambda: baselines.battle([path, "walls"]),
        lambda: baselines.export(path, tmp_path),
        lambda: baselines.make("trained").act(np.zeros(44)),
    ):
        with pytest.raises(ValueError, match="layout"):
            use()


def changed(arrays, **header):
    text = json.dumps(json.loads(arrays["header"].tobytes()) | header)
    return arrays | {"header": np.frombuffer(text.encode(), np.uint8)}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda arrays: changed(arrays, format=4), "newer"),
        (lambda arrays: changed(arrays, format=2, scaling=[[0], [1], 5]), "not for 48 inputs"),
        (lambda arrays: changed(arrays, format=2, scaling=[[0] * 48] * 2 + [5]), "scaling"),
        (lambda arrays: changed(arrays, format=2, masked=True), "masks"),
        (lambda arrays: changed(arrays, activations=["tanh", "gelu", "identity"]), "gelu"),
        (lambda arrays: changed(arrays, activations=["tanh", "relu"]), "weights_2"),
        (lambda arrays: changed(arrays, frame_skip="1; evil()"), "frame_skip"),
        (lambda arrays: changed(arrays, choices=[7]), "5 outputs for 7"),
        (lambda arrays: arrays | {"biases_1": np.zeros(3)}, "layer 1"),
        (lambda arrays: arrays | {"biases_1": np.full(12, np.nan)}, "NaN"),
        (lambda arrays: arrays | {"biases_1": np.array([print], object)}, "pickle"),
        (lambda arrays: {"other": np.zeros(1)}, "not a weight file"),
    ],
)
def test_a_bad_weight_file_is_refused_by_name(spoil, message, tmp_path):
    path = tmp_path / "net.npz"
    random_network().save(path)
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **spoil(arrays))
    with pytest.raises(ValueError, match=rf"net\.npz: .*{message}"):
        baselines.make("trained", weights=path)


def test_a_weight_file_with_a_byte_changed_is_refused_by_name(tmp_path):
    data, path = (WEIGHTS_FOLDER / "duel.npz").read_bytes(), tmp_path / "net.npz"
    for at in range(120, 3000, 7):
        path.write_bytes(data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
        try:
            layers = load_network(path).layers
        except ValueError as error:
            assert str(error).startswith(str(path))
        else:  # The byte was one that a zip file does not use.
            np.testing.assert_equal(layers, shipped_network("duel").layers)


def test_the_leaderboard_has_everyone_and_marks_the_privileged(gridwar, monkeypatch):
    monkeypatch.setattr("baselines.studies.leaderboard.OPPONENTS", ("walls",))
    few = {"mission": ["random", "optimal"], "tanks": ["trained"]}
    monkeypatch.setattr("baselines.studies.leaderboard.names", lambda game="mission": few[game])
    page = gridwar("leaderboard", "--seeds", 2, "--battles", 2, "--rounds", 1).out
    # Wilson's bound on none of 12 maps is 0.2425, and on none of 120 episodes 0.031.
    assert "| `optimal` | yes | 60.0 |  | 1.000 (0.757 to 1.000) | 0.000 |" in page
    assert "0.000 |\n| `random` | no | 0.0 (0.0 to 1.9)" in page
    assert page.index("`trained` | trained") < page.index("`walls` | built in")
