"""The `unwrapped` of an env with policies lists the caller's agents, and still gives the game."""

import pickle

import pettingzoo
import pytest
from pettingzoo.utils.wrappers import BaseParallelWrapper

import baselines


def enemies():
    return pettingzoo.make("parallel", "GridWar/Enemies-v0", world="m15-1")


MAKERS = {
    "parallel": enemies,
    "aec": lambda: pettingzoo.make("aec", "GridWar/Enemies-v0", world="m15-1"),
    "wrapped": lambda: BaseParallelWrapper(enemies()),
    "nested": lambda: baselines.WithPolicies(enemies(), {"enemy_0": "random"}),
    "unpickled": lambda: pickle.loads(pickle.dumps(enemies())),
}


@pytest.mark.parametrize("form", MAKERS)
def test_unwrapped_lists_only_the_callers_agents_and_gives_the_games_attributes(form):
    env = MAKERS[form]()
    env.unwrapped.world_weights = [0, 0, 1, 0, 0]
    env.reset(seed=0)
    inner = env.unwrapped
    expected = [f"enemy_{index}" for index in range(len(inner.world.scenario.enemies))]
    assert inner.full_env.possible_agents == ["vehicle_0", *expected]
    if form == "nested":
        expected.remove("enemy_0")
    assert inner.agents == inner.possible_agents == expected
    assert [*inner.observation_spaces] == [*inner.action_spaces] == expected
    assert inner.num_agents == inner.max_num_agents == len(expected)
    assert inner.world.name == "m15-1c" and inner.vehicle[:2] == inner.world.start
