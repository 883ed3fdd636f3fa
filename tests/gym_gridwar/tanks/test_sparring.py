import collections
import statistics

import gymnasium as gym
import numpy as np
import pytest

import baselines
from baselines.studies.leaderboard import TransferScores, rank_correlation
from gym_gridwar.tanks.opponents.sparring import traits as kinds
from gym_gridwar.tanks.opponents.sparring.family import traits_of
from gym_gridwar.tanks.opponents.sparring.members import TEST, TRAINING

DUEL = "GridWar/Duel-v1"


def members(count=1, **required):
    fitting = (n for n in TRAINING if all(traits_of(n)[k] == v for k, v in required.items()))
    return [f"sparring-{next(fitting)}" for _ in range(count)]


def share(tank, other, rounds=35):
    return baselines.battle([tank, other], battles=1, rounds=rounds).score_share[0].mean


def poses(member, action, ticks=400):
    """Return the member's and the learner's x, y and velocity at each tick."""
    env = gym.make(DUEL, opponent=member, cooling=0.001)  # No gun is ever cool.
    env.reset(seed=0, options={"starts": [(250, 200, 0), (550, 350, 1)]})
    history = []
    while len(history) < ticks and not any(env.step(action)[2:4]):
        history.append(env.slots[0]["tanks"][["x", "y", "velocity"]].tolist())
    return np.array(history)[:, 1], np.array(history)[:, 0]


@pytest.mark.parametrize(("name", "split"), [("sparring", TRAINING), ("Sparring-Test", TEST)])
def test_each_battle_draws_a_new_member_of_its_split(name, split):
    env = gym.make(DUEL, opponent=name, rounds=2)
    opponents = [env.reset(seed=None if n else 0) and env.present_opponents[0] for n in range(100)]
    assert opponents[::2] == opponents[1::2] and len(set(opponents)) == 50
    assert all(int(member.removeprefix("sparring-")) in split for member in opponents)
    assert TRAINING.stop <= TEST.start


def test_every_movement_meets_every_gun_and_all_share_one_program():
    sampled = [traits_of(number) for number in range(5000)]
    pairs = collections.Counter((traits.movement, traits.gun) for traits in sampled)
    assert len(pairs) == 8 * 7
    names = "sparring", "sparring-test", "sparring-0", "sparring-1099999"
    assert len({baselines.make(name).program_address for name in names}) == 1


def test_movements_do_what_their_names_say():
    still, circling = [0] * 5, [0.4, 0.2, 0, 0, 0]
    member, _ = poses(*members(movement=kinds.WALL_HUGGER, speed=8), still)
    assert (
        np.min([member[:, 0], 800 - member[:, 0], member[:, 1], 600 - member[:, 1]], 0)[100:].mean()
        < 50
    )
    member, learner = poses(*members(movement=kinds.MIRROR, speed=8, locks_radar=True), circling)
    assert np.abs(member + learner - (800, 600, 0))[100:, :2].mean() < 25
    member, learner = poses(*members(movement=kinds.RAMMER, speed=8), still, 100)
    assert np.hypot(*(member - learner)[-1, :2]) < 55
    member, _ = poses(*members(movement=kinds.STOP_AND_GO), still)
    assert not member[:, 2].any()  # Nobody has fired.
    required = {"period": 20, "wall_rule": kinds.SLIDES, "speed": 8}
    member, _ = poses(*members(movement=kinds.OSCILLATOR, **required), still)
    signs = np.sign(member[member[:, 2] != 0, 2])
    assert (signs[1:] != signs[:-1]).sum() == pytest.approx(400 / 20, abs=2)


def test_leading_and_learning_guns_hit_what_head_on_fire_misses():
    def accuracy(gun, target):
        names = members(4, gun=gun, movement=kinds.RANDOM_WALK, locks_radar=True, aim_error=0)
        return statistics.fmean(
            baselines.profile(name, target, rounds=8).accuracy for name in names
        )

    assert accuracy(kinds.LINEAR, "walls") > 2 * accuracy(kinds.HEAD_ON, "walls")
    linear = accuracy(kinds.LINEAR, "spinbot")
    for gun in (kinds.CIRCULAR, kinds.PATTERN, kinds.GUESS_FACTOR, kinds.NEAREST):
        assert accuracy(gun, "spinbot") > 1.4 * linear
    assert accuracy(kinds.HEAD_ON, "sittingduck") > 0.9


def test_they_span_from_weaker_than_a_sample_robot_to_champion():
    (weak,) = members(gun=kinds.HEAD_ON, locks_radar=False, movement=kinds.ORBIT)
    (strong,) = members(gun=kinds.NEAREST, movement=kinds.SURFER, thinks_every=1)
    assert share(weak, "walls") < 0.4 and share(strong, "champion") > 0.5


@pytest.mark.parametrize("rules", [{"cooling": 5}, {"field": (3000, 200)}, {"field": (250, 250)}])
def test_members_fight_under_other_rules_and_in_a_melee(rules):
    results = baselines.battle(["sparring"] * 3 + ["sittingduck"], battles=12, rounds=2, **rules)
    assert results.score_share[3].mean < min(estimate.mean for estimate in results.score_share[:3])


def test_a_member_is_described_in_words(gridwar):
    (name,) = members(movement=kinds.OSCILLATOR, period=33, gun=kinds.PATTERN, depth=7)
    text = " ".join(gridwar("profile", name, "--rounds", 1).out.split())
    assert "reversing every 33 ticks" in text and "patterns of up to 7 ticks" in text
    assert all("{" not in baselines.make(f"sparring-{n}").describe() for n in range(300))


@pytest.mark.parametrize("name", ["sparring-1100000", "sparring--1", "sparring-x", "sparring-"])
def test_a_name_that_is_no_member_is_refused(name):
    with pytest.raises(ValueError, match="is no member; use sparring, sparring-test"):
        gym.make(DUEL, opponent=name)


def test_the_rank_correlation_is_spearmans():
    def tank(here, real):
        aps = baselines.Estimate(real, None)
        return TransferScores(
            baselines.Estimate(here, None), baselines.LadderResults("", aps, {}, 0, {}, {})
        )

    # One swap among four: 1 - 6 * 2 / (4 * 15).
    assert rank_correlation([tank(1, 5), tank(20, 9), tank(21, 7), tank(90, 10)]) == pytest.approx(
        0.8
    )
