import random
from collections import Counter, deque

import numpy as np
import pytest
from support.worlds import FORWARD, LEFT, drawn, mission_on, sentry, tiny_world

from gym_gridwar import WorldError
from gym_gridwar.hunt import LEVELS, EnemyAction, HuntEnv
from gym_gridwar.mission import Outcome, Scenario, World

SHOT, ATTACK, GUARD, WANDER = EnemyAction
VEHICLE = "vehicle_0"


def hunt_on(world, enemy_pace=1, **options):
    env = HuntEnv(world, enemy_pace=enemy_pace, **options)
    env.reset(seed=0)
    return env


def play(env, vehicle, *enemies):
    return env.step(dict(zip(env.agents, [vehicle, *enemies], strict=True)))


def distances(world, source):
    """Plain breadth-first search over the cells on which an enemy may stand."""
    rows, steps, queue = world.scenario.map, {source: 0}, deque([source])
    while queue:
        row, col = here = queue.popleft()
        for cell in ((row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1)):
            inside = 0 <= cell[0] < len(rows) and 0 <= cell[1] < len(rows[0])
            free = inside and rows[cell[0]][cell[1]] in ".:o*n" and cell != world.target
            if free and cell not in steps:
                steps[cell] = steps[here] + 1
                queue.append(cell)
    return steps


@pytest.mark.parametrize("shape", [(9, 9), (30, 64), (12, 65), (70, 150), (1, 200), (130, 2)])
def test_attack_and_move_destination_take_a_shortest_way_or_stay_if_there_is_none(shape):
    rng, moves = random.Random(str(shape)), 0
    for _ in range(6):
        rocks = 0.3 if min(shape) > 2 else 0.002
        rows = ["".join(rng.choices(".n^", [1, 1, 2 * rocks], k=shape[1])) for _ in range(shape[0])]
        free = [(r, c) for r, row in enumerate(rows) for c, cell in enumerate(row) if cell != "^"]
        start, target, *posts = rng.sample(free, 10)
        world = World(
            "maze", Scenario(rows, [sentry(*post) for post in posts]), start, "east", target
        )
        env, distance_maps = (
            hunt_on(world),
            {ATTACK: distances(world, start), GUARD: distances(world, target)},
        )
        while env.agents and env.vehicle.steps < 25:
            before, orders = env.enemies, rng.choices([ATTACK, GUARD], k=8)
            play(env, LEFT, *orders)
            for old, new, order in zip(before, env.enemies, orders, strict=True):
                distance = distance_maps[order].get(old)
                if distance is None or (order, distance) == (GUARD, 1):
                    assert new == old
                else:
                    assert abs(old[0] - new[0]) + abs(old[1] - new[1]) == 1
                    assert distance_maps[order][new] == distance - 1
                    moves += 1
    assert moves > 80


def test_a_shot_hurts_only_inside_the_shooting_area_and_only_when_it_is_chosen():
    posts = [sentry(1, 2, (1, 2), 7), sentry(2, 0, (1, 2), 20), sentry(1, 1, (1, 1), 11)]
    env = hunt_on(drawn("S... .... ...X", enemies=posts), enemy_pace=0)
    assert play(env, LEFT, SHOT, SHOT, ATTACK)[4][VEHICLE]["resistance"] == 100 - 7
    assert play(env, LEFT, SHOT, SHOT, SHOT)[4][VEHICLE]["resistance"] == 100 - 7 - 18


@pytest.mark.parametrize(
    ("picture", "post", "action", "order", "outcome"),
    [
        ("S..X", (0, 1), FORWARD, ATTACK, Outcome.DEATH),  # They never swap places.
        ("S..X", (0, 2), FORWARD, ATTACK, Outcome.DEATH),
        ("S..X", (0, 2), LEFT, ATTACK, Outcome.RUNNING),
        ("SX.", (0, 2), FORWARD, SHOT, Outcome.SUCCESS),  # It arrives before the shot.
        ("SX.", (0, 2), LEFT, SHOT, Outcome.DEATH),
    ],
)
def test_the_order_within_a_step(picture, post, action, order, outcome):
    env = hunt_on(drawn(picture, enemies=[sentry(*post, (0, 2), 100)]))
    assert play(env, action, order)[4]["enemy_0"]["outcome"] == outcome
    assert bool(env.agents) == (outcome == Outcome.RUNNING)


@pytest.mark.parametrize("pace", [0, *LEVELS.values(), 1])
def test_enemies_move_in_their_share_of_steps_and_are_told_when(pace):
    env = hunt_on(drawn("SX" + "." * 60 + " " + "." * 62, enemies=[sentry(1, 61)]), pace)
    observations, layout = env.reset()[0], env.observation_layouts["enemy_0"]
    for _ in range(40):
        before, ready = env.enemies, observations["enemy_0"][layout["can_move"]]
        observations = play(env, LEFT, ATTACK)[0]
        assert (env.enemies != before) == ready
    assert 61 - env.enemies[0][1] == 40 * pace


def test_a_random_move_takes_each_open_neighbour_alike_and_never_the_target():
    env, ends = hunt_on(drawn("S^.^ ^..X ^^^^", enemies=[sentry(1, 2)])), Counter()
    for _ in range(600):
        env.reset()
        play(env, LEFT, WANDER)
        ends[env.enemies[0]] += 1
    assert ends.keys() == {(0, 2), (1, 1)} and 260 < ends[0, 2] < 340


