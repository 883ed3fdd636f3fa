"""What a training run reports, which files it writes, and which checkpoints it resumes from."""

import math
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pytest
import stable_baselines3
import torch
from support.training import FEW, SHORT, TINY, TINY_FLAGS, Killed, stop_after, weights_of
from support.worlds import drawn
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from threadpoolctl import threadpool_info, threadpool_limits
from torch.utils._python_dispatch import TorchDispatchMode

import baselines
from baselines import figures
from baselines.runs.locks import locked
from baselines.training import scoring
from baselines.training.curves import plot_curves
from baselines.training.ppo import PPO
from gym_gridwar.tanks.robots import DONE, Robot, drive, fire, turn, turn_gun

FORMATS = Path(__file__).parents[1] / "promises" / "formats"
DUEL = "train", "duel", *TINY_FLAGS, "--env", "max_ticks=50"


def interrupt(monkeypatch, game, **options):
    with monkeypatch.context() as patch, pytest.raises(Killed):
        stop_after(patch, 2)
        baselines.train(game, **options)


def names_in(folder):
    return sorted(file.name for file in folder.iterdir())


def logged(folder, tag):
    return [(e.step, e.value) for e in EventAccumulator(str(folder)).Reload().Scalars(tag)]


@pytest.mark.parametrize(
    ("game", "env", "expected"),
    [
        ("mission", FEW, "validation"),
        ("mission", FEW | {"split": "test"}, "validation"),
        ("mission", FEW | {"split": None}, "validation"),
        ("mission", FEW | {"world": None}, "validation"),
        ("mission", FEW | {"split": "Validation"}, "training"),
        ("mission", {"world": "m15-1"}, "training"),
        ("mission", {"case": "a"}, "training"),
        ("escape", FEW, "validation"),
        ("escape", {"world": "m15-1"}, "training"),
        ("enemies", FEW | {"vehicle": "random"}, "validation"),
        ("enemies", FEW | {"vehicle": "random", "split": "validation"}, "training"),
        ("duel", SHORT, "validation"),
        ("melee", {"max_ticks": 40}, "validation"),
    ],
)
def test_a_score_is_called_validation_only_on_unseen_data(game, env, expected):
    curve = baselines.train(game, env=env, **TINY | {"steps": 256}).training["curve"]
    assert [point["scored_on"] for point in curve] == [expected] * 2


def test_a_training_score_is_called_so_in_the_output_the_plot_and_the_logs(
    gridwar, tmp_path, monkeypatch
):
    labels = []
    monkeypatch.setattr(
        figures, "save", lambda figure, _: labels.append(figure.axes[0].get_ylabel())
    )
    files = "--out", tmp_path, "--tensorboard", tmp_path / "logs"
    output = gridwar("train", "mission", *TINY_FLAGS, "--env", "world=m15-1", *files).out
    assert "Training success" in output and "Validation" not in output
    assert labels == ["training success"]
    tags = EventAccumulator(str(tmp_path / "logs" / "mission-0")).Reload().Tags()["scalars"]
    assert "training_score/success" in tags and "success" not in tags


def test_the_plot_of_several_seeds_is_their_mean_in_a_band_with_a_legend(monkeypatch):
    monkeypatch.setattr(figures, "save", save := Mock())
    curves = [
        [
            {"steps": steps, "success": wins / 10, "rating": wins * 100, "scored_on": "validation"}
            for steps, wins in enumerate(run, 1)
        ]
        for run in ((1, 9), (2, 5), (6, 4))
    ]
    plot_curves({"duel": curves}, "a.png")
    figure = save.call_args.args[0]
    assert [text.get_text() for text in figure.legends[0].texts] == [
        "mean of 3 seeds",
        "min to max",
    ]
    for axes, unit in zip(figure.axes, (0.1, 100), strict=True):
        (line,), (band,) = axes.lines, axes.collections
        assert line.get_ydata() == pytest.approx([3 * unit, 6 * unit])
        corners = {(round(x * 1e6), round(y / unit)) for x, y in band.get_paths()[0].vertices}
        assert corners == {(1, 1), (1, 6), (2, 4), (2, 9)}

    plot_curves({"duel": curves[:1]}, "a.png")
    figure = save.call_args.args[0]
    assert not figure.legends and not any(axes.collections for axes in figure.axes)


