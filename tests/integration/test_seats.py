"""Every kind of policy, in every seat that suits it, plays as a loop written by hand plays it.

The games are deterministic and chaotic, so one different action shows in where the game ends.
"""

import sys
from types import ModuleType, SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import baselines
from gym_gridwar.hunt import HuntEnv
from gym_gridwar.mission import MissionEnv
from gym_gridwar.sb3 import make_vec_env
from gym_gridwar.tanks import BattleEnv
from gym_gridwar.tanks.match import Match

DUEL, SEED, TICKS = "GridWar/Duel-v1", 3, 96
WORLD, STEPS = "m15-2b", 40
CIRCLING = np.array([1, 0.5, 0.1, 1, 0.5], np.float32)
TANKS = "function", "object", "ppo", "recurrent", "scaled", "weights", "zip", "genome", "name"
VEHICLES = "function", "object", "ppo", "recurrent", "maskable", "scaled", "weights", "zip", "name"


class Counting:
    """Its action depends on how many it has taken."""

    def __init__(self, choose):
        self.choose = choose

    def reset(self, env, seed=None):
        self.count = 0

    def act(self, observation):
        self.count += 1
        return self.choose(observation, self.count)


def trained(algorithm, envs, scaled=False):
    """Briefly, and then shaken, so that its actions depend on all that it is given."""
    envs = VecNormalize(envs) if scaled else envs
    network = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    small = {"lstm_hidden_size": 16} if algorithm is RecurrentPPO else {}
    model = algorithm(network, envs, n_steps=64, n_epochs=1, policy_kwargs=small, seed=0).learn(1)
    for parameter in model.policy.parameters():
        parameter.data += 0.4 * torch.randn_like(parameter)
    model.policy.action_net.weight.data *= 1000  # Clipped actions hide a batch's other rounding.
    return model


def by_hand(model):
    """Gives a function that plays one episode, by the library's own calls."""

    def begin(env):
        state, scaler = None, model.get_vec_normalize_env()

        def act(seen):
            nonlocal state
            seen = seen[: model.observation_space.shape[0]]
            masks = {"action_masks": env.action_masks()} if isinstance(model, MaskablePPO) else {}
            seen = scaler.normalize_obs(seen) if scaler else seen
            action, state = model.predict(seen, state, deterministic=True, **masks)
            return action

        return act

    return begin


def by_its_methods(make):
    def begin(env):
        (policy := make()).reset(env, seed=0)
        return policy.act

    return begin


def kind(spec, begin, **options):
    return SimpleNamespace(spec=spec, begin=begin, options=options)


def plain_kinds(choose, name):
    def function(observation):
        return choose(observation, 0)

    return {
        "function": kind(function, lambda env: function),
        "object": kind(Counting(choose), by_its_methods(lambda: Counting(choose))),
        "name": kind(name, by_its_methods(lambda: baselines.make(name))),
    }


def stored_kinds(folder, for_weights, for_zip):
    baselines.save_weights(for_weights.spec, for_weights.spec.get_env(), folder / "policy.npz")
    for_zip.spec.save(folder / "policy.zip")
    return {
        "weights": kind(folder / "policy.npz", for_weights.begin, **for_weights.options),
        "zip": kind(folder / "policy.zip", for_zip.begin, **for_zip.options),
    }


@pytest.fixture(scope="module")
def tanks(tmp_path_factory):
    def model(algorithm, scaled=False, **options):
        model = trained(algorithm, make_vec_env(DUEL, 2, **options), scaled)
        return kind(model, by_hand(model), **options)

    kinds = plain_kinds(
        lambda observation, count: np.sin(9 * observation[:5] + count / 7), "trained"
    ) | {
        "ppo": model(PPO, lock_radar=True, frame_skip=4),
        "recurrent": model(RecurrentPPO, actions="discrete", observation="contacts", frame_skip=2),
        "scaled": model(PPO, True, actions="multidiscrete", lock_radar=True, frame_skip=3),
        "genome": kind("302312", by_its_methods(lambda: baselines.GenomeTank("302312"))),
    }
    return kinds | stored_kinds(tmp_path_factory.mktemp("tank"), kinds["scaled"], kinds["ppo"])


