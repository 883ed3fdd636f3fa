"""Jars and installations as people have them, robots that fail, and the ladder."""

import json
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import pytest
from PIL import Image
from support.robocode import classes, jar, needs_robocode

import baselines
from baselines.robocode.rumble import SAMPLE, approximate_rank
from gym_gridwar.tanks.robocode.installation import find_installation

pytestmark = needs_robocode
TEAM = {"mine/Pair.team": "team.members=mine.Idle 1.0,mine.Idle 1.0\nrobocode.version=1.9\n"}


def fight(*players, **options):
    sizes = {"battles": 1, "rounds": 1, "field": (400, 400)}
    return baselines.battle(players, engine="robocode", **sizes | options)


def test_ordinary_jars_play_with_no_trouble(tmp_path):
    jars = [
        jar(tmp_path / "dates.jar", "Dater"),
        jar(tmp_path / "words.jar", "Boaster"),
        jar(tmp_path / "indented, é.JAR", "Idle", indent="  "),
        jar(tmp_path / "newer.jar", "Idle", version="2.0"),
        jar(tmp_path / "rebuilt.jar", "Idle", more={"notes.txt": "of the same version"}),
        jar(tmp_path / "mine.Other_1.0.jar", "Crasher", "Other", "Greedy"),
        jar(tmp_path / "saves.jar", "Hoarder"),
    ]
    results = fight("trackfire", *jars, jars[0], battles=2, rounds=2)
    assert results.troubles == [[]] * 9 and results.win_rate[0].mean == 1


@pytest.mark.parametrize(
    ("robot", "trouble"),
    [
        ("Crasher", "crashed in 2 rounds: java.lang.IllegalStateException: boom"),
        ("Quitter", "crashed in 2 rounds: java.lang.IllegalStateException: at once"),
        ("Greedy", "was disabled in 2 rounds"),
        ("Writer", "was disabled in 2 rounds: Preventing mine.Writer 1.0 from access"),
        ("Napper", "skipped turns in 2 rounds"),
        ("Sleeper", "hung in 2 rounds"),
        ("Spinner", "hung in 2 rounds"),
    ],
)
def test_a_robot_that_fails_is_reported_and_the_battles_go_on(robot, trouble, tmp_path):
    with pytest.warns(UserWarning, match=f"in Robocode, mine.{robot} 1.0 "):
        results = fight("veteran", jar(tmp_path / "x.jar", robot), battles=2)
    assert results.troubles[0] == [] and results.troubles[1][-1].startswith(trouble)
    assert (results.win_rate[0].mean, results.score_share[0].mean) == (1, 1)


def test_a_seed_fixes_a_robots_randomness(tmp_path):
    gambler = jar(tmp_path / "x.jar", "Gambler")
    ticks = [fight("veteran", gambler, rounds=3, seed=seed).mean_ticks for seed in (1, 1, 2)]
    assert ticks[0] == ticks[1] != ticks[2]


def test_a_jar_that_cannot_play_gives_one_line_with_the_cause(gridwar, tmp_path):
    whole = jar(tmp_path / "whole.jar", "Idle").read_bytes()
    (tmp_path / "cut.jar").write_bytes(whole[:-30])
    (tmp_path / "changed.jar").write_bytes(whole.replace(b"execute", b"exekute"))
    junk = {"mine/X.class": "junk", "mine/X.properties": "robot.classname=mine.X"}
    for path, cause in (
        (tmp_path / "absent.jar", "No such file"),
        (tmp_path / "cut.jar", "damaged"),
        (tmp_path / "changed.jar", "damaged"),
        (jar(tmp_path / "junk.jar", more=junk), "cannot load a robot from it"),
        (jar(tmp_path / "two.jar", "Idle", "Other"), "2 robots (mine.Idle, mine.Other); name the"),
        (jar(tmp_path / "mine.Pair_1.0.jar", "Idle", more=TEAM), "it is a team"),
    ):
        run = gridwar("battle", "walls", path, "--engine", "robocode")
        assert (run.code, run.out, run.err.count("\n")) == (1, "", 1)
        assert path.name in run.err and cause in run.err