@pytest.mark.parametrize("samples", [False, True])
def test_the_last_score_is_that_of_the_weight_file(samples, tmp_path):
    settings = TINY | {"precision": "bfloat16", "memory": 4, "samples": samples}
    trained = baselines.train("mission", env=FEW, out=tmp_path / "a.npz", **settings)
    agent = baselines.make(tmp_path / "a.npz")
    envs = gym.make_vec("GridWar/MissionRandom-v0", 32, split="validation", **FEW)
    observations, state, playing, total = envs.reset(seed=2**39)[0], None, np.ones(32, bool), 0
    agent.reset(envs, seed=0)
    while playing.any():
        actions, state = agent.predict(observations, state, np.zeros(32, bool))
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        total += rewards @ playing
        playing &= ~(terminated | truncated)
    assert agent.network.samples is samples
    assert trained.training["curve"][-1]["return"] == pytest.approx(total / 32)


@pytest.mark.parametrize(("logits", "samples"), [((0.5, 0, 0), False), ((0, 0.01, 0), True)])
def test_by_default_the_agent_plays_in_the_better_way(logits, samples, tmp_path, monkeypatch):
    # The target is straight ahead. A greedy vehicle drives there, or else turns on the spot.
    update = PPO.update

    def fixing_the_policy(self):
        losses = update(self)
        self.model.head.weight.data[:] = 0
        self.model.head.bias.data[:3] = torch.tensor(logits)
        return losses

    monkeypatch.setattr(PPO, "update", fixing_the_policy)
    agent = baselines.train("mission", env={"world": drawn("S..X")}, **TINY)
    assert agent.network.samples is samples and agent.training["curve"][-1]["success"] > 0


def test_the_way_of_playing_is_not_chosen_on_the_reported_episodes(monkeypatch):
    played, score = [], scoring.score

    def recording(network, envs, *seed):
        played.append((envs.maps(), seed))
        return score(network, envs, *seed)

    monkeypatch.setattr(scoring, "score", recording)
    baselines.train("mission", env=FEW, **TINY | {"steps": 1})
    *choices, (reported_maps, reported_seed) = played
    assert len(choices) == 2
    assert all(maps.isdisjoint(reported_maps) and seed != reported_seed for maps, seed in choices)


def test_a_seed_fixes_the_weights_whatever_the_thread_counts_were():
    blas_threads, weights, before = set(), [], torch.get_num_threads()

    def opponent(observation):
        if not blas_threads:
            pools = threadpool_info()
            blas_threads.update(p["num_threads"] for p in pools if p["user_api"] == "blas")
        return [0] * 5

    settings = TINY | {"steps": 1, "layers": [512, 512], "env": SHORT | {"opponent": opponent}}
    try:
        for threads in (4, 1):
            torch.set_num_threads(threads)
            with threadpool_limits(threads, "blas"):
                weights.append(weights_of(baselines.train("duel", **settings)))
    finally:
        torch.set_num_threads(before)
    assert np.array_equal(*weights) and blas_threads == {1}


def test_training_against_a_saved_model_leaves_pytorchs_generator_alone(tmp_path):
    stable_baselines3.PPO("MlpPolicy", "GridWar/Duel-v1").save(tmp_path / "foe.zip")
    before = torch.get_rng_state()
    env = SHORT | {"opponent": tmp_path / "foe.zip"}
    baselines.train("duel", env=env, out=tmp_path, **TINY | {"steps": 1})
    assert torch.equal(torch.get_rng_state(), before)


