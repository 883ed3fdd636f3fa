"""Exported robots, in real Robocode."""

import json
import shutil
import subprocess
import zipfile
from contextlib import closing
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from support.networks import random_network
from support.robocode import jar, needs_robocode

import baselines
from baselines.learned.network import InputScaling
from baselines.learned.policy import NetworkPolicy, shipped_network
from baselines.robocode.aids_source import LAYOUTS
from baselines.robocode.export import find_jdk, java_source
from gym_gridwar.tanks.agent.controls import RELATIVE_LEVELS, Controls
from gym_gridwar.tanks.agent.views import FORECAST_SHAPES, WAVE_SHAPES
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode.installation import compile_java, find_installation
from gym_gridwar.tanks.robocode.roster import RobocodeRoster

STARTS = [(200.0, 150.0, 0.5), (600.0, 400.0, 2.0), (100.0, 500.0, 4.0)]
PARTS = {"waves": WAVE_SHAPES, "forecasts": FORECAST_SHAPES}
SCALING = InputScaling(np.linspace(-0.3, 0.2, 48).tolist(), np.geomspace(0.1, 2, 48).tolist(), 2.5)
PROBE = """package gridwar;
import java.io.*;
import java.util.Arrays;
public class Probe extends Subject {
    protected double[] decide(float[] observation) {
        double[] action = super.decide(observation);
        String path = getDataFile("steps").getPath();
        String text = "[" + Arrays.toString(observation) + "," + Arrays.toString(action) + "]\\n";
        try (Writer log = new robocode.RobocodeFileWriter(path, true)) {
            log.write(text.replace(" ", "").replace("0.0,", "0,"));
        } catch (IOException error) {
            throw new Error(error);
        }
        return action;
    }
}"""


def shipped(name, samples=False):
    return lambda: replace(shipped_network(name), samples=samples)


def untrained(kind):
    return lambda: random_network(layout=LAYOUTS[kind], lock_radar=True, frame_skip=2)


def steps_in_robocode(network, opponents, folder):
    """Return the robot's observations and actions in one round, up to its quota of 200 kB."""
    (folder / "Subject.java").write_text(java_source(network, "gridwar", "Subject"))
    (folder / "Probe.java").write_text(PROBE)
    compile_java(find_jdk(), [*folder.glob("*.java")], folder)
    files = {f"gridwar/{file.name}": file.read_bytes() for file in folder.glob("gridwar/*")}
    files["gridwar/Probe.properties"] = "robot.classname=gridwar.Probe\nrobocode.version=1.9"
    seats, field = [jar(folder / "probe.jar", more=files), *opponents], Field(1 + len(opponents))
    with closing(RobocodeRoster(seats, field, 1, warns=False)) as roster:
        match = Match(roster, field, 1, 0)
        match.next_round(STARTS[: len(seats)])
        match.tick(250)
        (log,) = roster._link.open()._home.rglob("steps")
        return [*map(json.loads, log.read_text().splitlines()[:-1])]


@needs_robocode
@pytest.mark.parametrize(
    ("make_network", "actions", "opponents"),
    [
        (lambda: shipped_network("duel"), "continuous", ["Walls"]),
        (random_network, "continuous", ["Corners", "Fire"]),
        (lambda: random_network(scaling=SCALING), "continuous", ["Fire"]),
        (lambda: random_network(378, (378,), lock_radar=True), "discrete", ["Fire"]),
        (lambda: random_network(29, (5, 5, 9, 5, 5), frame_skip=3), "multidiscrete", ["Walls"]),
    ],
)
def test_the_robot_observes_and_acts_in_robocode_as_the_policy_does_here(
    make_network, actions, opponents, tmp_path
):
    network = make_network()
    network.save(tmp_path / "net.npz")
    policy, real_steps = (
        baselines.make(str(tmp_path / "net.npz")),
        steps_in_robocode(network, opponents, tmp_path),
    )
    options = {"lock_radar": network.lock_radar, "frame_skip": network.frame_skip}
    env = gym.make("GridWar/Melee-v1", opponents=opponents, observation="sensors", **options)
    observation, _ = env.reset(seed=0, options={"starts": STARTS[: 1 + len(opponents)]})
    compared = []
    for real_observation, action in real_steps:
        assert observation == pytest.approx(real_observation, abs=1e-4)
        expected = Controls(actions).decode("action", policy.act(np.float32(real_observation)))
        assert expected == pytest.approx(action, abs=1e-4)
        compared.append(observation)
        observation, _, terminated, *_ = env.step(
            action
        )  # The real action, so that rounding cannot add up.
        # Which tank rams first is random in each engine, so the two may diverge there.
        if terminated or observation[env.observation_layout["hit_robot"]][0]:
            break
    parts = env.observation_layout.split(compared)
    assert len(compared) > 40 and parts["scanned"].any() and parts["bullets_in_flight"].any()