def test_a_robot_that_cannot_load_is_told_what_to_change(tmp_path):
    code, properties = classes()["Idle"], "robot.classname=mine.Idle"
    for_java_25 = code[:7] + bytes([69]) + code[8:]  # Java 8's class files have version 52.
    contents = {
        "newer": {"mine/Idle.class": for_java_25, "mine/Idle.properties": properties},
        "bare": {"mine/Idle.class": code},
        "nested": {"bin/mine/Idle.class": code, "bin/mine/Idle.properties": properties},
        "source": {"mine/Idle.java": "", "mine/Idle.properties": properties},
    }
    for name, files in contents.items():
        jar(tmp_path / f"{name}.jar", more=files)
    for robot in ("Abstract", "Hidden", "Unborn"):
        jar(tmp_path / f"{robot}.jar", robot)
    causes = {
        "newer": f"compiled for Java 25, and Robocode runs on Java {find_installation().java}",
        "bare": "mine/Idle.properties with the line robot.classname=mine.Idle",
        "nested": "bin/mine/Idle.class must be at mine/Idle.class",
        "source": "no .class file",
        "Abstract": "must extend a robot class, and not be abstract",
        "Hidden": "class must be public",
        "Unborn": 'NumberFormatException: For input string: "big"',
    }
    jar(tmp_path / "sound.jar", "Idle")
    results = baselines.ladder("veteran", tmp_path, rounds=1)
    assert [*results.against] == ["sound"] and results.failed.keys() == causes.keys()
    for name, cause in causes.items():
        assert cause in results.failed[name]


