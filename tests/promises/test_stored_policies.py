"""Stored policies, and states that hold policies, open whole. Never rewrite a sample."""

import gzip
import pickle
from pathlib import Path

import pytest
from promises import policy_states, states
from support.worlds import drawn, mission_on

import baselines

SAMPLES = Path(__file__).with_name("formats")


@pytest.mark.parametrize("kind", policy_states.MAKERS)
def test_a_state_with_the_memories_of_policies(kind):
    stored = gzip.decompress((SAMPLES / "1" / "policy-states.pickle.gz").read_bytes())
    (state, future), env = pickle.loads(stored)[kind], policy_states.MAKERS[kind]()
    (env if kind == "battle" else env.unwrapped).set_state(state)
    assert states.play(env, len(future)) == pytest.approx(future, abs=1e-4)


def test_weights_with_scaling_and_masks():
    # Forward is worth (fuel share - 0.9) / 0.1, and left 0.5. Unscaled, forward would always win.
    policy, env = baselines.make(SAMPLES / "2" / "weights.npz"), mission_on(drawn("S......X"))
    seen = env.reset()[0]
    assert policy.act(seen) == 0
    seen[env.observation_layout["resources"]] = 0.9
    assert policy.act(seen) == 1
    assert policy.act(mission_on(drawn("ST.X ....")).reset()[0]) == 1
