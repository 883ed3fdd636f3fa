"""A program written against a release keeps working: no public name goes, or changes its form."""

import importlib.util
import re
from pathlib import Path

from promises import surface

from gym_gridwar.tanks.state import EVENT, TANK


def test_the_public_names_are_those_that_are_pinned():
    pinned, modules = surface.PINNED.read_text(encoding="utf-8").splitlines(), surface.MODULES
    if not importlib.util.find_spec("stable_baselines3"):
        pinned = [line for line in pinned if not line.startswith("gym_gridwar.sb3")]
        modules = [module for module in modules if module != "gym_gridwar.sb3"]
    present = set(surface.lines(modules))
    assert not set(pinned) - present, "released names must stay as they are"
    assert not present - set(pinned), "make these private, or pin them by running surface.py"


def test_a_compiled_robot_can_read_the_fields_that_the_manual_lists():
    page = (Path(__file__).parents[2] / "docs" / "opponents.md").read_text(encoding="utf-8")
    for row, record, count in (("`me`, to read", TANK, 16), ("`event`", EVENT, 8)):
        listed = re.findall(r"`(\w+)`", re.search(rf"^\| {row} \|(.*)", page, re.MULTILINE)[1])
        assert len(listed) >= count and set(listed) <= set(record.names)
