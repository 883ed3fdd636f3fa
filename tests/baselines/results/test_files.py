"""Results files as evaluations write them and as spreadsheets leave them."""

from dataclasses import replace

import gymnasium as gym
import pytest
from support.worlds import MISSION, drawn

import baselines
from baselines.results.files import saved_episodes
from gym_gridwar.mission import save_worlds

HEADER = "policy,world,seed,outcome,time,fuel,resistance,actions"
ROW = "mine,lane,3,success,4,1200,100,LRFF"


def read(tmp_path, text):
    (path := tmp_path / "r.csv").write_text(text)
    return saved_episodes(path)


@pytest.mark.parametrize(
    "text",
    [
        f"My results, by policy\n\n{HEADER}\n{ROW}\n",
        f"[draft]\n{HEADER}\n{ROW}\n,,,\n",
        f"sep=;\n{HEADER}\n{ROW}".replace(",", ";"),
        f"{HEADER.upper()}\n{ROW}".replace(",", "\t"),
        f"{HEADER.title()},Won\nmine, lane ,3,Success,4.0,1200.00,100,lrff,TRUE",
        f"{HEADER.replace(',', ';')}\nmine;lane;3,0;success;4,00;1200;100;LRFF",
    ],
)
def test_a_csv_from_a_spreadsheet_has_the_same_episode(tmp_path, text):
    (episode,) = read(tmp_path, text)
    fields = [getattr(episode, name) for name in HEADER.split(",")]
    assert fields == ["mine", "lane", 3, "success", 4, 1200, 100, (1, 2, 0, 0)]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("1200", "1.200", "line 2, fuel: found '1.200'; use a whole number"),
        (",3,", ",1.2E+11,", "line 2, seed: found '1.2E"),
        ("LRFF", "LRXF", "line 2, actions: found 'LRXF'; use the letters"),
        (",100,LRFF", "", "line 2, resistance: found ''"),
        ("fuel", "petrol", "line 1: the header has 0 columns called fuel"),
        ("actions", "actions,Time", "line 1: the header has 2 columns called time"),
        ("success", "won", "outcome: found 'won'; .*timeout"),
        (HEADER, "", "has no CSV header with the columns policy, world"),
    ],
)
def test_a_csv_that_cannot_be_read_names_the_cause(tmp_path, old, new, problem):
    with pytest.raises(ValueError, match=problem):
        read(tmp_path, f"{HEADER}\n{ROW}".replace(old, new))


def test_a_hunts_pace_may_have_a_decimal_comma(tmp_path):
    results = baselines.evaluate("rbp", gym.make("GridWar/Escape-v0", world="m15-1a"))
    (episode,) = read(tmp_path, results.to_csv().replace(",", ";").replace(".", ","))
    assert 0 < episode.enemy_pace == results[0].enemy_pace < 1


@pytest.mark.parametrize("name", ["-a", "+a", "=a", "@a", "'a", "'=a", "''-a", 'a,"b";é'])
def test_a_name_survives_the_csv(tmp_path, name):
    (played,) = baselines.evaluate("optimal", gym.make(MISSION, world=drawn("SX")))
    long = replace(played, policy=name, world=name, actions=(1,) * 200_000)
    text = baselines.Results([long]).to_csv()
    (episode,) = read(tmp_path, text)
    assert (episode.policy, episode.world, episode.actions) == (name, name, long.actions)
    assert text.splitlines()[1][0] not in "=+-@"


def test_a_journal_tells_worlds_of_one_name_apart(tmp_path):
    env = gym.make(MISSION, world=[drawn("SX"), drawn("S.X")])
    baselines.evaluate("optimal", env, journal=tmp_path / "j")
    episodes = saved_episodes(tmp_path / "j")
    assert [(episode.world, episode.time) for episode in episodes] == [("drawn", 1), ("drawn#2", 2)]


def test_only_an_unfinished_last_line_of_a_journal_is_left_out(tmp_path):
    baselines.evaluate("rbp", gym.make(MISSION, world="m15-1"), journal=(path := tmp_path / "j"))
    path.write_text(cut := path.read_text()[:-9])
    assert len(saved_episodes(path)) == 4
    path.write_text(f"{cut}\n")
    with pytest.raises(ValueError, match="damaged"):
        saved_episodes(path)
    with pytest.raises(ValueError, match="a journal, it lacks the worlds"):
        baselines.Results.load(path)


def test_an_edited_outcome_is_not_counted_as_a_failure(tmp_path):
    baselines.evaluate("optimal", gym.make(MISSION, world="m15-1a")).save(
        path := tmp_path / "r.json"
    )
    path.write_text(path.read_text().replace("success", "Success"))
    with pytest.raises(ValueError, match=r"episodes\[0\], outcome: found 'Success'"):
        baselines.Results.load(path)


@pytest.mark.parametrize("flag", ["--journal", "--world", "--set"])
@pytest.mark.parametrize(("output", "name"), [("--out", "a.json"), ("--plot", "a.png")])
def test_an_output_never_replaces_what_the_run_reads(gridwar, tmp_path, flag, output, name):
    save_worlds(tmp_path / "a.toml", [drawn("SX")])
    before = (path := (tmp_path / "a.toml").rename(tmp_path / name)).read_bytes()
    value = f"rules={path}" if flag == "--set" else path
    run = gridwar("evaluate", "rbp", flag, value, output, path)
    assert run.code == 1 and f"{output} would replace" in run.err and path.read_bytes() == before
