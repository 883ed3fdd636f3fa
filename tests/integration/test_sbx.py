"""SBX's models are policies just as SB3's are.

JAX starts threads, and then warns at every fork. So the checks run in a process of their own.
"""

import pickle
import re
import subprocess
import sys

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest

import baselines
from gym_gridwar.sb3 import make_vec_env


def test_the_manuals_snippet_runs_and_its_model_plays_everywhere(tmp_path):
    from support.manual import read_page  # The other process cannot import it.

    snippet = re.search(r"```python\n(# With SBX:.*?)```", read_page("libraries.md"), re.DOTALL)[1]
    command = [sys.executable, __file__, snippet]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert process.stdout.startswith("Estimate(mean=0.")


def check_every_form_acts_as_the_model(model, observations):
    model.save("model.zip")
    policy = baselines.make(model)
    expected = model.predict(observations, deterministic=True)[0]
    for form in policy, baselines.make("model.zip"), pickle.loads(cloudpickle.dumps(policy)):
        assert np.array_equal(form.act_batch(observations), expected)
        assert (form.settings, form.env_options) == (policy.settings, policy.env_options)


def check_samples_depend_only_on_the_seed(model, env):
    policy, (observation, _) = baselines.make(model, deterministic=False), env.reset(seed=0)

    def actions(seed):
        policy.reset(env, seed)
        return np.array([policy.act(observation) for _ in range(20)]).tolist()

    first, other, again = actions(0), actions(1), actions(0)
    assert first == again != other and first != [first[0]] * 20


def check_the_model_plays_as_an_opponent(model):
    envs = gym.make_vec("GridWar/Duel-v1", 8, opponent=model)
    envs.reset(seed=0)
    state, actions = pickle.dumps(envs.get_state()), envs.action_space.sample()
    observations = [envs.step(actions)[0].tolist() for _ in range(20)]
    envs.set_state(pickle.loads(state))
    assert [envs.step(actions)[0].tolist() for _ in range(20)] == observations


def main(snippet):
    exec(snippet, names := {})
    tank, envs = names["model"], names["envs"]
    check_every_form_acts_as_the_model(tank, envs.reset())
    check_samples_depend_only_on_the_seed(tank, gym.make("GridWar/Duel-v1"))
    check_the_model_plays_as_an_opponent(tank)
    with pytest.raises(ValueError, match=r"cannot translate a PPOPolicy; save it as a \.zip"):
        baselines.save_weights(tank, envs, "tank.npz")

    before = baselines.make(tank).settings  # A journal compares this before it resumes.
    assert baselines.make(tank.learn(128)).settings != before

    envs = make_vec_env("GridWar/Mission15-v0", 8, seed=0)
    vehicle = names["sbx"].DQN("MlpPolicy", envs, buffer_size=8)
    vehicle.exploration_rate = 0.5
    check_every_form_acts_as_the_model(vehicle, envs.reset())
    check_samples_depend_only_on_the_seed(vehicle, gym.make("GridWar/Mission15-v0"))


if __name__ == "__main__":
    main(sys.argv[1])
