"""Names a run's files by its settings, so that the same run resumes and any other starts afresh."""

import hashlib
import json
import re
from pathlib import Path

from gym_gridwar.utils.files import PathLike, expand_path


def run_name(label: str, settings: object) -> str:
    return f"{label}-{hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:6]}"


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:40]


def make_run_folder(out: PathLike | None, parent: PathLike | None, name: str) -> Path | None:
    """Make and return the folder `out`, or else the folder `name` in `parent`, or else none."""
    if out is not None:
        folder = expand_path(out)
    elif parent is not None:
        folder = expand_path(parent) / name
    else:
        return None
    folder.mkdir(parents=True, exist_ok=True)
    return folder
