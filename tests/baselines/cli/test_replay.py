import re
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from support.worlds import MISSION, drawn, sentry

import baselines
from gym_gridwar.mission import Enemy, pareto_front, save_worlds, solve

RELEASED = Path(__file__).parents[2] / "promises" / "formats" / "1"


def saved(folder, world, letters):
    actions = iter(letters)
    results = baselines.evaluate(
        {"mine": lambda observation: "FLR".index(next(actions))}, gym.make(MISSION, world=world)
    )
    results.save(folder / "r.json")
    return folder / "r.json"


@pytest.mark.parametrize(
    ("world", "letters", "pattern"),
    [
        (drawn("S..X"), "FFF", "success after 3 steps .*The optimum takes time 3.\n$"),
        # One turn and back fits the timeout of 5, and a second does not.
        (
            drawn("S..X", timeout=5),
            "FLLRR",
            r"unwinnable at step 3, by left on \[0, 1\]; right could still have won in time 5",
        ),
        (drawn("S~X"), "F", "could not be won from the start"),
        (
            drawn("S..X ....", enemies=[sentry(1, 3), sentry(0, 2)]),
            "FF",
            r"collision with enemy 1 at \[0, 2\]\.\n",
        ),
        (
            drawn("S..X ....", enemies=[Enemy((1, 1), 1, (0, 0), 0)]),
            "F",
            r"collision with enemy 0 at \[0, 1\]",
        ),
        (
            drawn(
                "S..X ....",
                enemies=[
                    sentry(1, 0, (1, 1), 60),
                    sentry(1, 3, (1, 1), 9),
                    sentry(1, 1, (1, 0), 40),
                ],
            ),
            "F",
            r"the fire of enemy 0 at \[1, 0\] and enemy 2 at \[1, 1\]\.\n",
        ),
    ],
)
def test_it_says_how_the_episode_ended_and_when_it_was_lost(
    gridwar, tmp_path, world, letters, pattern
):
    run = gridwar("replay", saved(tmp_path, world, letters), "--terminal")
    assert run.code == 0 and re.search(pattern, run.out, re.DOTALL), run.out


def test_the_optimal_route_and_the_fatal_step_are_drawn(gridwar, tmp_path):
    path = saved(tmp_path, drawn("S... ^^^. ...X"), "FFRF")
    picture = gridwar("replay", path, "--terminal").out.replace(" ", "")
    assert "lostatstep4\n++▼•\n^^^•\n...X" in picture
    for name in ("end.png", "all.gif"):
        assert gridwar("replay", path, "--out", tmp_path / name).code == 0
    end = np.asarray(Image.open(tmp_path / "end.png"))[:510]  # The map, whose cells are 127 wide.
    assert tuple(end[255, 490]) == (0, 150, 70)  # The middle of cell [1, 3].
    assert np.argwhere((end == (215, 0, 190)).all(2))[:, 1].mean() == pytest.approx(363, abs=15)
    with Image.open(tmp_path / "all.gif") as animation:
        assert animation.n_frames == 5


@pytest.mark.parametrize(
    "game",
    [
        ["--static"],
        ["--game", "escape", "--against", "random"],
        ["--game", "enemies", "--against", "rbp"],
    ],
)
def test_any_file_of_an_evaluation_plays_again(gridwar, tmp_path, game):
    policy = "random" if "enemies" in game else "rbp"
    command = "evaluate", policy, "--world", "m15-2", *game
    gridwar(*command, "--out", tmp_path / "r.json", "--journal", tmp_path / "r.journal")
    gridwar(*command, "--out", tmp_path / "r.csv")
    (tmp_path / "r.txt").write_text(gridwar(*command, "--json").out)
    for episode in baselines.Results.load(tmp_path / "r.json"):
        for name in ("r.json", "r.journal", "r.csv", "r.txt"):
            run = gridwar("replay", tmp_path / name, "--world", episode.world, "--terminal")
            assert f"{episode.outcome} after {len(episode.actions)} steps" in run.out, run.err


