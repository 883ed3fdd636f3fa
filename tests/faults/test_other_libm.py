import subprocess
import sys
from pathlib import Path

from support.processes import output_of, start

ROOT = Path(__file__).parents[2]
SINES = "import math; print([math.sin(angle) for angle in range(20)])"


def test_the_golden_trajectories_do_not_depend_on_a_last_bit_of_sin(tmp_path):
    source, library = Path(__file__).with_name("other_libm.c"), tmp_path / "libm.so"
    flags = "-DSEED=1 -fno-builtin -shared -fPIC -Wl,--no-as-needed -lm"
    subprocess.run(["cc", source, "-o", library, *flags.split()], check=True)
    sines = [sys.executable, "-c", SINES]
    assert output_of(start(sines, ROOT, LD_PRELOAD=library)) != output_of(start(sines, ROOT))
    tests = "tests/promises/test_trajectories.py", "tests/promises/test_formats.py"
    # Resuming a search repeats whole battles, and one bit can change a battle's course.
    command = [sys.executable, "-m", "pytest", "-n", 0, "-k", "not hooks-checkpoint", *tests]
    run = start(command, ROOT, LD_PRELOAD=library)
    report = run.communicate()[0]
    assert run.returncode == 0, report
