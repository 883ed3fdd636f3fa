"""Real Robocode is not deterministic, so its search is checked in our own engine."""

import numpy as np
import pytest

import baselines


def evolve(path, generations, sign=1, speed=0):
    opponents = {"fire": "fire", "mine": lambda obs: np.array([speed, 0.5, 0, 0, 1], np.float32)}
    settings = {"population": 2, "battles": 1, "generations": generations}
    settings["fitness"] = lambda profile: sign * profile.distance
    options = {"melee": True, "engine": "robocode", "fresh_rounds": 1, "checkpoint": path}
    return baselines.evolve(opponents, settings=settings, **options)


@pytest.mark.filterwarnings("ignore:in Robocode")
def test_a_search_in_robocode_resumes_only_with_the_same_hooks_and_opponents(tmp_path):
    first = evolve(path := tmp_path / "run.json", 1)
    for edit in ({"sign": -1}, {"speed": 1}):
        with pytest.raises(ValueError, match="repeating a short search in our own engine"):
            evolve(path, 2, **edit)
    assert evolve(path, 2).history[0] == first.history[0]
