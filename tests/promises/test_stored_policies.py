"""Stored policies, and states that hold policies, open whole. Never rewrite a sample."""

import gzip
import pickle
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from promises import hunt_states, policy_states, states
from support.worlds import drawn, mission_on

import baselines

SAMPLES = Path(__file__).with_name("formats")


@pytest.mark.parametrize("kind", policy_states.MAKERS)
def test_a_state_with_the_memories_of_policies(kind):
    stored = gzip.decompress((SAMPLES / "1" / "policy-states.pickle.gz").read_bytes())
    (state, future), env = pickle.loads(stored)[kind], policy_states.MAKERS[kind]()
    (env if kind == "battle" else env.unwrapped).set_state(state)
    assert states.play(env, len(future)) == pytest.approx(future, abs=1e-4)


@pytest.mark.parametrize("kind", hunt_states.MAKERS)
def test_a_state_of_the_second_release_with_policies_inside(kind):
    stored = gzip.decompress((SAMPLES / "2" / "hunt-states.pickle.gz").read_bytes())
    (state, future), env = pickle.loads(stored)[kind], hunt_states.MAKERS[kind]()
    env.set_state(state)
    restored = env.get_state()
    assert restored["slots"] == state["slots"]
    if kind in ("escape", "escapes"):  # The online EA now uses its random numbers differently.
        counters = state.get("policies", state.get("enemies"))["memories"]
        assert [*restored["policies"].values()] == counters
        future = future[:1]
    if kind == "enemies, recurrent":  # The state is whole, but `ppo-sensors` has other weights now.
        assert restored["policies"]["memories"] == state["policies"]["memories"]
        assert np.isfinite(states.play(env, 1)).all()
        return
    assert states.play(env, len(future)) == pytest.approx(future, abs=1e-4)


def test_a_state_against_the_released_ppo_duel_goes_on_against_the_new_one():
    stored = gzip.decompress((SAMPLES / "2" / "hunt-states.pickle.gz").read_bytes())
    state, released = pickle.loads(stored)["duel, waves"][0], hunt_states.MAKERS["duel, waves"]()
    env = gym.make("GridWar/Duel-v1", opponent="ppo-duel", observation="waves")
    env.set_state(state)
    released.set_state(state)
    np.testing.assert_equal(env.observe(), released.observe())  # The learner keeps its statistics.
    while not (step := env.step(np.zeros(5)))[2]:
        pass
    assert step[4]["energy"] == 0 and step[4]["opponent_score"] > 100

    envs = gym.make_vec("GridWar/Duel-v1", 2, opponent="ppo-duel", observation="waves")
    envs.set_state(state)
    np.testing.assert_equal(envs.observe()[1], released.observe())
    with pytest.raises(ValueError, match="state: "):
        env.set_state(state | {"slots": state["slots"][:-1] + b"x"})


def test_an_escape_refuses_a_stored_state_with_another_enemy():
    stored = gzip.decompress((SAMPLES / "2" / "hunt-states.pickle.gz").read_bytes())
    with pytest.raises(ValueError, match="the same enemy"):
        hunt_states.MAKERS["escape, random"]().set_state(pickle.loads(stored)["escape"][0])


def test_weights_with_scaling_and_masks():
    # Forward is worth (fuel share - 0.9) / 0.1, and left 0.5. Unscaled, forward would always win.
    policy, env = baselines.make(SAMPLES / "2" / "weights.npz"), mission_on(drawn("S......X"))
    observation = env.reset()[0]
    assert policy.act(observation) == 0
    observation[env.observation_layout["resources"]] = 0.9
    assert policy.act(observation) == 1
    assert policy.act(mission_on(drawn("ST.X ....")).reset()[0]) == 1


def test_the_old_paths_of_pickled_classes_load_in_a_process_that_has_imported_nothing():
    code = """if True:
        import pickle
        for module, name in (
            ("baselines.tanks.playing.program_tank", "ProgramTank"),
            ("gym_gridwar.mission.inspection", "VehicleState"),
        ):
            print(pickle.loads(f"c{module}\\n{name}\\n.".encode()).__name__)"""
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.split() == ["ProgramTank", "VehicleState"]
