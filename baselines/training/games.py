"""Each game as the trainer sees it: a row for each learner, and a held-out twin."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from baselines.learned.network import choices_in
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.learners import Learners
from gym_gridwar.hunt.sensors import PRESENT_AT
from gym_gridwar.mission.maps.pool import random_worlds
from gym_gridwar.policies.signature import signature_of
from gym_gridwar.registration import make_batch

_IDS = {
    "mission": "GridWar/Mission-v0",
    "escape": "GridWar/Escape-v0",
    "duel": "GridWar/Duel-v1",
    "melee": "GridWar/Melee-v1",
}
TANK_GAMES = ("duel", "melee")
POOL_OPTIONS = ("size", "split", "maps", "difficulty")
_VALIDATION_MAPS = 120


class Step(NamedTuple):
    """An episode's last observation comes with its flag. The next step only restarts it."""

    observations: Array
    rewards: Array
    terminated: Array
    dones: Array
    successes: Array
    infos: dict[str, Any]


class LearnerEnvs:
    """`count` games with one learner in each."""

    seats = 1

    def __init__(self, envs: Any) -> None:
        self.envs = self._driver = envs
        self._describe(envs, 0)

    def _describe(self, envs: Any, agent: int) -> None:
        _, actions, layout, self.options = signature_of(envs, agent)
        assert layout is not None
        self.layout, self.choices = layout, choices_in(actions)
        self.action_shape: tuple[int, ...] = actions.shape
        self.rows: int = envs.num_envs * self.seats

    def reset(self, seed: int) -> Array:
        return np.asarray(self.envs.reset(seed=seed)[0])

    def step(self, actions: Array) -> Step:
        obs, rewards, terminated, truncated, infos = self.envs.step(
            actions.reshape(-1, *self.action_shape)
        )
        return Step(obs, rewards, terminated, terminated | truncated, infos["is_success"], infos)

    def present(self, observations: Array) -> Array:
        """The rows that have someone in them."""
        return np.ones(len(observations), np.bool_)

    def get_state(self) -> Any:
        """None for Gymnasium's own batch, which Escape is for an enemy with a memory."""
        return self._driver.get_state() if hasattr(self._driver, "get_state") else None

    def set_state(self, state: Any) -> None:
        self._driver.set_state(state)


class _EnemyEnvs(LearnerEnvs):
    """All enemies of all hunts share the net."""

    def __init__(self, count: int, vehicle: object = "replan", **options: Any) -> None:
        self.envs = make_batch("GridWar/Hunt-v0", count, **options)
        if (seats := len(self.envs.possible_agents) - 1) == 0:
            raise ValueError("world: there is no enemy in it, so there is nobody to train")
        self.seats, self._driver = seats, Learners(self.envs, {"vehicle": vehicle})
        self._describe(self.envs, 1)

    def reset(self, seed: int) -> Array:
        observations = super().reset(seed)
        self._driver.reset(seed)
        return self._own(observations)

    def step(self, actions: Array) -> Step:
        obs, rewards, terminated, truncated, infos = self._driver.step(actions.ravel())
        columns = rewards, terminated, terminated | truncated, infos["is_success"]
        rewards, terminated, dones, successes = (column[:, 1:].ravel() for column in columns)
        return Step(self._own(obs), rewards, terminated, dones, successes, infos)

    def present(self, observations: Array) -> Array:
        return observations[:, PRESENT_AT] > 0

    def _own(self, observations: Array) -> Array:
        return np.asarray(self._driver.own_observations(observations, remember=True))


def make_envs(
    game: str, count: int, given: Mapping[str, Any], validation: bool = False
) -> LearnerEnvs:
    """Unless a `world` is given, a vehicle's worlds are generated, and held out by their split."""
    options = dict(given)
    for key in sorted(options.keys() & {"autoreset_mode", "num_envs", "vectorization_mode"}):
        raise ValueError(f"env: the trainer sets {key} itself; leave it out")
    if game not in TANK_GAMES and "world" not in options:
        pool = {key: options.pop(key) for key in POOL_OPTIONS if key in options}
        if validation:
            pool |= {"split": "validation", "maps": min(pool.get("maps", np.inf), _VALIDATION_MAPS)}
            options.pop("world_weights", None)
        options["world"] = random_worlds(**pool)
    try:
        if game == "enemies":
            return _EnemyEnvs(count, **options)
        return LearnerEnvs(gym.make_vec(_IDS[game], count, **options))
    except TypeError as error:
        if "keyword argument" not in str(error):
            raise
        raise ValueError(f"env: {game} {str(error).partition('() ')[2]}") from None
