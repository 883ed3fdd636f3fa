"""Every flag and argument explains itself in `--help`."""

import re
import subprocess
import sys
from typing import Any

import pytest
import typer
from typer.testing import CliRunner

from baselines.cli import app
from baselines.cli.flags import parse_assignment, with_flags
from baselines.studies.options import STUDIES
from gym_gridwar.tanks.options import DuelOptions


def walk(name, command):
    yield name, command
    for key, child in getattr(command, "commands", {}).items():
        yield from walk(f"{name} {key}", child)


COMMANDS = dict(walk("gridwar", typer.main.get_command(app)))


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_is_a_sentence_and_shows_its_default(name):
    for parameter in COMMANDS[name].params:
        text, _, default = (parameter.help or "").partition(" \\[default: ")
        assert re.fullmatch(r'[A-Z"]\S*( \S+){2,}\.', text), (parameter.name, text)
        assert "None" not in default and "(" not in default, parameter.name
        if parameter.default is not None and parameter.default is not False:
            assert parameter.show_default, parameter.name


def test_flags_show_an_options_default_and_pass_on_only_what_was_given():
    example, received = typer.Typer(rich_markup_mode="rich"), []

    @example.command()
    @with_flags(DuelOptions, "options", "field", "rounds", "cooling", "opponent_weights")
    def command(options: dict[str, Any]) -> None:
        received.append(options)

    CliRunner().invoke(example, ["--field", "400X500", "--rounds", "1e2"])
    assert received == [{"field": (400, 500), "rounds": 100}]
    text = " ".join(CliRunner().invoke(example, ["--help"]).output.replace("│", "").split())
    assert "[default: 800x600]" in text and "[default: 0.1]" in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lock_radar=True", True),
        ("lock_radar=false", False),
        ("split=None", None),
        ("maps=4e3", 4000.0),
        ("maps=4,000", "4,000"),
        ("opponent=412422", "412422"),
        ("opponent=000000", "000000"),
        ("opponent=011013-511221", "011013-511221"),
        ('opponent=[412422, "walls"]', ["412422", "walls"]),
        ("opponent=['walls', 011013]", ["walls", "011013"]),
        ("opponent=[ppo-duel,mine:tank]", ["ppo-duel", "mine:tank"]),
        ("opponents=[['fire', 'walls'], 'crazy']", [["fire", "walls"], "crazy"]),
        ("world=2024", "2024"),
        ("size=[15, 30]", [15, 30]),
        ("field=(400, 500)", [400, 500]),
        ("field=400x500", (400, 500)),
        ('difficulty={"enemies": 1.5}', {"enemies": 1.5}),
        ("difficulty={'enemies': 1.5}", {"enemies": 1.5}),
        ("mode='7'", "7"),
        ("mode=[[", "[["),
        ("mode=a=b", "a=b"),
    ],
)
def test_a_value_is_read_as_json_or_as_python_and_a_name_stays_text(text, expected):
    name, value = parse_assignment("--env", text)
    assert (name, value, type(value)) == (text.partition("=")[0], expected, type(expected))


def test_the_command_imports_neither_numba_nor_matplotlib_before_it_runs():
    code = "import sys, baselines.cli; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "matplotlib", "pygame", "torch"} & set(modules)


def test_a_study_needs_no_extra_until_it_plots():
    studies = ", ".join(f"baselines.studies.{name}" for name in [*STUDIES, "leaderboard", "worlds"])
    code = f"import sys, {studies}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "pygame", "torch"} & set(modules)
