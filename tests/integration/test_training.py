"""`baselines.train` and `gridwar train`, with real PyTorch."""

import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from support.training import FEW, SHORT, TINY, TINY_FLAGS, Killed, stop_after, weights_of
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import baselines
from baselines.learned.network import load_network
from baselines.training import run
from baselines.training.games import Step
from baselines.training.plan import plans_of
from baselines.training.self_play import OpponentPool
from baselines.training.workers import ALONE

WAVES = SHORT | {"actions": "relative", "observation": "waves", "frame_skip": 2}
RUNS = {
    "mission": ("mission", FEW, {}),
    "recurrent": ("mission", FEW | {"observation": "grid"}, {"memory": 8, "epochs": 2}),
    "escape": ("escape", FEW | {"can_wait": True}, {"precision": "float32"}),
    "enemies": (
        "enemies",
        FEW | {"vehicle": "random", "enemy_actions": "primitive"},
        {"memory": 4},
    ),
    "duel": ("duel", SHORT, {}),
    "discrete": ("duel", SHORT | {"actions": "discrete", "reward": "score"}, {}),
    "self-play": ("duel", WAVES, {"self_play": 0.7, "pool": 2, "samples": True, "memory": 4}),
    "melee": ("melee", {"max_ticks": 40}, {"self_play": 0.5}),
}


def run_of(game, env, **settings):
    return run.Run(plans_of(game, env, 0, TINY | settings), "cpu").learners[0]


@pytest.mark.parametrize("name", RUNS)
def test_a_killed_run_resumes_to_the_same_weights_as_an_unbroken_run(name, tmp_path, monkeypatch):
    game, env, settings = RUNS[name]
    unbroken = baselines.train(game, env=env, **TINY | settings)
    resumable = {"env": env, "checkpoint": tmp_path / "run"} | TINY | settings
    with monkeypatch.context() as patch, pytest.raises(Killed):
        stop_after(patch, 4)
        baselines.train(game, **resumable)
    stop_after(monkeypatch, 0)  # A run that began afresh would be killed.
    resumed = baselines.train(game, **resumable)
    assert np.array_equal(weights_of(resumed), weights_of(unbroken))
    assert [point["steps"] for point in resumed.training["curve"]] == [*range(128, 769, 128)]


@pytest.mark.parametrize("name", ["mission", "recurrent", "duel", "self-play"])
def test_the_weight_file_gives_what_pytorch_gives(name, tmp_path):
    game, env, settings = RUNS[name]
    training_run = run_of(game, env, **settings | {"precision": "float32", "learning_rate": 0.03})
    while training_run.progress < 1:
        training_run.update("")
    training_run.finish().save(tmp_path / "net.npz")
    network, model = load_network(tmp_path / "net.npz"), training_run.ppo.model
    obs, state = training_run.ppo.obs[:5], torch.zeros(8, model.memory_size)
    expected = model(obs, state, torch.ones(5, 8))[0].T.detach().numpy().reshape(5, 8, -1)
    memory = state.numpy()
    for step, outputs in zip(obs.numpy(), expected, strict=True):
        assert network.outputs(step, memory=memory) == pytest.approx(outputs, abs=1e-5)


def test_the_memory_is_a_gru_that_forgets_at_an_episodes_end():
    model, cell = run_of("mission", FEW, memory=8).ppo.model, torch.nn.GRUCell(16, 8)
    cell.weight_ih, cell.bias_ih = model.from_input.weight, model.from_input.bias
    cell.weight_hh, cell.bias_hh.data = model.from_state.weight, torch.zeros(24)
    inputs, not_done = torch.randn(3, 1, 16), torch.tensor([[1.0], [0.0], [1.0]])
    states, _ = model._gru(inputs.flatten(0, 1), torch.zeros(1, 8), not_done)
    expected = [cell(inputs[0]), cell(inputs[1], cell(inputs[0])), cell(inputs[2])]
    assert torch.allclose(states, torch.cat(expected), atol=1e-6)


