"""A teacher labels the learner's states as that tank would act, and changes nothing else."""

import copy
import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

import baselines
from gym_gridwar.errors import RobotError
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robots import DONE, Robot, drive, execute, rescan, set_fire, turn
from gym_gridwar.tanks.seats.roster import Roster

DUEL, MELEE, LABEL = "GridWar/Duel-v1", "GridWar/Melee-v1", "teacher_action"
STILL = np.zeros(5, np.float32)


def follow(env, info, steps):
    """Follow the teacher, through any resets, and return its labels."""
    labels = []
    for _ in range(steps):
        *_, terminated, truncated, info = env.step(info[LABEL])
        if np.ndim(terminated) == 0 and (terminated or truncated):
            _, info = env.reset()
        labels.append(info[LABEL])
    return np.array(labels)


def both_scores(teacher, opponent, rounds):
    """Return both sides' points in each seed's round, for a follower and for the tank itself."""
    options = {"opponent": opponent, "teacher": teacher, "max_ticks": 10**6}
    envs = gym.make_vec(DUEL, rounds, **options)
    _, info = envs.reset(seed=0)
    followed, finished = np.zeros((rounds, 2)), np.zeros(rounds, bool)
    while not finished.all():
        _, _, terminated, _, info = envs.step(info[LABEL])
        ended = terminated & ~finished
        followed[ended] = np.stack([info["score"], info["opponent_score"]], 1)[ended]
        finished |= ended
    match, own = Match(Roster([teacher, opponent]), Field(2), 1, 0), []
    for seed in range(rounds):
        match.restart(seed)
        own.append(match.play_round().scores)
    return followed, np.array(own)


@pytest.mark.parametrize("teacher", ["champion", "sparring", "spinbot", "tracker"])
def test_a_follower_scores_like_the_tank_itself(teacher):
    followed, own = both_scores(teacher, "sparring", 100)
    differences = (followed - own) @ [1, -1]
    assert abs(differences.mean()) <= 3 * differences.std() / math.sqrt(len(differences))


def test_a_follower_of_a_genome_plays_the_same_rounds_as_the_genome():
    np.testing.assert_allclose(*both_scores("412422", "spinbot", 5))


def test_a_genome_labels_a_learner_that_ignores_it_as_its_policy_does():
    # A policy in a seat has the same seed as a robot there, which is in the tank's stream.
    env, rng = gym.make(DUEL, opponent="spinbot", teacher="412422"), np.random.default_rng(0)
    observation, info = env.reset(seed=0)
    policy = baselines.make("412422")
    policy.reset(env, seed=int(env.unwrapped.slots["tanks"]["stream"]["counter"][0, 0] >> 32))
    for _ in range(300):
        gun_turn = policy.act(observation)[2]
        if abs(gun_turn) < 0.5:  # The body's turn does not limit such a turn.
            assert info[LABEL][2] == pytest.approx(gun_turn, abs=1e-5)
        observation, _, terminated, _, info = env.step(rng.uniform(-1, 1, 5))
        if terminated:
            break


@pytest.mark.parametrize("env_id", [DUEL, MELEE])
def test_a_teacher_changes_nothing_in_the_episodes(env_id):
    options = {"observation": "waves", "rounds": 3, "max_ticks": 150}
    plain = gym.make_vec(env_id, 3, **options)
    taught = gym.make_vec(env_id, 3, teacher="champion", **options)
    plain.reset(seed=1), taught.reset(seed=1)
    for actions in np.random.default_rng(0).uniform(-1, 1, (600, 3, 5)):
        result = taught.step(actions)
        assert result[-1].pop(f"_{LABEL}").all()
        assert result[-1].pop(LABEL) in taught.action_space
        np.testing.assert_equal(result, plain.step(actions))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_env_equals_single_envs(mode):
    options = {"teacher": "sparring", "rounds": 2, "max_ticks": 60}
    native = gym.make_vec(DUEL, 3, autoreset_mode=mode, **options)
    singles = gym.make_vec(DUEL, 3, "sync", {"autoreset_mode": mode}, **options)
    np.testing.assert_equal(native.reset(seed=0), singles.reset(seed=0))
    for step, actions in enumerate(np.random.default_rng(0).uniform(-1, 1, (200, 3, 5))):
        result, expected = native.step(actions), singles.step(actions)
        for infos in (result[-1], expected[-1]):
            infos.pop("final_obs", None)
        np.testing.assert_equal(result, expected)
        mask = (result[2] | result[3]) & (mode is AutoresetMode.DISABLED)
        mask[0] |= step == 20  # The episodes then end in different steps.
        if mask.any():
            resets = (envs.reset(options={"reset_mask": mask}) for envs in (native, singles))
            np.testing.assert_equal(*resets)