def test_released_results_need_to_be_told_where_a_users_worlds_are(gridwar, tmp_path):
    command = "replay", RELEASED / "results.json", "--terminal"
    assert "say where with --worlds" in gridwar(*command).err
    assert ": success after" in gridwar(*command, "--worlds", RELEASED / "valley.toml").out
    save_worlds(tmp_path / "valley.toml", [drawn("S.X")])
    run = gridwar(*command, "--worlds", tmp_path / "valley.toml")
    assert run.code == 1 and "saved in another world of this name" in run.err


def test_joined_results_keep_worlds_of_one_name_apart(gridwar, tmp_path):
    both = [baselines.evaluate("optimal", gym.make(MISSION, world=drawn(p))) for p in ("SX", "S.X")]
    baselines.Results([*both[0], *both[1]]).save(tmp_path / "r.json")
    for index in (0, 1):
        run = gridwar("replay", tmp_path / "r.json", "--episode", index, "--terminal")
        assert f"The optimum takes time {index + 1}." in run.out


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--policy", "yours"], "unknown --policy 'yours'; use one of mine"),
        (["--episode", 1], "--episode: found 1; use a whole number from 0 to 0"),
        (["--static"], "the file holds its worlds"),
    ],
)
def test_a_wrong_choice_is_named(gridwar, tmp_path, flags, complaint):
    run = gridwar("replay", saved(tmp_path, drawn("SX"), "F"), "--terminal", *flags)
    assert run.code == 1 and complaint in run.err


@pytest.mark.parametrize(
    ("world", "cause"),
    [
        (drawn("S~X", fuel=1, enemies=[sentry(0, 2)]), "terrain: no passable way"),
        (drawn("S..X", fuel=11, enemies=[sentry(0, 2)]), "budgets: fuel is 11 and it needs 12\n"),
        (
            drawn("S..X", timeout=2, max_steps=1),
            "budgets: timeout is 2 and it needs 3; max_steps is 1",
        ),
        # Over the hill is fast, and round it is thrifty.
        (
            drawn("SnX ...", timeout=5, fuel=30, costs={"hill": (2, 50)}),
            "budgets: each covers some way",
        ),
        (drawn("S..X", enemies=[sentry(0, 2)]), "enemies: with none, it takes time 3"),
    ],
)
def test_check_says_why_a_world_is_unsolvable(gridwar, tmp_path, world, cause):
    save_worlds(tmp_path / "w.toml", [world])
    run = gridwar("worlds", "check", tmp_path / "w.toml")
    assert run.code == 1 and f"wa: unsolvable for its {cause}" in run.out


def test_a_large_map_shows_its_vehicle_and_target(gridwar, tmp_path):
    rows = ["." * 400] * 300
    save_worlds(
        tmp_path / "w.toml", [drawn(" ".join(["S" + rows[0][1:], *rows, rows[0][1:] + "X"]))]
    )
    lines = gridwar("worlds", "show", tmp_path / "w.toml").out.splitlines()
    assert lines[1].startswith("▶") and lines[38].rstrip().endswith("X") and len(lines[38]) <= 100


def test_a_notebook_gets_pictures_of_worlds_and_plans_and_facts_of_policies():
    world = drawn("S... ^^^. ...X")
    pictures = [value._repr_png_() for value in (world, solve(world), pareto_front(world)[0])]
    assert pictures[0].startswith(b"\x89PNG") and pictures[0] != pictures[1] == pictures[2]
    assert replace(solve(world))._repr_png_() is None  # It no longer knows its world.
    assert repr(baselines.make("ep", population=7)).startswith(
        "<Policy ep: EP, privileged, has a memory, settings=EvolutionSettings(population=7,"
    )


def test_a_table_may_have_its_columns_moved_and_empty_rows(gridwar, tmp_path):
    gridwar("evaluate", "rbp", "--world", "m15-1b", "--out", path := tmp_path / "r.csv")
    expected = gridwar("replay", path, "--terminal").out
    header, row = (line.split(",")[::-1] for line in path.read_text().splitlines())
    path.write_text("\n".join(map(";".join, [header, [""] * len(row), row])))
    assert "success" in expected and gridwar("replay", path, "--terminal").out == expected
