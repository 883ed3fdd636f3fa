"""One training run that several workers share, as threads, as processes and under torchrun."""

import json
import os
import shutil
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from gymnasium.vector import VectorRewardWrapper
from gymnasium.wrappers.vector import NormalizeObservation
from support.processes import start
from support.training import FEW, SHORT, TINY
from support.wrappers import Sticky
from torch import nn

import baselines
from baselines.learned.network import load_network
from baselines.training import launch, run
from baselines.training.plan import plans_of
from gym_gridwar.policies.registry import OPPONENT_SOURCES

EXACT = TINY | {"precision": "float32"}
SAMPLE = Path(__file__).parents[1] / "promises/formats/4/training-workers.checkpoint"


@pytest.fixture
def in_threads(tmp_path_factory, monkeypatch):
    """Return a function that runs `work(workers)` as connected workers, which start at once."""
    # Python 3.11 holds the GIL in `os.sched_yield`.
    monkeypatch.setattr("baselines.training.workers._yield_core", lambda: time.sleep(0))

    def share(size, work):
        folder = tmp_path_factory.mktemp("workers")
        with ThreadPoolExecutor(size) as threads:
            team = [*threads.map(lambda r: launch._connect_locally(folder, r, size), range(size))]

            def guarded(workers):
                try:
                    return work(workers)
                except BaseException:
                    workers.groups = None  # The others then fail too, and do not wait for ever.
                    raise

            with run.one_thread():
                return [*threads.map(guarded, team)]

    return share


@pytest.mark.parametrize("size", [2, 3, 4, 6])
def test_every_worker_gets_the_sum_and_the_values_of_all(size, in_threads):
    def work(workers):
        total = workers.sum(torch.tensor([10.0**workers.rank])).item()
        return total, workers.gather("x" * workers.rank), workers.any(workers.rank == size - 1)

    expected = int("1" * size), ["x" * rank for rank in range(size)], True
    assert in_threads(size, work) == [expected] * size


@pytest.mark.parametrize(("size", "envs", "minibatches"), [(2, 8, 2), (3, 8, 2), (4, 5, 5)])
def test_workers_make_the_update_that_one_makes_from_the_same_rollout(
    size, envs, minibatches, in_threads
):
    plans = plans_of("mission", FEW, 0, EXACT | {"envs": envs, "minibatches": minibatches})
    alone = run.Run(plans, "cpu").learners[0].ppo
    actions, log_probs, values = alone._collect_rollout()
    alone.rewards[3, 1] = 50  # Only one worker sees the reward that sets the scale.

    def update(ppo, rows):
        for name in ("obs", "rewards", "not_done", "not_terminated", "valid"):
            setattr(ppo, name, getattr(alone, name)[:, rows])
        ppo._collect_rollout = lambda: (actions[..., rows], log_probs[:, rows], values[:, rows])
        losses = ppo.update()
        weights = torch.cat([tensor.detach().flatten() for tensor in ppo.model.parameters()])
        return [*losses.values(), *weights.tolist()]

    def work(workers):
        ppo = run.Run(plans, "cpu", workers).learners[0].ppo
        return update(ppo, slice(workers.rank, None, size))

    first, *others = in_threads(size, work)
    assert others == [first] * (size - 1)
    assert first == pytest.approx(update(alone, slice(None)), abs=1e-4)


def test_the_workers_play_the_episodes_that_one_would_play(in_threads):
    plans = plans_of("duel", SHORT, 0, EXACT)

    def work(workers=run.ALONE):
        learner = run.Run(plans, "cpu", workers).learners[0]
        return learner.ppo.obs[-1], learner.finish().training["curve"][0]["return"]

    (obs, score), parts = work(), in_threads(3, work)
    assert torch.equal(torch.cat([part for part, _ in parts]), obs)
    assert [part for _, part in parts] == pytest.approx([score] * 3, rel=1e-4)


class Odd(nn.Module):
    """It has buffers, a parameter that it never uses, and a constant that no seed fixes."""

    def __init__(self, space):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(space.shape[0], 6), nn.BatchNorm1d(6))
        self.unused = nn.Linear(2, 2)
        self.shift = torch.tensor(np.random.default_rng().random(6), dtype=torch.float32)

    def forward(self, observations):
        return self.layers(observations) + self.shift


def normalized(envs):
    return NormalizeObservation(Sticky(envs))


RUNS = {
    "recurrent": ("mission", FEW, {"memory": 4, "epochs": 2}, {}),
    "self-play": ("duel", SHORT | {"max_ticks": 10}, {"self_play": 0.7, "pool": 2}, {}),
    "hunt": ("hunt", FEW | {"vehicle": "random", "observation": "sensors"}, {"steps": 512}, {}),
    "wrappers": ("mission", FEW, {}, {"wrap": normalized}),
    "network": ("mission", FEW, {}, {"network": Odd}),
}