def test_advantages_stop_at_a_termination_and_bootstrap_at_a_truncation():
    ppo = run_of("mission", FEW, envs=3, rollout=3, discount=0.5, gae_lambda=0.5).ppo
    ppo.rewards[:] = 1
    ppo.not_done[2, 1:] = ppo.not_terminated[2, 1] = 0  # Row 1 terminates, and row 2 is truncated.
    advantages = ppo._compute_advantages(np.full((4, 3), 4, np.float32))
    # A TD error is 1 + 2 - 4, or 1 - 4 at a termination, and gamma times lambda is a quarter.
    assert advantages[:2].T.tolist() == [[-1.3125, -1.25], [-1.75, -3], [-1.25, -1]]


def test_it_learns_the_mission_from_nothing():
    agent = baselines.train("mission", env={"size": 15, "maps": 40}, steps=1_000_000, envs=256)
    test = gym.make("GridWar/MissionRandom-v0", size=15, split="test", maps=20)
    assert baselines.evaluate(agent, test).summary(agent.name).solved.mean > 0.35 * 240


def test_seeds_differ_and_the_users_pytorch_is_left_as_it_was():
    before = torch.get_rng_state(), torch.get_num_threads()
    first, second = (baselines.train("mission", env=FEW, seed=seed, **TINY) for seed in (0, 1))
    assert (weights_of(first) != weights_of(second)).mean() > 0.9
    assert torch.equal(torch.get_rng_state(), before[0]) and torch.get_num_threads() == before[1]


def test_runs_in_threads_as_on_a_dask_worker_equal_those_alone():
    def train_seed(seed):
        return weights_of(baselines.train("mission", env=FEW, seed=seed, **TINY))

    with ThreadPoolExecutor(4) as threads:
        assert np.array_equal([*threads.map(train_seed, range(4))], [*map(train_seed, range(4))])


def test_the_pool_prefers_the_opponents_that_the_learner_beats_least():
    network = run_of("duel", SHORT).ppo.model.to_network()
    plan = plans_of("duel", {"opponent": "sparring"}, 0, {"pool": 3, "self_play": 0.25})[0]
    pool = OpponentPool(plan, network)
    assert pool.env_options["opponent_weights"] == [1, 0, 0, 0]
    pool.add(network)
    pool.add(network)
    infos = {"opponent": np.tile([1, 2], 1000), "outcome": np.tile([1, 2], 1000)}
    pool.record(Step(*[None] * 3, np.ones(2000, bool), None, infos))
    pool.rate(ALONE)
    assert pool.weights() == pytest.approx([0.75, 0.25 / 12, 0.25 * 11 / 12, 0], abs=1e-4)
    # Three wins in four is a lead of 400 log10(3), or 191.
    infos = {"opponent": np.zeros(8000, int), "outcome": np.tile([1, 1, 2, 1], 2000)}
    pool.record(Step(*[None] * 3, np.ones(8000, bool), None, infos))
    pool.rate(ALONE)
    assert pool.rating == pytest.approx(1191, abs=3)


def test_a_snapshot_plays_with_the_weights_that_it_was_given():
    def observations_against(network):
        learner = run_of("duel", WAVES, self_play=1.0, pool=1)
        learner.pool.add(network)
        learner.envs.vector_env.opponent_weights = learner.pool.weights()
        learner.envs.reset(0)
        actions = np.zeros((8, *learner.envs.action_shape), int)
        return [learner.envs.step(actions).obs.copy() for _ in range(20)]

    first, second = (baselines.train("duel", env=WAVES, seed=seed, **TINY) for seed in (0, 1))
    expected = observations_against(first.network)
    assert np.array_equal(observations_against(first.network), expected)
    assert not np.array_equal(observations_against(second.network), expected)


