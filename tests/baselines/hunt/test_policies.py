import itertools
import json

import gymnasium as gym
import numpy as np
import pytest
from support.worlds import LEFT, drawn, sentry

import baselines
from baselines.studies import online as comparison
from gym_gridwar import make_batch
from gym_gridwar.hunt import EnemyAction, HuntEnv
from gym_gridwar.mission import Outcome, load_worlds
from gym_gridwar.tanks import BattleEnv

SHOT, ATTACK, GUARD, WANDER = EnemyAction
NEAR, MEDIUM, FAR = range(3)


def sight(to_vehicle, to_target, resources=(1, 1, 1)):
    return np.array([1, 1, *np.eye(3)[to_vehicle], *np.eye(3)[to_target], *resources], np.float32)


def error_rate(observation, **settings):
    chosen = baselines.make("online-ea", seed=0, **settings).predict(
        np.tile(observation, (20_000, 1))
    )[0]
    return (chosen != baselines.make("exhaustive").act(observation)).mean()


def drive(world, **options):
    env, policy = gym.make("GridWar/Escape-v0", world=world, **options), baselines.make("replan")
    observation, _ = env.reset(seed=0)
    policy.reset(env)
    while True:
        observation, _, terminated, truncated, info = env.step(policy.act(observation))
        if terminated or truncated:
            return info


def test_the_settings_are_the_papers():
    assert list(vars(baselines.make("online-ea").settings).values()) == [5, 10, 0.9, 0.01]


def test_the_exhaustive_choice_depends_on_both_degrees_and_on_the_resources():
    choose = baselines.make("exhaustive").act
    table = [choose(sight(*degrees)) for degrees in itertools.product(range(3), repeat=2)]
    assert table == [SHOT, ATTACK, ATTACK, GUARD, ATTACK, ATTACK, GUARD, GUARD, GUARD]
    assert choose(sight(NEAR, FAR, (1, 1, 0.3))) == SHOT
    assert choose(sight(MEDIUM, MEDIUM, (1, 0.2, 1))) == GUARD


def test_the_ea_errs_as_often_as_its_chromosomes_can_miss_the_best_action():
    attack = sight(NEAR, FAR)
    assert error_rate(attack, generations=1) == pytest.approx((3 / 4) ** 5, abs=0.01)
    assert error_rate(attack, crossover_rate=0, mutation_rate=0) == pytest.approx(0.237, abs=0.01)
    # Crossover can make any action whose two bits are each somewhere in the population.
    lacks_a_bit = 1 - (1 - 1 / 32) ** 2
    assert error_rate(attack, mutation_rate=0) == pytest.approx(lacks_a_bit, abs=0.006)
    # A swap turns move_destination (10) into attack (01), and leaves shot (00) out of reach.
    swaps = {"crossover_rate": 0, "mutation_rate": 1}
    assert error_rate(attack, **swaps) == pytest.approx(1 / 32, abs=0.004)
    assert error_rate(sight(NEAR, NEAR), **swaps) == pytest.approx(0.237, abs=0.01)


def test_the_ea_begins_from_a_random_move_and_keeps_it_unless_it_finds_better():
    policy = baselines.make("online-ea", population=1, generations=1, seed=0)
    chosen = policy.predict(np.tile(sight(FAR, NEAR), (4000, 1)))[0]
    assert np.bincount(chosen) / 4000 == pytest.approx([0, 0, 1 / 4, 3 / 4], abs=0.03)


def test_two_chromosomes_always_mate_with_each_other():
    # With certain crossover each generation swaps their low bits twice, which changes nothing.
    settings = {"population": 2, "mutation_rate": 0}
    attack = sight(NEAR, FAR)
    assert error_rate(attack, crossover_rate=1, **settings) == pytest.approx(9 / 16, abs=0.012)
    assert error_rate(attack, crossover_rate=0.5, **settings) == pytest.approx(7 / 16, abs=0.012)


@pytest.mark.parametrize("population", [1, 5, 5000])
def test_a_decision_of_the_ea_does_not_depend_on_the_rest_of_its_batch(population):
    count, policy = 5000 // population + 20, baselines.make("online-ea", population=population)
    degrees = np.random.default_rng(0).integers(3, size=(count, 2))
    observations, rows = np.array([sight(*pair) for pair in degrees]), np.arange(count) % 7
    together, apart = (policy.make_driver(None, 7) for _ in range(2))
    for driver in (together, apart):
        driver.begin(np.arange(7), range(7))
    singly = [apart.act(rows[[index]], observations[[index]])[0] for index in range(count)]
    assert together.act(rows, observations).tolist() == singly


def test_an_enemy_policy_takes_a_whole_hunt_and_a_batch_as_they_come():
    envs, policy = make_batch("GridWar/Hunt-v0", 5, world="m15-2"), baselines.make("exhaustive")
    policy.reset(HuntEnv())
    policy.reset(envs)
    observation = envs.reset(seed=0)[0][:, 1:]
    assert policy.predict(observation)[0].tolist() == [
        [*map(policy.act, game)] for game in observation
    ]


