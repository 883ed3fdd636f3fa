"""The manual's command and edits, on a script of the real CleanRL."""

import importlib.metadata
import re
import subprocess
import sys
import textwrap

from support.manual import read_page
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

PAGE = read_page("libraries.md")
# The code that the manual's first two edits replace.
PLACES = [
    r"^( +)envs = \S+SyncVectorEnv\(\n.*\n +\)\n",
    r'^( +)if "final_info".*\n(?:\n|\1.*\n)+',
]


def edited(script):
    *edits, ending = re.findall(r"```python\n(# In CleanRL's script.*?)```", PAGE, re.DOTALL)
    for place, edit in zip(PLACES, edits, strict=True):
        (match,) = re.finditer(place, script, re.MULTILINE)
        script = script[: match.start()] + textwrap.indent(edit, match[1]) + script[match.end() :]
    return script + textwrap.indent(ending, "    ")


def test_the_edited_script_trains_a_tank_logs_its_episodes_and_scores_it(tmp_path):
    name, *options = re.search(r"^python (ppo_continuous_action.*)", PAGE, re.MULTILINE)[1].split()
    original = importlib.metadata.distribution("cleanrl").locate_file(f"cleanrl/{name}")
    (tmp_path / name).write_text(edited(original.read_text(encoding="utf-8")), encoding="utf-8")
    options += ["--total-timesteps", str(3 * 64 * 128), "--update-epochs", "1"]
    process = subprocess.run(
        [sys.executable, name, *options], cwd=tmp_path, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    assert process.stdout.count("SPS") == 3
    assert process.stdout.splitlines()[-1].startswith("Estimate(mean=0.")
    (log,) = tmp_path.rglob("events.*")
    successes = EventAccumulator(str(log)).Reload().Scalars("charts/success")
    assert successes and all(0 <= event.value <= 1 for event in successes)