def test_self_play_adds_a_snapshot_of_the_learner_and_rates_it():
    learner = run_of("duel", WAVES | {"max_ticks": 6}, self_play=1.0, pool=1)
    learner.update("")
    network = learner.finish()
    np.testing.assert_equal(learner.pool.get_state()["nets"], [network.layers])
    assert "rating" in network.training["curve"][0]


def test_a_nan_stops_the_run_and_the_checkpoint_is_the_last_good_one(tmp_path, monkeypatch):
    options = {"env": FEW, "checkpoint": tmp_path / "run"} | TINY
    with monkeypatch.context() as patch, pytest.raises(ValueError, match=r"NaN.*last good"):
        stop_after(patch, 3, lambda ppo: ppo.model.head.bias.data[-1:].fill_(np.nan))
        baselines.train("mission", **options)
    unbroken = baselines.train("mission", env=FEW, **TINY)
    stop_after(monkeypatch, 2)
    assert np.array_equal(weights_of(baselines.train("mission", **options)), weights_of(unbroken))


def test_a_checkpoint_of_another_run_or_a_damaged_one_is_refused_and_left(tmp_path):
    options = {"env": FEW, "checkpoint": (path := tmp_path / "run")} | TINY
    baselines.train("mission", **options)
    good = path.read_bytes()
    changes = {"seed": 1}, {"entropy": 0}, {"env": FEW | {"maps": 3}}, {"layers": [16, 16]}
    for change in changes:
        with pytest.raises(ValueError, match=f"begun with other {next(iter(change))}"):
            baselines.train("mission", **options | change)
        assert path.read_bytes() == good
    torch.save({"model": print}, other := tmp_path / "other")
    middle = good.index(np.float32(1).tobytes() * 4)
    for bad in (b"", good[:5000], good[:middle] + b"?" + good[middle + 1 :], other.read_bytes()):
        path.write_bytes(bad)
        with pytest.raises(ValueError, match="damaged, or not a checkpoint"):
            baselines.train("mission", **options)
        assert path.read_bytes() == bad


class Counting(baselines.Policy):
    def act(self, observation):
        self.calls = getattr(self, "calls", 0) + 1
        return [0] * 5 if len(observation) == 48 else 1


@pytest.mark.parametrize(
    ("game", "env"),
    [("duel", SHORT | {"opponent": Counting()}), ("escape", FEW | {"enemy": Counting()})],
)
def test_against_a_users_object_it_resumes_with_new_games(game, env, tmp_path, monkeypatch):
    options = {"env": env, "checkpoint": tmp_path / "run"} | TINY
    with monkeypatch.context() as patch, pytest.raises(Killed):
        stop_after(patch, 2)
        baselines.train(game, **options)
    stop_after(monkeypatch, 0)
    assert baselines.train(game, **options).training["curve"][-1]["steps"] == 768


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("mission", {"env": FEW, "self_play": 0.5}, "^self_play"),
        ("duel", {"samples": True}, "^samples"),
        ("duel", {"seeds": 0}, "^seeds"),
        ("duel", {"out": "mine.zip"}, "end the name in .npz"),
        ("duel", {"plot": "curve.txt"}, "kind of plot"),
        ("duel", {"env": SHORT, "device": "cuda:99"}, "^device"),
        ("duel", {"env": SHORT, "device": "abacus"}, "^device"),
        ("duel", {"env": SHORT, "device": "meta"}, "^device"),
        ("duel", {"env": SHORT, "device": None}, "^device"),
        ("duel", {"envs": 4, "minibatches": 8}, "^minibatches"),
        ("duel", {"plot": True}, "^plot"),
        ("duel", {"env": {"autoreset_mode": "same_step"}}, "autoreset_mode"),
        ("duel", {"env": {"wrappers": [1]}}, "wrappers"),
        ("duel", {"env": {"oponent": "fire"}}, "oponent"),
        ("duel", {"env": SHORT | {"opponent_weights": [1]}, "self_play": 0.5}, "^opponent_weights"),
        ("duel", {"env": SHORT, "envs": 2**20, "rollout": 2**16}, "envs.*rollout"),
    ],
)
def test_what_cannot_work_is_named(game, options, message):
    with pytest.raises(ValueError, match=message):
        baselines.train(game, **TINY | options)


