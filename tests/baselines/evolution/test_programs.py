"""Programs: their text, the interpreter against Python's own arithmetic, and their controls."""

import ast
import copy
import math
import pickle
import random
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, strategies as st

import baselines
from baselines import Program, SearchSettings
from baselines.evaluation.matchups import Matchups
from baselines.evolution.gp import interpreter
from baselines.evolution.gp.language import CONTROLS, SENSORS
from baselines.evolution.operators import ProgramOperators
from baselines.evolution.population import Specimen
from gym_gridwar.compiled.jit import hooked_kernel

DOCS = Path(__file__).parents[3] / "docs"
SMALL = SearchSettings(population=8, generations=3, battles=1, mutation_rate=0.5)


def text(**lines):
    return "format = 1\n" + "".join(f"{name} = {lines.get(name, 0)}\n" for name in CONTROLS)


def some_programs(count, nodes=100):
    operators = ProgramOperators(SearchSettings(mutation_rate=1, max_nodes=nodes))
    programs = operators.create(count, generator := np.random.default_rng(0))
    for _ in range(5):
        programs = operators.mutate(operators.cross(programs, generator), generator)
    return programs


def gp(settings=SMALL, **options):
    run = baselines.evolve("fire", method="gp", settings=settings, fresh_rounds=2, **options)
    return replace(run, seconds=0)


class Protected(float):
    """Python's arithmetic, but for the manual's rule that a division by 0 gives 1."""

    def __truediv__(self, other):
        return Protected(float(self) / float(other) if other else 1)


for _name in ("add", "sub", "mul", "neg", "abs"):
    _method = getattr(float, f"__{_name}__")
    setattr(Protected, f"__{_name}__", lambda *args, method=_method: Protected(method(*args)))


def by_python(expression, sensors):
    class Wrapped(ast.NodeTransformer):
        def visit_Constant(self, node):
            return ast.Call(ast.Name("number", ast.Load()), [node], [])

    names = {name: Protected(value) for name, value in zip(SENSORS, sensors, strict=True)} | {
        "number": Protected,
        "sign": lambda a: Protected((a > 0) - (a < 0)),
        "wave": lambda a: Protected(np.interp(a % 1, [0, 0.25, 0.75, 1], [0, 1, -1, 0])),
    }
    return eval(ast.unparse(Wrapped().visit(ast.parse(expression))), names)


def test_the_interpreter_computes_what_python_does_with_the_printed_text():
    run = hooked_kernel(lambda machines: interpreter.run(machines[0]))
    generator = np.random.default_rng(0)
    for program in some_programs(200):
        machines = np.frombuffer(program.loadout().first_memory, interpreter.MACHINE).copy()
        sensors = generator.normal(size=len(SENSORS)) * (generator.random(len(SENSORS)) < 0.8)
        machines["values"][0, : len(SENSORS)] = sensors
        run(machines)
        expected = [
            by_python(line.split(" = ")[1], sensors) for line in program.describe().splitlines()
        ]
        assert machines["values"][0, machines["outputs"][0]] == pytest.approx(expected, abs=1e-9)


def test_a_program_reads_back_from_its_text_its_file_and_a_pickle(tmp_path):
    for program in some_programs(50):
        program.save(tmp_path / "a.gp")
        for again in (
            Program(str(program)),
            Program.load(tmp_path / "a.gp"),
            copy.deepcopy(program),
        ):
            assert (again, again.trees) == (program, program.trees)
    assert pickle.loads(pickle.dumps(program)).nodes == program.nodes


