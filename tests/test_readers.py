"""Seeded property: a stored file with any value replaced or dropped is read, or refused by name."""

import contextlib
import gzip
import json
import re
import zipfile
from pathlib import Path
from unittest import mock

import gymnasium as gym
import pytest
from hypothesis import given, strategies as st

import baselines
from baselines.results.replay import Replay
from gym_gridwar.mission import load_world
from gym_gridwar.tanks import check_trace

SAMPLES = Path(__file__).parent / "promises" / "formats" / "1"
VALUE = re.compile(r'"[^"\n]*"|-?\d[\d.e+-]*|\[[^\[\]]*\]|true|false|null')
JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from([-1, 0, 2**31, 2**63, 10**400]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)


def play_world(path):
    env = gym.make("GridWar/Mission-v0", world=path, observation="view")
    env.reset(seed=0)
    env.step(0)


def summarise(path):
    results = baselines.Results.load(path)
    return repr(results), results.to_csv()


def replay_all(path):
    for episode in baselines.Results.load(path):
        try:
            Replay(episode, episode.source_world or load_world("m15-1a")).report()
        except ValueError as error:
            raise ValueError(f"{path.name}: {error}") from None


def resume_evaluation(path):
    env = gym.make("GridWar/Mission-v0", world=SAMPLES / "valley.toml")
    repr(baselines.evaluate(["optimal", baselines.make("ep", generations=5)], env, journal=path))


def resume_evolution(path):
    settings = baselines.GeneticSettings(4, 2)
    baselines.evolve("sittingduck", settings=settings, fresh_rounds=1, checkpoint=path)


def resume_ladder(path):
    zipfile.ZipFile(jar := path.with_name("empty.jar"), "w").close()
    unplayed = mock.patch("baselines.evaluation.ladder._play_against", side_effect=InterruptedError)
    with unplayed, contextlib.suppress(InterruptedError):  # A changed name is another robot's.
        repr(baselines.ladder("walls", jar, rounds=2, journal=path))


READERS = {
    "../2/results.json": replay_all,
    "ladder.journal": resume_ladder,
    "valley.toml": play_world,
    "recording.jsonl.gz": check_trace,
    "results.json": summarise,
    "evaluate.journal": resume_evaluation,
    "checkpoint.json": resume_evolution,
    "rules.json": lambda path: baselines.make("rbp", rules=path),
}


@pytest.mark.parametrize("name", READERS)
@given(junk=JUNK.map(json.dumps) | st.just(""), place=st.integers(0, 60) | st.integers(0, 10**6))
def test_a_changed_value_is_read_or_refused_by_name(tmp_path, name, junk, place):
    data = (SAMPLES / name).read_bytes()
    text = (gzip.decompress(data) if name.endswith(".gz") else data).decode()
    values = [*VALUE.finditer(text)]
    start, stop = values[place % len(values)].span()
    path = tmp_path / Path(name).name.removesuffix(".gz")
    path.write_text(changed := text[:start] + junk + text[stop:])
    try:
        READERS[name](path)
    except ValueError as error:
        assert path.name in str(error) and path.read_text() == changed


@pytest.mark.parametrize("key", ["seconds", "regret", "time", "optimal_time"])
@pytest.mark.parametrize("junk", [10**400, "NaN", "-Infinity"], ids=["huge", "nan", "infinite"])
def test_a_figure_that_cannot_be_averaged_is_refused(tmp_path, key, junk):
    text = re.sub(rf'"{key}": [^,]*', f'"{key}": {junk}', (SAMPLES / "results.json").read_text())
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(ValueError, match=rf"episodes\[0\], {key}: found"):
        baselines.Results.load(tmp_path / "results.json")