def test_primitive_moves_go_by_the_compass_and_a_blocked_one_stays():
    env = hunt_on(drawn("S..X ^..^ ^..^", enemies=[sentry(2, 1)]), enemy_actions="primitive")
    path = [(play(env, LEFT, order), env.enemies[0])[1] for order in (3, 1, 2, 2, 1, 2, 3, 4, 4, 0)]
    assert path == [(2, 1), (1, 1), (1, 2), (1, 2), (0, 2), (0, 2), (1, 2), (1, 1), (1, 1), (1, 1)]


def test_an_enemy_that_would_begin_on_the_target_begins_beside_it():
    assert hunt_on(drawn("SX.", enemies=[sentry(0, 1)])).enemies == [(0, 2)]
    with pytest.raises(WorldError, match="begins on the target"):
        HuntEnv(drawn("SX^", enemies=[sentry(0, 1)]))


def test_near_is_up_to_a_sixth_of_the_side_and_medium_up_to_a_third():
    posts = [(3, 4), (1, 5), (6, 8), (1, 10)]  # 5, over 5, 10 and over 10 from the vehicle.
    rows = ["S" + "." * 29] + ["." * 30] * 8 + ["." * 8 + "X" + "." * 21]
    env = hunt_on(drawn(" ".join(rows), enemies=[sentry(*post) for post in posts]))
    observations = env.reset()[0]
    parts = env.observation_layouts["enemy_0"].split(
        [observations[agent] for agent in env.agents[1:]]
    )
    assert parts["to_vehicle"].argmax(axis=1).tolist() == [0, 1, 1, 2]
    assert parts["to_target"].argmax(axis=1).tolist() == [1, 1, 0, 1]
    left = play(env, FORWARD, *[SHOT] * 4)[0]["enemy_2"][
        env.observation_layouts["enemy_2"]["resources"]
    ]
    assert left == pytest.approx([299 / 300, 496 / 500, 1])


@pytest.mark.parametrize("observation", ["sensors", "view", "map"])
def test_against_enemies_that_only_shoot_it_is_the_static_mission(observation):
    rng, steps = random.Random(0), 0
    for world in map(tiny_world, range(150)):
        if any(enemy.position == world.target for enemy in world.scenario.enemies):
            continue
        env = hunt_on(world, enemy_pace=0, observation=observation)
        mission = mission_on(world, static=True, observation=observation)
        while env.agents:
            action, steps = rng.choice([0, 0, 1, 2]), steps + 1
            expected, reward, *flags, info = mission.step(action)
            results = play(env, action, *[SHOT] * (len(env.agents) - 1))
            assert results[0][VEHICLE] == pytest.approx(expected)
            assert [column[VEHICLE] for column in results[1:]] == [
                reward,
                *flags,
                info | {"active": True},
            ]
            assert all(
                enemy_reward == -reward
                for agent, enemy_reward in results[1].items()
                if agent != VEHICLE
            )
    assert steps > 300


def test_an_enemys_view_and_the_state_show_where_everything_is():
    world = drawn("S.^. ..X. ....", enemies=[sentry(1, 1, (1, 2), 25), sentry(2, 0)])
    env = hunt_on(world, enemy_observation="view", view_radius=1)
    view = env.observation_layouts["enemy_0"].split(env.reset()[0]["enemy_0"])["view"]
    assert np.argwhere(view).tolist() == [[0, 0, 2], [1, 1, 2], [2, 0, 0], [3, 2, 0]]
    corner = env.observation_layouts["enemy_1"].split(env.reset()[0]["enemy_1"])["view"]
    assert corner[0].tolist() == [[1, 0, 0], [1, 0, 0], [1, 1, 1]]
    state = env.state_layout.split(env.state())
    assert (state["target"] * 4).tolist() == [1, 2] and state["heading"].tolist() == [0, 1, 0, 0]
    assert state["enemies"][0].tolist() == [1, 1 / 4, 1 / 4, 1 / 4, 2 / 4, 0.25]


def test_the_agents_are_the_same_in_a_world_with_fewer_enemies():
    env = HuntEnv(["m15-2a", "m30-4a"])
    for world, present in (("m15-2a", 3), ("m30-4a", 8)):
        observations, infos = env.reset(options={"world": world})
        assert env.agents == env.possible_agents == [VEHICLE, *(f"enemy_{n}" for n in range(8))]
        flags = [True] * present + [False] * (8 - present)
        assert [infos[agent]["active"] for agent in env.agents[1:]] == flags
        assert [observations[agent][0] for agent in env.agents[1:]] == flags


def test_waiting_costs_a_turn_and_is_there_only_if_asked_for():
    world = drawn("S..X", enemies=[sentry(0, 2)])
    env = hunt_on(world, can_wait=True)
    play(env, 3, ATTACK)
    assert (env.vehicle[:4], env.vehicle.heading, env.enemies) == ((0, 0, 1, 249), 1, [(0, 1)])
    with pytest.raises(ValueError, match="vehicle_0"):
        play(hunt_on(world), 3, ATTACK)
