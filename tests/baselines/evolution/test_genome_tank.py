import copy
import pickle

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, strategies as st

import baselines
from baselines import Genome
from baselines.evaluation.matchups import Matchups
from baselines.evolution.evaluator import play_individual
from baselines.evolution.gallery import GALLERY
from baselines.evolution.operators import GenomeOperators
from gym_gridwar.tanks import register_opponent

PAPER_CODES = (
    "000310 001003 000200 012413 400302 412223 000313 011112 012312 412422 401022 210003 012112"
)
GENOMES = GenomeOperators(baselines.GeneticSettings()).create(6, np.random.default_rng(5))


def test_the_papers_codes_parse_and_one_code_serves_all_five_behaviours():
    for code in PAPER_CODES.split():
        assert Genome(f" {code}\n").codes == [code] * 5
    text = "000310-001003-400302-412223-612423"
    assert str(Genome(text)) == pickle.loads(pickle.dumps(Genome(text))) == text
    assert Genome("612423").loadout().setting == 2520**5 - 1


def test_a_genome_describes_itself_in_the_papers_words():
    lines = Genome("412422-600000-600000-600000-600000").describe().splitlines()
    assert lines[0] == (
        "main loop: random circular move, avoiding bullets; complex-linear aim, "
        "hit-rate-based power; target-scope-focus radar, defense target"
    )
    assert lines[4].startswith("hit wall: stands still; constant aim")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("712312", r"digit 1 \(move\): found '7'; use 0 to 6"),
        ("x12312", r"digit 1 \(move\): found 'x'; use 0 to 6"),
        ("01231\u0662", r"digit 6 \(target\).*use 0 to 3"),
        ("000000-000000-000500-000000-000000", r"hit by bullet, digit 4 \(bullet power\).*0 to 4"),
        ("01231", "found 5 digits; a code has 6"),
        ("012312-012312", "found 2 codes"),
    ],
)
def test_a_malformed_genome_names_the_digit_and_its_range(text, message):
    for use in (Genome, baselines.make, lambda tank: baselines.battle([tank, "walls"])):
        with pytest.raises(ValueError, match=message):
            use(text)


@given(st.text("0123456789- x\u0662", max_size=40) | st.from_regex(r"\A[0-4]{6}\Z"))
def test_any_text_is_a_genome_that_reads_back_or_is_refused(text):
    try:
        genome = Genome(text)
    except ValueError as error:
        assert str(error).startswith("genome")
    else:
        assert Genome(str(genome)) == genome and text.strip() in genome
        assert all(
            gene < count for gene, count in zip(genome.genes, [7, 2, 3, 5, 3, 4] * 5, strict=True)
        )


def play(env, tank, seed, tank_seed):
    observation, _ = env.reset(seed=seed)
    tank.reset(env, seed=tank_seed(env.unwrapped.slots[0]["tanks"]))
    while True:
        action = tank.act(observation)
        assert action in env.action_space
        observation, _, terminated, _, info = env.step(action)
        if terminated:
            return info


@pytest.mark.parametrize("opponents", [["walls"], ["crazy", "fire", "ramfire"]], ids="+".join)
def test_the_fast_path_and_env_step_give_the_same_battle(opponents):
    env = gym.make("GridWar/Melee-v1", opponents=opponents, max_ticks=10**6)
    matchups = Matchups(opponents, melee=True)
    for seed, genome in enumerate(GENOMES):
        info = play(
            env, baselines.make(genome), seed, lambda tanks: int(tanks[0].stream.counter) >> 32
        )
        (fast,) = play_individual(matchups, seed, 1, genome)
        match = matchups.matches[0]
        match.restart(seed)  # Again, but only as far as the env went: it stops at a loss.
        match.next_round()
        match.tick(info["tick"])
        for part in ("x", "y", "body", "gun", "radar", "energy", "scores"):
            assert (match.states["tanks"][part] == env.unwrapped.slots["tanks"][part]).all()
        assert fast.win_rate == info["is_success"]


def test_as_an_opponent_it_plays_as_it_would_from_python_whatever_the_learners_actions():
    class InPython(baselines.GenomeTank):
        pass

    ends = []
    for kind, env_id, action in (
        (InPython, "Duel", [0, 0, 0, 1, 0]),
        (baselines.GenomeTank, "Duel", [0, 0, 0, 1, 0]),
        (baselines.GenomeTank, "DuelMultiDiscrete", [2, 2, 4, 4, 0]),
    ):
        env = gym.make(f"GridWar/{env_id}-v1", opponent=kind("012312-412422-210003-500010-100200"))
        env.reset(seed=3)
        ends.append([env.step(action)[0].tolist() for _ in range(120)])
    assert ends[0] == ends[1] == ends[2]
    assert ends[0][-1] != ends[0][-9]


def test_a_seed_fixes_its_randomness_and_a_copy_continues_the_same():
    env = gym.make("GridWar/Duel-v1")
    observation, _ = env.reset(seed=0)
    tank = baselines.make("000000")

    def actions(policy, seed=None):
        if seed is not None:
            policy.reset(env, seed=seed)
        return [policy.act(observation).tolist() for _ in range(600)]

    assert actions(tank, 1) == actions(tank, 1) != actions(tank, 2)
    twins = copy.deepcopy(tank), pickle.loads(pickle.dumps(tank))
    assert actions(twins[0]) == actions(twins[1]) == actions(tank)
    assert not tank.privileged


@pytest.mark.parametrize(
    ("env_id", "message"), [("Mission-v0", "the tank game"), ("DuelDiscrete-v1", "continuous")]
)
def test_it_refuses_an_env_that_it_cannot_play(env_id, message):
    with pytest.raises(ValueError, match=message):
        baselines.make("012312").reset(gym.make(f"GridWar/{env_id}"))


def test_it_refuses_a_batch_or_a_short_observation():
    for shape in ((2, 48), (43,)):
        with pytest.raises(ValueError, match="one observation, of at least 48"):
            baselines.make("012312").act(np.zeros(shape))


@pytest.mark.parametrize("name", GALLERY)
def test_each_tank_of_the_gallery_beats_walls_in_its_style_and_is_an_opponent_by_name(name):
    profile = baselines.profile(name, "walls", rounds=300, seed=77)
    assert profile.style.lower().replace(" ", "") == name and profile.win_rate > 0.5
    envs = gym.make_vec("GridWar/Duel-v1", 2, opponent=name.upper())
    assert envs.opponents == [name] == [baselines.make(name).name]


def test_an_opponents_name_cannot_be_taken_twice():
    with pytest.raises(ValueError, match="Walls is taken"):
        register_opponent("Walls", "mine:tank")


def test_a_worker_gets_the_robots_own_routines_so_it_needs_no_warm_cache():
    robot = baselines.GenomeTank("412422").as_robot()
    assert pickle.loads(cloudpickle.dumps(robot)).routines == robot.routines
