import copy
import json
import math
import pickle

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image

import baselines
from gym_gridwar.tanks import OPPONENTS, SAMPLE_ROBOTS, robots


def test_champion_and_veteran_beat_every_sample_robot():
    for sample in SAMPLE_ROBOTS:
        champion = baselines.battle(["champion", sample], battles=1, rounds=35)
        assert champion.win_rate[0].mean >= 0.95 and champion.score_share[0].mean >= 0.85
        assert baselines.battle(["veteran", sample], battles=1, rounds=35).win_rate[0].mean > 0.5
    assert baselines.battle(["veteran", "champion"], battles=1, rounds=35).win_rate[1].mean > 0.5


def disturb_all_but(seat, state, rng, move_tanks):
    """Change what `seat` cannot know: others' bullets, and their guns or their whole pose."""
    bullets = state["bullets"][: state["arena"]["bullet_count"]]
    is_hidden = bullets["owner"] != seat
    for name in ("x", "y"):
        bullets[name][is_hidden] = rng.uniform(50, 550, is_hidden.sum())
    for other, tank in enumerate(state["tanks"]):
        if other != seat:
            tank.gun = rng.uniform(0, 6)
            if move_tanks:
                tank.x, tank.y, tank.energy = *rng.uniform(50, 550, 2), rng.uniform(20, 90)
                tank.left, tank.bottom = tank.x - 18, tank.y - 18
    return is_hidden.any()


@pytest.mark.parametrize("name", ["agent", *OPPONENTS, "sparring-0", "sparring-53", "sparring-251"])
def test_enemy_bullets_and_unscanned_tanks_change_no_observation_and_no_orders(name):
    seat, rng = int(name != "agent"), np.random.default_rng(0)
    env = gym.make("GridWar/Melee-v1", opponents=[name if seat else "spinbot", "crazy"])
    env.reset(seed=0)
    compared = with_bullets = 0
    for step in range(900):
        action = rng.uniform(-1, 1, 5)
        twin = copy.copy(env)
        hidden_bullets = disturb_all_but(seat, twin.slots[0], rng, move_tanks=step % 2)
        outcomes = []
        for instance in (twin, env):
            observation, _, terminated, truncated, _ = instance.step(action)
            state = instance.slots[0]
            tank = state["tanks"][seat]
            # Events that a program has taken from its queue are still in the store.
            events = [e.item() for e in state["queues"][seat] if e.time == tank.time]
            pose = [tank[key] for key in ("x", "y", "energy")]
            known = (
                state["tanks"][seat : seat + 1].view(np.uint8).tobytes(),
                state["memory"][seat].tobytes(),
            )
            outcomes.append(((events, pose), known if seat else observation.tobytes()))
        # What the tank did sense, by radar or by being hit, may change what it does.
        if outcomes[0][0] == outcomes[1][0]:
            assert outcomes[0][1] == outcomes[1][1]
            compared, with_bullets = compared + 1, with_bullets + hidden_bullets
        if terminated or truncated:
            env.reset()
    assert compared > 300 and with_bullets > 100


class Count:
    scans: int


def spin(me, memory, event, step):
    robots.turn_radar(me, math.tau)
    return robots.DONE


def shoot_on_sight(me, memory, event, step):
    if step == 0:
        memory.scans += 1
        return robots.turn_gun(me, robots.relative_angle(me.body + event.bearing - me.gun))
    robots.fire(me, 3 if memory.scans > 1 else math.nan)
    return robots.DONE


def dither(me, memory, event, step):
    robots.set_drive(me, math.nan)
    return 0


SENTRY = robots.Robot("sentry", spin, on_scan=shoot_on_sight, memory=Count)


def test_a_users_compiled_robot_fights_and_survives_a_pickle():
    assert baselines.battle([SENTRY, "sittingduck"]).win_rate[0].mean == 1
    env = gym.make("GridWar/Duel-v1", opponent=SENTRY, frame_skip=2000)
    env.reset(seed=0)
    assert pickle.loads(pickle.dumps(env)).step([0] * 5)[4]["opponent_score"] == 180


def test_a_robot_that_never_blocks_only_loses_its_turns():
    results = baselines.battle([robots.Robot("stuck", dither), "trackfire"], battles=1, rounds=1)
    assert results.win_rate[1].mean == 1


def test_a_wrong_robot_is_refused():
    with pytest.raises(ValueError, match=r"unknown handler 'on_scanned'.*on_scan"):
        robots.Robot("x", spin, on_scanned=spin)
    with pytest.raises(ValueError, match="plain function"):
        robots.Robot("x", lambda me: 0)


def test_battle_json_holds_the_figures_by_seat(gridwar):
    run = gridwar("battle", "SittingDuck", "trackfire", "--battles", 2, "--rounds", 3, "--json")
    report = json.loads(run.out)
    assert report.pop("cpu_seconds") > 0 and report.pop("mean_ticks") > 100
    assert report == {"win_rate": [0, 1], "score_share": [0, 1], "rounds": 6}
    assert "±" in gridwar("battle", "walls", "fire", "random", "--rounds", 1).out


def test_a_round_robin_ranks_by_the_mean_of_percentage_scores(gridwar):
    command = "battle", "sittingduck", "fire", "walls", "--round-robin"
    standings = json.loads(gridwar(*command, "--json").out)
    assert [standing["name"] for standing in standings] == ["walls", "fire", "sittingduck"]
    assert sum(standing["aps"]["mean"] for standing in standings) == pytest.approx(150)
    assert standings[0]["aps"]["mean"] == pytest.approx((100 + standings[0]["against"]["fire"]) / 2)
    assert "APS" in gridwar(*command).out


def test_watch_records_a_duel(gridwar, tmp_path):
    run = gridwar("watch", "veteran", "sittingduck", "--out", tmp_path / "duel.gif")
    assert run.out.endswith("veteran wins\n")
    with Image.open(tmp_path / "duel.gif") as animation:
        assert animation.n_frames > 40
