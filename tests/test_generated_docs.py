"""The parts of the manual that come from the code. Set UPDATE_DOCS=1 to write them again."""

import re
import textwrap
from dataclasses import fields
from pkgutil import resolve_name

import pytest
import typer.main
from support.manual import PAGES, assert_current

import baselines
from baselines.cli import app

GENERATED = re.compile(
    r"(<!-- (?:options: (.*?)|track: (\w+)|commands) -->\n).*?(<!-- end -->)", re.DOTALL
)
# What a page shows as code: quoted values, flags and import paths.
CODE = re.compile(r'`[^`]+`|"[^"]+"|--[a-z-]+|module:attribute|MODULE:NAME')


def as_markdown(description):
    return CODE.sub(lambda match: f"`{match[0].strip('`')}`", description)


def option_table(spec):
    """Return the table for "module:Class", without the options of any class after a minus."""
    listed, *left_out = (fields(resolve_name(path)) for path in spec.split(" - "))
    skipped = {field.name for group in left_out for field in group}
    lines = ["| Option | Default | Meaning |", "|---|---|---|"]
    for field in listed:
        if field.name not in skipped:
            default = repr(field.default).replace("'", '"')
            meaning = as_markdown(field.metadata["description"])
            lines.append(f"| `{field.name}` | `{default}` | {meaning} |")
    return "\n".join(lines) + "\n"


def command_reference():
    commands = typer.main.get_command(app).commands
    lines = ["| Command | Purpose |", "|---|---|"]
    for name, command in commands.items():
        purpose = as_markdown(command.help).partition(". ")[0].removesuffix(".")
        lines.append(f"| [`{name}`](#gridwar-{name}) | {purpose} |")
    for name, command in commands.items():
        lines += command_section(["gridwar", name], command)
    return "\n".join(lines) + "\n"


def command_section(words, command):
    lines = ["", f"{'#' * len(words)} {' '.join(words)}", "", as_markdown(command.help)]
    if hasattr(command, "commands"):
        for name, subcommand in command.commands.items():
            lines += command_section([*words, name], subcommand)
        return lines
    needed = [spelling(p) for p in command.params if p.required or not is_option(p)]
    flags = ["[FLAGS]"] if len(needed) < len(command.params) else []
    lines += ["", "```text", " ".join([*words, *needed, *flags]), "```", ""]
    return lines + [list_item(parameter) for parameter in command.params]


def is_option(parameter):
    return parameter.opts[0].startswith("--")


def spelling(parameter):
    if not is_option(parameter):
        return parameter.metavar or parameter.name.upper()
    if parameter.is_flag:
        return " / ".join([*parameter.opts, *parameter.secondary_opts])
    return f"{parameter.opts[0]} {parameter.metavar or 'VALUE'}"


def list_item(parameter):
    description, _, default = parameter.help.removesuffix("]").partition(" \\[default: ")
    if parameter.default is not None and parameter.default is not False:
        default = str(parameter.default)
    item = f"- `{spelling(parameter)}`: {as_markdown(description)}"
    item += f" The default is `{default}`." if default else ""
    return textwrap.fill(item, 110, subsequent_indent="  ", break_on_hyphens=False)


def generate(match):
    start, options, track, end = match.groups()
    if track:
        return start + baselines.track(track).reference.table("markdown") + end
    return start + (option_table(options) if options else command_reference()) + end


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_option_tables_and_commands_are_those_of_the_code(page):
    expected, count = GENERATED.subn(generate, page.read_text(encoding="utf-8"))
    assert count or page.stem not in ("mission", "hunt", "tanks", "commands", "tracks")
    assert_current(page, expected)
