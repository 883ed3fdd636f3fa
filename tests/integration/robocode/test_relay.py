"""Our tanks in real Robocode, beside the same tanks in our own engine."""

import copy
import math
import os
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from support.processes import start, wait_until
from support.robocode import jar, needs_robocode, referees_of

import baselines
from gym_gridwar.tanks import robots
from gym_gridwar.tanks.constants import INTO_BULLET, RAM_POINTS
from gym_gridwar.tanks.match import Match
from gym_gridwar.tanks.opponents.walls import ROBOT as OUR_WALLS
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode.roster import roster_in

pytestmark = needs_robocode
DUEL, MELEE = "GridWar/Duel-v1", "GridWar/Melee-v1"
ODD_RULES = {"field": (900, 500), "cooling": 0.2}
POSE = ["x", "y", "body", "gun", "radar", "velocity", "energy", "heat", "alive", "others"]
ORDERS = ["distance_left", "body_left", "gun_left", "radar_left", "max_velocity", "shot"]


def patrol(me, memory, event, step):
    if step == 0:
        return robots.drive(me, 150)
    if step == 1:
        return robots.turn(me, 1.3)
    robots.turn_gun(me, math.tau)
    return robots.DONE


def shoot(me, memory, event, step):
    robots.fire(me, 3 if event.distance < 200 else 1)
    return robots.DONE


class Counting(baselines.Policy):
    """A stateful policy with its own frame skip."""

    env_options = {"frame_skip": 3, "lock_radar": True}  # noqa: RUF012

    def reset(self, env, seed=None):
        self.steps, self.aim = 0, env.unwrapped.observation_layout["gun_error"]

    def act(self, observation):
        self.steps += 1
        return [math.sin(self.steps / 9), 0.3, observation[self.aim][2], 0, 0.4]


TANKS = {
    "genome": "mastershot",
    "plain robot": robots.Robot("square", patrol, on_scan=shoot, advanced=False),
    "champion": "champion",
    "sparring": "sparring-53",
    "network": "trained",
    "memory": Counting(),
}


def depends_on_shuffle(states):
    """Return whether tanks or bullets have collided, which each engine orders at random."""
    state = states[0]
    bullets = state["bullets"][: state["arena"]["bullet_count"]]
    return state["tanks"]["scores"][:, RAM_POINTS].any() or (bullets["fate"] == INTO_BULLET).any()


@pytest.mark.parametrize("kind", TANKS)
def test_a_relayed_tank_senses_and_orders_as_it_does_here(kind):
    seats, field, ticks, decided = [TANKS[kind], "walls"], Field(2), 0, 0
    with closing(roster_in("robocode", seats, field, 1)) as roster:
        both = Match(roster_in("gridwar", seats, field, 1), field, 1, 0), Match(roster, field, 1, 0)
        for seed in range(7 if kind == "network" else 4):
            for match in both:
                match.restart(seed)
                match.next_round()
            while not both[0].is_decided:
                is_decided = [match.tick() for match in both]
                if any(depends_on_shuffle(match.states) for match in both):
                    break
                assert is_decided[0] == is_decided[1]
                ours, real = (match.states[0]["tanks"] for match in both)
                for key in (*POSE, "scores"):
                    np.testing.assert_allclose(real[key], ours[key], 0, 1e-6, err_msg=key)
                for key in ORDERS:
                    assert real[0][key] == pytest.approx(ours[0][key], abs=1e-6), key
                assert real[0]["senses"]["step_events"] == pytest.approx(
                    ours[0]["senses"]["step_events"], abs=1e-6
                )
                ticks += 1
            decided += both[0].is_decided
    assert ticks > 400 and (decided or kind == "network")  # It rams in every round.


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (DUEL, {"opponent": "fire", "observation": "state", "reward": "energy"}),
        (DUEL, {"opponent": "veteran", "frame_skip": 2, "reward": "score", "max_ticks": 90}),
        (MELEE, {"opponents": ["corners", "fire", OUR_WALLS], **ODD_RULES, "max_ticks": 150}),
    ],
)
def test_the_env_gives_the_same_observations_rewards_and_infos(env_id, options):
    ours, steps, ends = gym.make(env_id, **options), 0, 0
    with gym.make(env_id, engine="robocode", render_mode="ansi", **options) as real:
        for seed in range(5):
            rng = np.random.default_rng(seed)
            starts = {"starts": [(400, 250, 1e-7), *[None] * len(ours.opponents)]} if seed else None
            first = [env.reset(seed=seed, options=starts) for env in (ours, real)]
            assert (first[0][0] == first[1][0]).all() and first[0][1] == first[1][1]
            obs, done = first[0][0], False
            while not done:
                aim = obs[ours.observation_layout["gun_error"]][2]
                action = [rng.uniform(0, 0.4), rng.uniform(-1, 1), aim, 1, 1]
                (obs, *results, info), (real_obs, *real_results, real_info) = (
                    env.step(action) for env in (ours, real)
                )
                if any(depends_on_shuffle(env.slots) for env in (ours, real)):
                    break
                assert real_obs == pytest.approx(obs, abs=1e-5)
                assert (real_results, real_info) == (pytest.approx(results), pytest.approx(info))
                steps, done = steps + 1, any(results[1:])
            ends += done
        assert f"tick {real_info['tick']}" in real.render()
    assert steps > 200 and ends


