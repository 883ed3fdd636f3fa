"""The `sparring-elite` family, and its geometry against the rules of a bullet's flight."""

import math
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

import baselines
from gym_gridwar.tanks.combat import intersection
from gym_gridwar.tanks.opponents.sparring.members import TEST, TRAINING

DUEL = "GridWar/Duel-v1"


def wave_toward(origin, target, power, fired=0, side=1):
    speed, (east, north) = 20 - 3 * power, np.subtract(target, origin)
    fields = {"x": origin[0], "y": origin[1], "direction": math.atan2(east, north), "fired": fired}
    return SimpleNamespace(**fields, speed=speed, escape_angle=side * math.asin(8 / speed))


def bullet_at(wave, heading, time):
    flown = wave.speed * (np.asarray(time) - wave.fired)
    return np.stack([wave.x + flown * np.sin(heading), wave.y + flown * np.cos(heading)], -1)


@pytest.mark.parametrize("seed", range(8))
def test_the_span_holds_exactly_the_bullets_that_would_hit(seed):
    rng = np.random.default_rng(seed)
    start, velocity = rng.uniform(150, 450, 2) * rng.choice([-1, 1], 2), rng.uniform(-4, 4, 2)
    wave = wave_toward((0, 0), start, rng.uniform(0.1, 3), side=(-1) ** seed)
    bins = np.arange(0, intersection.FINE_BINS, 0.1)
    headings = intersection.heading_of_fine_bin(wave, bins)[:, None]
    span, hits = intersection.NO_SPAN, np.zeros(len(bins), bool)
    for time in range(1, 120):
        # Bullets move before tanks, so a tank's place meets the bullet's step of the next tick.
        place, step = start + time * velocity, time + np.linspace(0, 1, 40)
        span = intersection.widen(span, wave, *place, time)
        hits |= (np.abs(bullet_at(wave, headings, step) - place) <= 18).all(-1).any(-1)
        if intersection.has_passed(wave, *place, time):
            break
    assert span == pytest.approx((bins[hits].min(), bins[hits].max()), abs=0.25)


def steps_cross(start, stop, other_start, other_stop):
    def side(a, b, point):
        (east, north), offset = (b - a).T, point - a
        return np.sign(east * offset[..., 1] - north * offset[..., 0])

    return (side(start, stop, other_start) != side(start, stop, other_stop)) & (
        side(other_start, other_stop, start) != side(other_start, other_stop, stop)
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_shadow_holds_the_bullets_that_would_collide(seed):
    rng = np.random.default_rng(seed)
    wave = wave_toward((0, 0), (300, 300), rng.uniform(1, 3))
    shot = wave_toward((300, 300), (rng.uniform(60, 160), 0), 2, fired=int(rng.integers(-5, 10)))
    exposure = np.ones(intersection.FINE_BINS)
    intersection.cast_shadow(wave, shot, 100, exposure)
    headings = intersection.heading_of_fine_bin(wave, np.arange(0.01, len(exposure), 0.02))
    expected = np.zeros(len(headings))
    for tick in range(max(shot.fired, 1) + 1, 40):
        ours = bullet_at(shot, shot.direction, [tick - 1, tick])
        for lag, chance in ((-1, 0.5), (0, 1), (1, 0.5)):
            theirs = (bullet_at(wave, headings, tick + lag - back) for back in (1, 0))
            expected += chance * steps_cross(*theirs, *ours)
    assert expected.any()
    assert 1 - exposure == pytest.approx(expected.reshape(len(exposure), -1).mean(1), abs=0.04)


def test_the_first_member_beats_champion_and_dodges_simple_guns():
    for opponent, least in (("champion", 0.65), ("veteran", 0.95), ("trackfire", 0.95)):
        results = baselines.battle(["sparring-elite-0", opponent], battles=1, rounds=10)
        assert results.score_share[0].mean > least


@pytest.mark.parametrize(
    ("name", "split"), [("sparring-elite", TRAINING), ("Sparring-Elite-Test", TEST)]
)
def test_each_battle_draws_another_member_of_its_split(name, split):
    env = gym.make(DUEL, opponent=name).unwrapped
    names = [env.reset(seed=seed) and env.present_opponents[0] for seed in range(20)]
    assert all(int(member.removeprefix("sparring-elite-")) in split for member in names)
    assert len({baselines.make(member).describe() for member in names}) == 20


@pytest.mark.parametrize("rules", [{"cooling": 5}, {"field": (3000, 200)}, {"field": (250, 250)}])
def test_members_fight_under_other_rules_and_in_a_melee(rules):
    tanks = ["sparring-elite", "sparring-elite", "sittingduck"]
    results = baselines.battle(tanks, battles=3, rounds=2, **rules)
    assert results.score_share[2].mean < min(estimate.mean for estimate in results.score_share[:2])


def test_a_member_can_teach():
    env = gym.make(DUEL, opponent="veteran", teacher="sparring-elite-0", rounds=3)
    for number in range(3):
        (_, info), ended = env.reset(seed=None if number else 0), False
        while not ended:
            _, _, ended, _, info = env.step(info["teacher_action"])
        assert info["score"] > 4 * info["opponent_score"]


@pytest.mark.parametrize("name", ["sparring-elite-1100000", "sparring-elite-", "sparring-elites"])
def test_a_name_that_is_no_member_is_refused(name):
    with pytest.raises(ValueError, match="is no member; use sparring-elite, sparring-elite-test"):
        gym.make(DUEL, opponent=name)
