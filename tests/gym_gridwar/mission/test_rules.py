import random

import numpy as np
import pytest
from support import reference
from support.worlds import after, drawn, mission_on, sentry, tiny_world

from gym_gridwar.mission import Enemy, Outcome, Scenario, World, load_worlds
from gym_gridwar.mission.tables import patrols


def final_state(world, letters):
    info = after(mission_on(world), letters)[4]
    return Outcome(info["outcome"]).label, info["time"], info["fuel"], info["resistance"]


def test_outcomes_have_the_papers_names_in_order():
    assert [outcome.label for outcome in Outcome] == reference.OUTCOMES


@pytest.mark.parametrize(
    ("symbol", "time", "fuel"), [(".", 1, 4), (":", 2, 8), ("o", 2, 6), ("*", 3, 6), ("n", 4, 12)]
)
def test_a_move_costs_what_the_cell_entered_costs(symbol, time, fuel):
    assert final_state(drawn(f"S{symbol}X"), "F") == ("running", time, 250 - fuel, 100)


@pytest.mark.parametrize("turn", "LR")
def test_a_turn_costs_one_time_and_one_fuel(turn):
    assert final_state(drawn("S.X"), turn) == ("running", 1, 249, 100)


def test_left_of_east_is_north():
    assert final_state(drawn("X. S."), "LF")[0] == "success"


@pytest.mark.parametrize(("side", "fuel"), [(15, 250), (16, 500), (30, 500), (31, 800)])
def test_default_fuel_follows_the_longer_side(side, fuel):
    assert Scenario(["." * side]).fuel == Scenario(["."] * side).fuel == fuel


@pytest.mark.parametrize("heading", ["north", "south", "west"])
def test_driving_off_the_grid_costs_nothing(heading):
    assert final_state(drawn("SX", heading), "F") == ("outofrange", 0, 250, 100)


@pytest.mark.parametrize("symbol", "~^T")
def test_impassable_terrain_comes_before_lack_of_fuel(symbol):
    assert final_state(drawn(f"S{symbol}X", fuel=1), "F") == ("impassable", 0, 1, 100)


def test_an_action_beyond_the_budget_costs_nothing_and_fuel_is_judged_first():
    assert final_state(drawn("SnX", fuel=11, timeout=3), "F") == ("withoutfuel", 0, 11, 100)
    assert final_state(drawn("SnX", fuel=12, timeout=3), "F") == ("timeout", 0, 12, 100)


def test_the_last_drop_second_and_step_may_reach_the_target():
    assert final_state(drawn("S.X", fuel=8, timeout=2, max_steps=2), "FF") == ("success", 2, 0, 100)


def test_spent_budgets_end_the_mission_in_order():
    assert final_state(drawn("S.X", fuel=4, timeout=1, max_steps=1), "F")[0] == "withoutfuel"
    assert final_state(drawn("S.X", timeout=1, max_steps=1), "F")[0] == "timeout"


def test_only_abort_truncates():
    assert after(mission_on(drawn("S.X", max_steps=1)), "F")[2:4] == (False, True)
    assert after(mission_on(drawn("S.X", timeout=1)), "F")[2:4] == (True, False)


def test_an_enemy_on_the_target_kills_and_leaves_resistance():
    world = drawn("SX", enemies=[sentry(0, 1, (1, 1), 30)])
    assert final_state(world, "F") == ("death", 1, 246, 100)


def test_vehicle_and_enemy_never_swap_places():
    world = drawn("S.X ...", "south", [Enemy((1, 0), 1, (0, 0), 0)])
    assert final_state(world, "F")[0] == "death"


def test_success_comes_before_the_enemies_move():
    world = drawn("SX. ...", enemies=[Enemy((1, 1), 1, (1, 1), 100)])
    assert final_state(world, "F") == ("success", 1, 246, 100)


def test_an_enemy_walks_north_east_south_west_and_runs_the_vehicle_over():
    world = drawn("...X ..S. ....", enemies=[Enemy((2, 0), 2, (0, 0), 0)])
    assert final_state(world, "LLLL")[0] == "running"
    assert final_state(world, "LLLLL") == ("death", 5, 245, 100)


def test_damage_adds_up_passes_over_mountains_and_stops_at_zero():
    enemies = [sentry(0, 3, (0, 2), 30), sentry(2, 1, (2, 0), 25)]
    world = drawn("S.^. .^.. ...X", enemies=enemies)
    assert final_state(world, "F")[::3] == ("running", 45)
    assert final_state(world, "FL")[::3] == ("death", 0)


def test_nothing_is_judged_at_reset():
    env = mission_on(drawn("S.X", enemies=[sentry(0, 1, (5, 5), 100)]))
    assert env.reset()[1]["resistance"] == 100


def test_static_enemies_stay_and_still_shoot():
    world = drawn("S.X ...", enemies=[Enemy((1, 0), 1, (1, 0), 7)])
    assert after(mission_on(world, static=True), "LL")[4]["resistance"] == 86


def test_the_largest_amounts_do_not_overflow():
    enemies = [sentry(0, 2, (10**9, 10**9), 10**9)] * 5
    assert final_state(drawn("S..X", enemies=enemies, resistance=10**9), "F")[::3] == ("death", 0)


def play_beside_the_reference(world, seed, episodes):
    env, rng, outcomes = mission_on(world), random.Random(seed), set()
    for _ in range(episodes):
        (observation, info), state, action = env.reset(), reference.start(world), None
        while True:
            assert np.abs(observation - reference.sensors(world, state, action)).max() < 1e-6
            actual = (
                reference.OUTCOMES[info["outcome"]],
                info["time"],
                info["fuel"],
                info["resistance"],
            )
            assert actual == (state.outcome, state.time, state.fuel, state.resistance)
            if state.outcome != "running":
                break
            blocked = reference.step(world, state, 0).outcome in ("outofrange", "impassable")
            assert env.action_masks().tolist() == [not blocked, True, True]
            action = rng.choices(range(3), [0.1 if blocked else 3, 1, 1])[0]
            observation, _, _, _, info = env.step(action)
            state = reference.step(world, state, action)
        outcomes.add(state.outcome)
    return outcomes


def test_random_play_matches_the_reference_through_every_outcome():
    outcome_sets = [play_beside_the_reference(tiny_world(seed, 7), seed, 5) for seed in range(300)]
    assert set().union(*outcome_sets) == set(reference.OUTCOMES[1:])


def test_random_play_matches_the_reference_on_the_benchmark():
    outcome_sets = [play_beside_the_reference(world, 0, 2) for world in load_worlds("paper")]
    assert "death" in set().union(*outcome_sets)


def test_patrols_too_irregular_to_tabulate_play_the_same():
    legs = [7, 11, 13, 17, 19]  # Their cycle is 1,293,292 steps.
    enemies = [Enemy((19 + index % 2, index), leg, (9, 9), 1) for index, leg in enumerate(legs)]
    scenario = Scenario(["." * 24] * 24, enemies, 10**6, 10**6, 2000, max_steps=10**7)
    world = World("irregular", scenario, (15, 6), "north", (23, 23))
    assert (load_worlds(world).tables.cells["period"] == 0).any()
    assert "death" in play_beside_the_reference(world, 0, 20)


def test_threat_tables_stay_within_their_budget():
    scenario = Scenario(["." * 600] * 600, [Enemy((400, 0), 300, (600, 600), 1)], resistance=500)
    world = World("vast", scenario, (599, 300), "north", (0, 0))
    assert len(load_worlds(world).tables.threats) <= patrols.TABLE_BUDGET + 1
    assert final_state(world, "FFF")[3] == 497
