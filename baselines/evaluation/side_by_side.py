"""Many episodes in one batch, where that gives exactly what `rollout` gives one by one."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from baselines.hunt.escape import EscapeEnv
from baselines.hunt.escape_batch import EscapeVectorEnv
from baselines.hunt.online_ea import Exhaustive, OnlineEA
from baselines.policy import RandomPolicy
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.hunt.vehicle_game import VehicleSide
from gym_gridwar.mission.env import MissionEnv, MissionVectorEnv, RandomMissionEnv
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.user_errors import call_policy
from gym_gridwar.tanks.env import DuelEnv, MeleeEnv, MeleeVectorEnv

_MAX_EPISODES = 1024
_MAX_SHARED_EPISODES = 64  # Under an executor, so that all workers get some.
_MAX_VALUES = 2**24  # Of one step's observations.
_EXACT_ENEMIES = OnlineEA, Exhaustive, RandomPolicy


def batch_size(policy: Policy, env: Any, is_shared: bool) -> int:
    """How many episodes to play at once. It is 1 if they need `rollout`."""
    if policy._for_many_episodes() is None or not _has_twin(env):
        return 1
    most = _MAX_SHARED_EPISODES if is_shared else _MAX_EPISODES
    return max(1, min(most, _MAX_VALUES // env.observation_layout.size))


def _has_twin(env: Any) -> bool:
    """A wrapper, a subclass or a patch may do anything. A network rounds by its batch's size."""
    if getattr(env, "render_mode", None) == "human" or not {"reset", "step"}.isdisjoint(vars(env)):
        return False
    if type(env) is EscapeEnv:
        return all(type(crew[0].policy) in _EXACT_ENEMIES for crew in env.game._crews)
    if type(env) in (DuelEnv, MeleeEnv):
        return not (env._policy_seats or env.game.uses_robocode)
    return type(env) in (MissionEnv, RandomMissionEnv)


def _twin(env: Any, count: int) -> NativeVectorEnv[Any]:
    if isinstance(env, EscapeEnv):
        envs = EscapeVectorEnv._for_one_episode(VehicleSide(env.hunt.game), count)
        envs._play_like(env, env.max_cycles)
        return envs
    kind = MeleeVectorEnv if isinstance(env, MeleeEnv) else MissionVectorEnv
    return kind._for_one_episode(env.game, count)


class SideBySide:
    """An episode for each of `seeds`, as in the single `env`. Iterate over it to play them."""

    def __init__(
        self, policy: Policy, env: Any, seeds: Sequence[int], options: dict[str, Any] | None = None
    ) -> None:
        self.policy, self.seeds, self.envs = policy, seeds, _twin(env, len(seeds))
        self.infos: dict[str, Array] = {}  # The latest of each episode.
        policy.check_env(env)
        call_policy(policy.reset, env, seed=seeds[0])
        self._first = self.envs.reset(seed=seeds, options=options)[0]

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        """Yield the episodes that have made a step, and their rewards."""
        act: Any = self.policy._for_many_episodes()
        observations = self._first
        going, rows = np.arange(len(self.seeds)), np.zeros(len(self.seeds), np.intp)
        while len(going):
            chosen = np.asarray(call_policy(act, observations[going]))
            if chosen.shape[:1] != going.shape:
                raise ValueError(
                    f"{self.policy.name}: act_batch gave shape {chosen.shape} "
                    f"for {len(going)} observations; give an action for each"
                )
            rows[:] = 0  # An env at rest needs a valid action too, and ignores it.
            rows[going] = np.arange(len(going))
            observations, rewards, ended, cut, self.infos = self.envs.step(chosen[rows])
            yield going, rewards[going]
            self.policy._keep_episodes(kept := ~(ended | cut)[going])
            going = going[kept]