def test_every_kind_of_copy_carries_the_teacher():
    options = {"teacher": "champion", "opponent": "spinbot", "rounds": 5}
    env, restored = gym.make(DUEL, **options), gym.make(DUEL, **options)
    info = {LABEL: follow(env, env.reset(seed=0)[1], 300)[-1]}
    restored.unwrapped.set_state(env.unwrapped.get_state())
    copies = restored, copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    envs = env.unwrapped.vectorize(2)
    envs.reset(seed=7)
    envs.set_state(env.unwrapped.get_state())
    envs.reset(options={"reset_mask": np.array([False, True])})
    np.testing.assert_equal(envs.gather([0, 0]), [env.unwrapped.observe()] * 2)
    expected = follow(env, info, 600)
    for other in copies:
        np.testing.assert_equal(follow(other, info, 600), expected)
    np.testing.assert_equal(follow(envs, {LABEL: [info[LABEL]] * 2}, 20)[:, 1], expected[:20])


@pytest.mark.parametrize("teachers", [("champion", None), (None, "crazy"), ("crazy", "spinbot")])
def test_a_state_with_another_teacher_is_refused(teachers):
    source, target = (gym.make(DUEL, teacher=teacher).unwrapped for teacher in teachers)
    source.reset(seed=0)
    with pytest.raises(ValueError, match=f"its teacher is {teachers[0]}.* {teachers[1]}"):
        target.set_state(source.get_state())


class Counts:
    rounds: int


def patrol(me, memory, event, step):
    if step == 0:
        memory.rounds += 1
        return turn(me, math.radians(memory.rounds))
    if step == 1:
        return drive(me, 1000)
    if step == 2:
        return rescan(me)
    if me.time > 100:
        raise KeyError("no plan")
    execute(me)
    return 3


def shoot(me, memory, event, step):
    set_fire(me, 1.5)
    return DONE


PATROL = Robot("patrol", patrol, on_scan=shoot, memory=Counts)


def test_a_teacher_keeps_its_memory_for_one_battle():
    env = gym.make(DUEL, teacher=PATROL, rounds=3)
    turns = [env.reset(seed=seed)[1][LABEL][1] for seed in (0, None, None, None, None, 0)]
    assert turns == pytest.approx([0.1, 0.2, 0.3, 0.1, 0.2, 0.1])  # A value of 1 is 10 degrees.


def test_a_teacher_acts_on_the_events_that_the_learner_really_gets():
    env = gym.make(DUEL, opponent="sittingduck", teacher=PATROL)
    env.reset(seed=0, options={"starts": [(400, 30, 0.0), (400, 400, 0.0)]})
    # The teacher wants to drive ahead, but the learner backs into the wall.
    velocities = [env.step([-1, 0, 0, 0, 0])[-1][LABEL][0] for _ in range(5)]
    assert velocities == [1, 1, 1, 1, 0]  # It has 12 units of room, and 1 + 2 + 3 + 4 + 5 > 12.
    for _ in range(30):
        assert env.step(STILL)[-1][LABEL][4] == 0
    assert env.step([0, 0, 0, 0.01, 0])[-1][LABEL][4] == 0.5


def test_a_follower_scans_without_moving_when_its_teacher_does():
    env = gym.make(DUEL, opponent="sittingduck", teacher=PATROL)
    _, info = env.reset(seed=0, options={"starts": [(400, 500, 0.0), (100, 100, 0.0)]})
    labels = follow(env, info, 40)
    (scan,) = labels[labels[:, 3] != 0]
    assert 0 < scan[3] < 1e-6


def test_a_fault_in_a_teacher_is_reported():
    for env in (gym.make(DUEL, teacher=PATROL), gym.make_vec(DUEL, 2, teacher=PATROL)):
        _, info = env.reset(seed=0)
        with pytest.raises(RobotError, match=r"robot patrol, main: .*no plan"):
            follow(env, info, 200)
        assert env.reset(seed=0)[1][LABEL] in env.action_space


def test_a_refused_action_does_not_advance_the_teacher():
    env = gym.make(DUEL, teacher="crazy").unwrapped
    env.reset(seed=0)
    before = env.get_state()
    with pytest.raises(ValueError, match="NaN"):
        env.step(STILL + np.nan)
    assert env.get_state() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": "discrete"}, "use actions='continuous'"),
        ({"actions": "relative"}, "use actions='continuous'"),
        ({"frame_skip": 2}, "use frame_skip=1"),
        ({"engine": "robocode"}, "use engine='gridwar'"),
        ({"teacher": "spinbot", "lock_radar": True}, "use lock_radar=False"),
        ({"teacher": "walls"}, "walls has aim assist"),
        ({"teacher": Robot("tracker", patrol, memory=Counts, advanced=False)}, "aim assist"),
        ({"teacher": "ppo-duel"}, "ppo-duel is not a compiled tank"),
        ({"teacher": ["champion", "veteran"]}, "teacher: found"),
        ({"teacher": "champoin"}, "unknown teacher.*champion"),
    ],
)
def test_what_no_learner_can_follow_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(DUEL, **{"teacher": "champion"} | options)


def test_gymnasium_accepts_an_env_with_a_teacher():
    check_env(gym.make(DUEL, teacher="champion", lock_radar=True).unwrapped, skip_render_check=True)
