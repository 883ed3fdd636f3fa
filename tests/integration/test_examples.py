"""Each script of docs/examples, at a small size, with the real library."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
RUNS = {
    "sb3_mission": (150_000, r"solved [1-9]\d* of 20"),
    "sb3_duel": (1, r"against walls: \d"),
    "sb3_enemies": (1, r"escapes PPO: \d"),
    "sb3_self_play": (1, r"against spinbot.*: \d"),
    "maskable_ppo": (1, r"^\{(?!.*(impassable|outofrange))"),
    "plain_ppo": (300_000, r"update 35: success 0\.[1-9]"),
    "torchrl_ppo": (1, r"(?s)return \d.*\(200, 3, 48\)"),
    "minari_dataset": (3, r"3 of 3 episodes arrive in <MissionEnv"),
}


def test_every_example_is_covered():
    assert {path.stem for path in EXAMPLES.glob("*.py")} == {*RUNS, "rllib_ppo"}


@pytest.mark.parametrize("name", RUNS)
def test_the_example_runs(name, tmp_path):
    size, expected = RUNS[name]
    environment = {**os.environ, "MINARI_DATASETS_PATH": str(tmp_path), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, EXAMPLES / f"{name}.py", str(size)]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(expected, done.stdout), done.stdout


@pytest.mark.filterwarnings("ignore")  # Ray's own.
def test_the_rllib_example_fits_rllibs_env_wrappers():
    """Ray itself is not started: it would look for the machine's outside address."""
    import ray
    from ray.rllib.utils.pre_checks.env import check_multiagent_environments

    spec = importlib.util.spec_from_file_location("rllib_ppo", EXAMPLES / "rllib_ppo.py")
    spec.loader.exec_module(example := importlib.util.module_from_spec(spec))
    duel = example.config_for("duel")
    envs = gym.wrappers.vector.DictInfoToList(gym.make_vec(duel.env, 2, "sync", **duel.env_config))
    assert [info["tick"] for info in envs.reset(seed=0)[1]] == [0, 0]

    env = example.battle(
        example.config_for("battle").env_config | {"tanks": 3, "field": (300, 300)}
    )
    check_multiagent_environments(env)
    seen, _ = env.reset(seed=0)
    terminated = truncated = {"__all__": False}
    while not (terminated["__all__"] or truncated["__all__"]):
        playing = [agent for agent in seen if not terminated.get(agent)]
        seen, _, terminated, truncated, _ = env.step(
            {a: env.action_space[a].sample() for a in playing}
        )
    assert env.par_env.agents == [] and not ray.is_initialized()
