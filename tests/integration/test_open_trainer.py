"""The trainer with a user's network, wrappers, starting weights and callback, and on a hunt."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers.vector import NormalizeObservation
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize
from support.training import FEW, SHORT, TINY, TINY_FLAGS, Killed, stop_after, weights_of
from support.wrappers import Halved, StepPenalty, Sticky, WithOnes
from torch import nn

import baselines
from baselines.learned.network import load_network
from baselines.training import scoring
from baselines.training.games import EpisodeStats
from baselines.training.model import Model
from baselines.training.plan import plans_of
from baselines.training.run import Run
from gym_gridwar.sb3 import GridExtractor, GridWarVecEnv, make_vec_env

MISSION = "GridWar/MissionRandom-v0"
SIZES = {key: value for key, value in TINY.items() if key != "layers"}


class Attention(nn.Module):
    def __init__(self, space, batch_first=True):
        super().__init__()
        self.tokens = nn.Linear(space.shape[0], 24)
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=batch_first)

    def forward(self, observations):
        return self.layer(self.tokens(observations).view(len(observations), 3, 8)).mean(1)


class Lstm(nn.Module):
    state_size = 12

    def __init__(self, space):
        super().__init__()
        self.cell = nn.LSTMCell(space.shape[0], 6)

    def forward(self, observations, state):
        hidden, cell = self.cell(observations, state.chunk(2, 1))
        return hidden, torch.cat([hidden, cell], 1)


def mlp(space, activation=nn.Tanh):
    return nn.Sequential(nn.Flatten(), nn.Linear(np.prod(space.shape), 8), activation())


def computing(function):
    """Return a network that applies `function` to its observations."""
    return lambda space: type("Net", (nn.Module,), {"forward": lambda self, x: function(x)})()


def learner_of(game, env, init=None, network=None, **settings):
    plans = plans_of(game, env, 0, SIZES | settings, init, network=network)
    return Run(plans, "cpu").learners[0]


def assert_plays_as_pytorch(network, learner):
    model, obs = learner.model, learner.ppo.obs[:5].float()
    state = torch.zeros(obs.shape[1], model.memory_size)
    expected = model(obs, state, torch.ones(obs.shape[:2]))[0].T.detach().numpy()
    memory = state.numpy().copy()
    outputs = np.concatenate([network.outputs(step, memory=memory) for step in obs.numpy()])
    assert np.maximum(outputs, -1e9) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    ("network", "env", "memory"),
    [(Attention, FEW, 0), (Lstm, FEW, 4), (GridExtractor, FEW | {"observation": "grid"}, 0)],
)
def test_a_users_network_learns_and_its_file_gives_what_it_gives(network, env, memory, tmp_path):
    learner = learner_of("mission", env, network=network, memory=memory)
    before = [parameter.clone() for parameter in learner.model.encoder.parameters()]
    learner.update("")
    learner.update("")
    assert not any(map(torch.equal, before, learner.model.encoder.parameters()))
    learner.finish().save(path := tmp_path / "mine.npz")
    assert_plays_as_pytorch(load_network(path), learner)

    again = learner_of("mission", env, init=path)  # This trains the graph, without the class.
    again.update("")
    assert not np.array_equal(
        again.finish().encoder.arrays[0], load_network(path).encoder.arrays[0]
    )
    assert_plays_as_pytorch(again.finish(), again)


def test_the_file_plays_in_a_process_that_lacks_the_class(gridwar, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "from torch import nn\nnet = lambda space: nn.GRUCell(space.shape[0], 8)\n"
    (tmp_path / "my_networks.py").write_text(source)
    flags = "--network", "my_networks:net", "--env", "size=15", "--env", "maps=2", *TINY_FLAGS
    assert gridwar("train", "mission", *flags, "--out", "mine.npz").code == 0
    (tmp_path / "my_networks.py").unlink()
    command = [sys.executable, "-m", "baselines.cli", "evaluate", "mine.npz", "--world", "m15"]
    episodes = json.loads(subprocess.check_output([*command, "--json"]))
    here = baselines.evaluate("mine.npz", "GridWar/Mission15-v0")
    assert [tuple(episode["actions"]) for episode in episodes] == [e.actions for e in here]


def test_a_recurrent_tank_plays_in_every_seat_and_in_self_play():
    env = SHORT | {"actions": "multidiscrete"}
    tank = baselines.train("duel", env=env, network=Lstm, self_play=0.5, samples=False, **SIZES)
    single = gym.make("GridWar/Duel-v1", **env)
    in_batch = baselines.score(tank, single, episodes=4)
    assert in_batch == baselines.score(tank, gym.Wrapper(single), episodes=4)
    assert baselines.battle([tank, "fire"], battles=1, rounds=1).rounds == 1
    envs = gym.make_vec("GridWar/Duel-v1", 3, opponent=tank)
    envs.reset(seed=0)
    state, actions = envs.get_state(), np.full((3, 5), 0.5)
    first = [envs.step(actions)[0] for _ in range(20)]
    envs.set_state(state)
    assert np.array_equal(first, [envs.step(actions)[0] for _ in range(20)])
    with pytest.raises(ValueError, match="cannot translate a network="):
        baselines.export(tank)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (lambda space: nn.Linear(7, 4), r"fails on observations of shape \(64, 43\).*7x4"),
        (computing(lambda x: x[:, None]), r"returns the shapes \[\(64, 1, 43\)\]"),
        (computing(lambda x: x[:1]), r"returns the shapes \[\(1, 43\)\]"),
        (computing(lambda x: x.long()), "float32"),
        (lambda space: nn.GRU(43, 4), "state_size"),
        (computing(lambda x: x if x.sum() > 0 else -x), "cannot be saved"),
        (computing(lambda x: x + torch.randn_like(x)), "randomness"),
        (partial(Attention, batch_first=False), "batch_first"),
        (lambda space: None, "return an nn.Module"),
        (nn.Linear(43, 4), "takes the observation space"),
        ("no_such_module:net", "cannot load"),
    ],
)
def test_a_network_that_does_not_fit_is_refused_before_any_update(network, message, monkeypatch):
    stop_after(monkeypatch, 0)
    with pytest.raises(ValueError, match=message):
        baselines.train("mission", env=FEW, network=network, **SIZES)


@pytest.mark.parametrize("name", ["from_file.default", "__class__.__name__", "attrgetter"])
def test_a_file_can_name_only_tensor_operations(name, tmp_path):
    network = learner_of("mission", FEW, network=mlp).model.to_network()
    network.encoder.graph["steps"][0][0] = name
    network.save(tmp_path / "edited.npz")
    with pytest.raises(ValueError, match=r"edited\.npz: .*(cannot hold|damaged)"):
        baselines.make(tmp_path / "edited.npz")


def test_a_file_whose_encoder_holds_nan_is_refused(tmp_path):
    network = learner_of("mission", FEW, network=mlp).model.to_network()
    network.encoder.arrays[0][0] = np.nan
    network.save(tmp_path / "edited.npz")
    with pytest.raises(ValueError, match="holds NaN"):
        baselines.make(tmp_path / "edited.npz")


def test_a_stored_file_gives_the_state_that_its_module_gave():
    network = load_network(Path(__file__).parents[1] / "promises/formats/3/own-network.npz")
    observation, memory = np.full((1, 43), 0.25, np.float32), np.zeros((1, 3), np.float32)
    for _ in range(2):
        network.outputs(observation, memory=memory)
    assert memory[0] == pytest.approx([0.532393, 0.546549, 0.719049], abs=1e-5)
    assert network.wrappers == ("Sticky",) and network.trainer_arrays["reward_scale"] == 1


RESUMED = {
    "network": ("mission", {"env": FEW, "network": Lstm}),
    "wrappers": ("mission", {"env": FEW, "wrap": lambda envs: NormalizeObservation(Sticky(envs))}),
    "init": ("duel", {"env": SHORT, "init": "trained"}),
    "self-play": ("duel", {"env": SHORT, "network": mlp, "self_play": 0.7}),
    "hunt": ("hunt", {"env": FEW, "memory": 4, "pool": 2}),
}


@pytest.mark.parametrize("name", RESUMED)
def test_a_killed_run_resumes_to_the_same_weights(name, tmp_path, monkeypatch):
    game, options = RESUMED[name]

    def train(**more):
        agents = baselines.train(game, eval_every=10**6, **SIZES | options | more)
        return np.concatenate([*map(weights_of, agents if game == "hunt" else [agents])])

    unbroken = train()
    with monkeypatch.context() as patch, pytest.raises(Killed):
        stop_after(patch, 4)
        train(checkpoint=tmp_path / "run")
    stop_after(monkeypatch, 0)
    assert np.array_equal(train(checkpoint=tmp_path / "run"), unbroken)


def test_an_edited_network_or_wrapper_does_not_resume(tmp_path):
    options = {"env": FEW, "network": mlp, "wrap": Sticky, "checkpoint": tmp_path / "run", **SIZES}
    baselines.train("mission", **options)
    for edit in (
        {"network": partial(mlp, activation=nn.ELU)},
        {"wrap": partial(Sticky, probability=1)},
    ):
        with pytest.raises(ValueError, match="has changed"):
            baselines.train("mission", **options | edit)


def test_a_finished_run_goes_on_when_it_is_given_more_steps(tmp_path):
    options = {"env": FEW, "checkpoint": tmp_path / "run", "layers": [8], "rollout": 4}
    first, steps = baselines.train("mission", steps=1280, **options), []
    more = baselines.train(
        "mission", steps=2560, callback=lambda f: steps.append(f["steps"]), **options
    )
    assert steps == [*range(1280 + 64, 2561, 64)]
    assert more.training["curve"][:20] == first.training["curve"]
    with pytest.raises(ValueError, match="other steps"):
        baselines.train("mission", steps=1280, **options)


def test_the_curve_has_twenty_points_unless_eval_every_says_otherwise():
    curve = baselines.train("mission", env=FEW, steps=50_000).training["curve"]
    assert len(curve) == 20 and 50_000 <= curve[-1]["steps"] < 52_500
    curve = baselines.train("mission", env=FEW, eval_every=300, **TINY).training["curve"]
    assert [point["steps"] for point in curve] == [384, 640, 768]


def test_a_callback_sees_each_update_and_stops_the_run(tmp_path):
    updates = []

    def callback(figures):
        updates.append(figures)
        return figures["steps"] < 384

    options = {"env": FEW, "eval_every": 256, "callback": callback, "out": tmp_path / "a.npz"}
    agent = baselines.train("mission", **options, **TINY)
    assert [(f["steps"], "success" in f) for f in updates] == [
        (128, False),
        (256, True),
        (384, False),
    ]
    assert {"policy_loss", "value_loss", "entropy", "seconds"} < updates[0].keys()
    assert [point["steps"] for point in agent.training["curve"]] == [256, 384]
    assert np.array_equal(weights_of(baselines.make(tmp_path / "a.npz")), weights_of(agent))


@pytest.mark.parametrize(
    ("game", "name", "env"),
    [
        ("duel", "trained", SHORT),
        ("duel", "ppo-waves", SHORT),
        ("mission", "ppo-view", FEW),
        ("escape", "ppo-sensors", FEW),
        ("enemies", "ppo-enemy", FEW),
    ],
)
def test_with_an_old_file_only_the_value_learns_at_first(game, name, env):
    learner, old = learner_of(game, env, init=name, precision="float32"), baselines.make(name)
    value = learner.model.head.weight[-1].clone()
    learner.update("")
    assert not torch.equal(value, learner.model.head.weight[-1])
    assert_plays_as_pytorch(old.network, learner)
    learner.update("")
    assert not np.array_equal(learner.finish().layers[0].weights, old.network.layers[0].weights)


def test_greedy_play_is_judged_over_whole_battles_and_a_stochastic_agent_stays_so(monkeypatch):
    assert plans_of("duel", {}, 0, {}, "ppo-waves")[0].settings.samples is True
    totals, pop_means = [], EpisodeStats.pop_means
    monkeypatch.setattr(
        EpisodeStats, "pop_means", lambda s, w: totals.append(s.totals[0]) or pop_means(s, w)
    )
    learner = learner_of("duel", SHORT | {"actions": "discrete", "rounds": 8})
    scoring.plays_better_sampling(learner.model.to_network(), learner.plan, learner.plan.env)
    assert totals == [8 * 8] * 2  # A quarter of the 32 envs of a score, for eight rounds each.


def test_a_new_file_keeps_the_value_head_so_its_own_task_needs_no_warm_up(tmp_path):
    first = learner_of("duel", SHORT | {"reward": "score"}, memory=4)
    first.update("")
    first.finish().save(path := tmp_path / "first.npz")
    second = learner_of("duel", SHORT | {"reward": "score"}, init=path)
    for old, new in zip(first.model.parameters(), second.model.parameters(), strict=True):
        assert torch.equal(old, new)
    assert (second.ppo.warm_up, learner_of("duel", {}, init=path).ppo.warm_up) == (0, 1)


def test_a_converted_model_goes_on_with_its_scaling_and_masks(tmp_path):
    envs = VecNormalize(make_vec_env(MISSION, 4, **FEW))
    model = MaskablePPO("MlpPolicy", envs, n_steps=16, n_epochs=1).learn(64)
    baselines.save_weights(model, envs, path := tmp_path / "sb3.npz")
    learner = learner_of("mission", FEW, init=path)
    learner.update("")
    assert_plays_as_pytorch(load_network(path), learner)
    assert learner.finish().masked and learner.finish().scaling == load_network(path).scaling


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("mission", {"init": "ppo-duel"}, r"observation shape \(\d+,\), not \(43,\); action sizes"),
        ("duel", {"init": "ppo-duel", "env": {"frame_skip": 1}}, "frame_skip 2, not 1"),
        ("mission", {"init": "ppo-sensors", "memory": 0}, "found 0, but ppo-sensors has 128"),
        ("mission", {"init": "ppo-sensors", "network": mlp}, "another architecture"),
        ("mission", {"init": "rbp"}, "not a weight file"),
        ("hunt", {"init": "ppo-sensors"}, "a vehicle and then the enemies"),
        ("mission", {"wrap": Halved}, "changes the number of envs from 32 to 16"),
        ("mission", {"wrap": partial(Halved, declares=False)}, "from 32 to 16"),
        ("mission", {"wrap": lambda envs: None}, "wrap: found None"),
        ("mission", {"wrap": gym.wrappers.vector.DictInfoToList}, "list infos"),
        ("mission", {"wrap": lambda envs: Sticky(NormalizeObservation(envs))}, "last"),
        ("duel", {"wrap": Sticky, "self_play": 0.5}, "self_play=0"),
        ("enemies", {"wrap": WithOnes}, "keep its single_observation_space"),
        ("mission", {"env": FEW | {"reward": "vector"}}, "rewards @ weights"),
        ("mission", {"callback": 3}, "callback"),
    ],
)
def test_what_does_not_fit_is_refused_before_any_update(game, options, message, monkeypatch):
    stop_after(monkeypatch, 0)
    with pytest.raises(ValueError, match=message):
        baselines.train(game, **SIZES | {"env": SHORT if game == "duel" else FEW} | options)


@pytest.mark.parametrize("wrap", [Sticky, WithOnes, NormalizeObservation, StepPenalty])
def test_an_agent_needs_the_wrappers_that_changed_what_it_saw_or_did(wrap, tmp_path):
    baselines.train("mission", env=FEW, wrap=wrap, out=(path := tmp_path / "a.npz"), **TINY)
    envs = gym.make_vec(MISSION, 5, **FEW)
    assert len(baselines.evaluate(path, wrap(envs))) == 24
    if wrap is StepPenalty:
        assert baselines.evaluate(path, envs) == baselines.evaluate(path, wrap(envs))
        return
    for env in envs, gym.make(MISSION, **FEW):
        with pytest.raises(ValueError, match=f"wrapper '{wrap.__name__}', which is missing"):
            baselines.evaluate(path, env)
    with pytest.raises(ValueError, match="wrappers"):
        baselines.train("mission", env=FEW, init=path, **SIZES)


def test_an_agent_scales_by_the_statistics_of_its_training_in_any_normaliser(tmp_path):
    options = TINY | {"env": FEW, "samples": False, "learning_rate": 1e-6}
    agent = baselines.train("mission", wrap=NormalizeObservation, **options)
    agent.save(path := tmp_path / "a.npz")
    envs, bare = (
        gym.make_vec(MISSION, 24, **FEW),
        baselines.make("trained", weights=path, wrappers=False),
    )
    results = baselines.evaluate({"a": agent}, NormalizeObservation(envs))
    assert results == baselines.evaluate({"a": bare}, envs)
    assert len({action for episode in results for action in episode.actions}) > 1


def test_a_tank_that_learned_through_clip_action_needs_no_wrapper():
    tank = baselines.train("duel", env=SHORT, wrap=gym.wrappers.vector.ClipAction, **TINY)
    envs = gym.make_vec("GridWar/Duel-v1", 4, **SHORT)
    clipped = gym.wrappers.vector.ClipAction(envs)
    assert baselines.score(tank, clipped, episodes=4) == baselines.score(tank, envs, episodes=4)


def test_a_wrapper_can_train_a_network_of_its_own_in_float32():
    predictor, losses = nn.Linear(43, 1), []

    class Curious(gym.vector.VectorWrapper):
        def step(self, actions):
            observations, *others = self.env.step(actions)
            losses.append(predictor(torch.from_numpy(observations)).sum())
            return observations, *others

    baselines.train("mission", env=FEW, wrap=Curious, precision="bfloat16", **TINY)
    assert {(loss.dtype, loss.requires_grad) for loss in losses} == {(torch.float32, True)}


def test_the_trainer_learns_the_wrappers_reward():
    class PaysForTurningLeft(gym.vector.VectorWrapper):
        def step(self, actions):
            observations, _, *others = self.env.step(actions)
            return observations, 1.0 * (self.unwrapped.vehicles.last_action == 1), *others

    agent = baselines.train("mission", env=FEW, wrap=PaysForTurningLeft, steps=30_000, discount=0.5)
    results = baselines.evaluate(agent, "GridWar/Mission15-v0")
    assert np.mean([action == 1 for episode in results for action in episode.actions]) > 0.95


def test_both_sides_of_a_hunt_learn_against_the_others_latest_and_past_versions(tmp_path):
    run = Run(plans_of("hunt", FEW, 0, SIZES | {"pool": 2, "layers": [8]}), "cpu")
    vehicle, enemies = run.learners
    untrained = [learner.model.to_network() for learner in run.learners]
    trained = run.train(None, None, None, False)
    assert vehicle.envs.native.game.enemy is enemies.pool
    for learner, old, new in zip(run.learners, untrained, trained, strict=True):
        assert not np.array_equal(old.layers[0].weights, new.layers[0].weights)
        assert np.array_equal(learner.pool.networks[0].layers[0].weights, new.layers[0].weights)
    driver = enemies.pool.make_driver(vehicle.envs.native, 4000)
    driver.begin(np.arange(4000), [0] * 4000)
    assert np.bincount(driver._picks) / 4000 == pytest.approx([0.5, 0.25, 0.25], abs=0.03)


def test_the_command_writes_a_file_for_each_side_of_a_hunt(gridwar, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = "--env", "size=15", "--env", "maps=2", *TINY_FLAGS[:8]
    assert gridwar("train", "hunt", "--init", "ppo-escape", "--init", "ppo-enemy", *flags).code == 0
    names = sorted(path.name for path in tmp_path.iterdir())
    assert names == ["hunt-enemies.npz", "hunt-vehicle.npz", "hunt.png"]
    env = gym.make("GridWar/Escape-v0", observation="view", enemy=names[0], world="m15-1")
    assert baselines.evaluate(names[1], env).summary().success_rate.mean > 0.3


@pytest.mark.parametrize("wrap", [StepPenalty, WithOnes])
def test_the_sb3_adapter_gives_the_same_episodes_through_a_wrapper(wrap):
    plain = make_vec_env(MISSION, 6, seed=0, **FEW)
    wrapped = GridWarVecEnv(wrap(gym.make_vec(MISSION, 6, **FEW)))
    wrapped.seed(0)
    sensors = (lambda obs: obs[..., 0, :]) if wrap is WithOnes else (lambda obs: obs)
    assert np.array_equal(plain.reset(), sensors(wrapped.reset()))
    ends = 0
    for actions in np.random.default_rng(0).integers(3, size=(100, 6)):
        (*expected, infos), (*actual, wrapped_infos) = plain.step(actions), wrapped.step(actions)
        assert np.array_equal(expected[0], sensors(actual[0])) and actual[0].dtype == np.float32
        assert actual[1] == pytest.approx(expected[1] - 0.25 * (wrap is StepPenalty))
        for env in np.flatnonzero(expected[2] | actual[2]):
            old, new, ends = infos[env], wrapped_infos[env], ends + 1
            assert np.array_equal(old["terminal_observation"], sensors(new["terminal_observation"]))
            assert (old["episode"]["l"], old["outcome"]) == (new["episode"]["l"], new["outcome"])
    assert ends > 5


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_an_sb3_model_trains_through_a_stateful_wrapper_and_then_needs_it(mode):
    envs = GridWarVecEnv(Sticky(gym.make_vec(MISSION, 4, autoreset_mode=mode, **FEW)))
    model = PPO("MlpPolicy", envs, n_steps=16, n_epochs=1).learn(64)
    envs.set_attr("probability", 1.0)
    envs.reset()  # Every vehicle now drives straight on, which ends within the map's side.
    infos = [info for _ in range(60) for info in envs.step(np.ones(4, int))[3] if info]
    assert len(infos) > 12 and all(1 <= info["episode"]["l"] <= 15 for info in infos)
    assert len(baselines.evaluate(model, Sticky(gym.make_vec(MISSION, 3, **FEW)), worlds=[0])) == 1
    with pytest.raises(ValueError, match="wrapper Sticky"):
        baselines.evaluate(model, gym.make_vec(MISSION, 3, **FEW))


def test_the_sb3_adapter_refuses_a_vector_reward_and_another_number_of_envs():
    with pytest.raises(ValueError, match="rewards @ weights"):
        make_vec_env(MISSION, 3, reward="vector", **FEW)
    envs = GridWarVecEnv(Sticky(gym.make_vec(MISSION, 3, reward="vector", **FEW)))
    with pytest.raises(ValueError, match="rewards @ weights"):
        envs.reset(), envs.step(np.zeros(3, int))
    with pytest.raises(ValueError, match="from 4 to 2"):
        GridWarVecEnv(Halved(gym.make_vec(MISSION, 4, **FEW)))


VIEW = FEW | {"observation": "view", "view_radius": 2}


@pytest.mark.parametrize("game", ["mission", "escape"])
def test_a_network_that_learned_on_merged_planes_gives_the_same_outputs_from_the_view(game):
    learner = learner_of(game, VIEW, merge_planes=True, precision="float32", memory=0)
    learner.update("")
    model, observations = learner.model, learner.envs.reset(1)
    merged = torch.from_numpy(model.merged(observations))
    assert merged.shape[1] == 47 + 6 * 25
    expected = model(merged[None], torch.zeros(len(merged), 0), torch.ones(1, len(merged)))[0]
    outputs = learner.finish().outputs(observations)
    assert outputs == pytest.approx(expected.T.detach().numpy(), abs=1e-5)

    planes = learner.envs.layout.split(observations)["view"]
    obstacles = merged[:, 47 : 47 + 25].reshape(-1, 5, 5)
    assert obstacles.any() and np.array_equal(obstacles, planes[:, 5:9].sum(axis=1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"env": FEW}, "without a vehicle that has observation='view'"),
        ({"env": VIEW, "network": mlp}, "with network or init"),
        ({"env": VIEW, "wrap": NormalizeObservation}, "with the wrapper NormalizeObservation"),
    ],
)
def test_merging_planes_is_refused_where_it_cannot_work_unless_a_recipe_asked(options, message):
    with pytest.raises(ValueError, match=f"merge_planes: it cannot be used {message}"):
        baselines.train("mission", merge_planes=True, **options, **TINY)
    options |= {"env": {"observation": "sensors"} | options["env"]}
    assert not baselines.train("ppo-view", **options, **TINY).training["settings"]["merge_planes"]


FORECASTS = SHORT | {"observation": "forecasts", "actions": "relative", "max_ticks": 200}


def logits_of(model, observations):
    inputs = torch.from_numpy(observations)[None]
    logits, values, _ = model(inputs, torch.zeros(inputs.shape[1], 0), torch.ones(inputs.shape[:2]))
    return logits.T.detach().numpy(), values.detach().numpy()


@pytest.mark.parametrize("layers", [[8], [8, 6, 4]])
def test_shortcuts_survive_saving_and_fine_tuning(layers, tmp_path):
    learner = learner_of("duel", FORECASTS, precision="float32", layers=layers)
    learner.update("")
    learner.model.shortcut_weights.data = torch.linspace(-0.2, 0.2, 8)
    observations = np.random.default_rng(0).uniform(-1, 1, (50, learner.envs.obs_size))
    logits, values = logits_of(learner.model, observations := observations.astype(np.float32))
    learner.model.to_network().save(tmp_path / "a.npz")
    network = baselines.make(tmp_path / "a.npz").network
    assert network.outputs(observations) == pytest.approx(logits, abs=1e-3)

    tuned = Model(learner.envs, learner.plan.settings, 1, init=network)
    assert [layer.out_features for layer in tuned.body] == layers
    for found, expected in zip(logits_of(tuned, observations), (logits, values), strict=True):
        assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {"shortcuts": False},
        {"memory": 4},
        {"network": mlp},
        {"wrap": NormalizeObservation},
        {"env": FORECASTS | {"actions": "discrete"}},
    ],
)
def test_a_run_that_cannot_have_shortcuts_trains_without_them(options):
    agent = baselines.train("duel", **TINY | {"env": FORECASTS} | options)
    assert "shortcut_weights" not in agent.network.trainer_arrays