def test_comments_order_and_layout_do_not_matter():
    typed = "# Mine: first try\n power=2\n format=1\n aim=-(-.5)\n retreat=0\n remember=0\n"
    typed += " circle=(1 if\n distance<2 else -way)"
    assert Program(" " + typed) == text(
        circle="1.0 if 2.0 > distance else -way", retreat=0.0, aim=0.5, power=2.0, remember=0.0
    )
    assert Program(" " + typed).nodes == 11


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            text(aim="distanse"),
            "line 4, column 7: unknown sensor 'distanse'; did you mean distance",
        ),
        (text(power="sin(1)"), "line 5, column 9: unknown function 'sin'"),
        (text(power="min(1)"), "line 5, column 9: min takes 2"),
        (text(circle="1 +"), "line 2, column 13: invalid syntax"),
        (text(circle="way ** 2"), "line 2, column 10: use numbers"),
        (text(circle="1,5"), "line 2, column 10: use numbers"),
        (text(circle="__import__('os').getcwd()"), "line 2, column 10: use numbers"),
        (text(circle="True"), "line 2"),
        (text(circle="1e999"), "line 2, column 10: use a number within"),
        (text(circle="+".join(["way"] * 52)), "line 2.*deeper than the limit of 50"),
        (text(circle="+".join(["way"] * 100_000)), "deeper than the limit of 50"),
        (text(aim="+".join(["(way*way*way*way*way*way*way)"] * 40)), "line 4.*limit of 500 nodes"),
        (text() + "aim = 1", "line 7, column 1: aim is given twice"),
        (text() + "radar = 1", "line 7, column 1: unknown control 'radar'"),
        (text() + "import os", "line 7, column 1: write each line as"),
        (text().replace("power = 0\n", ""), "no line for power"),
        (text(radar=1).replace("= 1", "= 2") + "radar = 1", "format: 2 is newer"),
        (text().replace("format = 1", ""), "format: it is missing"),
        ("", "format: it is missing"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_malformed_file_names_the_place(content, message, tmp_path):
    (path := tmp_path / "bad.gp").write_text(content)
    with pytest.raises(ValueError, match=f"bad.gp.*{message}"):
        baselines.make(path)


@given(st.lists(st.sampled_from([*"()+-*/,<>01. \n#=\0", "way", "min", " if ", " else "])))
def test_any_line_is_a_program_that_reads_back_or_is_refused(parts):
    try:
        program = Program(text(aim="".join(parts)))
    except ValueError as error:
        assert str(error).startswith("program")
    else:
        assert Program(str(program)) == program


def test_constants_are_a_vector():
    program = Program(text(circle="0.5 * way", power="2 if distance > 0 else -1"))
    assert program.constants == [0.5, 0, 0, 2, -1, 0]
    changed = program.with_constants(np.array([-1, 2, 3, 4, 5, 6]))
    assert changed == Program(
        text(circle="-1 * way", retreat=2, aim=3, power="4 if distance > 0 else 5", remember=6)
    )
    for wrong in ([1, 2], [math.nan] * 6, "123456"):
        with pytest.raises(ValueError, match="constants"):
            program.with_constants(wrong)


def drive(ticks=100, foe=lambda obs: [0] * 5, start=(2000, 1600, 1), field=(4000, 4000), **lines):
    """Against a foe in the middle. Gives both tanks' true states, and the bullets fired."""
    env = gym.make("GridWar/Duel-v1", opponent=foe, field=field, inactivity=10_000)
    middle = field[0] / 2, field[1] / 2, math.pi / 2
    observation, _ = env.reset(seed=0, options={"starts": [start, middle]})
    tank, rows, shots, state = baselines.make(text(**lines)), [], [], env.unwrapped.slots[0]
    tank.reset(env, seed=0)
    for tick in range(1, ticks + 1):
        action = tank.act(observation)
        assert action in env.action_space
        observation, _, terminated, *_ = env.step(action)
        rows.append(state["tanks"].copy())
        bullets = state["bullets"][: state["arena"]["bullet_count"]]
        shots += [shot.copy() for shot in bullets if (shot.owner, shot.fired) == (0, tick)]
        if terminated:
            break
    tanks = np.array(rows).view(np.recarray)
    return tanks[:, 0], tanks[:, 1], shots


@pytest.mark.parametrize(("circle", "retreat"), [(1, 0), (-0.5, 0), (0, 1), (0, -0.25), (0, 0)])
def test_circle_and_retreat_are_its_velocity_round_and_away_from_the_foe(circle, retreat):
    me, foe, _ = drive(70, circle=circle, retreat=retreat)
    gap, angle = (
        np.hypot(me.x - foe.x, me.y - foe.y),
        np.unwrap(np.arctan2(me.x - foe.x, me.y - foe.y)),
    )
    assert gap[-1] * (angle[-1] - angle[-2]) == pytest.approx(8 * circle, abs=0.3)
    assert gap[-1] - gap[-2] == pytest.approx(8 * retreat, abs=0.3)


@pytest.mark.parametrize("way", [1, -1])
def test_it_slides_along_the_walls_and_round_the_corners(way):
    me, foe, _ = drive(700, start=(400, 100, 1), field=(800, 600), circle=way, retreat=0.5)
    laps = np.unwrap(np.arctan2(me.x - foe.x, me.y - foe.y)) / math.tau
    assert way * (laps[-1] - laps[0]) > 1.5 and me.energy[-1] == 100


def test_an_aim_of_the_foes_circling_is_the_linear_lead_and_the_last_energy_is_kept():
    def straight_on(obs):
        return [1, 0, 0, 0, 0]

    for aim, hits in (("foe_circling", True), (0, False)):
        _, foe, shots = drive(90, straight_on, (2300, 1700, 0), aim=aim, power=1)
        assert shots[0].power == pytest.approx(1) and (foe.energy[-1] < 100) == hits
    me, _, shots = drive(700, aim=1, power=3)
    assert len(shots) == 34 and me.energy[-1] == pytest.approx(0.1, abs=1e-4)
    assert not drive(60, power=0.09)[2]


@pytest.mark.parametrize(
    ("sensor", "expected"),
    [
        *[("distance", 0.5), ("energy", 1), ("foe_energy", 1), ("clock", 0.3), ("way", 1)],
        *[("room_behind", 82 / 200), ("room_clockwise", 1), ("shot_age", 4), ("memory", 0.75)],
    ],
)
def test_a_sensor_has_the_manuals_scale(sensor, expected):
    lines = {"power": f"{sensor} / 2", "remember": 0.75}
    _, _, shots = drive(32, start=(400, 100, math.pi / 2), field=(800, 600), **lines)
    assert 2 * shots[0].power == pytest.approx(expected, abs=0.011)


def test_an_overflow_counts_as_nothing():
    huge = "*".join(["(1e6*1e6*1e6*1e6*1e6*1e6)"] * 10)
    me, _, shots = drive(40, circle=f"{huge} - {huge}", power=huge, remember=huge)
    assert not me.velocity.any() and shots[0].power == 3


def test_the_engine_and_env_step_give_the_same_battle():
    env = gym.make("GridWar/Duel-v1", opponent="crazy")
    for seed, program in enumerate(some_programs(4)):
        observation, _ = env.reset(seed=seed)
        tank, tanks = baselines.make(program), env.unwrapped.slots["tanks"]
        tank.reset(env, seed=int(tanks["stream"]["counter"][0, 0]) >> 32)
        for _ in range(150):
            observation, *_ = env.step(tank.act(observation))
        match = Matchups("crazy", tank=program).matches[0]
        match.restart(seed)
        match.next_round()
        match.tick(150)
        for part in ("x", "y", "gun", "radar", "energy"):
            assert (match.states["tanks"][part] == tanks[part]).all()


def test_a_file_is_an_opponent_whose_state_fits_only_the_same_program(tmp_path):
    for name, way in (("a", "random"), ("b", "-random")):
        Program(text(circle=way, power=1)).save(tmp_path / f"{name}.gp")
    first, same, other = (gym.make("GridWar/Duel-v1", opponent=tmp_path / f"{n}.gp") for n in "aab")
    first.reset(seed=0)
    same.set_state(state := first.get_state())
    for _ in range(60):
        assert (first.step([0, 0, 0, 1, 0])[0] == same.step([0, 0, 0, 1, 0])[0]).all()
    assert first.unwrapped.slots["tanks"]["heat"][0, 1] > 0  # It fires.
    with pytest.raises(ValueError):
        other.set_state(state)


def test_neither_an_executor_nor_a_resumption_nor_pythons_random_changes_a_run(tmp_path):
    before, whole = random.getstate(), gp()
    assert random.getstate() == before and isinstance(whole.best, Program)
    random.random()
    with ThreadPoolExecutor(2) as pool:
        assert gp(executor=pool) == whole != gp(seed=1)
    gp(replace(SMALL, generations=2), checkpoint=tmp_path / "run.json")
    assert gp(checkpoint=tmp_path / "run.json") == whole


def test_gp_raises_fitness():
    run = gp(SearchSettings(population=30, generations=8, battles=2))
    assert run.history[-1].mean_fitness > run.history[0].mean_fitness + 0.2


@pytest.mark.parametrize("limit", [5, 30])
def test_no_child_passes_the_limit_of_size(limit):
    assert limit - 3 <= max(program.nodes for program in some_programs(100, limit)) <= limit


def test_of_two_that_are_as_fit_the_smaller_breeds_more():
    equal = baselines.Profile(1, *[0.5] * 7)
    pool = [Specimen(Program(text(aim=aim)), equal) for aim in (0, "way + way")]
    expected = 0.25 + 0.5 * 0.45  # Half of the pairs of winners differ.
    parents = ProgramOperators(SMALL).select(pool, 20_000, False, np.random.default_rng(0))
    assert parents.count(pool[1].genome) / 20_000 == pytest.approx(expected, abs=0.01)


def test_gp_best_beats_the_papers_robots_and_is_the_one_that_the_manual_prints():
    for robot in ("sittingduck", "walls", "corners", "fire"):
        assert baselines.profile("gp-best", robot, rounds=30).win_rate > 0.5
    manual = (DOCS / "guides" / "evolution.md").read_text(encoding="utf-8")
    assert baselines.make("gp-best").program.describe() in manual


@pytest.mark.parametrize(("heading", "names"), [("Controls", CONTROLS), ("Sensors", SENSORS)])
def test_the_manuals_tables_list_exactly_the_names_of_the_language(heading, names):
    manual = (DOCS / "reference" / "formats.md").read_text(encoding="utf-8")
    section = manual.split(f"\n### {heading}\n")[1].split("\n#")[0]
    first_cells = " ".join(re.findall(r"(?m)^\| (`.*?) \|", section))
    assert sorted(re.findall(r"\w+", first_cells)) == sorted(names)
