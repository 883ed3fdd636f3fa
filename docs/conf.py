"""Sphinx's settings. Build the site from the root with `sphinx-build -W -c docs . site`."""

import inspect
import re
import shutil
from enum import Enum
from functools import cached_property
from importlib.metadata import version as installed_version
from pathlib import Path

from pygments.lexers.shell import BashLexer

NAVIGATION = {
    "Getting started": ["tour", "study"],
    "Environments": ["mission", "hunt", "tanks", "common"],
    "Guides": [
        *("training", "extending", "evaluation", "tracks", "evolution", "libraries"),
        *("worlds", "opponents", "policies", "robocode"),
    ],
    "Reference": [
        *("results", "leaderboard", "baselines", "speed", "formats", "api", "commands"),
        *("architecture", "development", "../../CHANGELOG"),
    ],
}

project = "gym_gridwar"
release = installed_version("gym-gridwar")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

# The source folder is the repository's root, so that links mean the same as on a git host.
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]
exclude_patterns = [".*", "**/.*"]
myst_enable_extensions = ["html_image"]
myst_heading_anchors = 4
smartquotes = False  # They would turn the hyphens of a flag into a dash.

default_role = "code"  # Docstrings put code between single backticks.
autodoc_mock_imports = ["stable_baselines3", "torch"]
autodoc_member_order = "groupwise"
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    # Show what a class inherits from our own bases, but not from these.
    "inherited-members": "Env, VectorEnv, ParallelEnv, Policy, "
    "BaseException, Enum, Mapping, Sequence, int, str, tuple",
}
autodoc_inherit_docstrings = False  # They would be Gymnasium's, and long.
napoleon_use_ivar = True
python_maximum_signature_line_length = 80
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_static_path = ["site/style.css"]
html_css_files = ["style.css"]
html_search_scorer = str(Path(__file__).parent / "site" / "search_scorer.js")
html_copy_source = html_scaled_image_link = html_show_copyright = False


def add_navigation(app, page, source):
    """Append the tables of contents here, because a git host would show them as code."""
    if page == root_doc:
        for group, names in NAVIGATION.items():
            folder = group.lower().replace(" ", "-")
            entries = "\n".join(f"docs/{folder}/{name}" for name in names)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {group}\n{entries}\n```\n"
    elif page == "docs/reference/api":
        source[0] += "\n```{toctree}\n:hidden:\n:glob:\napi/*\n```\n"


def link_pages(app, what, name, value, options, lines):
    """Turn a docstring's "docs/guides/training.md" into a link, which the build then checks."""
    lines[:] = [re.sub(r"\b(docs/[\w/-]+)\.md\b", r":doc:`/\1`", line) for line in lines]


def skip_fields(app, what, name, value, skip, options):
    """Leave out a class's plain attributes, which its signature and docstring already give."""
    is_field = not (callable(value) or isinstance(value, property | cached_property | Enum))
    return True if what != "module" and is_field and not isinstance(value, classmethod) else None


def tidy_signature(app, what, name, value, options, parameters, returns):
    """Drop what Python adds to a signature: pydantic's checks, arrays' shapes and `<defaults>`."""
    if what == "class" and value.__module__.startswith("gym_gridwar.sb3"):
        # The mock of its base class hides the constructor.
        _, *own = inspect.signature(value.__init__).parameters.values()
        parameters = str(inspect.Signature(own))
    if "FieldInfo" in (parameters or ""):
        return f"({', '.join(inspect.signature(value).parameters)})", returns
    array = r"(?<=ndarray)\[tuple\[[^]]*\], [^]]*\]\]"
    parameters, returns = (text and re.sub(array, "", text) for text in (parameters, returns))
    return parameters and re.sub(r"= ?<[^<>]*>", "=...", parameters), returns


def write_home_page(app, error):
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.add_lexer("console", BashLexer)  # The manual's commands have no prompt.
    app.connect("source-read", add_navigation)
    app.connect("autodoc-process-docstring", link_pages)
    app.connect("autodoc-process-signature", tidy_signature)
    app.connect("autodoc-skip-member", skip_fields)
    app.connect("build-finished", write_home_page)