@pytest.mark.parametrize("kind", ["genome", "plain robot", "network"])
def test_score_shares_agree_within_sampling_error(kind):
    ours = baselines.battle([TANKS[kind], "ramfire"], battles=100, rounds=4, seed=1).score_share[0]
    real = baselines.battle([TANKS[kind], "ramfire"], battles=15, rounds=4, engine="robocode")
    assert real.troubles == [[], []] and real.score_share[0].margin < 0.1
    error = 1.5 * math.hypot(ours.margin, real.score_share[0].margin)
    assert abs(real.score_share[0].mean - ours.mean) < error


def test_a_slow_policy_loses_no_turn():
    # Robocode allows a robot 0.05 s. From rest a tank gains 1 a tick, up to 8.
    with gym.make(DUEL, opponent="sittingduck", engine="robocode") as env:
        env.reset(seed=0, options={"starts": [(100, 100, 0), (700, 500, 0)]})
        for tick in range(1, 7):
            time.sleep(0.15)
            obs, *_, info = env.step([1, 0, 0, 0, 0])
            assert (info["tick"], 8 * obs[env.observation_layout["velocity"]][0]) == (tick, tick)


def test_rounds_may_be_left_at_any_point_and_a_battle_draws_its_robot(tmp_path):
    pool = {"idle": jar(tmp_path / "a.jar", "Idle"), "fire": "fire", "ours": "veteran"}
    with gym.make(DUEL, opponent=pool, engine="robocode", rounds=2) as env:
        opponents = []
        for episode in range(16):
            opponents.append(env.reset(seed=None if episode else 1)[1]["opponent"])
            for tick in range(episode % 3 * 20):
                assert env.step([0] * 5)[4]["tick"] == tick + 1
        assert (
            env.opponents == [*pool]
            and set(opponents) == {0, 1, 2}
            and opponents[::2] == opponents[1::2]
        )


def test_it_says_what_it_lacks_and_a_copy_plays_apart():
    with gym.make(DUEL, engine="robocode") as env:
        env.reset(seed=0)
        first = env.step([1] * 5)[0]
        for call in (env.get_state, lambda: env.set_state({})):
            with pytest.raises(ValueError, match="robocode has no saved states"):
                call()
        with copy.deepcopy(env) as twin:
            with pytest.raises(RuntimeError, match="cannot go on in a copy"):
                twin.step([1] * 5)
            twin.reset(seed=0)
            assert (twin.step([1] * 5)[0] == first).all()
        assert env.step([1] * 5)[4]["tick"] == 2
    with pytest.raises(ValueError, match="vectorization_mode='async'"):
        gym.make_vec(DUEL, 2, engine="robocode")
    with closing(gym.make_vec(DUEL, 2, "async", engine="robocode")) as envs:
        envs.reset(seed=0)
        assert (envs.step(np.ones((2, 5)))[0][0] == first).all()


def test_closing_leaves_no_java_and_a_lost_java_is_one_error():
    before = referees_of(os.getpid())
    env = gym.make(DUEL, engine="robocode")
    env.reset(seed=0)
    (java,) = set(referees_of(os.getpid())) - set(before)
    home = Path(f"/proc/{java}/cwd").resolve()
    assert not any(map(is_port, Path(f"/proc/{java}/fd").iterdir()))
    os.kill(java, signal.SIGKILL)
    with pytest.raises(OSError, match="Java has ended"):
        env.step([0] * 5)
    env.reset()
    assert env.step([0] * 5)[4]["tick"] == 1
    env.close()
    assert set(referees_of(os.getpid())) <= set(before) and not home.exists()


def is_port(descriptor):
    inode = str(descriptor.readlink()).strip("socket:[]")
    tables = [path for kind in ("tcp*", "udp*") for path in Path("/proc/net").glob(kind)]
    return any(inode in path.read_text().split() for path in tables)


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_stopping_python_leaves_no_java(signal_number, tmp_path):
    code = "import baselines; baselines.battle(['walls', 'fire'], battles=9999, engine='robocode')"
    with start([sys.executable, "-c", code], tmp_path, TMPDIR=tmp_path) as python:
        try:
            wait_until(lambda: any(tmp_path.glob("gridwar-*/robots/robot.database")))
            (java,) = referees_of(python.pid)
            time.sleep(3)
            os.killpg(python.pid, signal_number)
            python.communicate(timeout=60)
        finally:
            python.kill()
    status = Path(f"/proc/{java}/status")
    wait_until(lambda: not status.exists() or "zombie" in status.read_text(), 10)
    assert not any(tmp_path.glob("gridwar-*"))


def test_a_mistake_in_a_relayed_robot_is_its_own_error():
    def wrong(me, memory, event, step):
        return 1 // (me.time - 3) * 0 + robots.execute(me)

    with pytest.raises(RuntimeError, match="robot wrong, main: ZeroDivisionError"):
        baselines.battle([robots.Robot("wrong", wrong), "fire"], engine="robocode")


def test_evolution_takes_its_fitness_from_robocode_and_resumes(gridwar, tmp_path):
    idle = jar(tmp_path / "idle.jar", "Idle")
    command = "evolve", idle, "--engine", "robocode", "--out", tmp_path, "--json", "--elites", 1
    command += "--population", 2, "--battles", 1, "--fresh-rounds", 2, "--generations", 1
    assert '"win_rate": 1.0' in gridwar(*command).out
    jar(idle, "Other")
    assert "begun with other robots" in gridwar(*command).err


def test_in_python_a_jar_brings_the_real_engine(tmp_path):
    idle = jar(tmp_path / "idle.jar", "Idle")
    assert baselines.profile("rambo", {"idle": idle}, rounds=2).win_rate == 1
    settings = {"population": 2, "battles": 1, "generations": 1, "elites": 1}
    assert baselines.evolve(idle, settings=settings, fresh_rounds=2).win_rate == 1
