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
from gym_gridwar.envs.learner_batch import LearnerBatch
from gym_gridwar.envs.multi_agent import MultiVectorEnv
from gym_gridwar.envs.options import check_attribute_name
from gym_gridwar.envs.wrapped import check_reset, check_scalar_rewards, native_env_of
from gym_gridwar.policies.signature import wrappers_of
from gym_gridwar.registration import BATCHES, make_batch
from gym_gridwar.utils.checks import check_int, short_repr

_STATELESS_RESETS = gym.vector.VectorWrapper.reset, gym.vector.VectorObservationWrapper.reset


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    policies: Mapping[str, Any] | None = None,
    **options: Any,
) -> "GridWarVecEnv":
    """Return an SB3 `VecEnv` over a native vector env or a batch. See `GridWarVecEnv`.

    Args:
        env_id: Any GridWar id except that of Enemies.
        n_envs: The number of games.
        seed: The seed of the first reset.
        policies: For a multi-agent id: a dict from an agent or a team to anything that
            `baselines.make` takes. Those agents are left out.
        **options: The id's options, which `MissionVectorEnv`, `DuelVectorEnv`, `MeleeVectorEnv`,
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

    Infos are empty except at the end of an episode, where they also hold what SB3's `Monitor` adds.

    Args:
        envs: A native vector env or a batch, with or without vector wrappers. It is fastest if it
            was made with `autoreset_mode="same_step"`, which a multi-agent batch needs.
        policies: For a multi-agent id: a dict from an agent or a team to anything that
            `baselines.make` takes. Those agents are left out.
    """

    def __init__(self, envs: Any, policies: Mapping[str, Any] | None = None) -> None:
        self.envs, native = envs, native_env_of("envs", envs)
        mode, is_multi_agent = native.autoreset_mode, isinstance(native, MultiVectorEnv)
        self._is_next_step = mode is AutoresetMode.NEXT_STEP and not is_multi_agent
        if not (self._is_next_step or mode is AutoresetMode.SAME_STEP):
            raise ValueError("envs: SB3 needs them made with autoreset_mode='same_step'")
        if native.reuses_arrays:
            raise ValueError("envs: SB3 keeps each observation for a step, so it needs copy=True")
        if envs is native and hasattr(native, "reward_space"):
            check_scalar_rewards("SB3", native.reward_space.shape, ())
        # A wrapper with a `reset` of its own might clear the state of every env in a partial reset.
        self._resets_early = all(type(w).reset in _STATELESS_RESETS for w in wrappers_of(envs))
        self._learners: LearnerBatch | None = None
        self._seats = [0]
        spaces = envs.single_observation_space, envs.single_action_space
        if is_multi_agent:
            self._learners = LearnerBatch(envs, policies or {})
            self._seats, spaces = self._learners.seats, self._learners.spaces
        elif policies:
            raise ValueError("policies: these envs have only one agent")
        super().__init__(envs.num_envs * len(self._seats), *spaces)
        self.metadata = envs.metadata
        # A model saves its last observations and dones, whose dtypes then carry these envs' label.
        self._obs_dtype: np.dtype[Any] = self.observation_space.dtype or FLOAT32
        self._done_dtype = np.dtype(np.bool_, metadata=dict(self._obs_dtype.metadata or {}))
        self._returns = np.zeros(self.num_envs)
        self._steps = 0
        self._start_steps = [0] * self.num_envs  # The step at which each env's episode began.
        self._start_time = time.time()

    def reset(self) -> Array:
        # SB3's seeds count up from the first. Games take the options of their first agent.
        seed, options = self._seeds[0], self._options[:: len(self._seats)]
        observations, infos = self.envs.reset(seed=seed, options=options[0])
        check_reset(self.envs, observations, infos)
        if any(entry is not options[0] and entry != options[0] for entry in options):
            for game, game_options in enumerate(options):
                mask = {"reset_mask": np.arange(len(options)) == game}
                observations, _ = self.envs.reset(seed=seed, options=game_options | mask)
            infos = {}
        if self._learners:
            observations = self._learners.begin(observations, seed)
        self.reset_infos = self._info_list(infos, np.arange(self.envs.num_envs))
        self._reset_seeds()
        self._reset_options()
        self._returns[:], self._start_steps = 0, [self._steps] * self.num_envs
        return self._labelled(observations)

    def _labelled(self, observations: Array) -> Array:
        return observations.astype(self._obs_dtype, copy=False).view(self._obs_dtype)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        envs = self._learners or self.envs
        observations, rewards, terminated, truncated, batch_infos = envs.step(self._actions)
        if rewards.shape != terminated.shape:
            check_scalar_rewards("SB3", rewards.shape, terminated.shape)
        if self._is_next_step and (ended := terminated | truncated).any():
            batch_infos = {
                "final_obs": observations,
                "_final_obs": ended,
                "final_info": batch_infos,
            }
            if self._resets_early:
                first_obs, _ = self.envs.reset(options={"reset_mask": ended})
                observations = observations.copy()
                observations[ended] = first_obs[ended]
        rewards = self._by_env(rewards)
        self._returns += rewards
        self._steps += 1
        infos: list[dict[str, Any]] = [{} for _ in self._start_steps]
        if (finished := batch_infos.get("_final_obs")) is None:
            dones = np.zeros(self.num_envs, self._done_dtype)
        else:
            dones = finished.repeat(len(self._seats)) if self._learners else finished
            dones = dones.view(self._done_dtype)
            self._add_final_infos(infos, dones.nonzero()[0], batch_infos, self._by_env(terminated))
        return self._labelled(observations), rewards.astype(FLOAT32), dones, infos

    def _add_final_infos(
        self, infos: list[Any], done: Array, batch_infos: dict[str, Any], terminated: Array
    ) -> None:
        """Fill in the `infos` of the envs whose indices are in `done`."""
        (games,) = batch_infos["_final_obs"].nonzero()
        final_obs = batch_infos["final_obs"][games]
        if self._learners:
            final_obs = self._learners.select(np.stack(final_obs))
        if final_obs[0].shape != self.observation_space.shape:
            raise ValueError(
                "envs: a wrapper changes the observations but not infos['final_obs']; change those "
                "too, or make the envs with autoreset_mode='next_step'"
            )
        final_infos = self._info_list(batch_infos["final_info"], games)
        seconds = round(time.time() - self._start_time, 6)
        steps, start_steps = self._steps, self._start_steps
        # If the next step only resets these envs, it does not count toward their next episodes.
        next_start = steps + (self._is_next_step and not self._resets_early)
        columns = done.tolist(), self._returns[done].tolist(), terminated[done].tolist()
        for env, episode_return, is_terminal, observation, info in zip(
            *columns, final_obs, final_infos, strict=True
        ):
            info["episode"] = {"r": episode_return, "l": steps - start_steps[env], "t": seconds}
            info["TimeLimit.truncated"], info["terminal_observation"] = not is_terminal, observation
            infos[env], start_steps[env] = info, next_start
        self._returns[done] = 0

    def _by_env(self, column: Array) -> Array:
        return column[:, self._seats].ravel() if self._learners else column

    def _info_list(self, infos: dict[str, Any], games: Array) -> list[dict[str, Any]]:
        """Return SB3's list of infos for the agents of `games`, from Gymnasium's dict of arrays."""
        rows: list[dict[str, Any]] = [{} for _ in range(len(games) * len(self._seats))]
        for key in (key for key in infos if key[:1] != "_" and not isinstance(infos[key], dict)):
            column = infos[key][games]
            if self._learners:
                is_shared = column.ndim == 1
                column = column.repeat(len(self._seats)) if is_shared else self._by_env(column)
            for row, value in zip(rows, column.tolist()):  # noqa: B905
                row[key] = value
        return rows

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[Array | None]:
        return self.envs.render()  # type: ignore[no-any-return]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "action_masks" and self._seats != [0]:
            raise AttributeError("only the vehicle has action_masks")
        return [getattr(self._owner_of(attr_name), attr_name)] * len([*self._get_indices(indices)])

    def _owner_of(self, name: str) -> Any:
        """Return the outermost wrapper that has the attribute `name`, or else the native env."""
        return next((w for w in wrappers_of(self.envs) if hasattr(w, name)), self.envs.unwrapped)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._check_all(indices, "set_attr")
        if attr_name in ("policies", "autoreset_mode"):
            raise AttributeError(f"{attr_name} is fixed when the envs are made; make others")
        if (owner := self._owner_of(attr_name)) is self.envs.unwrapped:
            check_attribute_name(owner, attr_name)
        setattr(owner, attr_name, value)
        if self._learners and attr_name == "np_random":
            self._learners.seed(int(value.integers(2**63)))

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call the method once, on the batch. Each env gets its own masks, or the same result."""
        if method_name == "action_masks":
            return [*self.get_attr(method_name, 0)[0]()[[*self._get_indices(indices)]]]
        self._check_all(indices, "env_method")
        return [self.get_attr(method_name, 0)[0](*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [wrapper_class is Monitor] * len([*self._get_indices(indices)])

    def _check_all(self, indices: VecEnvIndices, call: str) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise ValueError(f"{call}: these envs are one object, so the call must include all")
