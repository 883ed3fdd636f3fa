"""Cost grows no faster than the job. Bytes and calls are counted here, never time."""

import gc
import tracemalloc
import weakref

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support.worlds import drawn, sentry

import baselines
import gym_gridwar
from baselines.hunt import replanner
from gym_gridwar.display.video import write_video
from gym_gridwar.hunt import HuntEnv, episode
from gym_gridwar.mission import Enemy, Scenario, World, load_worlds, solve


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_an_observation_of_the_map_holds_one_map():
    enemies = [sentry(50 + index // 100, index % 100) for index in range(500)]
    world = World("crowded", Scenario(["." * 100] * 100, enemies), (0, 0), "east", (0, 99))
    one_map = 4 * 14 * 100 * 100
    env = gym.make("GridWar/Escape-v0", world=world, observation="map", enemy="exhaustive")
    env.reset(seed=0)
    env.step(1)
    assert peak_bytes(lambda: [env.step(1)[0] for _ in range(10)]) < 14 * one_map
    enemies = baselines.WithPolicies(HuntEnv(env.worlds, observation="map"), {"vehicle": "random"})
    assert enemies.reset(seed=0)[0]["enemy_0"].base is None


def test_replan_works_a_world_out_once_however_many_are_in_play(monkeypatch):
    calls, usual = [], replanner._bounds
    monkeypatch.setattr(replanner, "_bounds", lambda world: calls.append(0) or usual(world))
    worlds = [drawn("S..X ....", fuel=100 + index) for index in range(1100)]
    envs = gym_gridwar.make_batch("GridWar/Hunt-v0", 1100, world=worlds)
    observation, _ = envs.reset(seed=0, options={"world": range(1100)})
    (policy := baselines.make("replan")).reset(envs)
    assert [policy.predict(observation[:, 0])[0].sum() for _ in range(3)] == [0] * 3
    assert len(calls) == 1100


def test_no_cache_keeps_a_world_or_its_tables_once_its_envs_have_gone():
    world = drawn("S.:X", fuel=77)
    one, other = (gym.make("GridWar/Mission-v0", world=world) for _ in range(2))
    assert one.worlds is other.worlds and solve(world).time == 4
    held = [weakref.ref(each) for each in (one.worlds, world.scenario)]
    del one, other, world
    gc.collect()
    assert [each() for each in held] == [None, None]


@pytest.mark.parametrize("budget", [{"timeout": 20}, {"fuel": 20}, {"max_steps": 20}])
def test_tables_are_sized_for_the_steps_that_an_episode_can_reach(budget):
    enemies = [Enemy((19, index), leg, (9, 9), 1) for index, leg in enumerate([7, 11, 13])]
    ample = dict.fromkeys(["timeout", "fuel", "max_steps"], 10**9)
    scenario = Scenario(["." * 24] * 24, enemies, **ample | budget)
    tables = load_worlds(World("w", scenario, (23, 0), "north", (23, 23))).tables
    assert len(tables.threats) <= 24 * 24 * (20 + 2) + 1


def test_a_gif_is_not_held_whole_and_shows_every_frame(tmp_path):
    def frames(count):
        for index in range(count):
            frame = np.zeros((100, 200, 3), np.uint8)
            frame[:, index // 2 % 200] = 255, 0, 0  # Each stands for two frames.
            yield frame

    def images_alive(count):
        for index, frame in enumerate(frames(count)):
            if index == count - 1:
                alive.append(sum(type(each) is Image.Image for each in gc.get_objects()))
            yield frame

    alive = []
    for count in (100, 1000):
        write_video(tmp_path / "x.gif", images_alive(count), 10)
    assert alive[1] < alive[0] + 50
    with Image.open(tmp_path / "x.gif") as gif:
        assert (gif.n_frames, gif.info["loop"], gif.info["duration"]) == (500, 0, 200)
        for shown, frame in zip(ImageSequence.Iterator(gif), [*frames(1000)][::2], strict=True):
            assert np.array_equal(shown.convert("RGB"), frame)
        assert gif.info["duration"] == 200 + 1500


def test_a_hunt_with_no_enemies_needs_no_compile_of_its_own():
    kernels = *episode.BATCH_KERNELS, episode.write_states, replanner._first_action

    def signatures_after(world):
        for count in (1, 2):
            envs = gym_gridwar.make_batch("GridWar/Hunt-v0", count, world=world)
            envs.reset(seed=0)
            envs.step(np.ones(envs.action_space.shape, int))
            envs.state()
        env = HuntEnv(world)
        (policy := baselines.make("replan")).reset(env)
        policy.act(env.reset(seed=0)[0]["vehicle_0"])
        # The grid and the view have kernels of their own, each with a value in place of a none.
        return [sum("none, none" in str(each) for each in kernel.signatures) for kernel in kernels]

    assert signatures_after("m15-1a") == signatures_after(drawn("S..X")) == [1, 1, 1, 1]
