"""skrl recognises every id without a hint, and trains on each kind of env."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import torch
from skrl.envs.wrappers.torch import wrap_env
from skrl.utils.runner.torch import Runner

import baselines

IDS = [name for name in gym.registry if name.startswith("GridWar/")]
MULTI_IDS = [name for name in pettingzoo.parallel_registry if name.startswith("GridWar/")]
MAKERS = {
    "single": gym.make,
    "wrapped": lambda name, **options: gym.make(name, max_episode_steps=5, **options),
    "vector": lambda name, **options: gym.make_vec(name, 2, **options),
    "vectorized": lambda name, **options: gym.make(name, **options).unwrapped.vectorize(2),
}
pytestmark = pytest.mark.filterwarnings("ignore")  # The library's warnings.


def as_batch(action, num_envs=1):
    return torch.tensor(np.array([action] * num_envs)).reshape(num_envs, -1)


@pytest.mark.parametrize("form", MAKERS)
@pytest.mark.parametrize("name", IDS)
def test_a_gymnasium_id_is_recognised_and_steps(name, form):
    options = {"maps": 1, "size": 10} if "Random" in name else {}
    env = wrap_env(MAKERS[form](name, **options), verbose=False)
    assert type(env).__name__ == "GymnasiumWrapper"
    shape = env.num_envs, *env.observation_space.shape
    assert env.reset()[0].shape == shape
    observations, rewards, *_ = env.step(as_batch(env.action_space.sample(), env.num_envs))
    assert (observations.shape, rewards.shape) == (shape, (env.num_envs, 1))


def battle_with_a_policy():
    battle = pettingzoo.make("parallel", "GridWar/Battle-v1", tanks=3)
    return baselines.WithPolicies(battle, {"tank_0": "mastershot"})


@pytest.mark.parametrize("name", [*MULTI_IDS, "a battle with a policy"])
def test_a_parallel_env_is_recognised_and_steps_its_own_agents(name):
    ours = pettingzoo.make("parallel", name) if name in MULTI_IDS else battle_with_a_policy()
    env = wrap_env(ours, verbose=False)
    assert [*env.reset()[0]] == env.agents == env.possible_agents == ours.possible_agents
    assert [*env.observation_spaces] == [*env.action_spaces] == [*env.state()] == ours.agents
    actions = {agent: as_batch(space.sample()) for agent, space in env.action_spaces.items()}
    assert [*env.step(actions)[1]] == ours.possible_agents


@pytest.mark.parametrize(
    ("make_env", "agent_class", "policy_class"),
    [
        (lambda: gym.make("GridWar/Mission15-v0"), "PPO", "CategoricalMixin"),
        (
            lambda: pettingzoo.make("parallel", "GridWar/Enemies-v0", world="m15-1a", max_cycles=9),
            "IPPO",
            "CategoricalMixin",
        ),
    ],
    ids=["single", "parallel"],  # The manual's snippet trains on a vector env.
)
def test_ppo_updates_its_networks_under_the_default_trainer(
    tmp_path, make_env, agent_class, policy_class
):
    network = [{"name": "net", "input": "OBSERVATIONS", "layers": [8], "activations": "tanh"}]
    experiment = {"directory": str(tmp_path), "write_interval": 0, "checkpoint_interval": 0}
    config = {
        "seed": 0,
        "models": {
            "separate": True,
            "policy": {"class": policy_class, "network": network, "output": "ACTIONS"},
            "value": {"class": "DeterministicMixin", "network": network, "output": "ONE"},
        },
        "memory": {"class": "RandomMemory", "memory_size": -1},
        "agent": {
            "class": agent_class,
            "rollouts": 8,
            "learning_rate_scheduler": "KLAdaptiveLR",  # IPPO refuses its own empty default kwargs.
            "learning_rate_scheduler_kwargs": {"kl_threshold": 0.01},
            "experiment": experiment,
        },
        "trainer": {
            "class": "SequentialTrainer",
            "timesteps": 24,
            "close_environment_at_exit": False,
        },
    }
    runner = Runner(wrap_env(make_env(), verbose=False), config)
    models = runner.agent.models
    policy = models.get("enemy_0", models)["policy"]
    before = torch.nn.utils.parameters_to_vector(policy.parameters())
    runner.run()
    after = torch.nn.utils.parameters_to_vector(policy.parameters())
    assert after.isfinite().all() and not after.equal(before)
