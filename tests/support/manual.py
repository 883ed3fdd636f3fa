"""The pages of the manual."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def read_page(name):
    """Return the text of the page with this file name, such as "tanks.md"."""
    (path,) = (path for path in PAGES if path.name == name)
    return path.read_text(encoding="utf-8")