@needs_robocode
@pytest.mark.parametrize(
    ("make_network", "kind", "actions", "opponents"),
    [
        (shipped("ppo-waves"), "waves", "relative", ["Walls"]),
        (shipped("ppo-waves", samples=True), "waves", "relative", ["SpinBot"]),
        (shipped("ppo-waves"), "waves", "relative", ["Walls", "SpinBot"]),
        (untrained("waves"), "waves", "continuous", ["TrackFire"]),
        (shipped("ppo-duel"), "forecasts", "relative", ["Walls"]),
        (shipped("ppo-duel"), "forecasts", "relative", ["Walls", "SpinBot"]),
        (untrained("forecasts"), "forecasts", "continuous", ["TrackFire"]),
    ],
)
def test_the_robot_keeps_the_same_statistics(make_network, kind, actions, opponents, tmp_path):
    # The forecasts round features to bytes, and the last bit of a sine may decide such a rounding.
    layout, tolerance = LAYOUTS[kind], 1e-2 if kind == "forecasts" else 1e-4
    network, controls = make_network(), Controls(actions)
    real_steps = steps_in_robocode(network, opponents, tmp_path)
    options = {"lock_radar": network.lock_radar, "frame_skip": network.frame_skip}
    env = gym.make(
        "GridWar/Melee-v1", opponents=opponents, observation=kind, actions=actions, **options
    )
    observation, _ = env.reset(seed=0, options={"starts": STARTS[: 1 + len(opponents)]})
    policy, compared, is_greedy = NetworkPolicy(replace(network, samples=False), "best"), [], []
    for real_observation, action in real_steps:
        # Whether two bullets meet may depend on their order, which each engine shuffles.
        if real_observation[layout["own_bullets"]][1] or observation[layout["own_bullets"]][1]:
            break
        assert observation == pytest.approx(real_observation, abs=tolerance)
        expected = controls.decode("action", policy.act(np.float32(real_observation)))
        is_greedy.append(expected == pytest.approx(action, abs=1e-4))
        compared.append(observation)
        if actions == "relative":
            action = [
                levels.index(value)
                for levels, value in zip(RELATIVE_LEVELS, action[:4], strict=True)
            ]
        observation, _, terminated, *_ = env.step(action)
        if terminated or observation[layout["hit_robot"]][0]:
            break
    assert all(is_greedy) != network.samples
    if not network.samples:  # Only a greedy policy plays the same round each time.
        assert len(compared) > 40
        assert all(layout.split(compared)[part].any() for part in PARTS[kind])


@needs_robocode
def test_the_exported_jar_beats_walls_in_the_real_engine(gridwar, tmp_path):
    source, jar_path = gridwar(
        "export", "trained", "--name", "mine.Ace", "--out", tmp_path
    ).out.split()
    assert "mine/Ace.class" in zipfile.ZipFile(jar_path).namelist() and source.endswith("Ace.java")
    arguments = "--engine", "robocode", "--battles", 2, "--rounds", 5, "--json"
    report = json.loads(gridwar("battle", "walls", jar_path, *arguments).out)
    assert (
        report["rounds"] == 10 and report["win_rate"][1] >= 0.8 and report["score_share"][1] > 0.6
    )


@needs_robocode
@pytest.mark.skipif(not shutil.which("ecj"), reason="needs Eclipse's compiler")
@pytest.mark.parametrize(
    "policy", [NetworkPolicy(random_network(scaling=SCALING), "scaled"), "ppo-duel", "ppo-waves"]
)
def test_the_source_passes_the_compiler_of_newer_robocodes(policy, tmp_path):
    source = baselines.export(policy, tmp_path).source
    command = [
        "ecj",
        "-source",
        "1.5",
        "-cp",
        find_installation().class_path,
        "-d",
        tmp_path,
        source,
    ]
    subprocess.run(command, check=True)
    assert (tmp_path / "gridwar" / "Trained.class").exists()


def test_without_robocode_it_writes_the_source_and_battle_says_what_to_install(
    gridwar, tmp_path, monkeypatch
):
    monkeypatch.setenv("ROBOCODE_JDK", str(tmp_path))
    assert "apt-get install" in gridwar("export", "trained", "--out", tmp_path).out
    assert [path.name for path in tmp_path.iterdir()] == ["Trained.java"]
    assert "apt-get install" in gridwar("battle", "trained", "walls", "--engine", "robocode").err


@pytest.mark.parametrize(
    "name",
    [
        "A{}",
        "a b",
        "-d",
        "../Up",
        "9Lives",
        "",
        "Tank\n",
        "T\u00e4nk",
        "class",
        "Math",
        "java.Mine",
        "robocode_rl.Tank",
        "Robocode.Tank",
        "x" * 33,
    ],
)
def test_a_name_that_java_cannot_take_is_refused_before_anything_is_written(name, tmp_path):
    with pytest.raises(ValueError, match=r"^name: "):
        baselines.export("trained", tmp_path / "out", name=name)
    assert not list(tmp_path.iterdir())


def test_it_names_what_it_cannot_translate(tmp_path):
    state = gym.make("GridWar/Duel-v1", observation="state").observation_layout
    for policy, message in (
        (NetworkPolicy(random_network(layout=state), "state"), "full state"),
        ("ppo-sensors", "not a Duel's"),
        (NetworkPolicy(random_network(4), "four outputs"), "its actions"),
        (NetworkPolicy(random_network(memory=4), "gru"), "recurrent"),
        ("veteran", "'veteran' to Java"),
    ):
        with pytest.raises(ValueError, match=message):
            baselines.export(policy, tmp_path)