def test_the_released_forms_make_files_for_the_default_envs(gridwar, tmp_path):
    path = tmp_path / "mine.npz"
    assert gridwar("train", "mission", "--steps", 140_000, "--seed", 3, "--out", path).code == 0
    assert load_network(path).training["command"] == "gridwar train mission --steps 140000 --seed 3"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["mine.npz", "mine.png"]
    assert "mine.npz" in gridwar("evaluate", path, "--world", "m15-1").out
    assert gridwar("train", "duel", "--steps", 1, "--out", path).code == 0
    assert baselines.score(path, "GridWar/Duel-v1", episodes=1).steps.mean > 30


@pytest.mark.filterwarnings("ignore")  # Dask's warnings.
def test_seeds_on_a_cluster_equal_their_recorded_commands(gridwar, tmp_path, scheduler):
    flags = "--env", "size=[15]", "--env", "maps=2", "--memory", 4, "--samples", "--seeds", 2
    files = "--out", tmp_path / "a.npz", "--tensorboard", tmp_path / "logs"
    cluster = "--scheduler", scheduler.scheduler.address
    assert gridwar("train", "mission", *TINY_FLAGS, *flags, *files, *cluster).code == 0
    second = baselines.make(tmp_path / "a-1.npz")
    command = shlex.split(second.network.training["command"])
    assert gridwar(*command[1:], "--out", tmp_path / "b.npz").code == 0
    assert np.array_equal(weights_of(baselines.make(tmp_path / "b.npz")), weights_of(second))
    logged = EventAccumulator(str(tmp_path / "logs" / "mission-1")).Reload().Scalars("success")
    curve = second.network.training["curve"]
    assert [(event.step, event.value) for event in logged] == [
        (point["steps"], point["success"]) for point in curve
    ]


def test_python_trains_several_seeds_and_writes_their_files_and_the_plot(tmp_path):
    files = {"out": tmp_path / "a.npz", "plot": tmp_path / "curves.svg"}
    with ThreadPoolExecutor(2) as threads:
        agents = baselines.train(
            "mission", env=FEW, seed=3, seeds=2, executor=threads, **files, **TINY
        )
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a-3.npz", "a-4.npz", "curves.svg"]
    alone = baselines.train("mission", env=FEW, seed=4, **TINY)
    for agent in (agents[1], baselines.make(tmp_path / "a-4.npz")):
        assert np.array_equal(weights_of(agent), weights_of(alone))


def test_a_run_with_an_output_file_resumes_from_its_default_checkpoint(tmp_path, monkeypatch):
    options = {"env": FEW, "out": tmp_path / "a.npz"} | TINY
    with monkeypatch.context() as patch, pytest.raises(Killed):
        stop_after(patch, 2)
        baselines.train("mission", **options)
    assert [file.suffix for file in tmp_path.iterdir()] == [".checkpoint"]
    stop_after(monkeypatch, 0)
    baselines.train("mission", **options)
    assert [file.name for file in tmp_path.iterdir()] == ["a.npz"]


def test_a_stored_checkpoint_resumes(tmp_path, monkeypatch):
    path = shutil.copy(
        Path(__file__).parents[1] / "promises/formats/2/training.checkpoint", tmp_path
    )
    settings = {"steps": 64, "envs": 2, "rollout": 8, "minibatches": 1, "layers": [4], "memory": 2}
    stop_after(monkeypatch, 0)
    agent = baselines.train(
        "mission", env={"world": "m15-1"}, checkpoint=path, precision="float32", **settings
    )
    assert [point["steps"] for point in agent.training["curve"]] == [32, 48, 64]