def test_a_robot_that_is_not_packed_is_told_to_use_a_jar(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("bin", "veteran"):
        Path(folder).mkdir()
    for robot in ("bin", "Idle.class", {"mine": Path("Idle.java")}):
        with pytest.raises(ValueError, match="must be in a jar"):
            fight("veteran", robot)
    with pytest.raises(ValueError, match="must be in a jar"):
        baselines.ladder("veteran", "bin")


def test_a_robot_that_breaks_down_in_most_rounds_is_left_out_of_the_aps(tmp_path):
    for robot in ("Idle", "Quitter", "Spinner", "Stumbler", "Writer"):
        jar(tmp_path / f"{robot}.jar", robot)
    results = baselines.ladder("sittingduck", tmp_path, rounds=2)
    # Two idle tanks drain at the same tick and tie. The duck outlasts only a robot that fails.
    assert results.against["Idle"].mean == 50 < results.against["Stumbler"].mean
    assert results.aps.mean == pytest.approx((50 + results.against["Stumbler"].mean) / 2)
    assert results.troubles == {
        "Stumbler": ["crashed in 1 round: java.lang.IllegalStateException: once"]
    }
    assert [*results.failed] == ["Quitter", "Spinner", "Writer"]
    assert "Quitter: it crashed in 2 rounds" in results.failed["Quitter"]
    with pytest.raises(ValueError, match="Quitter: it crashed"):
        baselines.ladder("sittingduck", tmp_path / "Quitter.jar", rounds=2)


@pytest.mark.filterwarnings("ignore:in Robocode")
def test_a_round_robin_leaves_out_the_pairings_against_a_broken_robot(tmp_path):
    players = {name: jar(tmp_path / f"{name}.jar", name) for name in ("Idle", "Other", "Quitter")}
    sizes = {"engine": "robocode", "battles": 1, "rounds": 1}
    *idle, last = baselines.round_robin(players, **sizes)
    assert [(tank.aps.mean, [*tank.failed]) for tank in idle] == [(50, ["Quitter"])] * 2
    assert (last.name, last.aps.mean, last.failed) == ("Quitter", 0, {})
    del players["Other"]
    with pytest.raises(ValueError, match="Idle has no opponent that can play: Quitter crashed"):
        baselines.round_robin(players, **sizes)


def test_an_installation_is_taken_from_robocode_home(tmp_path, monkeypatch):
    system, libs = find_installation(), tmp_path / "my Robocode" / "libs"
    monkeypatch.setenv("ROBOCODE_HOME", str(libs.parent))
    with pytest.raises(ValueError, match=r"ROBOCODE_HOME: .* has no libs/robocode\.jar"):
        fight("veteran", "walls")
    libs.mkdir(parents=True)
    for path in Path(system.class_path.split(":")[0]).parent.glob("*.jar"):
        if path.name.startswith(("robocode", "picocontainer", "codesize")):
            with ZipFile(path) as packaged, ZipFile(libs / path.name, "w") as copy:
                # Debian's manifests lead back to its own folder.
                for name in set(packaged.namelist()) - {"META-INF/MANIFEST.MF"}:
                    copy.writestr(name, packaged.read(name))
    assert fight("veteran", jar(tmp_path / "x.jar", "Idle")).win_rate[0].mean == 1
    with pytest.raises(ValueError, match="walls: this installation of Robocode has no such sample"):
        fight("veteran", "walls")
    assert [path.name for path in libs.parent.iterdir()] == ["libs"]


@pytest.mark.parametrize(
    ("version", "cause"),
    [("25.0.1", "25, which has no security"), ("1.8.0_472", "8, which is too old")],
)
def test_a_jdk_that_cannot_run_it_is_named(version, cause, gridwar, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("java", "javac"):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("ROBOCODE_JDK", str(tmp_path))
    run = gridwar("battle", "walls", "fire", "--engine", "robocode")
    assert run.code == 1 and f"the JDK in {tmp_path} is Java {cause}" in run.err


def test_a_ladder_keeps_its_other_results_and_resumes(gridwar, tmp_path):
    (jars := tmp_path / "jars").mkdir()
    for robot in ("Idle", "Crasher", "Stumbler"):
        jar(jars / f"{robot}.jar", robot)
    jar(jars / "$x_[b]team.jar", "Idle", more=TEAM)
    (jars / "cut.jar").write_text("PK")
    (jars / "._Idle.jar").write_text("")
    command = "ladder", "sittingduck", jars, "--rounds", 2, "--out", tmp_path / "out"
    report = json.loads((run := gridwar(*command, "--json", "--jobs", 2)).out)
    assert report["against"].keys() == {"Idle", "Stumbler"} and report["against"]["Idle"] == 50
    low, high = report["aps_interval"]
    stumbler = report["against"]["Stumbler"]
    assert report["aps"] == pytest.approx((50 + stumbler) / 2) and low < report["aps"] <= high
    assert report["rank"] is None
    assert [*report["troubles"]] == ["Stumbler"]
    assert {*report["failed"]} == {"cut", "$x_[b]team", "Crasher"}
    assert run.code == 0 and run.err.count("left out") == 3
    with Image.open(tmp_path / "out" / "ladder.png") as plot:
        assert plot.width > 600

    journal = (tmp_path / "out" / "ladder.journal").read_text()
    jar(jars / "cut.jar", "Other")
    table = gridwar(*command).out
    assert f"APS {(50 + 50 + stumbler) / 3:.1f}" in table and "once" in table
    assert "against 3 robots, with 2 left out" in table
    added = (tmp_path / "out" / "ladder.journal").read_text().removeprefix(journal).splitlines()
    assert [json.loads(line)["name"] for line in added] == ["cut"]
    assert "other tank" in gridwar("ladder", "walls", *command[2:]).err


@pytest.mark.parametrize("has_probe", [True, False])
def test_a_ladder_does_not_give_an_edited_tank_its_old_results(has_probe, tmp_path):
    def tank(power):
        return {"mine": lambda observation: [0, 0, 0.1, 1, power]}

    idle, journal = jar(tmp_path / "idle.jar", "Idle"), tmp_path / "journal"
    first = baselines.ladder(tank(1), idle, rounds=2, journal=journal)
    if not has_probe:  # Version 0.1.0 stored none.
        header, *entries = journal.read_text().splitlines(keepends=True)
        header = {key: value for key, value in json.loads(header).items() if key != "probe"}
        journal.write_text("".join([json.dumps(header), "\n", *entries]))
    stored = journal.read_text()
    with pytest.raises(ValueError, match="changed"):
        baselines.ladder(tank(0), idle, rounds=2, journal=journal)
    assert journal.read_text() == stored
    assert baselines.ladder(tank(1), idle, rounds=2, journal=journal) == first
    assert journal.read_text().count("\n") == 2


def test_robocodes_own_time_limit_is_stricter_and_is_a_setting_of_the_run(gridwar, tmp_path):
    # The robot takes 30 ms for some turns, and Robocode allows a few.
    slow = jar(tmp_path / "slow.jar", "Ponderer")
    command = "ladder", "sittingduck", slow, "--rounds", 1, "--out", tmp_path / "out"
    report = json.loads(gridwar(*command, "--time-limit", "--json").out)
    assert report["time_limit"] and report["troubles"] == {"slow": ["skipped turns in 1 round"]}
    assert "other time_limit" in gridwar(*command).err


def test_a_ladder_reuses_no_finished_folder_that_was_not_named(tmp_path):
    idle, parent = jar(tmp_path / "idle.jar", "Idle"), tmp_path / "ladder"
    first, second = (baselines.ladder("fire", idle, rounds=1, out_parent=parent) for _ in range(2))
    assert {*parent.iterdir()} == {first.folder, second.folder} and first.folder != second.folder
    (tmp_path / "ladder.png").write_text("my own figure")
    with pytest.raises(ValueError, match=r"ladder\.png: the run would replace this file"):
        baselines.ladder("fire", idle, rounds=1, out=tmp_path)
    assert (tmp_path / "ladder.png").read_text() == "my own figure"


def test_a_rank_is_given_only_against_the_whole_sample():
    # RoboRumble's 100th and 800th robots.
    assert [approximate_rank(aps, SAMPLE) for aps in (99, 77.4, 43.21, 0)] == [1, 100, 800, 1222]
    assert approximate_rank(50, [*SAMPLE][1:]) is None


def test_the_leaderboard_shows_sparring_beside_the_ladder(gridwar, tmp_path, monkeypatch):
    monkeypatch.setattr("baselines.studies.leaderboard.OPPONENTS", ("sittingduck", "veteran"))
    monkeypatch.setattr("baselines.studies.leaderboard.names", lambda game=0: ["random"])
    monkeypatch.setattr("baselines.studies.sparring.ROUNDS", 2)
    monkeypatch.setattr("baselines.studies.leaderboard.ladder", partial(baselines.ladder, rounds=2))
    jar(tmp_path / "x.jar", "Stumbler")
    sizes = "--seeds", 1, "--battles", 1, "--rounds", 1
    page = gridwar("leaderboard", *sizes, "--ladder", tmp_path, "--plot", tmp_path / "p.png").out
    rows = {row[1]: row for line in page.splitlines() if len(row := line.split("|")) == 9}
    sparring = [float(rows[f" `{name}` "][5].split()[0]) for name in ("sittingduck", "veteran")]
    assert sparring[0] < 10 < 35 < sparring[1] and rows[" `veteran` "][6].startswith(" 100.0")
    assert "Of the ladders' 4 battles, 4 had" in page and (tmp_path / "p.png").exists()


def test_discoveries_meet_a_real_robot(gridwar, tmp_path):
    command = "reproduce", "tanks", "--seeds", 1, "--generations", 1, "--fresh-rounds", 2
    command += "--robot", jar(tmp_path / "x.jar", "Crasher"), "--out", tmp_path, "--opponent"
    assert "add that opponent" in gridwar(*command, "fire").err
    with pytest.warns(UserWarning, match="crashed"):
        real = json.loads(gridwar(*command, "veteran", "--json").out)["robot"]
    assert real["win_rate"]["mean"] == 1 and real["still_win"] == real["discovered"]
