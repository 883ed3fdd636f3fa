"""Moving AI files, arrays, patrols for any map, and the generator's difficulty."""

import re

import gymnasium as gym
import numpy as np
import pytest
from support import reference
from support.worlds import drawn

from gym_gridwar import WorldError
from gym_gridwar.mission import (
    Difficulty,
    Heading,
    Scenario,
    Terrain,
    add_patrols,
    generate_worlds,
    load_world,
    load_worlds,
    save_worlds,
    solve,
)

MAP = "type octile\nheight 3\nwidth 5\nmap\n.G@..\n.SOT.\nW....\n"
SCEN = "version 1\n0\tmaps/dao/yard.map\t5\t3\t0\t0\t4\t0\t6.8\n1\tyard.map\t5\t3\t1\t2\t1\t0\t2\n"


@pytest.fixture
def yard(tmp_path):
    (tmp_path / "yard.map").write_text(MAP)
    (tmp_path / "yard.scen").write_text(SCEN)
    return tmp_path


def test_a_scen_gives_its_journeys_with_x_as_the_column(yard):
    first, second = load_worlds(yard / "yard.scen")
    assert first.scenario.map == ("..^..", ".o^T.", "~....")
    assert (first.name, first.start, first.heading, first.target) == (
        "yard-0",
        (0, 0),
        Heading.EAST,
        (0, 4),
    )
    assert (second.start, second.heading, second.target) == ((2, 1), Heading.NORTH, (0, 1))
    assert load_world(yard / "yard.scen", case=1) == second and solve(second).time == 3


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", " \n\n").encode("utf-16"),
        lambda text: text.replace("\t", "  ").replace("version 1", "Version 1.0").strip().encode(),
        lambda text: text.replace("maps/dao/", "C:\\my maps\\").encode(),
        lambda text: text.replace("height 3\nwidth 5", "WIDTH  5\nHeight\t3").encode(),
    ],
)
def test_files_load_as_people_save_them(yard, encode):
    expected = [load_worlds(yard / name) for name in ("yard.scen", "yard.map")]
    (yard / "yard.map").write_bytes(encode(MAP))
    (yard / "yard.scen").write_bytes(encode(SCEN))
    assert [load_worlds(yard / name) for name in ("yard.scen", "yard.map")] == expected


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("map", ".SOT.", ".SxT.", r"line 2: .*yard.map, line 6, column 3: unknown symbol 'x'"),
        ("map", ".SOT.", ".SOT", "line 6: it has 4 cells, and the width is 5"),
        ("map", "W....\n", "", "line 6: the map ends after 2 rows, and the height is 3"),
        ("map", "W....", "W....\n.....", "line 8: the map ends after 4 rows, and the height is 3"),
        ("map", "height 3", "height x", "line 2, height: found 'x'"),
        ("map", "width 5", "width 5000", "line 3, width: found 5000; .* to 1,500"),
        ("map", "width 5\n", "", "the line 'width N' is missing"),
        ("map", "map\n", "", "line 4: found '.G@..'"),
        ("scen", "\tyard.map", "\tlawn.map", "line 3: the map 'lawn.map' is missing"),
        (
            "scen",
            "5\t3\t1",
            "3\t5\t1",
            "line 3: found width 3 and height 5; 'yard.map' has 5 and 3",
        ),
        ("scen", "4\t0\t6.8", "5\t0\t6.8", "line 2: goal x: found 5; .* 0 to 4"),
        ("scen", "\t6.8", "", "line 2: found 8 fields"),
        ("scen", "version 1", "version 2", "line 1: found 'version 2'"),
        ("scen", SCEN, "", "there is none"),
    ],
)
def test_a_wrong_file_names_the_place(yard, name, old, new, complaint):
    path = yard / f"yard.{name}"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(WorldError, match=f"^{re.escape(str(yard))}/yard.scen, .*{complaint}"):
        load_worlds(yard / "yard.scen")


def write_map(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f"type octile\nheight {len(rows)}\nwidth {len(rows[0])}\nmap\n" + "\n".join(rows)
    )


