"""What a release stored opens whole in every later one. Never rewrite a sample: add a folder."""

import ast
import gzip
import json
import shutil
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from promises import states, stored_runs
from support.worlds import MISSION, drawn, mission_on

import baselines
from baselines.learned.network import load_network
from gym_gridwar.mission import Cost, Enemy, load_world
from gym_gridwar.tanks import check_trace

SAMPLES = Path(__file__).with_name("formats") / "1"


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "stored")


def unchanged(path):
    return path.read_bytes() == (SAMPLES / path.name).read_bytes()


def test_a_world():
    world = load_world(SAMPLES / "valley.toml", "a")
    scenario = world.scenario
    assert (world.start, world.heading.name, world.target) == ((4, 0), "EAST", (0, 9))
    assert (scenario.map[3], scenario.timeout, scenario.fuel) == ("~~o~~~..nn", 120, 250)
    assert (scenario.costs.hill, scenario.enemies) == (Cost(6, 15), (Enemy((2, 5), 1, (1, 2), 10),))


def test_results():
    written = json.loads((SAMPLES / "results.json").read_text())["episodes"]
    for episode, own in zip(baselines.Results.load(SAMPLES / "results.json"), written, strict=True):
        assert own.items() <= json.loads(json.dumps(vars(episode))).items()


def test_the_journal_of_an_evaluation(stored):
    policies = ["optimal", baselines.make("ep", generations=5)]
    env = gym.make(MISSION, world=stored / "valley.toml")
    resumed = baselines.evaluate(policies, env, journal=stored / "evaluate.journal")
    assert resumed == baselines.Results.load(SAMPLES / "results.json")
    assert unchanged(stored / "evaluate.journal")


def test_the_journals_of_reproductions(stored):
    tanks = baselines.reproduce(
        "tanks", stored, seeds=1, opponents=["fire"], generations=1, fresh_rounds=2
    )
    assert tanks["table_4"]["fire"]["best"] == ["011013-511221-501310-412323-001212"]
    assert len(baselines.reproduce("online", stored, seeds=1, world="m15-1a")["rows"]) == 18
    assert unchanged(stored / "tanks.journal") and unchanged(stored / "online.journal")


def test_a_checkpoint_with_its_genomes(stored):
    settings, path = baselines.GeneticSettings(4, 3), stored / "checkpoint.json"
    run = baselines.evolve("sittingduck", settings=settings, fresh_rounds=2, checkpoint=path)
    written = json.loads((SAMPLES / path.name).read_text())
    assert [*map(list, run.history[:2])] == written["history"] and run.seconds > written["seconds"]
    assert baselines.Genome(written["population"][0][0]).describe().splitlines()[0] == (
        "main loop: anti-gravity move, avoiding bullets; linear aim, light-fast power; "
        "always-turn radar, weak-robot target"
    )


def test_rules():
    # "target ahead, last forward, front-left flat" begins with L, and goes on with F.
    policy = baselines.make("rbp", rules=SAMPLES / "rules.json")
    for right, action in ((".", 1), (":", 0)):
        env = mission_on(drawn(f"..... S...X ..{right}.."))
        assert policy.act(env.step(0)[0]) == action


def test_weights():
    policy = baselines.make(str(SAMPLES / "weights.npz"))
    assert policy.act(np.full(48, 0.25)) == pytest.approx([1, -1, 1, 0.351525, -0.299643], abs=1e-5)
    network = policy.network
    assert (network.lock_radar, network.frame_skip, network.training) == (True, 2, {"seed": 7})


def test_a_recording():
    replay = check_trace(SAMPLES / "recording.jsonl.gz")
    assert (replay.ticks, replay.difference) == (80, None)


@pytest.mark.parametrize("kind", states.MAKERS)
def test_a_state(kind):
    sample = ast.literal_eval(gzip.decompress((SAMPLES / "states.txt.gz").read_bytes()).decode())
    env, future = states.MAKERS[kind](), sample[kind]["future"]
    env.set_state(sample[kind]["state"])
    assert states.play(env, len(future)) == pytest.approx(future, abs=1e-4)


def test_a_ladder_journal(tmp_path):
    # Its battle is made up, against an empty jar, so playing it again would fail.
    zipfile.ZipFile(jar := tmp_path / "empty.jar", "w").close()
    journal = shutil.copy(SAMPLES / "ladder.journal", tmp_path)
    results = baselines.ladder("walls", jar, rounds=2, journal=journal)
    assert results.aps.mean == 25 and results.troubles == {"empty": ["hung in 1 round"]}


def test_results_with_hunts_and_worlds(gridwar):
    sample = SAMPLES.with_name("2") / "results.json"
    written = json.loads(sample.read_text())["episodes"]
    for index, episode in enumerate(baselines.Results.load(sample)):
        assert written[index].items() <= json.loads(json.dumps(vars(episode))).items()
        run = gridwar("replay", sample, "--episode", index, "--terminal")
        assert run.code == 0 and f"{episode.outcome} after {len(episode.actions)} steps" in run.out
    assert [entry.get("side") for entry in written] == [None, "vehicle", "enemies"]


