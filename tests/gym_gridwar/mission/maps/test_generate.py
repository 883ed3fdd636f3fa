import gymnasium as gym
import pytest
from support import reference

from gym_gridwar import WorldError
from gym_gridwar.mission import generate_worlds, load_world, load_worlds, solve
from gym_gridwar.mission.maps import benchmark

RANDOM = "gym_gridwar:GridWar/MissionRandom-v0"


def identities(worlds):
    return {(world.scenario.map, world.start, world.target) for world in worlds}


def test_the_bundled_files_are_what_the_generator_writes():
    files = benchmark.files()
    assert len(files) == 12 + 4 + 10
    for name, text in files.items():
        assert (benchmark.FOLDER / name).read_bytes() == text.encode()


def test_the_benchmark_has_the_papers_shape_and_budgets():
    worlds = load_worlds("paper")
    names = [f"m{n}-{s}{case}" for n in (15, 30, 50) for s in "1234" for case in "abcde"]
    assert [world.name for world in worlds] == names
    assert len({(w.scenario, w.start) for w in worlds}) == 60
    assert len({(w.scenario, w.target) for w in worlds}) == 60
    budgets = {(w.scenario.shape, w.scenario.fuel, w.scenario.timeout) for w in worlds}
    assert budgets == {((15, 15), 250, 300), ((30, 30), 500, 300), ((50, 50), 800, 300)}


def test_terrain_comes_in_patches_not_as_noise():
    for world in load_worlds("paper")[::5]:
        terrain = world.scenario.terrain
        if_independent = sum(((terrain == kind).mean()) ** 2 for kind in range(8))
        assert (terrain[1:] == terrain[:-1]).mean() > if_independent + 0.15


def test_training_test_and_benchmark_worlds_are_many_and_apart():
    train, test = (identities(gym.make(RANDOM, split=split).worlds) for split in ("train", "test"))
    assert min(len(train), len(test)) >= 10_000
    maps = [
        {key[0] for key in world_set}
        for world_set in (train, test, identities(load_worlds("paper")))
    ]
    assert len(set().union(*maps)) == sum(map(len, maps))


def test_generated_worlds_are_solvable():
    extremes = [*generate_worlds(10, 2**64 - 1), *generate_worlds(120, 3)[:2]]
    for world in [*load_worlds("train")[::29], *extremes]:
        assert reference.replay(world, solve(world).actions).outcome == "success"


def test_size_chooses_the_maps_and_a_name_makes_the_world_again():
    worlds = gym.make(RANDOM, size=20, maps=5).worlds
    assert ({world.scenario.shape for world in worlds}, len(worlds)) == ({(20, 20)}, 60)
    assert load_world(worlds[17].name) == worlds[17]


@pytest.mark.parametrize(
    "options",
    [{"size": 3}, {"size": []}, {"split": "dev"}, {"maps": 0}, {"maps": 900, "size": 500}],
)
def test_impossible_pools_name_the_option(options):
    with pytest.raises(WorldError, match=next(iter(options))):
        gym.make(RANDOM, **options)
