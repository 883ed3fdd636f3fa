import gymnasium as gym
import numpy as np
import pytest
from support.worlds import MISSION, after, drawn, mission_on

from gym_gridwar import EpisodeOverError
from gym_gridwar.mission.episode import SLOT


def test_infos_hold_the_same_plain_values_at_reset_and_at_the_end():
    env = gym.make(MISSION, world=drawn("SX"))
    start = {
        "outcome": 0,
        "time": 0,
        "fuel": 250,
        "resistance": 100,
        "is_success": False,
        "world": 0,
    }
    end = {**start, "outcome": 1, "time": 1, "fuel": 246, "is_success": True}
    assert repr(env.reset()[1]) == repr(start)
    assert repr(env.step(0)[4]) == repr(end)


def test_episodes_draw_every_world_and_an_option_picks_one_for_one_episode():
    env = mission_on("paper")
    assert {env.reset()[1]["world"] for _ in range(2000)} == set(range(60))
    for choice in (39, np.int64(39), "m30-4e", "M30-4E", env.worlds[39]):
        assert env.reset(options={"world": choice})[1]["world"] == 39
    assert env.world.name == "m30-4e"
    assert len({env.reset()[1]["world"] for _ in range(5)}) > 1


@pytest.mark.parametrize("size", [15, 30, 50])
def test_sized_ids_hold_their_twenty_worlds(size):
    assert [world.size for world in gym.make(f"GridWar/Mission{size}-v0").worlds] == [size] * 20


@pytest.mark.parametrize("choice", [60, -1, "m99-1a", 1.5, True, [1, 2]])
def test_a_wrong_world_option_changes_nothing(choice):
    env = mission_on("paper")
    before = env.get_state()
    with pytest.raises(ValueError, match="world"):
        env.reset(seed=5, options={"world": choice})
    assert env.get_state() == before


@pytest.mark.parametrize(
    "action", [1, np.int64(1), np.uint8(1), np.array(1), np.array(1, np.int32)]
)
def test_step_takes_what_trainers_send(action):
    assert mission_on(drawn("S.X")).step(action)[4]["fuel"] == 249


@pytest.mark.parametrize(
    "action", [3, -1, 2**70, 1.0, np.nan, True, None, "1", [1], np.array([0, 1])]
)
def test_a_bad_action_raises_and_changes_nothing(action):
    env = mission_on(drawn("S.X"))
    before = env.get_state()
    with pytest.raises(ValueError, match=r"action: found .*0 \(forward\)"):
        env.step(action)
    assert env.get_state() == before


def test_a_step_before_the_start_or_after_the_end_is_an_error():
    env = gym.make(MISSION, world=drawn("SX"))
    with pytest.raises(gym.error.ResetNeeded, match="reset"):
        env.step(0)
    env.reset()
    after(env, "F")
    with pytest.raises(EpisodeOverError, match="has ended"):
        env.step(1)


@pytest.mark.parametrize(
    "options",
    [{"reward": "dense"}, {"observation": "rgb"}, {"view_radius": 0}, {"static": "no"}],
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gym.make(MISSION, **options)


@pytest.mark.parametrize("field", ["row", "col", "heading", "steps", "last_action"])
def test_a_damaged_state_never_reaches_a_kernel(field):
    env = mission_on("m15-1a")
    state = env.get_state()
    slots = np.frombuffer(bytearray(state["slots"]), SLOT)
    slots["vehicle"][field] = 250
    with pytest.raises(ValueError, match="damaged"):
        env.set_state({**state, "slots": slots.tobytes()})
    assert env.get_state() == state


def test_a_state_of_other_worlds_is_refused():
    state = mission_on("m15-1a").get_state()
    for other in (mission_on("m15-1b"), mission_on("m15-1a", static=True)):
        with pytest.raises(ValueError, match="other worlds"):
            other.set_state(state)


def test_a_vector_env_mixes_worlds_and_masks_actions_in_under_256_bytes_each():
    envs = gym.make_vec(MISSION, 3, world=[drawn("S^X"), drawn("S.X"), "m50-1a"])
    infos = envs.reset(options={"world": [1, 0, "m50-1a"]})[1]
    assert infos["fuel"].tolist() == [250, 250, 800]
    assert envs.action_masks()[:2].tolist() == [[True, True, True], [False, True, True]]
    assert len(envs.get_state()["slots"]) / 3 < 256


@pytest.mark.parametrize(
    "actions", [[0, 3], [-1, 0], [0.0, 1.0], [0], [[0], [1]], [True, False], None]
)
def test_a_bad_batch_raises_and_changes_nothing(actions):
    envs = gym.make_vec(MISSION, 2)
    envs.reset(seed=0)
    before = envs.get_state()
    with pytest.raises(ValueError, match="actions: found"):
        envs.step(actions)
    assert envs.get_state() == before