def write_scen(path, map_name, *journeys):
    """Write journeys of the form "start x, start y, goal x, goal y" on a map of 4 by 3 cells."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("version 1\n" + "".join(f"0 {map_name} 4 3 {ends} 2.5\n" for ends in journeys))


IMPOSSIBLE_JOURNEYS = {
    "to its own start": "0 0 0 0",
    "from water": "0 2 0 0",
    "on water alone": "0 2 1 2",
    "to a tree": "0 0 2 0",
    "across a corner": "1 1 2 2",
}


@pytest.mark.parametrize("kind", IMPOSSIBLE_JOURNEYS)
def test_a_journey_that_the_vehicle_cannot_make_is_left_out_and_counted(tmp_path, kind):
    write_map(tmp_path / "pond.map", "..T.", "S.@.", "WW..")
    path, impossible = tmp_path / "pond.scen", IMPOSSIBLE_JOURNEYS[kind]
    write_scen(path, "pond.map", impossible, "0 1 1 0", impossible, "3 0 2 2", impossible)
    with pytest.warns(UserWarning, match=r"lines \[2, 4, 6\].* 3 of the 5 journeys") as caught:
        worlds = load_worlds(path)
    assert [world.name for world in worlds] == ["pond-1", "pond-3"] and len(caught) == 1
    assert all(map(solve, worlds))

    write_scen(path, "pond.map", impossible)
    with pytest.raises(WorldError, match="there is none that the vehicle can make"):
        load_worlds(path)


@pytest.mark.parametrize(
    ("scen_folder", "map_name", "map_folder", "other_folder"),
    [
        ("scenarios/caves", "maps/caves/pit.map", "maps/caves", "scenarios"),
        ("a/b/c", "maps\\caves\\pit.map", "maps/caves", "maps/mines"),
        ("scenarios/caves", "pit.map", "maps/caves", "maps"),
        ("scenarios/mapf/scen-even", "pit.map", "maps/mapf", "maps/caves"),
        ("caves-scen", "maps/caves/pit.map", "caves-map", "mines-map"),
        ("caves-scen", "pit.map", "caves-map", "."),
        ("mapf-scen-random/scen-random", "pit.map", "mapf-map", "caves-map"),
        ("scen-random", "pit.map", "mapf-map", "caves-map"),
        ("caves-scen", "maps/caves/pit.map", "caves-scen", "caves-map"),
    ],
)
def test_the_map_is_found_in_its_publishers_layout(
    tmp_path, monkeypatch, scen_folder, map_name, map_folder, other_folder
):
    write_map(tmp_path / map_folder / "pit.map", "....", "..T.", "....")
    write_map(tmp_path / other_folder / "pit.map", "....", "....", "....")
    write_scen(tmp_path / scen_folder / "pit.scen", map_name, "0 0 3 2")
    monkeypatch.chdir(tmp_path / scen_folder)
    assert load_world("pit.scen").scenario.map[1] == "..T."


def test_a_map_of_the_same_name_and_another_size_is_passed_over(tmp_path):
    # The scaled Warcraft and Baldur's Gate files name the folder of the original maps.
    write_scen(path := tmp_path / "scenarios/caves512/pit.scen", "maps/caves/pit.map", "0 0 3 2")
    write_map(original := tmp_path / "maps/caves/pit.map", "27", "52")
    original.write_text(original.read_text() + "\ngg\ngt")  # Heights, and then kinds of ground.
    with pytest.raises(WorldError, match=r"found width 4 and height 3; .* has 2 and 2 in .*caves"):
        load_worlds(path)
    write_map(tmp_path / "maps/caves512/pit.map", "....", "..T.", "....")
    assert load_world(path).scenario.map[1] == "..T."


def test_a_map_of_the_same_name_in_an_unrelated_folder_is_not_used(tmp_path):
    write_scen(path := tmp_path / "work/caves-scen/pit.scen", "pit.map", "0 0 3 2")
    for folder in ".", "work/mines-map", "work/mapf-map":
        write_map(tmp_path / folder / "pit.map", "....", "....", "....")
    with pytest.raises(WorldError, match=r"the map 'pit\.map' is missing"):
        load_worlds(path)


@pytest.mark.parametrize(("row", "terrain"), [("E.S@", "...^"), ("..S@", "..o^")])
def test_s_is_a_station_in_a_map_that_has_e_and_otherwise_a_swamp(tmp_path, row, terrain):
    write_map(tmp_path / "depot.map", row)
    assert load_worlds(tmp_path / "depot.map")[0].scenario.map == (terrain,)


def test_a_map_alone_gets_journeys_in_its_largest_region_and_budgets_for_the_longest(tmp_path):
    # A staircase needs a turn for each move. The cell at its top right is cut off.
    rows = ["@" * row + "SS" + "@" * (150 - row) for row in range(150)]
    rows[0] = rows[0][:-1] + "."
    (tmp_path / "stairs.map").write_text("height 150\nwidth 152\nmap\n" + "\n".join(rows))
    (tmp_path / "far.scen").write_text("version 1\n0 stairs.map 152 150 150 149 0 0 0")
    worlds = load_worlds(tmp_path / "stairs.map")
    assert len(worlds) == 12 and all(solve(world).time > 200 for world in worlds)
    assert solve(tmp_path / "far.scen").time == 2 * 299 + 298


def test_a_folder_gives_our_own_files_or_else_each_map_once(yard):
    (yard / "other.map").write_text(MAP.replace("W", "."))
    assert [world.name for world in load_worlds(yard)][1:4] == ["yard-1", "other-0", "other-1"]
    assert len(load_worlds(yard)) == 14
    save_worlds(yard / "own.toml", [drawn("SX")])
    save_worlds(yard / "own.map", [drawn("SX")])
    assert load_worlds(yard) == load_worlds(yard / "own.map")


@pytest.mark.parametrize(
    "cells",
    [
        [[0, 6, 0], [0, 0, 6]],
        np.array([[0, 6, 0], [0, 0, 6]], np.uint8),
        np.array([[0.0, 6, 0], [0, 0, 6]]),
        [[Terrain.FLAT, Terrain.MOUNTAIN, 0], np.array([0, 0, 6])],
        [[*".^."], [*"..^"]],
        np.array([[*".^."], [*"..^"]]),
        [[False, True, False], [False, False, True]],
        np.array([[0, 1, 0], [0, 0, 1]], bool),
    ],
)
def test_a_scenario_takes_codes_characters_and_obstacle_flags(cells):
    assert Scenario(cells).map == (".^.", "..^")


@pytest.mark.parametrize(
    ("cells", "complaint"),
    [
        ([[0, 8]], "row 0, column 1: found 8"),
        ([[0, 0], [0.5, 0]], "row 1, column 0: found 0.5"),
        ([[".", "x"]], "row 0, column 1: found 'x'"),
        ([[0, 0], [0]], "row 1: it has 1 cells"),
        ([0, 0], "row 0: found 0"),
        (np.zeros((2, 2, 3)), "row 0, column 0: found"),
    ],
)
def test_a_wrong_cell_is_named(cells, complaint):
    with pytest.raises(WorldError, match=complaint):
        Scenario(cells)


def test_zeros_and_ones_are_refused_because_they_could_be_obstacles_or_gravel():
    with pytest.raises(WorldError, match=r"only 0 and 1.*use True and False for obstacles"):
        Scenario(np.eye(2, dtype=int))
    assert Scenario([[Terrain.FLAT, Terrain.GRAVEL]]).map == (".:",)


@pytest.mark.parametrize(
    "picture", ["S........ " + "......... " * 4 + "........X", "S...... ^^^.^.. ...X..."]
)
@pytest.mark.parametrize("seed", range(4))
def test_patrols_go_on_any_map_and_leave_it_solvable(picture, seed):
    (world,) = add_patrols(drawn(picture), 1 + (len(picture) > 50), seed=seed)
    assert len(world.scenario.enemies) == 1 + (len(picture) > 50)
    assert reference.replay(world, solve(world).actions).outcome == "success"
    assert add_patrols(drawn(picture), len(world.scenario.enemies), seed=seed)[0] == world


def test_patrols_that_do_not_fit_are_refused():
    with pytest.raises(WorldError, match="drawn: only 0 patrols could be put"):
        add_patrols(drawn("S....X"))


def test_each_setting_of_difficulty_has_its_effect():
    default = generate_worlds(30, 2)[0].scenario

    def changed(**settings):
        worlds = Difficulty(**settings).worlds(30, 2)
        assert all(map(solve, worlds))
        return worlds[0].scenario

    assert changed() == default and changed(enemies=0).enemies == ()
    assert len(changed(enemies=2).enemies) > 1.5 * len(default.enemies)
    assert [item.damage for item in changed(damage=2).enemies] == [
        2 * e.damage for e in default.enemies
    ]
    trees = ["".join(item.map).count("T") for item in (changed(woods=0), default, changed(woods=2))]
    assert trees[0] == 0 and trees[2] > 1.5 * trees[1] > 0
    assert (changed(budget=2).timeout, changed(budget=0.8).fuel) == (600, 400)


def test_an_env_takes_a_difficulty_and_names_its_worlds_for_it():
    env = gym.make("GridWar/MissionRandom-v0", maps=1, size=10, difficulty={"enemies": 2})
    assert env.worlds[0].name == "g10-1000000-enemies2a"
    with pytest.raises(WorldError, match=r"difficulty\.budget: found 0\.1"):
        gym.make("GridWar/MissionRandom-v0", maps=1, difficulty={"budget": 0.1})
