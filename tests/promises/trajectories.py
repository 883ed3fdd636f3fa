"""Digests of fixed play on every id. Run this file to add those of a new id to the stored ones.

A digest is a few weighted sums for each stretch of play. They are compared with a tolerance, so a
last bit of `sin` does not show, and a change of a rule, a reward or a sensor does.
"""

import json
import random
from pathlib import Path

import gymnasium as gym
import numpy as np
import pettingzoo

import baselines  # noqa: F401

GOLDEN = Path(__file__).with_name("trajectories.json")
STRETCHES, STEPS = 8, 400

_ROBOTS = "sittingduck corners fire spinbot crazy ramfire veteran champion"
# These act on whether a bearing is exactly 0, which a last bit decides once a tank has moved and
# stopped. So the learner stays parked, and Tracker's rounds end early. Recordings pin the rest.
_TOUCHY = {"trackfire": {}, "tracker": {"max_ticks": 40}}
_SPARRING = "sparring", "sparring-test", "sparring-53"
_GALLERY = "rambo", "mastershot", "runaway", "upsetdriver"
_DAMAGE = {"reward": "damage"}
_OPTIONS = {
    "GridWar/Mission-v0": [
        {"observation": "view", "reward": "sparse"},
        {"observation": "map", "world": "m15", "static": True},
    ],
    "GridWar/MissionRandom-v0": [{"size": 70, "split": "test", "maps": 4}],
    "GridWar/Duel-v1": [
        _DAMAGE,
        *({"opponent": name, "rounds": 3} | _DAMAGE for name in _ROBOTS.split()),
        *({"opponent": name, **options} | _DAMAGE for name, options in _TOUCHY.items()),
        *({"opponent": name} | _DAMAGE for name in _GALLERY),
        *({"opponent": name, "max_ticks": 200, "rounds": 2} | _DAMAGE for name in _SPARRING),
        {"reward": "energy", "observation": "state", "lock_radar": True},
        {"reward": "score", "frame_skip": 3, "field": (300, 400), "cooling": 0.3},
        {"reward": "win", "max_ticks": 700, "inactivity": 50},
        {"actions": "relative", "observation": "waves", "opponent": "spinbot", "rounds": 3},
        {"reward": "margin"},
        *({"opponent": name, "max_ticks": 200} for name in ("bumpingking", "gp-best")),
    ],
    "GridWar/DuelDiscrete-v1": [_DAMAGE],
    "GridWar/DuelMultiDiscrete-v1": [_DAMAGE],
    "GridWar/Melee-v1": [_DAMAGE],
    "GridWar/Hunt-v0": [
        {"level": "hard", "enemy_actions": "primitive", "enemy_observation": "view"},
        {"level": "easy", "can_wait": True},
    ],
    "GridWar/Battle-v1": [
        _DAMAGE,
        {"tanks": 4, "field": (300, 300), "observation": "contacts"} | _DAMAGE,
    ],
}


def plays():
    """Each id and its options, by a name."""
    ids = [name for name in (*gym.registry, *pettingzoo.parallel_registry) if "GridWar/" in name]
    pairs = [(name, options) for name in ids for options in [{}, *_OPTIONS.get(name, [])]]
    return {f"{name} {json.dumps(options)}": (name, options) for name, options in pairs}


def digest(env_id, options):
    """For each stretch: observations, rewards, endings and infos. Then the worlds' fingerprint."""
    single = env_id in gym.registry
    env = gym.make(env_id, **options) if single else pettingzoo.make("parallel", env_id, **options)
    play = (_single_play if single else _parallel_play)(env, random.Random(0))
    sums = np.zeros((STRETCHES, 4))
    for step in range(STRETCHES * STEPS):
        sums[step // STEPS] += [_weighted(part) for part in next(play)]
    worlds = getattr(env.unwrapped, "worlds", None)
    return {"sums": sums.round(6).tolist(), "worlds": worlds and worlds.fingerprint}


def _single_play(env, generator):
    (observation, info), action = env.reset(seed=0), None
    while True:
        action = _action(env.action_space, generator, action, observation)
        if env.spec.kwargs.get("opponent") in _TOUCHY:
            action[0] = 0
        observation, reward, terminated, truncated, info = env.step(action)
        yield observation, [reward], [terminated, truncated], [*info.values()]
        if terminated or truncated:
            observation, info = env.reset()


def _parallel_play(env, generator):
    observation, actions = env.reset(seed=0)[0], {}
    while True:
        actions = {
            a: _action(env.action_space(a), generator, actions.get(a), observation[a])
            for a in env.agents
        }
        observation, rewards, terminated, truncated, infos = env.step(actions)
        yield (
            np.concatenate([*observation.values(), env.state()]),
            [*rewards.values()],
            [*terminated.values(), *truncated.values()],
            [value for info in infos.values() for value in info.values()],
        )
        if not env.agents:
            observation = env.reset()[0]


def _action(space, generator, last, observation):
    """From `random.random` alone, the one stream that no version of Python or NumPy changes."""
    if isinstance(space, gym.spaces.Discrete) and space.n <= 5:
        # A vehicle mostly heads for the target, so that some missions succeed.
        if space.n == 3 and generator.random() < 0.8:
            blocked = observation[18:22].any()
            return 1 if blocked or observation[3] else 0 if observation[0] else 2
        return int(generator.random() * space.n)
    if (
        last is not None and generator.random() < 0.9
    ):  # A tank holds its course, and gets somewhere.
        return last
    if isinstance(space, gym.spaces.Box):
        return np.array([2 * generator.random() - 1 for _ in space.low], np.float32)
    if isinstance(space, gym.spaces.MultiDiscrete):
        return np.array([int(generator.random() * count) for count in space.nvec])
    return int(generator.random() * space.n)


def _weighted(values):
    return np.asarray(values, float) @ (1 + np.arange(len(values)) * 0.618034 % 1)


if __name__ == "__main__":
    stored = json.loads(GOLDEN.read_text()) if GOLDEN.exists() else {}
    stored |= {name: digest(*play) for name, play in plays().items() if name not in stored}
    lines = (f"{json.dumps(name)}: {json.dumps(sums)}" for name, sums in stored.items())
    GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
