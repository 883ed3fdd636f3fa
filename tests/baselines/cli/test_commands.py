import json

import gymnasium as gym
import imageio_ffmpeg
import pytest
import typer
from PIL import Image
from support.worlds import drawn

import baselines
from baselines.cli import app
from baselines.mission.rbp import SHIPPED
from gym_gridwar.mission import load_worlds, save_worlds
from gym_gridwar.mission.maps import benchmark


@pytest.fixture
def lane(tmp_path):
    save_worlds(tmp_path / "lane.toml", [drawn("S..X")])
    return tmp_path / "lane.toml"


def test_evaluate_prints_a_row_for_each_baseline_that_fits_the_env(gridwar):
    run = gridwar("evaluate", "--world", "m15-1", "--seeds", 2)
    rows = {line.split()[0]: line.split()[1:] for line in run.out.splitlines()[:13] if line.strip()}
    assert set(baselines.names()) - {name.rstrip("*") for name in rows} == {"ppo-view"}
    assert rows["optimal*"] == ["5.0", "5.0", "100", "(56", "to", "100)", "5.0", "1.000", "0.000"]


@pytest.mark.parametrize(("game", "agent"), [("mission", "ppo-view"), ("escape", "ppo-escape")])
def test_evaluate_adds_the_agents_that_need_a_view_when_it_has_one(gridwar, game, agent):
    def policies(*flags):
        run = gridwar("evaluate", "--game", game, "--world", "m15-1a", "--json", *flags)
        return [episode["policy"] for episode in json.loads(run.out)]

    assert policies("--observation", "view") == baselines.names(game)
    assert policies() == [name for name in baselines.names(game) if name != agent]


def test_evaluate_json_holds_one_object_an_episode(gridwar, lane, tmp_path):
    out = tmp_path / "saved.json"
    run = gridwar("evaluate", "Optimal", "--world", lane, "--seed", 7, "--json", "--out", out)
    (episode,) = json.loads(run.out)
    assert episode.pop("seconds") > 0
    assert episode == {
        "policy": "optimal",
        "world": "lanea",
        "seed": 7,
        "outcome": "success",
        "time": 3,
        "fuel": 238,
        "resistance": 100,
        "actions": [0, 0, 0],
    }
    assert baselines.Results.load(out)[0].fuel == 238


