"""Every snippet of the manual, page by page, as a reader would run them."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab
from support.manual import PAGES, ROOT, read_page
from support.processes import wait_until
from support.robocode import jar

SNIPPET_PAGES = [page for page in PAGES if page.name != "study.md"]  # See test_notebook.py.
RUN_ELSEWHERE = "# With SBX:", "# In CleanRL's script"  # See test_sbx.py and test_cleanrl.py.
# What is added to a command, so that it takes seconds or changes nothing. The last value counts.
ADDED = {
    "gridwar train": "--steps 1",
    "gridwar evolve": "--generations 2 --fresh-rounds 2",
    "gridwar profile": "--rounds 10",
    "gridwar evaluate --world test": "--seeds 1 --jobs 2",
    "gridwar reproduce": "--seeds 1",
    "gridwar battle mine": "--battles 1 --rounds 1",
    "gridwar battle champion robots": "--battles 1 --rounds 1",
    "gridwar evolve robots": "--population 2 --battles 1 --generations 1",
    "gridwar ladder": "--rounds 1",
    "pip install": "--dry-run --no-deps",
    "sudo apt-get": "--simulate",
}


def stated(page, pattern):
    """Return what the one group of `pattern` matches on a page of the manual."""
    return re.search(pattern, read_page(page), re.MULTILINE | re.DOTALL)[1]


def check_readme(output, names):
    solved = stated("leaderboard.md", r"^\| `rbp` \| no \| ([\d.]+) \|")
    assert output.startswith(f"{solved} ")


def check_tour(output, names):
    assert re.search(r"^best 1\.00 .* 0\.00\b", output, re.MULTILINE)  # The solver has no regret.


def check_tanks(output, names):
    rows, columns = stated("tanks.md", r"^\| `aim_counts` \| (\d+ x \d+) \|").split(" x ")
    assert f"({rows}, {columns})" in output


def check_baselines(output, names):
    assert names["info"]["is_success"]  # `optimal` solves every world of the benchmark.
    millions = stated("baselines.md", r"^\| `ppo-duel` \|[^\n]*\| (\d+) \| \d+ \|$")
    assert f"gridwar train ppo-duel --steps {millions}000000 --seed 0" in output


def check_evaluation(output, names):
    command = stated("evaluation.md", r"^(gridwar replay saved.json .*?)(?: +#|$)")
    assert stated("evaluation.md", r"^```text\n(rbp on .*?)```") in run(f"{command} --terminal")


def check_common(output, names):
    assert "['tank_0']" in output.splitlines()  # The caller gets the agents that no policy drives.


def check_libraries(output, names):
    (log_std,) = (p for name, p in names["runner"].agent.policy.named_parameters() if "std" in name)
    assert log_std.isfinite().all() and log_std.all()  # skrl's updates have moved it from zero.


def check_worlds(output, names):
    assert re.search(r"^mine impassable.*^rbp success", output, re.MULTILINE | re.DOTALL)


# What the text of a page says about the output of its snippets.
CHECKS = {
    "README.md": check_readme,
    "baselines.md": check_baselines,
    "common.md": check_common,
    "evaluation.md": check_evaluation,
    "libraries.md": check_libraries,
    "tanks.md": check_tanks,
    "tour.md": check_tour,
    "worlds.md": check_worlds,
}


@pytest.mark.filterwarnings("ignore")  # Dask's own.
@pytest.mark.parametrize("page", SNIPPET_PAGES, ids=lambda page: page.name)
def test_every_snippet_runs(page, tmp_path, monkeypatch, request, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    Path("tests").symlink_to(ROOT / "tests")
    Path("my_module.py").write_text("my_policy, my_tank = lambda obs: 0, lambda obs: [1] * 5")
    if page.name == "robocode.md":
        Path("robots").mkdir()
        jar("robots/some.jar", "Idle")
    pattern = re.compile(r"^ *```(\w*)\n(.*?)```", re.DOTALL | re.MULTILINE)
    snippets, names = pattern.findall(page.read_text(encoding="utf-8")), {"__name__": "snippet"}
    for _, code in snippets:
        if named := re.match(r"# (\w+\.(py|toml))\n", code):
            Path(named[1]).write_text(code, encoding="utf-8")
        elif named := re.match(r"# (\w+\.map)\n", code):
            Path(named[1]).write_text(code[named.end() :], encoding="utf-8")
    for language, code in snippets:
        if language == "python":
            if not code.startswith(RUN_ELSEWHERE):
                exec(code, names)
        elif language == "console":
            for line in code.strip().splitlines():
                command = shlex.join(shlex.split(line, comments=True)).replace("'", "")
                print(run(command, request), end="")
        elif language == "sh":  # The scripts in .ci/ run these commands.
            assert page.name in ("README.md", "development.md")
        else:
            assert language in ("toml", "text", "bibtex")
    if page.name in CHECKS:
        CHECKS[page.name](capsys.readouterr().out, names)


def run(line, request=None):
    line += "".join(f" {more}" for start, more in ADDED.items() if line.startswith(start))
    line = line.replace("--world test", "--world m15-1").removeprefix("sudo ")
    if "--scheduler" in line:
        line = re.sub(r"tcp://\S+", request.getfixturevalue("scheduler").scheduler.address, line)
    if re.match("gridwar (play|watch|replay(?!.*--(out|terminal)))", line):
        run_in_window(line, request.getfixturevalue("display"))
        return ""
    folder = ROOT if line.startswith("pip") else None
    done = subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout, (line, done.stderr)
    return done.stdout


def run_in_window(line, display):
    environment = os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}

    def is_drawn():
        return np.any(ImageGrab.grab(xdisplay=display), axis=2).mean() > 0.2

    wait_until(lambda: not is_drawn())
    with subprocess.Popen(line.split(), env=environment) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_drawn())
            assert process.poll() is None, line
            subprocess.run(["xdotool", "mousemove", "450", "450", "key", "Escape"], env=environment)
            assert process.wait(60) == 0, line
        finally:
            process.kill()
