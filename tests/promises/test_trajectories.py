"""An id plays as it did. These tests only detect change, and other tests say what is right."""

import json

import numpy as np
import pytest
from promises import trajectories

STORED, PLAYS = json.loads(trajectories.GOLDEN.read_text()), trajectories.plays()


def test_every_id_is_pinned_and_none_has_gone():
    assert STORED.keys() == PLAYS.keys()


@pytest.mark.parametrize("name", PLAYS)
def test_an_id_plays_as_it_did(name):
    now, advice = trajectories.digest(*PLAYS[name]), "give the new behaviour a new -vN"
    assert now["worlds"] == STORED[name]["worlds"], advice
    np.testing.assert_allclose(now["sums"], STORED[name]["sums"], 0, 1e-4, err_msg=advice)