@pytest.fixture(scope="module")
def vehicles(tmp_path_factory):
    def model(algorithm, scaled=False):
        model = trained(algorithm, make_vec_env("GridWar/Mission15-v0", 2), scaled)
        return kind(model, by_hand(model))

    def choose(observation, count):
        return int(np.arange(43) @ observation[:43] + count // 3) % 3

    kinds = plain_kinds(choose, "rbp") | {
        "ppo": model(PPO),
        "recurrent": model(RecurrentPPO),
        "maskable": model(MaskablePPO),
        "scaled": model(MaskablePPO, scaled=True),
    }
    folder = tmp_path_factory.mktemp("vehicle")
    return kinds | stored_kinds(folder, kinds["scaled"], kinds["maskable"])


@pytest.fixture
def typed(monkeypatch):
    """Gives what a user would type for a policy."""
    monkeypatch.setitem(sys.modules, "mine", mine := ModuleType("mine"))
    return lambda spec: (
        spec
        if isinstance(spec, str) or hasattr(spec, "suffix")
        else (setattr(mine, "policy", spec) or "mine:policy")
    )


def latest(monkeypatch, kind_of_game):
    made, build = [], kind_of_game.__init__

    def noting(self, *arguments, **options):
        build(self, *arguments, **options)
        made.append(self)

    monkeypatch.setattr(kind_of_game, "__init__", noting)
    return lambda: made[-1]


def ending(states, game=0):
    return np.array([states["tanks"][part][game] for part in ("x", "y", "body", "gun", "energy")])


@pytest.mark.parametrize("name", TANKS)
def test_a_tank_plays_alike_in_the_first_seat(name, tanks, gridwar, typed, monkeypatch):
    spec, begin, options = vars(tanks[name]).values()
    env = gym.make(DUEL, opponent="trackfire", **options).unwrapped
    observation, over = env.reset(seed=SEED)[0], False
    act = begin(env)
    while not over:
        observation, _, over, _, _ = env.step(act(observation))
    expected, pair = ending(env.slots), {"mine": spec, "theirs": "trackfire"}

    baselines.score(spec, env, episodes=1, seed=SEED)
    np.testing.assert_array_equal(ending(env.slots), expected, "score")
    match, once = latest(monkeypatch, Match), {"battles": 1, "rounds": 1, "seed": SEED}
    for seat, play in {
        "battle": lambda: baselines.battle([spec, "trackfire"], **once),
        "round_robin": lambda: baselines.round_robin(pair, **once),
        "profile": lambda: baselines.profile(spec, "trackfire", rounds=1, seed=SEED),
        "watch": lambda: gridwar("watch", typed(spec), "trackfire", "--terminal", "--seed", SEED),
    }.items():
        before = match() if seat != "battle" else None
        play()
        assert match() is not before
        np.testing.assert_array_equal(ending(match().states), expected, seat)


def against_circling(policy, seed):
    """It sits second, in a Battle made with its own options."""
    env = BattleEnv(**policy.options)
    # The first tank's orders never change, so neither frame skip nor radar lock shows in its path.
    own = {"discrete": 0, "multidiscrete": np.zeros(5, int)}.get(policy.options.get("actions"))
    observation, act = env.reset(seed)[0], policy.begin(env)
    for _ in range(TICKS // policy.options.get("frame_skip", 1)):
        first = CIRCLING if own is None else own
        observation = env.step({"tank_0": first, "tank_1": act(observation["tank_1"])})[0]
    return ending(env.slots)


@pytest.mark.parametrize("skip", [1, 6])
@pytest.mark.parametrize("name", TANKS)
def test_a_tank_plays_alike_beside_a_learner_with_other_options(name, skip, tanks):
    policy = tanks[name]
    if name in ("function", "object"):  # These take the env's options.
        policy = kind(policy.spec, policy.begin, frame_skip=skip)
    expected = [against_circling(policy, SEED + game) for game in range(2)]
    # The lowest level of each control, as a continuous action.
    own = np.array([-1, -1, -1, -1, 0], np.float32) if "actions" in policy.options else CIRCLING
    learner = {"frame_skip": skip} | ({"observation": "state"} if skip == 6 else {})

    single = gym.make(DUEL, opponent=policy.spec, **learner).unwrapped
    vector = gym.make_vec(DUEL, 2, opponent={"mine": policy.spec}, **learner)
    battle = baselines.WithPolicies(BattleEnv(**learner), {"tank_1": policy.spec})
    batch = make_vec_env("GridWar/Battle-v1", 2, policies={"tank_1": policy.spec}, **learner)
    for _ in range(2):  # The second time shows a memory that outlasts its episode.
        for env in (single, vector, battle):
            env.reset(seed=SEED)
        batch.seed(SEED)
        batch.reset()
        for _ in range(TICKS // skip):
            single.step(own)
            battle.step({"tank_0": own})
            vector.step(np.stack([own, own]))
            batch.step(np.stack([own, own]))
        for seat, states in {
            "opponent=": single.slots,
            "vector opponent=": vector.slots,
            "WithPolicies": battle.unwrapped.slots,
            "policies=": batch.envs.slots,
        }.items():
            for game in range(len(states)):  # A batch rounds otherwise than a single row.
                found = ending(states, game)
                np.testing.assert_allclose(found, expected[game], atol=0.05, err_msg=seat)


@pytest.mark.parametrize("observation", ["sensors", "view"])
@pytest.mark.parametrize("name", VEHICLES)
def test_a_vehicle_plays_alike_alone(name, observation, vehicles, gridwar, typed, monkeypatch):
    spec, begin, _ = vars(vehicles[name]).values()
    env, expected = MissionEnv(WORLD), []
    obs, over = env.reset(seed=0)[0], False
    act = begin(env)
    while not over:
        expected.append(int(act(obs)))
        obs, _, terminated, truncated, _ = env.step(expected[-1])
        over = terminated or truncated

    taken, step = [], MissionEnv.step
    monkeypatch.setattr(MissionEnv, "step", lambda e, a: taken.append(int(a)) or step(e, a))
    env, flags = MissionEnv(WORLD, observation=observation), ["--observation", observation]
    for seat, play in {
        "evaluate": lambda: baselines.evaluate(spec, env),
        "score": lambda: baselines.score({"mine": spec}, env, episodes=1),
        "watch": lambda: gridwar("watch", typed(spec), "--world", WORLD, "--terminal", *flags),
    }.items():
        taken.clear()
        play()
        assert taken == expected, seat


@pytest.mark.parametrize("name", VEHICLES)
def test_a_vehicle_plays_alike_in_a_hunt_over_several_episodes(name, vehicles):
    spec, begin, _ = vars(vehicles[name]).values()
    options, expected = {"world": WORLD, "observation": "view", "max_cycles": 9}, []
    env = HuntEnv(**options)
    for _ in range(STEPS):
        if not env.agents:
            observation, act = env.reset(0)[0], begin(env)
        observation = env.step(
            dict.fromkeys(env.agents, 0) | {"vehicle_0": act(observation["vehicle_0"])}
        )[0]
        expected.append(env.vehicle.last_action if env.agents else None)

    env, taken = baselines.WithPolicies(HuntEnv(**options), {"vehicle": spec}), []
    for _ in range(STEPS):
        if not env.agents:
            env.reset(0)
        env.step(dict.fromkeys(env.agents, 0))
        taken.append(env.vehicle.last_action if env.agents else None)
    assert taken == expected

    batch, taken = make_vec_env("GridWar/Hunt-v0", 2, policies={"vehicle": spec}, **options), []
    batch.reset()
    for _ in range(STEPS):
        ended = batch.step(np.zeros(batch.num_envs, int))[2][-1]
        taken.append(None if ended else batch.envs.headers["vehicle"]["last_action"][1])
    assert taken == expected
