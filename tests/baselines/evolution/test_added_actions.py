"""A user's basic actions. Each set of them is compiled, which takes seconds, so there are few."""

import math
import pickle

import gymnasium as gym
import numpy as np
import pytest

import baselines
from baselines import BasicActions, Genome
from baselines.evaluation.matchups import Matchups
from gym_gridwar import HookError

TABLE = np.zeros(3)


def charge(now, memory):
    return 8 * now.has_target, now.target_bearing


def counting(now, memory):
    memory[0] += 1
    return memory[0] / 10, 0


def faulty(now, memory):
    if now.x < 1000:
        return TABLE[int(now.x)], 0.0
    if now.x < 3000:
        return math.nan, 0.0
    raise KeyError("too far east")


def halve(now, memory, velocity, turn):
    return velocity / 2, turn


def wide(now, memory, bullet_speed):
    return bullet_speed / 100


def by_distance(now, memory):
    return now.target_distance / 200


def slow_sweep(now, memory):
    return -0.25


def farthest(now, memory):
    return now.target_distance


ACTIONS = BasicActions(
    move=[charge, counting, faulty],
    bullet_avoid=halve,
    shoot=wide,
    bullet_power=by_distance,
    radar=slow_sweep,
    target=farthest,
)


def drive(code, ticks=60, start=(2000, 2000, 1), others=((2000, 2400, 0),)):
    opponents = ["sittingduck"] * len(others)
    env = gym.make("GridWar/Melee-v1", opponents=opponents, field=(4000, 4000))
    observation, _ = env.reset(seed=0, options={"starts": [start, *others]})
    tank, rows, state = baselines.make(ACTIONS.genome(code)), [], env.unwrapped.slots[0]
    for _ in range(2):  # The second round must begin with an empty memory.
        tank.reset(env, seed=0)
        tank.act(observation)
    for _ in range(ticks):
        observation, *_ = env.step(tank.act(observation))
        rows.append(state["tanks"][0].copy())
    return np.array(rows).view(np.recarray), state["bullets"][0]


def test_each_gene_takes_an_added_action():
    assert drive("700310")[0].body[-1] % math.tau == pytest.approx(math.tau - 0.05, abs=0.1)
    assert drive("800310", 29)[0].velocity[-1] == pytest.approx(3)
    assert drive("820310", 29)[0].velocity[-1] == pytest.approx(1.5)
    _, bullet = drive("603510", 35)  # At 400 its power is 2, and the bullet's speed 14.
    assert (bullet.power, bullet.heading) == pytest.approx((2, 0.14), abs=1e-3)
    assert np.diff(np.unwrap(drive("600330", 9)[0].radar)) == pytest.approx([-0.25] * 8)
    ducks = (2000, 2200, 0), (2600, 2000, 0)
    for choice, heading in (("3", 0), ("4", math.pi / 2)):
        gun = drive("60030" + choice, 30, others=ducks)[0].gun[-1]
        assert math.remainder(gun - heading, math.tau) == pytest.approx(0, abs=0.01)

    for x, cause in ((500, "IndexError"), (1500, ".*NaN"), (3500, "KeyError: 'too far east'")):
        with pytest.raises(HookError, match=f"^the move hook faulty: {cause}"):
            drive("900000", 1, (x, 2000, 0))


def test_inside_the_engine(tmp_path):
    for code in ("412422", "000310-612122-310310-010122-501302"):  # Released genomes mean the same.
        assert baselines.profile(ACTIONS.genome(code), rounds=3) == baselines.profile(
            code, rounds=3
        )
    match = Matchups(
        "sittingduck", tank=pickle.loads(pickle.dumps(ACTIONS.genome("800310")))
    ).matches[0]
    for _ in range(2):
        match.next_round([(400, 100, 0), (700, 500, 0)])
        match.tick(30)
        assert match.states["tanks"]["velocity"][0, 0] == pytest.approx(3)
    with pytest.raises(HookError, match=r"^the move hook faulty: IndexError"):
        baselines.battle([ACTIONS.genome("900000"), "walls"])

    def no_faulty_move(genes, rate, generator):
        return np.where(genes == 9, 7, genes)

    settings = {"population": 2, "generations": 2, "actions": ACTIONS, "mutation": no_faulty_move}
    options = {"seed": 0, "fresh_rounds": 2, "checkpoint": tmp_path / "run.json"}
    run = baselines.evolve("fire", settings=settings, **options)
    assert baselines.evolve("fire", settings=settings, **options).archive == run.archive
    assert baselines.profile(run.best, "fire", rounds=1).rounds == 1
    with pytest.raises(ValueError, match="digit"):
        Genome(str(run.best))
    with pytest.raises(ValueError, match="other actions"):
        baselines.evolve(
            "fire", settings=settings | {"actions": BasicActions(move=charge)}, **options
        )


def test_a_genome_names_its_added_actions_and_knows_their_digits():
    assert ACTIONS.genome("723534").describe().splitlines()[0] == (
        "main loop: charge move, avoiding bullets by halve; wide aim, by_distance power; "
        "slow_sweep radar, farthest target"
    )
    assert ACTIONS.genome([0.99] * 30)[:6] == "923534"
    with pytest.raises(ValueError, match=r"digit 2.*use 0 to 2"):
        ACTIONS.genome("030000")
    with pytest.raises(HookError, match="room for 3"):
        BasicActions(move=[charge] * 4)


def cheats(now, memory):
    now.energy = 200.0
    return 0, 0


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (lambda now, memory: (now.luck, 0), "does not compile: there is no field 'luck'"),
        (lambda now, memory: (sorted("x"), 0), "does not compile"),
        (lambda now, memory: 1.0, "always return a velocity and a turn"),
        (lambda now: (0, 0), r"must take \(now, memory\)"),
        (cheats, "hook cheats: it writes to energy"),
        (print, "use a plain function"),
    ],
)
def test_an_action_that_cannot_compile_is_named(move, message):
    with pytest.raises(HookError, match=message):
        baselines.evolve(settings={"actions": BasicActions(move=move)})


def test_a_genome_of_empty_actions_plays_as_the_plain_genome_does():
    genome = baselines.BasicActions().genome("412422")
    assert baselines.profile(genome, rounds=5) == baselines.profile("412422", rounds=5)