def test_the_command_replaces_no_file_that_was_not_named(gridwar, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mine = ["duel.png", "duel-2.npz", "a.png", "b-0.npz"]
    for name in [*mine, "a.npz"]:
        Path(name).write_text("mine")
    for flags, written in [
        ((), ["duel-3.npz", "duel-3.png"]),
        (("--out", "a.npz"), ["a.npz", "a-2.png"]),
        (("--out", "b.npz", "--seeds", 2), ["b-0-2.npz", "b-1.npz", "b.png"]),
    ]:
        output = gridwar(*DUEL, *flags).out
        assert all(f": {name}\n" in output and Path(name).stat().st_size > 99 for name in written)
    assert [Path(name).read_text() for name in mine] == ["mine"] * 4 and len(
        names_in(tmp_path)
    ) == 11


def test_equal_runs_at_once_get_files_and_logs_of_their_own(tmp_path):
    def train(_):
        return baselines.train(
            "duel", env=SHORT, out=tmp_path, tensorboard=tmp_path / "logs", **TINY
        )

    with ThreadPoolExecutor(2) as threads:
        files = {agent.weight_file.name for agent in threads.map(train, range(2))}
    assert files == {"duel.npz", "duel-2.npz"} and names_in(tmp_path) == [*sorted(files), "logs"]
    assert names_in(tmp_path / "logs") == ["duel-0", "duel-0-2"]


def test_a_resumed_run_continues_its_own_log_and_writes_a_free_name(tmp_path, monkeypatch):
    logs = tmp_path / "logs"
    options = {"env": SHORT, "out": tmp_path, "tensorboard": logs} | TINY
    baselines.train("duel", **options)
    interrupt(monkeypatch, "duel", **options)
    baselines.train("duel", **options | {"entropy": 0.5})
    stop_after(monkeypatch, 0)  # A run that began afresh would be killed.
    assert baselines.train("duel", **options).weight_file == tmp_path / "duel-3.npz"
    assert names_in(logs) == ["duel-0", "duel-0-2", "duel-0-3"]
    assert len(first := logged(logs / "duel-0", "entropy")) == 6
    assert logged(logs / "duel-0-2", "entropy") == first != logged(logs / "duel-0-3", "entropy")


def function_that_plays(action):
    return lambda observation: action


def robot_that_fires(power):
    def main(me, memory, event, step):
        return turn_gun(me, 1.0)

    def shoot(me, memory, event, step):
        fire(me, power)
        return DONE

    return Robot("mine", main, on_scan=shoot)


CHARGES, WAITS = function_that_plays([1, 0, 0, 0, 0]), function_that_plays([0] * 5)
EDITS = {
    "function": ("duel", lambda foe: SHORT | {"opponent": foe}, CHARGES, WAITS),
    "rare function": (
        "duel",
        lambda foe: SHORT | {"opponent": ["fire", foe], "opponent_weights": [1, 1e-4]},
        *(CHARGES, WAITS),
    ),
    "melee": ("melee", lambda foe: {"opponents": ["fire", foe], "max_ticks": 50}, CHARGES, WAITS),
    "robot": ("duel", lambda power: SHORT | {"opponent": robot_that_fires(power)}, 1.0, 3.0),
    "enemy": ("escape", lambda action: FEW | {"enemy": function_that_plays(action)}, 1, 2),
    "vehicle": ("enemies", lambda action: FEW | {"vehicle": function_that_plays(action)}, 1, 2),
}


@pytest.mark.parametrize("name", EDITS)
def test_a_named_checkpoint_is_refused_after_a_policy_was_edited(name, tmp_path, monkeypatch):
    game, env_with, original, edited = EDITS[name]
    options = {"checkpoint": (path := tmp_path / "run")} | TINY
    interrupt(monkeypatch, game, env=env_with(original), **options)
    stored = path.read_bytes()
    with pytest.raises(ValueError, match="gave another result"):
        baselines.train(game, env=env_with(edited), **options)
    assert path.read_bytes() == stored
    stop_after(monkeypatch, 0)
    baselines.train(game, env=env_with(original), **options)


def test_a_checkpoint_is_refused_after_its_opponents_file_was_replaced(tmp_path):
    options = {"env": SHORT | {"opponent": tmp_path / "foe.npz"}, "checkpoint": tmp_path / "run"}
    baselines.train("duel", env=SHORT, out=tmp_path / "foe.npz", **TINY)
    baselines.train("duel", **options, **TINY)
    baselines.train("duel", env=SHORT, out=tmp_path / "foe.npz", seed=1, **TINY)
    with pytest.raises(ValueError, match="begun with other env opponent"):
        baselines.train("duel", **options, **TINY)


def test_a_stale_default_checkpoint_is_left_and_the_next_one_resumes(tmp_path, monkeypatch):
    options = {"env": SHORT | {"opponent": WAITS}, "out": tmp_path / "a.npz"} | TINY
    unbroken = baselines.train("duel", **options)
    interrupt(monkeypatch, "duel", **options | {"env": SHORT | {"opponent": CHARGES}})
    (stale,) = tmp_path.glob("*.checkpoint")
    stored = stale.read_bytes()
    interrupt(monkeypatch, "duel", **options)
    stop_after(monkeypatch, 0)
    assert np.array_equal(weights_of(baselines.train("duel", **options)), weights_of(unbroken))
    assert [*tmp_path.glob("*.checkpoint")] == [stale] and stale.read_bytes() == stored


def test_an_opponent_that_uses_the_global_generators_can_be_verified(tmp_path, monkeypatch):
    def opponent(observation):
        return [random.random(), torch.rand(1).item(), *np.random.random(3)]  # noqa: NPY002

    options = {"env": SHORT | {"opponent": opponent}, "checkpoint": tmp_path / "run"} | TINY
    interrupt(monkeypatch, "duel", **options)
    stop_after(monkeypatch, 0)
    assert baselines.train("duel", **options).training["curve"][-1]["steps"] == 768


def test_a_checkpoint_that_another_run_holds_is_refused(tmp_path):
    with locked(tmp_path / "run"), pytest.raises(ValueError, match="another run is writing"):
        baselines.train("duel", env=SHORT, checkpoint=tmp_path / "run", **TINY)


def test_a_checkpoint_from_another_device_resumes(tmp_path, monkeypatch):
    options = {"env": SHORT, "checkpoint": (path := tmp_path / "run"), "memory": 4} | TINY
    interrupt(monkeypatch, "duel", **options)
    content = torch.load(path)
    ppo = content["state"]["ppo"]
    ppo["generator"] = torch.zeros(16, dtype=torch.uint8)  # The size of CUDA's state.
    ppo["latest"] = [tensor.bfloat16() for tensor in ppo["latest"]]
    ppo["optimiser"]["param_groups"][0] |= {"fused": False, "capturable": True}
    torch.save(content, path)
    stop_after(monkeypatch, 0)
    assert baselines.train("duel", **options).training["curve"][-1]["steps"] == 768


def circler(observation):
    return [1, 0.5, 0, 0, 0]


class Memory:
    shots: int


def patrol(me, memory, event, step):
    if step == 0:
        return drive(me, 150)
    turn(me, math.pi / 2)
    return DONE


def shoot(me, memory, event, step):
    memory.shots += 1
    fire(me, 3)
    return DONE


@pytest.mark.parametrize(
    ("sample", "env", "settings"),
    [
        (
            "2/training-robot",
            {"opponent": Robot("square", patrol, on_scan=shoot, memory=Memory, advanced=False)},
            {},
        ),
        ("2/training-function", {"opponent": circler}, {}),
        ("2/training-self-play", {"actions": "discrete"}, {"self_play": 0.5, "pool": 1}),
        ("3/training", {"opponent": circler}, {}),
    ],
)
def test_a_stored_checkpoint_of_a_tank_resumes(sample, env, settings, tmp_path, monkeypatch):
    path = shutil.copy(FORMATS / f"{sample}.checkpoint", tmp_path)
    size = {"steps": 64, "envs": 2, "rollout": 8, "minibatches": 1, "layers": [4]}
    stop_after(monkeypatch, 0)
    agent = baselines.train("duel", env=SHORT | env, checkpoint=path, **size, **settings)
    assert [point["steps"] for point in agent.training["curve"]] == [32, 64]


def test_a_checkpoint_without_a_replay_is_refused_for_a_robot_with_other_handlers(tmp_path):
    path = shutil.copy(FORMATS / "2/training-robot.checkpoint", tmp_path)
    size = {"steps": 64, "envs": 2, "rollout": 8, "minibatches": 1, "layers": [4]}
    env = SHORT | {"opponent": Robot("square", patrol, memory=Memory, advanced=False)}
    with pytest.raises(ValueError, match="envs have changed"):
        baselines.train("duel", env=env, checkpoint=path, **size)


@pytest.mark.parametrize("env", [SHORT, SHORT | {"actions": "multidiscrete"}])
def test_training_asks_for_nothing_that_apples_gpus_lack(env, monkeypatch):
    dtypes = set()

    class Recording(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            result = function(*arguments, **keywords or {})
            dtypes.update(part.dtype for part in (*arguments, result) if torch.is_tensor(part))
            return result

    for check in ("_device_has_foreach_support", "_has_foreach_support"):
        monkeypatch.setattr(torch.nn.utils.clip_grad, check, lambda *_: False)
    with Recording():
        baselines.train("duel", env=env, **TINY | {"memory": 4, "steps": 1, "precision": "float32"})
    assert torch.float32 in dtypes and torch.float64 not in dtypes


@pytest.mark.parametrize(
    "allocate",
    [
        lambda: np.empty(2**60, np.uint8),
        lambda: torch.empty(2**60, dtype=torch.uint8),
        Mock(side_effect=torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")),
    ],
)
def test_running_out_of_memory_gives_one_line(allocate, gridwar, tmp_path, monkeypatch):
    monkeypatch.setattr(PPO, "update", lambda self: allocate())
    result = gridwar(*DUEL, "--out", tmp_path)
    assert result.code == 1 and result.err.count("\n") == 1 and "--envs" in result.err