def test_evaluate_takes_a_policy_from_the_working_folder(gridwar, lane, monkeypatch):
    (lane.parent / "my_agent.py").write_text("def spin(observation):\n    print(1)\n    return 1\n")
    monkeypatch.chdir(lane.parent)
    run = gridwar("evaluate", "my_agent:spin", "--world", "lane.toml", "--csv")
    assert run.out.splitlines()[1].startswith("my_agent:spin,lanea,0,withoutfuel,250,0,100,LLL")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("evaluate rpb", "unknown policy 'rpb'"),
        ("evaluate no_module:x", "cannot load the policy"),
        ("evaluate --world missing.toml", "missing.toml: cannot read"),
        ("evaluate rbp --set colour=1", "has the setting 'colour'"),
        ("evaluate --seed -1", "seed: found -1"),
        ("evaluate --out no/folder/r.json", "does not exist"),
        ("evaluate --out r.txt", ".json or .csv"),
        ("evaluate --jobs 0", "--jobs: found 0"),
        ("evaluate ep --set population=0", "population: found 0"),
        ("pareto --out x.gif", "use .png"),
        ("battle walls", "number of tanks: found 1"),
        ("battle walls fier", "unknown opponent 'fier'"),
        ("battle walls fire --field 50x50", "too small"),
        ("battle walls fire --rounds 0", "rounds: found 0"),
        ("check-trace missing.jsonl", "cannot read"),
        ("watch walls", "name its opponent too"),
        ("watch rbp --out x.avi", ".gif or .mp4"),
        ("battle walls fire --field 50", "write WIDTHxHEIGHT"),
        ("watch rbp --fps 0", "fps: found 0"),
        ("watch walls fire --static", "are for one mission policy"),
        ("play walls --level easy", "are for the vehicle"),
        ("leaderboard --plot x.png", "are for a --ladder"),
        ("bench env", "unknown part 'env'"),
        ("watch rbp", "there is no display"),
        ("worlds generate --size 2", "size: found 2"),
        ("reproduce tanks --opponent wals", "unknown opponent 'wals'"),
        ("reproduce planners --generations 0", "generations: found 0"),
        ("worlds show m15-1a --out x.gif", "end the name in .png"),
        ("learn-rules --maps 0", "maps: found 0"),
    ],
)
def test_bad_input_gives_one_line_and_a_failing_exit(
    gridwar, arguments, complaint, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    run = gridwar(*arguments.split())
    assert (run.code, run.out, run.err.count("\n")) == (1, "", 1)
    assert complaint in run.err


def test_check_goes_on_past_a_wrong_file_and_fails_on_an_unsolvable_one(gridwar, lane, tmp_path):
    save_worlds(tmp_path / "moat.toml", [drawn("S~X")])
    (tmp_path / "bad.toml").write_text("format = 1")
    assert gridwar("worlds", "check", lane).code == 0
    assert gridwar("worlds", "check", tmp_path / "moat.toml").code == 1
    run = gridwar("worlds", "check", tmp_path / "bad.toml", lane)
    assert (run.code, run.out) == (1, "lanea: solvable: time 3, fuel left 238, resistance 100\n")
    assert "bad.toml, top level: the key 'map' is missing" in run.err


def test_worlds_are_listed_and_shown(gridwar, lane, tmp_path):
    assert "m50-4e" in gridwar("worlds").out
    assert json.loads(gridwar("worlds", "list", lane, "--json").out)[0]["target"] == [0, 3]
    assert "▶ . . X" in gridwar("worlds", "show", lane).out
    gridwar("worlds", "show", "m15-1a", "--out", tmp_path / "w.png")
    with Image.open(tmp_path / "w.png") as picture:
        assert picture.size == (600, 672)


def test_generate_rewrites_the_bundled_worlds_and_spares_other_files(gridwar, tmp_path):
    assert gridwar("worlds", "generate", "--out", tmp_path).code == 0
    written = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert written == {path.name: path.read_bytes() for path in benchmark.FOLDER.glob("*.toml")}
    mine = tmp_path / "m15-1.toml"
    assert "--force" in gridwar("worlds", "generate", "--size", 12, "--out", mine).err
    assert mine.read_bytes() == written[mine.name]
    gridwar("worlds", "generate", "--size", 12, "--cases", 2, "--out", mine, "--force")
    assert [world.size for world in load_worlds(mine)] == [12, 12]


def test_watch_records_every_step(gridwar, lane, tmp_path):
    for name in ("x.gif", "x.mp4"):
        run = gridwar("watch", "optimal", "--world", lane, "--out", tmp_path / name, "--fps", 2)
        assert run.out.startswith("optimal on lanea: success")
    with Image.open(tmp_path / "x.gif") as animation:
        assert animation.n_frames == 4
    assert imageio_ffmpeg.count_frames_and_secs(str(tmp_path / "x.mp4"))[0] == 4 + 3
    assert "+ + + ▶" in gridwar("watch", "optimal", "--world", lane, "--terminal").out


def test_watch_saves_the_last_frame_of_a_battle(gridwar, tmp_path):
    run = gridwar("watch", "fire", "sittingduck", "--field", "500x400", "--out", tmp_path / "x.png")
    with Image.open(tmp_path / "x.png") as picture:
        assert "fire" in run.out and picture.width > picture.height


def test_learned_rules_can_be_evaluated(gridwar, tmp_path):
    def episodes(*flags):
        return json.loads(gridwar("evaluate", "rbp", "--json", *flags).out)

    rules = tmp_path / "rules.json"
    run = gridwar("learn-rules", "--maps", 2, "--generations", 100, "--out", rules)
    training = gym.make("GridWar/MissionRandom-v0", maps=2)
    solved = baselines.evaluate(baselines.make("rbp", rules=rules), training).summary().solved.mean
    assert f"The rules solve {solved / 24:.1%} of their training worlds" in run.out

    learned = episodes("--world", "m15", "--set", f"rules={rules}")
    env = gym.make("GridWar/Mission-v0", world="m15")
    expected = baselines.evaluate(baselines.make("rbp", rules=rules), env)
    assert [e["actions"] for e in learned] == [[*e.actions] for e in expected]
    assert [e["actions"] for e in learned] != [e["actions"] for e in episodes("--world", "m15")]


def test_learn_rules_has_the_defaults_of_the_table_that_ships():
    flags = typer.main.get_command(app).commands["learn-rules"].params
    shipped = json.loads(SHIPPED.read_text())["learned_with"]
    assert {flag.name: flag.default for flag in flags if flag.name != "out"} == shipped


def test_the_functions_behind_the_worlds_command_take_python_values(tmp_path):
    (path,) = baselines.write_worlds(str(tmp_path), 12, seed=3, cases=1, difficulty={"enemies": 0})
    assert path == tmp_path / "g12-3.toml" and not load_worlds(path)[0].scenario.enemies
    assert baselines.check_world(path)[0]
    is_solvable, verdict = baselines.check_world(drawn("S~X"))
    assert not is_solvable and verdict.startswith("unsolvable for its terrain")


def test_one_name_is_one_tank_and_not_a_list_of_letters():
    with pytest.raises(ValueError, match="number of tanks: found 1"):
        baselines.watch_battle("walls", terminal=True)
