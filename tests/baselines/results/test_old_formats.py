"""Results of format 1 still open, and are saved again in the current format."""

import csv
import json
from pathlib import Path

import gymnasium as gym
import pytest
from support.worlds import MISSION

import baselines
from baselines import Results
from baselines.results.old_formats import map_name

WITHOUT_WORLDS = Path(__file__).parents[2] / "promises/formats/1/results.json"


def test_results_without_worlds_open_and_are_saved_as_format_2(tmp_path):
    results = Results.load(WITHOUT_WORLDS)
    assert [episode.source_world for episode in results] == [None, None]
    results.save(path := tmp_path / "results.json")
    assert json.loads(path.read_text())["format"] == 2 and Results.load(path) == results
    assert {row["format"] for row in csv.DictReader(results.to_csv().splitlines())} == {"2"}


def test_results_of_format_1_keep_the_worlds_that_they_stored(tmp_path):
    results = baselines.evaluate("rbp", gym.make(MISSION, world="m15-1a"))
    results.save(path := tmp_path / "results.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 1}))
    assert Results.load(path)[0].source_world == results[0].source_world is not None


@pytest.mark.parametrize(
    ("world", "expected"),
    [("m15-1a", "m15-1"), ("g30-207l", "g30-207"), ("hard-3b", "hard-3"), ("valleya", "valleya")],
)
def test_a_world_that_was_not_stored_belongs_to_the_map_in_its_name(world, expected):
    assert map_name(world) == expected


def test_intervals_are_the_same_without_the_worlds():
    results = baselines.evaluate("rbp", gym.make(MISSION, world="m15"))
    expected = results.summary().success_rate
    assert (
        Results(episode.with_world(None) for episode in results).summary().success_rate == expected
    )
