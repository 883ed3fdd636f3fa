"""Stable-Baselines3's `VecEnv` over the native vector envs."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.base import FLOAT32
from gym_gridwar.envs.learners import Learners
from gym_gridwar.envs.multi_vector import MultiVectorEnv
from gym_gridwar.envs.vector import NativeVectorEnv
from gym_gridwar.registration import BATCHES, make_batch
from gym_gridwar.utils.checks import check_int, short_repr
from gym_gridwar.utils.settings import refuse_slip


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    policies: Mapping[str, Any] | None = None,
    **options: Any,
) -> "GridWarVecEnv":
    """SB3's `VecEnv` over a native vector env or a batch. See `GridWarVecEnv`.

    Args:
        env_id: Any GridWar id but that of Enemies.
        n_envs: How many games there are.
        seed: For the first reset.
        policies: For a multi-agent id: a dict from an agent or a team to anything that
            `baselines.make` takes. Those agents are left out.
        **options: The id's own, which `MissionVectorEnv`, `DuelVectorEnv`, `MeleeVectorEnv`,
            `EscapeVectorEnv`, `HuntVectorEnv` and `BattleVectorEnv` list.
    """
    options = {"autoreset_mode": AutoresetMode.SAME_STEP, **options}
    name = env_id.rpartition(":")[2]
    if name in BATCHES:
        envs = make_batch(name, n_envs, **options)
    elif name in gym.registry and gym.spec(name).vector_entry_point:
        envs = gym.make_vec(name, n_envs, "vector_entry_point", **options)
    else:
        native = [
            key
            for key, spec in gym.registry.items()
            if spec.namespace == "GridWar" and spec.vector_entry_point
        ]
        raise ValueError(
            f"env_id: found {short_repr(env_id)}; use one of {', '.join([*native, *BATCHES])}. "
            "For the enemies, give GridWar/Hunt-v0 the vehicle in policies="
        )
    adapter = GridWarVecEnv(envs, policies)
    if seed is not None:
        adapter.seed(check_int("seed", seed, 0))
    return adapter


class GridWarVecEnv(VecEnv):  # type: ignore[misc]
    """SB3's `VecEnv`. Each agent of each game is one env, so all share one model.

    Infos are empty but at an episode's end, where they also hold what SB3's `Monitor` would add.

    Args:
        envs: A native vector env or a batch, made with `autoreset_mode="same_step"`.
        policies: For a multi-agent id: a dict from an agent or a team to anything that
            `baselines.make` takes. Those agents are left out.
    """

    def __init__(self, envs: Any, policies: Mapping[str, Any] | None = None) -> None:
        if not isinstance(envs, NativeVectorEnv):
            raise ValueError(f"envs: found {short_repr(envs)}; use a native GridWar vector env")
        if envs.autoreset_mode is not AutoresetMode.SAME_STEP:
            raise ValueError("envs: SB3 needs them made with autoreset_mode='same_step'")
        if not envs._copies:
            raise ValueError("envs: SB3 keeps each observation for a step, so it needs copy=True")
        if policies and not isinstance(envs, MultiVectorEnv):
            raise ValueError("policies: these envs have only one agent")
        self.envs = envs
        self._team = Learners(envs, policies or {}) if isinstance(envs, MultiVectorEnv) else None
        self._seats = self._team.seats if self._team else [0]
        spaces = (
            self._team.spaces
            if self._team
            else (envs.single_observation_space, envs.single_action_space)
        )
        super().__init__(envs.num_envs * len(self._seats), *spaces)
        self.metadata = envs.metadata
        self._returns, self._steps, self._began_at = np.zeros(self.num_envs), 0, [0] * self.num_envs
        self._began = time.time()

    def reset(self) -> Array:
        # Games take the seeds of the first envs, and the options of their first agent.
        seeds, options = self._seeds[: self.envs.num_envs], self._options[:: len(self._seats)]
        observations, infos = self.envs.reset(seed=seeds, options=options[0])
        if any(own is not options[0] and own != options[0] for own in options):
            for game, own in enumerate(options):
                mask = {"reset_mask": np.arange(len(options)) == game}
                observations, _ = self.envs.reset(seed=seeds, options=own | mask)
            infos = {}
        if self._team:
            self._team.reset(seeds[0])
        self.reset_infos = self._infos_of(infos, np.arange(self.envs.num_envs))
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._began_at = 0, [self._steps] * self.num_envs
        return self._own(observations)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        observations, rewards, terminated, _, told = (self._team or self.envs).step(self._actions)
        rewards = self._by_env(rewards)
        self._returns += rewards
        self._steps += 1
        infos: list[dict[str, Any]] = [{} for _ in self._began_at]
        if (over := told.get("_final_obs")) is None:
            dones = np.zeros(self.num_envs, np.bool_)
        else:
            dones = over.repeat(len(self._seats)) if self._team else over
            self._note_endings(infos, dones.nonzero()[0], told, self._by_env(terminated))
        return self._own(observations), rewards.astype(FLOAT32), dones, infos

    def _note_endings(
        self, infos: list[dict[str, Any]], ends: Array, told: dict[str, Any], terminated: Array
    ) -> None:
        (games,) = told["_final_obs"].nonzero()
        finals = told["final_obs"][games]
        if self._team:
            finals = self._own(np.stack(finals), remember=False)
        seconds, steps, began_at = round(time.time() - self._began, 6), self._steps, self._began_at
        columns = ends.tolist(), self._returns[ends].tolist(), terminated[ends].tolist(), finals
        each = zip(*columns, self._infos_of(told["final_info"], games), strict=True)
        for index, paid, is_terminal, final, info in each:
            info["episode"] = {"r": paid, "l": steps - began_at[index], "t": seconds}
            info["TimeLimit.truncated"], info["terminal_observation"] = not is_terminal, final
            infos[index], began_at[index] = info, steps
        self._returns[ends] = 0

    def _by_env(self, column: Array) -> Array:
        return column[:, self._seats].ravel() if self._team else column

    def _own(self, observations: Array, remember: bool = True) -> Array:
        return self._team.own_observations(observations, remember) if self._team else observations

    def _infos_of(self, infos: dict[str, Any], games: Array) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [{} for _ in range(len(games) * len(self._seats))]
        for key in (key for key in infos if not key.startswith("_")):
            column = infos[key][games]
            if self._team:
                column = (
                    self._by_env(column) if column.ndim > 1 else column.repeat(len(self._seats))
                )
            for row, value in zip(rows, column.tolist()):  # noqa: B905
                row[key] = value
        return rows

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[Array | None]:
        return self.envs.render()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "action_masks" and self._seats != [0]:
            raise AttributeError("only the vehicle has action_masks")
        return [getattr(self.envs, attr_name)] * len([*self._get_indices(indices)])

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._check_all(indices, "set_attr")
        if attr_name in ("policies", "autoreset_mode"):
            raise AttributeError(f"{attr_name} is fixed when the envs are made; make others")
        refuse_slip(self.envs, attr_name)
        setattr(self.envs, attr_name, value)
        if self._team and attr_name == "np_random":
            self._team.reset(int(value.integers(2**63)))

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """It is called once, on the batch. Masks are dealt out; any other result is repeated."""
        if method_name == "action_masks":
            return [*self.get_attr(method_name, 0)[0]()[[*self._get_indices(indices)]]]
        self._check_all(indices, "env_method")
        return [getattr(self.envs, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor] * len([*self._get_indices(indices)])

    def _check_all(self, indices: VecEnvIndices, call: str) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError(f"{call}: these envs are one object, so it cannot reach only some")
