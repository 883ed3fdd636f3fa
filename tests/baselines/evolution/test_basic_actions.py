"""Each basic action of Table 1, judged by the true state of a round played through env.step."""

import functools
import math
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

import baselines

BIG = (4000, 4000)
CENTRE = (2000, 2000, 0)
HOLD = [0, 0, 0, 0, 0]


def watch(genome, starts, others=lambda tick, obs: HOLD, ticks=200, field=BIG, seed=0):
    """`others` is a script, or a list with one for each opponent."""
    scripts, clock = others if isinstance(others, list) else [others], SimpleNamespace(tick=0)
    opponents = [
        functools.partial(lambda script, obs: script(clock.tick, split(obs)), script)
        for script in scripts
    ]
    env = gym.make("GridWar/Melee-v1", opponents=opponents, field=field, inactivity=100_000)
    split, tank = env.observation_layout.split, baselines.make(genome)
    observation, _ = env.reset(seed=seed, options={"starts": starts})
    tank.reset(env, seed=seed)
    rows, shots, state = [], [], env.unwrapped.slots[0]
    for clock.tick in range(ticks):
        observation, _, terminated, _, _ = env.step(tank.act(observation))
        rows.append(state["tanks"].copy())
        fresh = state["bullets"][: state["arena"]["bullet_count"]]
        shots += [
            bullet.copy() for bullet in fresh if (bullet.owner, bullet.fired) == (0, clock.tick + 1)
        ]
        if terminated:
            break
    tanks = np.array(rows).view(np.recarray)
    return SimpleNamespace(me=tanks[:, 0], others=tanks[:, 1:], shots=shots)


def alone(genome, ticks=200, seed=0):
    return watch(genome, [CENTRE, (30, 30, 0)], ticks=ticks, seed=seed).me


def turns(angles):
    return np.degrees(np.diff(np.unwrap(angles)))


def stretches(me):
    """The signed distance of each run between two stops or reversals."""
    ends = np.flatnonzero(np.diff(np.sign(np.round(me.velocity, 3)))) + 1
    return [part.sum() for part in np.split(me.velocity, ends)[:-1] if abs(part.sum()) > 0.01]


def straight_on(tick, obs):
    return [1, 0, 0, 0, 0]


def sniper(tick, obs):
    return [0, 0, obs["gun_error"][2], obs["radar_error"][2] + 0.1, tick == 60]


def test_simple_linear_goes_100_ahead_and_100_back():
    me = alone("100000")
    assert stretches(me)[:6] == pytest.approx([100, -100] * 3, abs=0.01)
    assert not turns(me.body).any()


def test_simple_circular_turns_right_at_speed_5():
    me = alone("300000")
    assert me.velocity[5:] == pytest.approx(5)
    assert turns(me.body)[5:] == pytest.approx(10 - 0.75 * 5, abs=1e-4)


def test_random_draws_up_to_500_either_way_and_up_to_90_degrees_either_way():
    distances, angles = [], []
    for seed in range(60):
        me = alone("000000", 90, seed)
        turning, moving = np.abs(turns(me.body)) > 1e-4, np.abs(me.velocity[1:]) > 1e-3
        slowing = np.abs(me.velocity[1:]) < np.minimum(np.abs(me.velocity[:-1]), 2.001)
        end = np.flatnonzero(slowing | ~moving)[0] + 1
        distances.append(me.velocity[: end + 1].sum())
        if not turning[end - 1]:
            angles.append(math.degrees(math.remainder(me.body[end], math.tau)))
    assert -501 < min(distances) < -400 and 400 < max(distances) < 501
    assert -90 <= min(angles) < -70 and 70 < max(angles) <= 90


def test_random_linear_keeps_to_a_line_with_legs_of_many_lengths():
    me = alone("200000", 1200)
    assert not turns(me.body).any()
    assert len({round(abs(leg)) for leg in stretches(me)}) > 8