def test_the_replanner_takes_the_fastest_way_when_nothing_threatens():
    assert drive(drawn("Snn.X ..... ....."))["time"] == 9


def test_the_replanner_goes_round_a_shooting_area_and_outruns_a_pursuer():
    rows = " ".join(["." * 12] * 3 + ["S" + "." * 10 + "X"] + ["." * 12] * 3)
    world = drawn(rows, enemies=[sentry(3, 6, (1, 1), 40)])
    info = drive(world, enemy=lambda observation: SHOT)
    assert (info["outcome"], info["resistance"]) == (Outcome.SUCCESS, 100)
    assert drive(world, enemy=lambda observation: ATTACK, enemy_pace=0.3)["is_success"]


def test_the_replanner_ends_an_impossible_mission_by_the_rules():
    assert drive(drawn("S.^X", timeout=20))["outcome"] == Outcome.TIMEOUT


@pytest.mark.exhaustive
def test_the_levels_are_as_hard_as_promised_and_random_enemies_are_easier():
    def success(enemy, level):
        job = comparison._Job("replan", enemy, level, 99)
        return comparison._play_tour(load_worlds("paper"), job).outcomes["success"] / 60

    levels = [success("online-ea", level) for level in ("easy", "normal", "hard")]
    assert levels == pytest.approx([0.8, 0.5, 0.2], abs=0.15)
    assert success("random", "normal") > levels[1]


def test_reproduce_online_reports_every_pairing_and_resumes(gridwar, tmp_path):
    arguments = "reproduce", "online", "--seeds", 2, "--world", "m15-1", "--out", tmp_path
    assert "not the exhaustive choice" in gridwar(*arguments).out
    journal = (tmp_path / "online.journal").read_bytes()
    rows = json.loads(gridwar(*arguments, "--json").out)["rows"]
    assert len(rows) == 2 * 3 * 3 and journal == (tmp_path / "online.journal").read_bytes()
    departs = {row["enemy"]: row["departures"]["mean"] for row in rows}
    assert departs == pytest.approx({"exhaustive": 0, "online-ea": 0.06, "random": 0.75}, abs=0.05)


class Counter:
    """Walks north on its first step, and east after that."""

    def reset(self, env, seed=None):
        self.steps = 0

    def act(self, observation):
        self.steps += 1
        return min(self.steps, 2)


def test_each_agent_gets_its_own_memory_and_an_agents_entry_goes_before_its_teams():
    world = drawn("S..X .... ....", enemies=[sentry(2, 0), sentry(2, 1), sentry(2, 2)])
    hunt = HuntEnv(world, enemy_pace=1, enemy_actions="primitive")
    env = baselines.WithPolicies(hunt, {"enemy": Counter(), "enemy_2": lambda observation: SHOT})
    assert [*env.reset(seed=0)[0]] == env.possible_agents == ["vehicle_0"]
    state = env.get_state()
    for _ in range(2):
        env.set_state(state)
        env.step({"vehicle_0": LEFT})
        env.step({"vehicle_0": LEFT})
        assert hunt.enemies == [(1, 1), (1, 2), (2, 2)]


def test_envs_that_were_given_one_policy_object_do_not_share_its_memory():
    world = drawn("S..X .... ....", enemies=[sentry(2, 0)])
    options = {"world": world, "enemy": Counter(), "enemy_pace": 1, "enemy_actions": "primitive"}
    envs = gym.make_vec("GridWar/Escape-v0", 2, "sync", **options)
    envs.reset(seed=0)
    envs.step([LEFT, LEFT])
    assert envs.get_attr("enemies") == ([(1, 0)], [(1, 0)])


def test_the_episode_is_over_for_the_caller_once_its_own_agents_are():
    env = baselines.WithPolicies(BattleEnv(3), {"tank_1": "mastershot", "tank_2": "runaway"})
    env.reset(seed=0)
    while env.agents:
        info = env.step({"tank_0": [0, 0, 0, 0, 1]})[4]["tank_0"]
    assert not info["is_success"] and env.step({}) == ({}, {}, {}, {}, {})


@pytest.mark.parametrize(
    ("policies", "options", "message"),
    [
        ({"enemies": "random"}, {}, "unknown agent or team 'enemies'"),
        ({"enemy": "random", "vehicle": "random"}, {}, "every agent"),
        ({"enemy": "replan"}, {}, "drives the vehicle"),
        ({"vehicle": "online-ea"}, {}, "drives an enemy"),
        ({"enemy": "online-ea"}, {"enemy_actions": "primitive"}, "four actions"),
    ],
)
def test_a_policy_in_the_wrong_seat_is_refused(policies, options, message):
    with pytest.raises(ValueError, match=message):
        baselines.WithPolicies(HuntEnv(**options), policies).reset()
