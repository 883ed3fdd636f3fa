"""The pages of the manual."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def read_page(name):
    """Return the text of the page with this file name, such as "tanks.md"."""
    (path,) = (path for path in PAGES if path.name == name)
    return path.read_text(encoding="utf-8")


def assert_current(path, expected):
    """Check a generated file. With UPDATE_DOCS=1, write it first."""
    if os.environ.get("UPDATE_DOCS"):
        path.write_text(expected, encoding="utf-8")
    assert path.read_text(encoding="utf-8") == expected, "Run this test with UPDATE_DOCS=1."
