from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym
import pettingzoo
import pytest
from support.worlds import drawn, sentry

import baselines

# The sentry covers the lane, and two shots destroy the vehicle. It cannot move.
LANE = {"world": drawn("S...X .....", enemies=[sentry(1, 2, (1, 9), 50)]), "enemy_pace": 0}


def forward(observation):
    return 0


def idle(observation):
    return 1


def enemies(kind="parallel", **options):
    return pettingzoo.make(kind, "GridWar/Enemies-v0", **options)


@pytest.mark.parametrize("kind", ["parallel", "aec"])
def test_the_enemies_succeed_when_they_stop_the_vehicle(kind):
    results = baselines.evaluate(
        {"shoot": forward, "idle": idle}, enemies(kind, vehicle=forward, **LANE)
    )
    shoot, rest = results
    assert (shoot.outcome, shoot.is_success, shoot.enemy_orders) == ("death", True, "0 0")
    assert (rest.outcome, rest.is_success, rest.actions) == ("success", False, (0, 0, 0, 0))
    assert results.summary("shoot").solved.mean == 1 and results.summary("idle").regret is None
    assert results.compare("shoot", "idle").better == ("drawn",)


def test_an_escape_may_wait_and_is_saved_whole(tmp_path):
    env = gym.make("GridWar/Escape-v0", enemy=idle, can_wait=True, max_cycles=3, **LANE)
    results = baselines.evaluate({"goes": forward, "waits": lambda observation: 3}, env)
    assert [(each.outcome, each.side) for each in results] == [("running", "vehicle")] * 2
    results.save(tmp_path / "r.json")
    assert baselines.Results.load(tmp_path / "r.json") == results and ",WWW," in results.to_csv()


def test_every_world_is_played_once_and_a_batch_gives_the_same():
    env = gym.make("GridWar/Escape-v0", world=["m15-1", "m30-2"], world_weights=[1] + [0] * 9)
    batch, alone = (baselines.evaluate("rbp", e, seeds=2) for e in (env, gym.Wrapper(env)))
    assert batch == alone and [each.world for each in batch[::2]] == [w.name for w in env.worlds]


def test_workers_and_journals_change_nothing(tmp_path):
    env, journal = enemies(world="m15-1", vehicle="rbp"), tmp_path / "run.journal"
    expected = baselines.evaluate(["random", "online-ea"], env, seeds=2, journal=journal)
    with ProcessPoolExecutor(2) as pool:
        assert baselines.evaluate(["random", "online-ea"], env, seeds=2, executor=pool) == expected
    assert baselines.evaluate(["random", "online-ea"], env, seeds=2, journal=journal) == expected
    for other, key in (
        ({"vehicle": "random"}, "opponents"),
        ({"vehicle": "rbp", "level": "hard"}, "rules"),
    ):
        with pytest.raises(ValueError, match=f"begun with other {key}"):
            baselines.evaluate(
                ["random", "online-ea"], enemies(world="m15-1", **other), seeds=2, journal=journal
            )


def test_a_policy_for_the_other_side_and_a_whole_hunt_are_refused():
    with pytest.raises(ValueError, match="rbp needs"):
        baselines.evaluate("rbp", "GridWar/Enemies-v0")
    with pytest.raises(ValueError, match="Escape or Enemies env"):
        baselines.evaluate("random", pettingzoo.make("parallel", "GridWar/Hunt-v0"))
