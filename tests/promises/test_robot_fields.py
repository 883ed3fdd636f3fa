"""The fields that the manual offers to a compiled robot stay readable."""

import re
from pathlib import Path

from gym_gridwar.tanks.state import EVENT, TANK


def test_a_compiled_robot_can_read_the_fields_that_the_manual_lists():
    page = (Path(__file__).parents[2] / "docs/guides/opponents.md").read_text(encoding="utf-8")
    for row, record, count in (("`me`", TANK, 16), ("`event`", EVENT, 8)):
        listed = re.findall(r"`(\w+)`", re.search(rf"^\| {row} \|(.*)", page, re.MULTILINE)[1])
        assert len(listed) >= count and set(listed) <= set(record.names)
