"""Each script of docs/examples, at a small size, with the real library."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO

import baselines

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
RUNS = {
    "sb3_mission": (150_000, r"solved [1-9]\d* of 20"),
    "maskable_ppo": (1, r"^\{(?!.*(impassable|outofrange))"),
    "plain_ppo": (300_000, r"update 35: success 0\.[1-9]"),
    "torchrl_ppo": (1, r"(?s)return \d.*\(200, 3, 48\)"),
    "sb3_cnn": ("1 2", r"cnn solved .* of 24; rbp solved"),
    "sb3_recurrent": ("1 2", r"lstm solved .* of 24; rbp solved"),
    "imitation": (60_000, r"student solved [1-9]\d\d"),
    "curriculum": ("1 2 1", r"(?s)seed 0.*<curriculum minus uniform: solved"),
    "transformer": (1, r"transformer\.npz solved .* of 360; rbp solved"),
    "fine_tune": ("1 1", r"(?s)ppo-waves: 0\.\d+ of the points.*tuned\.npz: 0\.[2-9]"),
    "preferences": (100_000, r"Together: 0\.\d+"),
    "optuna_sweep": ("10000 4", r"Best: 0\.\d+ with \{'learning_rate'"),
    "minari_dataset": (3, r"3 of 3 episodes arrive in <MissionEnv"),
    "beam_search": ("64 5", r"solved 5 of 5, [3-5] in the optimal time"),
    "enter_track": (5000, r"(?s)\| a2c \| 3 \| .*\| recurrent-ppo \| 10 \|"),
    "minari_teacher": (2, r"2 episodes with [1-9]\d+ labels; the agent followed [789]\d%"),
}


def test_every_example_is_covered():
    others = "sb3_duel", "sb3_enemies", "sb3_self_play", "rllib_ppo"
    assert {path.stem for path in EXAMPLES.glob("*.py")} == {*RUNS, *others}


def output_of(name, size, folder):
    environment = {**os.environ, "MINARI_DATASETS_PATH": str(folder), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, EXAMPLES / f"{name}.py", *str(size).split()]
    process = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def rates_in(output):
    return {name: float(rate) for name, rate in re.findall(r"([\w-]+)(?:,.*)?: (\S+) [±(]", output)}


def has_learned(weights):
    """Return whether the policy acts differently from the same network before any update."""
    observations = np.random.default_rng(0).uniform(-1, 1, (50, 48)).astype(np.float32)
    untrained = PPO("MlpPolicy", "GridWar/Duel-v1", policy_kwargs={"log_std_init": -1}, seed=0)
    gap = (
        baselines.make(weights).predict(observations)[0]
        - untrained.predict(observations, deterministic=True)[0]
    )
    return 0.005 < np.abs(gap).mean() < 0.3


@pytest.mark.parametrize("name", RUNS)
def test_the_example_runs(name, tmp_path):
    size, expected = RUNS[name]
    assert re.search(expected, output_of(name, size, tmp_path))
    if name == "enter_track":
        assert (tmp_path / "track.png").read_bytes().startswith(b"\x89PNG")
        assert len((EXAMPLES / "enter_track.py").read_text().splitlines()) < 30


def test_the_duel_example_saves_what_it_learned_in_both_forms_and_rates_it(tmp_path):
    rates = rates_in(output_of("sb3_duel", 1, tmp_path))
    assert list(rates) == ["corners", "fire", "walls", "tracker", "ramfire"]
    assert max(rates.values()) < 0.2  # One update cannot win, so these are the learner's rates.
    model, weights = PPO.load(tmp_path / "duel.zip"), tmp_path / "duel.npz"
    assert model.num_timesteps == 256 * 128 and has_learned(weights)
    expected = model.predict(model._last_obs, deterministic=True)[0]
    assert baselines.make(weights).predict(model._last_obs)[0] == pytest.approx(expected, abs=1e-5)


def test_the_self_play_example_saves_what_it_learned_and_rates_it(tmp_path):
    assert rates_in(output_of("sb3_self_play", 1, tmp_path))["spinbot"] < 0.2
    assert has_learned(tmp_path / "self_play.npz")


def test_the_enemies_example_finds_the_online_ea_harder_than_chance(tmp_path):
    escapes = rates_in(output_of("sb3_enemies", 1, tmp_path))
    assert list(escapes) == ["random", "online-ea", "PPO"]
    assert escapes["random"] == pytest.approx(0.877, abs=0.1)  # The manual's rate, for all sizes.
    assert escapes["online-ea"] < escapes["random"] and escapes["PPO"] > 0.5


@pytest.mark.filterwarnings("ignore")  # Ray's warnings.
def test_the_rllib_example_fits_rllibs_env_wrappers():
    """Ray itself is started only by test_rllib.py, which cuts it off from the network."""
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
    observations, _ = env.reset(seed=0)
    terminated = truncated = {"__all__": False}
    while not (terminated["__all__"] or truncated["__all__"]):
        playing = [agent for agent in observations if not terminated.get(agent)]
        observations, _, terminated, truncated, _ = env.step(
            {a: env.action_space[a].sample() for a in playing}
        )
    assert env.par_env.agents == [] and not ray.is_initialized()
