import re

import gymnasium as gym
import pytest
from hypothesis import given, strategies as st
from support.worlds import MISSION, tiny_world

from gym_gridwar import WorldError
from gym_gridwar.mission import Cost, Enemy, Heading, load_world, load_worlds, save_worlds

CLEAN = '''# Señal: a small valley
format = 1
map = """
..:^...T
.o:^.*..
........
..nn..~~
"""
fuel = 200

[costs]
gravel = { time = 3, fuel = 10 }

[[enemies]]
position = [2, 4]
leg = 2
reach = [1, 2]
damage = 10

[cases.a]
start = [0, 0]
heading = "east"
target = [2, 7]

[cases.b]
start = [3, 0]
heading = "north"
target = [1, 7]
'''


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "valley.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def test_a_file_gives_its_values_and_the_papers_defaults(saved):
    first, second = load_worlds(saved(CLEAN))
    scenario = first.scenario
    assert (first.name, first.start, first.target) == ("valleya", (0, 0), (2, 7))
    assert (second.name, second.heading) == ("valleyb", Heading.NORTH)
    assert scenario.map == ("..:^...T", ".o:^.*..", "........", "..nn..~~")
    assert scenario.enemies == (Enemy((2, 4), 2, (1, 2), 10),)
    assert (scenario.timeout, scenario.fuel, scenario.resistance) == (300, 200, 100)
    assert (scenario.max_steps, scenario.costs.gravel) == (250, Cost(3, 10))


AS_PEOPLE_SAVE = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    **{code: CLEAN.encode(code) for code in ("utf-8-sig", "utf-16", "utf-32", "cp1252")},
    "big-endian utf-16": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "indented": CLEAN.replace("\n", "\n  \t"),
    "trailing spaces": CLEAN.replace("\n", " \t\xa0\n"),
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "upper case": CLEAN.upper(),
    "lower case": CLEAN.lower(),
    "no last newline": CLEAN.rstrip(),
    "dos end of file": CLEAN + "\x1a",
}


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE)
def test_files_as_people_save_them_load_like_clean_ones(form, saved):
    assert load_worlds(saved(AS_PEOPLE_SAVE[form])) == load_worlds(saved(CLEAN))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (".o:^.*..", ".o:^.*.", "map row 1: it has 7 cells and row 0 has 8"),
        (".o:^.*..", ".o:^.#..", "map row 1, column 5: unknown terrain symbol '#'"),
        (".o:^.*..", ".o:^ *..", "map row 1, column 4: unknown terrain symbol ' '"),
        ("fuel = 200", "feul = 200", "top level: unknown key 'feul'.*nearest: fuel"),
        ("fuel = 200", "fuel = 200\nFuel = 9", "'Fuel' is given twice"),
        ("fuel = 200", "fuel = 0", "fuel: found 0; use a whole number from 1"),
        ("fuel = 200", "fuel = 2.5", "fuel: found 2.5"),
        ("fuel = 200", "fuel = true", "fuel: found True"),
        ("fuel = 200", "timeout = 4294967297", "timeout: found 4294967297"),
        ("fuel = 200", "fuel = 0x" + "f" * 9000, "fuel: found a huge number"),
        ("fuel = 200", "fuel = ", "TOML syntax.*line 9"),
        ("fuel = 200", "fuel = " + "[" * 5000, "nested too deeply"),
        ("fuel = 200", "a." * 100_000 + "a = 1", "line 9: the key is nested too deeply"),
        ("format = 1", "format = 2\nweather = 1", "format: 2 is newer"),
        ("format = 1", "", "format: it is missing"),
        ("gravel =", "river =", "costs: unknown key 'river'"),
        (", fuel = 10", "", "costs.gravel: the key 'fuel' is missing"),
        ("time = 3", "time = 0", "costs.gravel.time: found 0"),
        ("[[enemies]]", "[enemies]", r"begin each enemy with \[\[enemies\]\]"),
        ("damage = 10", "", r"enemies\[0\]: the key 'damage' is missing"),
        ("damage = 10", "damage = -1", r"enemies\[0\].damage: found -1"),
        ("reach = [1, 2]", "reach = 2", r"enemies\[0\].reach: found 2"),
        ("reach = [1, 2]", "reach = [0x" + "f" * 9000 + ", 1]", r"enemies\[0\].reach"),
        ("leg = 2", "leg = 3", r"enemies\[0\]: its patrol .* off the map"),
        ("[2, 4]\nleg = 2", "[3, 5]\nleg = 1", r"patrol of leg 1 crosses \[3, 6\].*river"),
        ("[2, 4]", "[0, 3]", r"enemies\[0\].position: \[0, 3\] is impassable mountain"),
        ("start = [0, 0]", "start = [-1, 0]", r"cases.a.start: \[-1, 0\] is off the map"),
        ("start = [0, 0]", "start = [2, 4]", r"cases.a.start: .* enemies\[0\] begins"),
        ("target = [2, 7]", "target = [0, 7]", "cases.a.target: .* impassable tree"),
        ("target = [2, 7]", "target = [0, 0]", "cases.a.target: .* also the start"),
        ('"east"', '"eats"', "cases.a.heading: unknown heading 'eats'"),
        ("[cases.b]", '[cases."\\u001b[2J"]', "cases: found the name"),
        ("..nn..~~\n", "........\n" * 1500, "map: found 1,503 rows.*limit is 1,500"),
        ("[[enemies]]", "[[enemies]]\n" * 1001, "enemies: found 1,001; the limit"),
        ("# Señal", "#" * (4 << 20), "larger than the limit of 4 MiB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_wrong_file_is_refused_in_one_line_with_its_name_place_and_cause(
    old, new, complaint, saved
):
    path = saved(CLEAN.replace(old, new))
    with pytest.raises(ValueError, match=f"^{re.escape(str(path))}.*{complaint}") as error:
        gym.make(MISSION, world=str(path))
    assert "\n" not in str(error.value)