def test_random_circular_drives_arcs_of_many_radii_both_ways():
    me = alone("400000", 1000)
    speed, turn = me.velocity[1:], turns(me.body)
    steady = (np.abs(np.diff(speed)) < 1e-4) & (np.abs(np.diff(turn)) < 1e-3) & (turn[1:] != 0)
    radii = np.round(speed[1:][steady] / np.radians(turn[1:][steady]))
    assert steady.mean() > 0.6
    assert len(set(radii[radii > 0])) > 3 and len(set(radii[radii < 0])) > 3


def test_anti_gravity_flees_tanks_and_walls_without_touching_one():
    battle = watch("500010", [(450, 300, 1), (380, 280, 0)], field=(800, 600))
    assert math.dist((battle.me.x[-1], battle.me.y[-1]), (380, 280)) > 250
    assert (
        min(battle.me.x.min(), battle.me.y.min(), 800 - battle.me.x.max(), 600 - battle.me.y.max())
        > 25
    )
    far = watch("500010", [(40, 40, 1), (3900, 3900, 0)], ticks=60).me
    assert min(far.x[-1], far.y[-1]) > 200


def test_stop_stands_still():
    me = alone("600000")
    assert not me.velocity.any() and not me.body.any()


@pytest.mark.parametrize("heading", [0, 1, math.pi / 2, 4])
def test_bullet_avoid_steps_aside_when_the_target_loses_energy(heading):
    starts = [(2000, 2000, heading), (2000, 2450, math.pi)]
    standing, dodging = (watch(code, starts, sniper).me for code in ("600010", "610010"))
    assert standing.energy[-1] == 100 - 16
    assert dodging.energy[-1] == 100
    assert not dodging.velocity[:60].any() and dodging.velocity[60:63].any()


def aim_errors(aim, target_start, field=BIG, start=CENTRE):
    """Degrees from the first shot's heading to the target, and whether that shot hit."""
    battle = watch(f"60{aim}310", [start, target_start], straight_on, 130, field)
    shot, target = battle.shots[0], battle.others[:, 0]
    at = target[shot.fired - 2]
    lead = math.remainder(shot.heading - math.atan2(at.x - start[0], at.y - start[1]), math.tau)
    return math.degrees(lead), at, target.energy.min() < 100 - 3.01  # A wall costs 3.


def test_constant_aim_fires_at_where_the_target_is():
    lead, _, hit = aim_errors(0, (1800, 2500, math.pi / 2))
    assert abs(lead) < 2 and not hit


def test_linear_aim_leads_by_the_time_that_a_bullet_needs_for_the_present_distance():
    lead, at, _ = aim_errors(1, (1790, 2500, math.pi / 2))
    east, north = at.x - 2000, at.y - 2000
    ahead = 8 * math.hypot(east, north) / (20 - 3 * 1.5)
    assert lead == pytest.approx(
        math.degrees(math.atan2(east + ahead, north) - math.atan2(east, north)), abs=1.5
    )


def test_complex_linear_aim_meets_the_target_where_linear_aim_misses():
    crossing = (1900, 2500, math.pi / 2)
    assert [aim_errors(aim, crossing)[2] for aim in (1, 2)] == [False, True]


def test_complex_linear_aim_knows_that_the_target_stops_at_a_wall():
    start, target = (500, 100, 0), (450, 550, math.pi / 2)
    shot = watch("602310", [start, target], straight_on, 40, (800, 600)).shots[0]
    assert shot.heading == pytest.approx(math.atan2(782 - 500, 550 - 100), abs=0.01)


def powers(rule, distance, others=lambda tick, obs: HOLD, ticks=130):
    starts = [CENTRE, (2000, 2000 + distance, math.pi / 2)]
    return [shot.power for shot in watch(f"600{rule}10", starts, others, ticks).shots]


@pytest.mark.parametrize(("rule", "power"), [(1, 0.5), (2, 3), (3, 1.5)])
def test_three_power_rules_are_fixed(rule, power):
    assert powers(rule, 100)[:3] + powers(rule, 600)[:3] == pytest.approx([power] * 6)


def test_distance_based_power_falls_with_distance_and_holds_fire_out_of_range():
    assert [powers(0, far)[0] for far in (80, 250, 350)] == pytest.approx([3, 1.5, 0.5], abs=1e-3)
    assert powers(0, 420) == []