def test_a_state_with_weights():
    env = mission_on([drawn("SX"), drawn("S.X")])
    env.set_state(ast.literal_eval((SAMPLES.with_name("2") / "weighted-state.txt").read_text()))
    assert env.world_weights.tolist() == [0, 2] and {env.reset()[1]["world"] for _ in "x" * 20} == {
        1
    }


def test_weights_with_a_memory():
    network = load_network(SAMPLES.with_name("2") / "recurrent.npz")
    observation, memory = np.full((1, 48), 0.25, np.float32), np.zeros((1, 4), np.float32)
    sums = [network.outputs(observation, memory=memory).sum() for _ in range(2)]
    assert network.samples and sums == pytest.approx([15.3667, 15.4283], abs=1e-3)


def test_a_state_with_a_teacher():
    text = gzip.decompress((SAMPLES.with_name("3") / "teacher-state.txt.gz").read_bytes()).decode()
    sample, env = (
        ast.literal_eval(text),
        gym.make("GridWar/Duel-v1", opponent="fire", teacher="veteran"),
    )
    env.unwrapped.set_state(sample["state"])
    labels = [env.step([1, 0, 0, 1, 0])[4]["teacher_action"] for _ in sample["labels"]]
    assert np.array(labels) == pytest.approx(np.array(sample["labels"]), abs=1e-5)


def test_a_program():
    program = baselines.Program.load(path := SAMPLES.with_name("2") / "program.gp")
    assert (
        program.constants == [-0.9, 1, -0.5, 0.1, 1.25, 2, 3]
        and program.nodes == 7 + 10 + 4 + 8 + 1
    )
    assert baselines.profile(path, "sittingduck", rounds=2).win_rate == 1


def test_a_checkpoint_with_its_programs(tmp_path):
    path = shutil.copy(SAMPLES.with_name("2") / "gp-checkpoint.json", tmp_path)
    written, size = json.loads(Path(path).read_text()), {"population": 3, "generations": 1}
    run = baselines.evolve(
        "sittingduck", method="gp", settings=size, fresh_rounds=1, checkpoint=path
    )
    assert [[text, [*observation]] for text, observation in run.archive] == written["archive"]
    assert run.seconds > written["seconds"]


RUNS = SAMPLES.with_name("2") / "runs"


@pytest.mark.parametrize("name", stored_runs.RUNS)
def test_a_run_with_users_code_resumes(tmp_path, name):
    path = Path(shutil.copy(RUNS / name, tmp_path))
    resumed = stored_runs.RUNS[name](path)
    assert path.read_bytes() == (RUNS / name).read_bytes()
    if name.endswith(".journal"):
        _, *entries = map(json.loads, path.read_text().splitlines())
        assert sorted(list(e.actions) for e in resumed) == sorted(e["actions"] for e in entries)
    else:
        assert [*map(list, resumed.history)] == json.loads(path.read_text())["history"]


def test_a_journal_is_refused_after_an_edit_of_its_policy(tmp_path, monkeypatch):
    monkeypatch.setattr(stored_runs.Wanderer, "forward", 0.5)
    with pytest.raises(ValueError, match=r"repeating .*wanderer"):
        stored_runs.mission(shutil.copy(RUNS / "mission.journal", tmp_path))


@pytest.mark.parametrize(
    ("role", "edited"),
    [
        ("fitness", lambda profile: profile.shots),
        ("selection", lambda fitness, count, generator: [0] * count),
        ("crossover", lambda mother, father, generator: (mother, father)),
        ("mutation", lambda genes, rate, generator: genes),
    ],
)
def test_a_checkpoint_is_refused_after_an_edit_of_a_hook(tmp_path, role, edited):
    edited.__name__ = stored_runs.HOOKS[role].__name__
    path = shutil.copy(RUNS / "hooks-checkpoint.json", tmp_path)
    with pytest.raises(ValueError, match="repeating generation"):
        stored_runs.search_with_hooks(path, **{role: edited})


def test_a_checkpoint_that_two_releases_have_written_resumes(tmp_path):
    path = shutil.copy(RUNS / "map-elites-checkpoint.json", tmp_path)
    longer = stored_runs.search_by_map_elites(path, generations=5)
    assert stored_runs.search_by_map_elites(path, generations=6).history[:5] == longer.history


def test_a_state_against_a_genome_with_added_actions():
    state = gzip.decompress((RUNS / "added-actions-state.txt.gz").read_bytes()).decode()
    restored, fresh = stored_runs.duel_with_added_actions(), stored_runs.duel_with_added_actions()
    restored.set_state(ast.literal_eval(state))
    fresh.reset(seed=0)
    assert states.play(restored, 20) == states.play(fresh, 20)


@pytest.mark.parametrize("name", ["mission.journal", "map-elites-checkpoint.json"])
def test_a_run_that_stores_what_its_check_needs_resumes(tmp_path, name):
    sample = SAMPLES.with_name("3") / name
    stored_runs.RUNS[name](path := Path(shutil.copy(sample, tmp_path)))
    assert path.read_bytes() == sample.read_bytes()
