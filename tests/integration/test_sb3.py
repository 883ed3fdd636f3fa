"""With the real Stable-Baselines3. The README's test command leaves this folder out."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from support.worlds import drawn

import baselines
from baselines.learned.network import load_network
from baselines.robocode.export import duel_network
from gym_gridwar import Layout, battle_v1
from gym_gridwar.hunt import EnemyAction
from gym_gridwar.mission import oracle
from gym_gridwar.sb3 import GridExtractor, GridWarVecEnv, make_vec_env
from gym_gridwar.sb3.extractor import planes_of

IDS = [name for name in gym.registry if name.startswith("GridWar/")]
DUEL, HUNT, BATTLE = "GridWar/Duel-v1", "GridWar/Hunt-v0", "GridWar/Battle-v1"
torch.set_num_threads(1)


@pytest.mark.parametrize("env_id", IDS)
def test_ppo_trains_on_each_id_with_no_wrapper_and_no_warning(env_id):
    package = "baselines" if "Escape" in env_id else "gym_gridwar"
    model = PPO("MlpPolicy", f"{package}:{env_id}", n_steps=128, seed=0)
    before = model.policy.action_net.weight.clone()
    assert not model.learn(128).policy.action_net.weight.equal(before)
    check_env(gym.make(env_id), skip_render_check=False)


@pytest.mark.parametrize("env_id", ["GridWar/Mission15-v0", "GridWar/Escape-v0", DUEL])
def test_the_adapter_equals_sb3s_own_vec_env(env_id):
    ours = make_vec_env(f"gym_gridwar:{env_id}", 4, max_episode_steps=9)
    theirs = DummyVecEnv([lambda: gym.make(env_id, max_episode_steps=9)] * 4)
    reset_options = [
        {"starts": [(100, y, 0), None]} if env_id == DUEL else {"world": y // 99} for y in (99, 300)
    ]
    for envs in (ours, theirs):
        envs.seed(5)
        envs.set_options([reset_options[0], {}, {}, reset_options[1]])
    assert (ours.reset() == theirs.reset()).all()
    returns, episodes = np.zeros(4), 0
    for _ in range(40):
        actions = np.array([ours.action_space.sample() for _ in range(4)])
        (*our_arrays, infos), (*their_arrays, expected) = ours.step(actions), theirs.step(actions)
        assert all(
            (left == right).all() for left, right in zip(our_arrays, their_arrays, strict=True)
        )
        returns += our_arrays[1]
        for index in np.flatnonzero(our_arrays[2]):
            assert infos[index].pop("episode")["r"] == pytest.approx(returns[index], abs=1e-6)
            np.testing.assert_equal(infos[index], expected[index])
            returns[index], episodes = 0, episodes + 1
    assert episodes >= 16


def test_every_seat_of_a_battle_is_an_env_and_the_dead_wait_for_the_round_to_end():
    options = {"tanks": 3, "field": (260, 260), "cooling": 1}
    envs, single = make_vec_env(BATTLE, 2, seed=7, **options), battle_v1.parallel_env(**options)
    assert envs.num_envs == 6 and (envs.reset()[3:] == [*single.reset(seed=8)[0].values()]).all()
    generator, returns, counts = np.random.default_rng(0), dict.fromkeys(single.agents, 0.0), set()
    while single.agents:
        actions = generator.uniform(-1, 1, (6, 5)).astype(np.float32)
        _, _, dones, infos = envs.step(actions)
        for agent, reward in single.step(dict(zip(returns, actions[3:], strict=True)))[1].items():
            returns[agent] += reward
        assert dones[3:].tolist() == [not single.agents] * 3
        counts.add(len(single.agents))
    assert [info["episode"]["r"] for info in infos[3:]] == pytest.approx([*returns.values()])
    assert counts == {3, 2, 0} and not any(info["TimeLimit.truncated"] for info in infos[3:])


@pytest.mark.parametrize(
    ("side", "policy", "seats", "size"),
    [("vehicle", "replan", 3, 11), ("enemy", "online-ea", 1, 43)],
)
def test_one_side_of_a_hunt_learns_while_a_policy_plays_the_other(side, policy, seats, size):
    envs = make_vec_env(HUNT, 2, 0, world="m15-2", policies={side: baselines.make(policy)})
    assert (envs.num_envs, envs.observation_space.shape) == (2 * seats, (size,))
    model = PPO("MlpPolicy", envs, n_steps=64, seed=0)
    before = model.policy.action_net.weight.clone()
    assert not model.learn(64 * envs.num_envs).policy.action_net.weight.equal(before)


def test_the_learners_return_in_a_hunt_depends_on_the_policy_of_the_other_side():
    def mean_return(learner, **policies):
        envs = make_vec_env(HUNT, 8, 0, world="m15-2", policies=policies)
        return evaluate_policy(learner, envs, 300)[0]

    def stand_and_shoot(observation):
        return EnemyAction.SHOT

    # An arrival gives the vehicle from 1 to 2 and each enemy its negative. A failure gives 0.
    vehicle = baselines.make("ppo-sensors")
    hunted = mean_return(vehicle, enemy="online-ea")
    assert 0 < hunted < 0.8 * mean_return(vehicle, enemy=stand_and_shoot)
    enemies = PPO("MlpPolicy", make_vec_env(HUNT, policies={"vehicle": "random"}), seed=0)
    assert mean_return(enemies, vehicle="replan") < -0.5 < mean_return(enemies, vehicle="random")


def test_the_adapter_says_what_it_cannot_take():
    for make, message in (
        (lambda: make_vec_env(HUNT), "cannot share a model"),
        (lambda: make_vec_env(HUNT, policies={"vehicle": "online-ea"}), "drives an enemy"),
        (lambda: make_vec_env("GridWar/Enemies-v0"), "GridWar/Hunt-v0"),
        (lambda: GridWarVecEnv(gym.make_vec(DUEL, autoreset_mode="disabled")), "same_step"),
        (lambda: make_vec_env(DUEL, 2).set_attr("anything", 1, [0]), "must include all"),
    ):
        with pytest.raises(ValueError, match=message):
            make()


@pytest.mark.parametrize(
    ("algorithm", "env_id", "options"),
    [
        (PPO, "Duel", {}),
        (PPO, "Duel", {"use_sde": True, "policy_kwargs": {"squash_output": True}}),
        (A2C, "DuelMultiDiscrete", {"policy_kwargs": {"activation_fn": torch.nn.ReLU}}),
        (DQN, "DuelDiscrete", {"buffer_size": 10}),
        (SAC, "Duel", {"buffer_size": 10}),
        (TD3, "Duel", {"buffer_size": 10}),
    ],
)
def test_a_model_acts_the_same_as_a_weight_file_and_from_its_zip(
    algorithm, env_id, options, tmp_path
):
    env = gym.make(f"GridWar/{env_id}-v1", lock_radar=True)
    model, path = algorithm("MlpPolicy", env, seed=0, **options), str(tmp_path / "net.npz")
    for parameter in model.policy.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    baselines.save_weights(model, model.get_env(), path)
    model.save(tmp_path / "model.zip")
    observations = np.random.default_rng(0).uniform(-1, 1, (50, 48)).astype(np.float32)
    expected = model.predict(observations, deterministic=True)[0]
    assert baselines.make(path).predict(observations)[0] == pytest.approx(expected, abs=1e-5)
    assert load_network(path).lock_radar
    assert (
        duel_network(tmp_path / "model.zip").outputs(observations)
        == load_network(path).outputs(observations)
    ).all()


def test_export_names_what_it_cannot_translate(tmp_path):
    (tmp_path / "broken.zip").write_text("PK")
    gelu = {"activation_fn": torch.nn.GELU}
    for model, message in (
        (RecurrentPPO("MlpLstmPolicy", DUEL), "a recurrent network"),
        (PPO("MlpPolicy", gym.make(DUEL, observation="state")), "full state"),
        (PPO("MlpPolicy", DUEL, policy_kwargs=gelu), "the layer GELU"),
        (PPO("MlpPolicy", "GridWar/Mission-v0"), "not a Duel's"),
    ):
        model.save(tmp_path / "model.zip")
        for policy in (model, tmp_path / "model.zip"):
            with pytest.raises(ValueError, match=message):
                baselines.export(policy, tmp_path / "out")
    with pytest.raises(ValueError, match="cannot load it"):
        baselines.export(tmp_path / "broken.zip", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_set_attr_has_its_effect_or_is_refused():
    envs = make_vec_env(DUEL, np.float32(2), seed=1e1)
    for name in ("opponent", "oponent", "opponents", "num_envs", "autoreset_mode", "policies"):
        with pytest.raises(AttributeError, match=name):
            envs.set_attr(name, "champion")
    assert (envs.reset() == make_vec_env(DUEL, 2, seed=10).reset()).all()
    starts = [
        (envs.set_attr("np_random", np.random.default_rng(seed)), envs.reset())[1]
        for seed in (1, 1, 2)
    ]
    assert (starts[0] == starts[1]).all() and (starts[0] != starts[2]).any()


def test_regret_weights_and_the_oracle_reach_through_the_adapter():
    worlds = [drawn("SX", timeout=10), drawn("S.X", timeout=10)]
    envs = VecNormalize(make_vec_env("GridWar/Mission-v0", 4, 0, world=worlds, regret=True))
    envs.set_attr("world_weights", [0, 1])
    envs.reset()
    assert oracle(envs).time.tolist() == [2] * 4 and envs.get_attr("world_weights")[3][1] == 1
    envs.step(np.array([0, 0, 0, 1]))
    infos = envs.step(np.array([0, 0, 1, 0]))[3]
    assert [info.get("regret") for info in infos] == [0, 0, None, pytest.approx(1.8)]
    duels = make_vec_env(DUEL, 4, 0, opponent=["walls", "fire"])
    duels.set_attr("opponent_weights", [0, 1])
    duels.reset()
    assert {info["opponent"] for info in duels.reset_infos} == {1}


@pytest.mark.parametrize("radius", [1, 3])
def test_the_grid_extractor_reads_the_views_planes_trains_and_is_saved(radius, tmp_path):
    view, grid = (
        make_vec_env("GridWar/Mission15-v0", 64, 0, observation=kind, view_radius=radius)
        for kind in ("view", "grid")
    )
    planes, codes = (
        [*envs.envs.observation_layout.split(torch.as_tensor(envs.reset())).values()][-1]
        for envs in (view, grid)
    )
    assert torch.allclose(planes_of(codes), planes[:, :13], atol=1e-6)
    model = PPO(
        "MlpPolicy", grid, n_steps=2, policy_kwargs={"features_extractor_class": GridExtractor}
    )
    before = [parameter.clone() for parameter in model.policy.features_extractor.parameters()]
    model.learn(128).save(tmp_path / "cnn.zip")
    after = PPO.load(tmp_path / "cnn.zip").policy.features_extractor.parameters()
    assert not any(map(torch.equal, before, after))
    with pytest.raises(ValueError, match="observation='grid'"):
        GridExtractor(view.observation_space)
    with pytest.raises(ValueError, match="cannot be normalised"):
        model.predict(VecNormalize(grid).reset())


def test_a_layout_splits_a_tensor_and_keeps_its_gradient():
    flat = torch.arange(14.0).reshape(2, 7).requires_grad_()
    parts = Layout({"a": (1,), "b": (2, 3)}).split(flat)
    parts["b"][:, 1].sum().backward()
    assert parts["b"].shape == (2, 2, 3) and flat.grad[0].tolist() == [0, 0, 0, 0, 1, 1, 1]