def test_hit_rate_based_power_rises_with_hits_and_gives_up_after_misses():
    assert powers(4, 100)[:3] == pytest.approx([3 * 1 / 2, 3 * 2 / 3, 3 * 3 / 4])
    battle = watch("600410", [(200, 300, 0), (30, 580, math.pi / 2)], straight_on, 80, (4000, 600))
    assert battle.shots[-1].power < battle.shots[0].power
    long = watch("600410", [(400, 300, 0), (30, 580, math.pi / 2)], straight_on, 250, (4000, 600))
    assert len(long.shots) >= 4 and long.shots[-1].fired < 120


def radar_offsets(radar):
    """Degrees from the radar to a circling target, once that has been found."""
    battle = watch(f"6000{radar}0", [CENTRE, (2600, 2000, 0)], lambda tick, obs: [1, 1, 0, 0, 0])
    target = battle.others[:, 0]
    offsets = np.arctan2(target.x - 2000, target.y - 2000) - battle.me.radar
    return battle.me.radar[20:], np.degrees((offsets + math.pi) % math.tau - math.pi)[20:]


def test_always_turn_spins_at_the_full_rate():
    rates = turns(radar_offsets(0)[0])
    assert np.median(rates) == pytest.approx(45) and rates.min() > 35  # The gun holds it back.


def test_target_focus_crosses_the_target_in_every_tick():
    offsets = radar_offsets(1)[1]
    assert np.abs(offsets).max() < 8 and (offsets[1:] * offsets[:-1] < 0).all()


def test_target_scope_focus_sweeps_a_sector_round_the_target():
    offsets = radar_offsets(2)[1]
    assert -55 < offsets.min() < -40 and 40 < offsets.max() < 55


def victims(choice, scripts, ticks=150):
    """The seat that each shot is aimed at. Seat 1 is east at 300, 2 south at 400, 3 west at 500."""
    starts = [CENTRE, (2300, 2000, math.pi / 2), (2000, 1600, math.pi), (1500, 2000, math.pi / 2)]
    shots = watch(f"60010{choice}", starts, scripts, ticks).shots
    return [round(shot.heading / (math.pi / 2)) for shot in shots]


def idle(tick, obs):
    return HOLD


def wasteful(tick, obs):
    return [0, 0, 0, 0, 1]


def leaving(tick, obs):
    return [tick > 50, 0, 0, 0, 0]


def test_weak_robot_picks_the_least_energy():
    assert set(victims(0, [idle, wasteful, idle])[2:]) == {2}


def test_nearest_robot_changes_target_and_focus_attack_does_not():
    nearest, focused = (victims(choice, [leaving, idle, idle]) for choice in (3, 1))
    assert (nearest[0], nearest[-1]) == (1, 2)
    assert set(focused) == {1}


def test_defense_turns_on_whoever_hit_it():
    aimed = victims(2, [idle, idle, lambda tick, obs: [0, 0, 0, 0, 0.1 * (tick == 50)]])
    assert (aimed[0], aimed[-1]) == (1, 3)


@pytest.mark.parametrize(
    ("behaviour", "starts", "script"),
    [
        (1, [CENTRE, (2000, 2600, 0)], idle),
        (2, [(2000, 2000, 0), (2000, 3300, math.pi)], lambda tick, obs: [0, 0, 0, 0, tick == 40]),
        (3, [CENTRE, (2000, 2200, math.pi)], straight_on),
        (4, [(2000, 3900, 0), (30, 30, 0)], idle),
    ],
)
def test_an_event_starts_its_own_behaviour_and_no_other(behaviour, starts, script):
    def turned(circling):
        codes = ["100010" if behaviour == 4 else "600010"] * 5
        codes[circling] = "300010"
        return watch("-".join(codes), starts, script).me.body.any()

    assert turned(behaviour)
    assert not turned(2 if behaviour != 2 else 3)


def test_behaviours_that_keep_taking_the_gun_from_each_other_never_fire():
    starts = [CENTRE, (2100, 2200, 0)]
    assert watch("600200-600200-600200-600200-600200", starts).shots
    assert not watch("600200-601300-600200-600200-600200", starts).shots
