"""The arrays of PyTorch and JAX give what the same numbers give in NumPy."""

from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest
import torch

import baselines
from gym_gridwar import battle_v1, hunt_v0, make_batch
from gym_gridwar.mission import Scenario, World


def with_gradient(values):
    tensor = torch.tensor(values)
    return tensor.requires_grad_() * 1 if tensor.is_floating_point() else tensor


def bfloat16(values):
    tensor = torch.tensor(values)
    return tensor.bfloat16() if tensor.is_floating_point() else tensor


def list_of_tensors(values):
    return [*with_gradient(values)] if np.ndim(values) else with_gradient(values)


def jax_array(values):
    return pytest.importorskip("jax.numpy").asarray(values)


def jax_bfloat16(values):
    array = jax_array(values)
    return array.astype("bfloat16") if array.dtype.kind == "f" else array


def fractions(values):
    if isinstance(values, list):
        return [*map(fractions, values)]
    return values if isinstance(values, bool) else Fraction(values)


# Every float in this file is exact in bfloat16.
TANK_ACTION = [1.0, -0.5, 0.25, 0.0, 0.75]
VECTORS = (np.random.default_rng(0).integers(0, 16, (2, 30)) / 16).tolist()


def step(env, action):
    env.reset(seed=0)
    return env.step(action)


def step_in_turns(env, action):
    env.reset(seed=0)
    for _ in env.possible_agents:
        env.step(action)
    return env.last()


def weighted_resets(form):
    envs = gym.make_vec("GridWar/Mission-v0", 2, world="m15-1", world_weights=form([0.5] * 5))
    envs.unwrapped.world_weights = form([0.0, 0.5, 0.0, 0.25, 0.0])
    return [
        envs.reset(seed=form([3, 4])),
        envs.reset(seed=form(5), options={"world": form([1, 2])}),
        envs.reset(options={"reset_mask": form([True, False])}),
    ]


def placed_duel(form):
    options = {"field": form([640, 512]), "cooling": form(0.5), "lock_radar": form(True)}
    env = gym.make("GridWar/Duel-v1", opponent_weights=form([0.5]), **options)
    starts = form([[64.0, 128.0, 1.5], [256.0, 128.0, 0.5]])
    return env.reset(seed=form(1), options={"starts": starts})


def world(form):
    enemy = {"position": form([1, 0]), "leg": form(0), "reach": form([1, 1]), "damage": form(2.0)}
    scenario = Scenario(form([[0.0, 6.0, 2.0], [0.0, 0.0, 0.0]]), [enemy], timeout=form(20))
    return vars(scenario), World("yard", scenario, form([0.0, 0.0]), form(1), form([0, 2]))


class Constant(baselines.Policy):
    has_memory = False

    def __init__(self, form, action):
        self.form, self.action = form, action

    def act(self, observation):
        return self.form(self.action)


class ConstantInBatches(Constant):
    def act_batch(self, observations):
        return self.form([self.action] * len(observations))


def evolved(form):
    settings = baselines.SearchSettings(
        population=4,
        generations=2,
        battles=1,
        fitness=lambda *_: form(0.5),
        selection=lambda fitness, count, rng: form([1.0] * count),
        crossover=lambda mother, father, rng: form([father.tolist(), mother.tolist()]),
        mutation=lambda genes, rate, rng: form((genes // 2).astype(float).tolist()),
    )
    return baselines.evolve("sittingduck", settings=settings, fresh_rounds=1).best


USES = {
    "a mission's action": lambda form: step(gym.make("GridWar/Mission15-v0"), form(1)),
    "a batch of missions": lambda form: step(gym.make_vec("GridWar/Mission15-v0", 2), form([1, 2])),
    "an escape's action": lambda form: step(gym.make("GridWar/Escape-v0"), form(1)),
    "a hunt in turns": lambda form: step_in_turns(hunt_v0.env(world="m15-1a"), form(0)),
    "a duel's action": lambda form: step(gym.make("GridWar/Duel-v1"), form(TANK_ACTION)),
    "a batch of duels": lambda form: step(
        gym.make_vec("GridWar/Duel-v1", 2), form([TANK_ACTION] * 2)
    ),
    "a battle in turns": lambda form: step_in_turns(battle_v1.env(), form(TANK_ACTION)),
    "a batch of battles": lambda form: step(
        make_batch("GridWar/Battle-v1"), form([[TANK_ACTION] * 2])
    ),
    "weights, seeds and masks": weighted_resets,
    "options and starts": placed_duel,
    "a world": world,
    "profile_batch": lambda form: baselines.profile_batch(
        form(VECTORS), ["fire"], battles=1, rounds=1
    ),
    "hooks": evolved,
    "an opponent's actions": lambda form: step(
        gym.make("GridWar/Duel-v1", opponent=Constant(form, TANK_ACTION)), TANK_ACTION
    ),
    "the enemies' actions": lambda form: step(
        gym.make("GridWar/Escape-v0", enemy=ConstantInBatches(form, 0)), 1
    ),
    "a scored policy": lambda form: baselines.score(
        ConstantInBatches(form, TANK_ACTION),
        gym.make("GridWar/Duel-v1", max_ticks=5),
        episodes=2,
        seed=form(1),
    ),
    "an evaluated policy": lambda form: [
        episode.actions
        for episode in baselines.evaluate(
            Constant(form, 0), worlds=form([0, 1]), seeds=form([1, 2])
        )
    ],
    "a policy's observation": lambda form: baselines.make("rbp").act(
        form([0.0] * gym.make("GridWar/Mission15-v0").observation_space.shape[0])
    ),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    "form",
    [torch.tensor, with_gradient, bfloat16, list_of_tensors, jax_array, jax_bfloat16, fractions],
)
def test_other_arrays_serve_where_numpys_do(use, form):
    assert repr(USES[use](form)) == repr(USES[use](np.array))