@given(
    st.integers(0, len(CLEAN)),
    st.integers(0, 12),
    st.binary(max_size=4) | st.text().map(str.encode),
)
def test_a_damaged_file_loads_or_raises_a_world_error(tmp_path, offset, length, patch):
    path = tmp_path / "damaged.toml"
    path.write_bytes(CLEAN.encode()[:offset] + patch + CLEAN.encode()[offset + length :])
    try:
        info = gym.make(MISSION, world=path).reset()[1]
    except WorldError as error:
        assert str(error).startswith(str(path))
    else:
        assert info["outcome"] == 0


def test_saved_worlds_load_back_equal(tmp_path):
    for seed in range(50):
        world = tiny_world(seed)
        save_worlds(tmp_path / "w.toml", [world], comment="two\nlines")
        assert {**vars(load_world(tmp_path / "w.toml")), "name": world.name} == vars(world)


def test_an_edited_file_is_read_afresh(saved):
    assert load_world(saved(CLEAN), "a").scenario.fuel == 200
    assert load_world(saved(CLEAN.replace("200", "201")), "A").scenario.fuel == 201


def test_names_sets_paths_and_lists_all_give_worlds(saved):
    path = saved(CLEAN)
    assert [len(load_worlds(name)) for name in ("Paper", "m30", "m30-4", "M30-4E")] == [
        60,
        20,
        5,
        1,
    ]
    worlds = load_worlds(["m15-1", path.parent, "g20-7"], case="b")
    assert [world.name for world in worlds] == ["m15-1b", "valleyb", "g20-7b"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["m30-4f"], "unknown world 'm30-4f'; did you mean m30-4"),
        ([""], "unknown world"),
        (["x" * 5000], "unknown world"),
        (["nowhere/valley.toml"], "nowhere.valley.toml: cannot read the file"),
        (["m30-4", "z"], "m30-4: unknown case 'z'; use one of a, b, c, d, e"),
        ([[]], "the list is empty"),
        ([7], "world: found 7"),
    ],
)
def test_a_wrong_name_says_what_would_work(arguments, complaint):
    with pytest.raises(WorldError, match=complaint):
        load_worlds(*arguments)
