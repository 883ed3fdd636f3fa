import pytest
from support import reference
from support.worlds import drawn, sentry, tiny_world

from gym_gridwar import SearchLimitError, WorldError
from gym_gridwar.mission import Enemy, Scenario, World, load_worlds, pareto_front, solve
from gym_gridwar.mission.solver import search as solver


def result_of(plan):
    return plan and (plan.time, plan.fuel, plan.resistance)


def assert_plays_out(world, plan):
    end = reference.replay(world, plan.actions)
    assert (end.outcome, (end.time, end.fuel, end.resistance)) == ("success", result_of(plan))


@pytest.mark.parametrize("quick_capacity", [2**18, 2], ids=["untimed bounds", "timed bounds"])
def test_the_optimum_equals_brute_force(quick_capacity, monkeypatch):
    monkeypatch.setattr(solver, "_QUICK_CAPACITY", quick_capacity)
    solvable = 0
    for seed in range(400):
        world = tiny_world(seed, 5, steps=(3, 13))
        plan = next(iter(solver.best_plans(world, 1)), None)
        best = min(reference.all_successes(world), key=reference.rank, default=None)
        assert result_of(plan) == best, world
        if plan:
            assert_plays_out(world, plan)
            solvable += 1
    assert 100 < solvable < 350


@pytest.mark.parametrize("quick_capacity", [2**18, 2], ids=["untimed bounds", "timed bounds"])
@pytest.mark.exhaustive
def test_the_pareto_front_equals_brute_force(quick_capacity, monkeypatch):
    monkeypatch.setattr(solver, "_QUICK_CAPACITY", quick_capacity)
    trade_offs = 0
    for seed in range(1000, 1400):
        world = tiny_world(seed, 6, steps=(10, 14))
        ranks = sorted(map(reference.rank, reference.all_successes(world)))
        undominated = [
            rank
            for place, rank in enumerate(ranks)
            if not any(other[1] <= rank[1] and other[2] <= rank[2] for other in ranks[:place])
        ]
        front = pareto_front(world)
        assert [reference.rank(result_of(plan)) for plan in front] == undominated, world
        for plan in front:
            assert_plays_out(world, plan)
        trade_offs += len(front) > 1
    assert trade_offs > 15


def test_every_bundled_world_has_a_success_that_the_reference_confirms():
    for world in load_worlds(["paper", "hard"]):
        assert_plays_out(world, solve(world))


def test_a_slower_way_is_taken_when_fuel_rules_out_the_fastest():
    # Over the gravel: 9 time and 36 fuel. Round it, with three turns: 10 time and 31 fuel.
    picture = "S::::X ......"
    assert result_of(solve(drawn(picture, fuel=36))) == (9, 0, 100)
    assert result_of(solve(drawn(picture, fuel=35))) == (10, 4, 100)
    assert solve(drawn(picture, fuel=30)) is None


def test_the_best_plan_takes_damage_to_save_time_unless_that_is_fatal():
    picture, gun = "..... S...X .....", [sentry(0, 2, (1, 0), 60)]
    assert result_of(solve(drawn(picture, enemies=gun))) == (4, 234, 40)
    assert result_of(solve(drawn(picture, enemies=gun, resistance=60))) == (9, 223, 60)


def test_a_large_map_with_deadly_patrols_around_the_target_is_proved_unsolvable():
    guards = [Enemy((44 + leg // 2, 41), leg, (9, 9), 9) for leg in (3, 4, 5, 7)]
    stripes = [".:o*n."[(row * 7) % 6] + "..:.o..*.." * 5 for row in range(50)]
    assert solve(World("siege", Scenario(stripes, guards), (0, 0), "east", (44, 43))) is None


def test_a_search_without_capacity_raises_rather_than_guesses(monkeypatch):
    monkeypatch.setattr(solver, "_QUICK_CAPACITY", 8)
    monkeypatch.setattr(solver, "FULL_CAPACITY", 8)
    with pytest.raises(SearchLimitError, match="drawn is too hard"):
        solver.best_plans(drawn("S.......X"), 1)


def siege(name):
    """Return an unsolvable world. The proof must try every cell in every phase of the patrols."""
    enemies = [Enemy((19, 18), 1, (4, 4), 100), Enemy((9, 3), 3, (0, 0), 0)]
    return World(name, Scenario(["." * 20] * 20, enemies), (0, 0), "south", (17, 16))


@pytest.mark.parametrize("entry", [solve, pareto_front])
@pytest.mark.parametrize("max_work", [2**8, 2**15], ids=["in the bounds", "in the search"])
def test_the_solver_gives_up_at_its_limit_of_work(entry, max_work, monkeypatch):
    assert not entry(siege("easy"))
    monkeypatch.setattr(solver, "MAX_WORK", max_work)
    with pytest.raises(SearchLimitError, match=f"siege{max_work} is too hard"):
        entry(siege(f"siege{max_work}"))


def test_solve_wants_one_world():
    with pytest.raises(WorldError, match="5 worlds"):
        solve("m15-1")