@pytest.mark.parametrize("name", RUNS)
def test_the_workers_agree_and_resume_with_as_many_workers_or_others(name, in_threads, tmp_path):
    game, env, settings, hooks = RUNS[name]
    plans = plans_of(game, env, 0, TINY | settings, **hooks)
    checkpoint = run.Checkpoint(tmp_path / "run", {}, None)

    def summary(networks):
        curves = [[point | {"seconds": 0} for point in n.training["curve"]] for n in networks]
        return [(n.layers, n.scaling, n.encoder and n.encoder.arrays) for n in networks], curves

    def unbroken(workers):
        training = run.Run(plans, "cpu", workers)
        for learner in training.learners * 2:
            learner.update("")
        training._save(None if workers.rank else checkpoint, is_due=True)
        return summary(training.train(None, None, None, False))

    def resumed(workers):
        training = run.Run(plans, "cpu", workers)
        with lock, checkpoint.opened(True, training.set_state, print):
            assert training.learners[0].ppo.steps == 256
        return summary(training.train(None, None, None, False))

    checkpoint.settings, lock = {"steps": 0}, threading.Lock()
    first, second = in_threads(2, unbroken)
    np.testing.assert_equal(first, second)
    if name != "network":  # Its constant is new in each run.
        np.testing.assert_equal(in_threads(2, resumed)[1], first)
        for _, curves in (in_threads(3, resumed)[2], resumed(run.ALONE)):
            assert curves[0][:2] == first[1][0][:2] and len(curves[0]) == len(first[1][0])


def test_observations_are_normalised_by_the_statistics_of_all_the_envs(in_threads):
    seen = []

    class Recorded(NormalizeObservation):
        def observations(self, observations):
            seen.append((self, observations.copy()))
            return super().observations(observations)

    def work(workers):
        plans = plans_of("mission", FEW, 0, TINY, wrap=Recorded)
        learner = run.Run(plans, "cpu", workers).learners[0]
        learner.update("")
        learner.update("")
        return learner.envs.vector_env

    wrappers = in_threads(3, work)
    observations = np.concatenate([obs for wrapper, obs in seen if wrapper in wrappers])
    assert wrappers[2].obs_rms.mean == pytest.approx(observations.mean(0), abs=1e-4)
    assert wrappers[2].obs_rms.var == pytest.approx(observations.var(0), abs=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 0}, "^workers"),
        ({"workers": 9}, "^workers, which share the envs.* 8"),
        ({"workers": 2, "wrap": lambda envs, lock=threading.Lock(): envs}, "^workers.*picklable"),  # noqa: B008
    ],
)
def test_what_cannot_work_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        baselines.train("mission", env=FEW, **TINY | options)


def test_a_worker_knows_registered_opponents_and_its_error_is_raised_with_its_cause(monkeypatch):
    monkeypatch.setitem(OPPONENT_SOURCES, "mine", OPPONENT_SOURCES["fire"])
    parent, env = os.getpid(), SHORT | {"opponent": "mine"}

    class Failing(VectorRewardWrapper):
        def rewards(self, rewards):
            if os.getpid() != parent:
                raise KeyError("mine") from ZeroDivisionError()
            return rewards

    before = psutil.Process().children()
    with pytest.raises(KeyError, match="mine") as caught:
        baselines.train("duel", env=env, wrap=Failing, workers=2, **TINY)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert "in rewards" in caught.value.__notes__[0] and psutil.Process().children() == before


SCRIPT = """if True:
    import json, sys, baselines
    from torch import nn

    class Mine(nn.Linear):
        pass

    steps = []
    agent = baselines.train(
        "mission", env={"size": 15, "maps": 2}, steps=768, envs=8, rollout=16, out=".",
        network=lambda space: Mine(space.shape[0], 4), tensorboard="logs", **eval(sys.argv[1]),
        callback=lambda figures: steps.append(figures["steps"]) or len(steps) < 3,
    )
    print(json.dumps([steps, float(agent.network.layers[0].weights.sum())]) + "\\n", end="")
"""


def test_a_script_trains_alike_with_local_workers_and_under_torchrun(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    rendezvous = f"--rdzv-backend static --master-addr 127.0.0.1 --master-port {port}"
    torchrun = f"-m torch.distributed.run --nproc-per-node 2 {rendezvous}"
    outputs = []
    for arguments in ("script.py dict(workers=2)", f"{torchrun} script.py {{}}"):
        loopback = socket.if_indextoname(1)
        process = start([sys.executable, *arguments.split()], tmp_path, GLOO_SOCKET_IFNAME=loopback)
        out, errors = process.communicate(timeout=300)
        assert process.returncode == 0, errors
        outputs.append(sorted(map(json.loads, out.splitlines())))
    [[steps, checksum]], shared = outputs
    assert steps == [128, 256, 384] and shared == [[[], checksum], [steps, checksum]]
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["logs", "mission-2.npz", "mission.npz", "script.py"]
    assert len([*tmp_path.glob("logs/*/*")]) == 2
    assert "--workers 2" in load_network(tmp_path / "mission-2.npz").training["command"]


def test_a_stored_checkpoint_of_two_workers_resumes(tmp_path):
    path, steps = shutil.copy(SAMPLE, tmp_path), []
    baselines.train(
        "mission",
        env={"world": "m15-1"},
        **{"steps": 64, "envs": 2, "rollout": 8, "layers": [4], "workers": 2},
        checkpoint=path,
        callback=lambda figures: steps.append(figures["steps"]),
    )
    assert steps == [48, 64]
