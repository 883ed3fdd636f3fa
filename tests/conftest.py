import os
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from baselines.cli import main

os.environ["SDL_VIDEODRIVER"] = "dummy"
settings.register_profile(
    "repeatable", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("repeatable"), max_examples=3000)
settings.load_profile("repeatable")


@pytest.fixture
def gridwar(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([*map(str, arguments)])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run
