"""`GridWar/Escape-v0` as a native vector env."""

from copy import deepcopy
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from baselines.delegation import next_seed, seeds_for_policies
from baselines.hunt.enemy_batch import enemies_of
from baselines.hunt.escape import EscapeEnv
from gym_gridwar.compiled.batch import Report, step_limit
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.vector import NativeVectorEnv, autoreset_mode_of
from gym_gridwar.hunt.game import HuntGame
from gym_gridwar.hunt.vehicle_game import VehicleSide
from gym_gridwar.mission.inspection import ManyVehicles
from gym_gridwar.policies.registry import make
from gym_gridwar.utils.settings import with_fixed_options

_SYNC_OPTIONS = {"autoreset_mode": autoreset_mode_of, "copy": bool}


def vector_env(num_envs: int = 1, **options: Any) -> VectorEnv[Any, Any, Any]:
    """Native, unless the enemies' policy has a memory: that is given an env of its own to read."""
    if "disable_env_checker" not in options and not make(options.get("enemy", "random")).has_memory:
        return EscapeVectorEnv(num_envs, **options)
    own = {key: read(options.pop(key)) for key, read in _SYNC_OPTIONS.items() if key in options}
    return gym.make_vec("GridWar/Escape-v0", num_envs, "sync", own, **options)


@with_fixed_options(HuntGame, NativeVectorEnv)
class EscapeVectorEnv(ManyVehicles[VehicleSide], NativeVectorEnv[VehicleSide]):
    """A batch of escapes. See docs/escape.md.

    Args:
        enemy: Their policy: anything that `baselines.make` takes, and that has no memory.
        max_episode_steps: An outside limit, which truncates.
        max_cycles: The same, by the hunt's name for it.
    """

    def __init__(
        self,
        num_envs: int = 1,
        enemy: object = "online-ea",
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        max_cycles: int | None = None,
        num_threads: int = 1,
        render_mode: str | None = None,
        copy: bool = True,
        **options: Any,
    ) -> None:
        first = EscapeEnv(enemy, render_mode=render_mode, **options)
        rest = autoreset_mode, max_episode_steps, num_threads, render_mode, copy
        super().__init__(VehicleSide(first.hunt.game), num_envs, *rest)
        self._play_like(first, max_cycles)

    def _play_like(self, first: EscapeEnv, max_cycles: int | None) -> None:
        self._singles = [first]
        self._outside_limit, self.max_cycles = self._step_limit, max_cycles
        crews = first.game._crews
        self._enemies = enemies_of(crews[0][0], self.num_envs) if crews else None
        self._generators: list[np.random.Generator] = []  # Each seeds its enemies' episodes.

    @property
    def max_cycles(self) -> int | None:
        return self._singles[0].max_cycles  # type: ignore[no-any-return]

    @max_cycles.setter
    def max_cycles(self, limit: int | None) -> None:
        self._step_limit = min(step_limit("max_cycles", limit), self._outside_limit)
        for single in self._singles:
            single.max_cycles = limit

    def _draw_streams(self, generator: np.random.Generator) -> None:
        super()._draw_streams(generator)
        seeds = generator.integers(2**63, size=self.num_envs).tolist()
        self._generators = [*map(seeds_for_policies, seeds)]

    def _seed_slot(self, index: int, seed: int) -> None:
        super()._seed_slot(index, own := int(np.random.default_rng(seed).integers(2**63)))
        self._generators[index] = seeds_for_policies(own)

    def _restart(self, chosen: Array, rows: Array, report: Report, final: Any) -> None:
        super()._restart(chosen, rows, report, final)
        self._begin_enemies(chosen)

    def _run_step(self, arguments: tuple[Any, ...]) -> None:
        running, actions = self.headers["running"].copy(), arguments[2]
        if self._enemies and len(games := running.nonzero()[0]):
            orders = self._enemies.orders(games, self._enemies_see(games))
            largest = int(orders.view(np.uint64).argmax())  # A negative one is larger still.
            self.game.hunt.checked_action(1 + largest % orders.shape[1], orders.flat[largest])
            actions[games, 1:] = orders
        super()._run_step(arguments)
        self._latest_actions = actions  # Of all agents, for an evaluation's record.
        if self._restarts:
            self._begin_enemies(~running)

    def _enemies_see(self, games: Array) -> Array:
        hunt = self.game.hunt
        seen = np.zeros((len(games), len(hunt.agents) - 1, hunt.layouts[-1].size), np.float32)
        hunt.observe_enemies(self._setup, self.headers, games, seen)
        return seen

    def _begin_enemies(self, chosen: Array) -> None:
        if self._enemies and len(games := chosen.nonzero()[0]):
            seeds = [next_seed(self._generators[game]) for game in games.tolist()]
            self._enemies.begin(games, seeds)

    def get_state(self) -> dict[str, Any]:
        """Everything that the envs' future depends on, with the enemies' chance."""
        state, games = super().get_state(), range(self.num_envs)
        memories = [self._enemies and self._enemies.memory(game) for game in games]
        seeds = [generator.bit_generator.state for generator in self._generators]
        own = {"names": self._singles[0].game._names(), "memories": memories, "seeds": seeds}
        return state | {"enemies": own}

    def set_state(self, state: dict[str, Any]) -> None:
        """Go back to a state of these envs, or of ones made with the same options."""
        own = state.get("enemies") if isinstance(state, dict) else None
        if not isinstance(own, dict) or own.get("names") != self._singles[0].game._names():
            raise ValueError("state: use one from get_state(), of a vector env with the same enemy")
        super().set_state(state)
        self._generators = self._generators or [*map(seeds_for_policies, range(self.num_envs))]
        for game, each in enumerate(zip(own["memories"], own["seeds"], strict=True)):
            self.set_memory(game, *each)

    def set_memory(self, game: int, memory: Any, seeds: Any) -> None:
        self._generators[game].bit_generator.state = seeds
        if self._enemies:
            self._enemies.recall(game, memory)

    # `make_vec` once gave a `SyncVectorEnv` for this id, so programs may use these four.

    @property
    def envs(self) -> list[EscapeEnv]:
        """A single env in the present state of each. Playing one changes nothing here."""
        first = self._singles[0]
        self._singles += [deepcopy(first) for _ in range(self.num_envs - len(self._singles))]
        for game, single in enumerate(self._singles):
            single.render_mode, single.world_weights = self.render_mode, self.world_weights
            if self._started:
                single.set_state(self._state_of(game))
        return self._singles

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call or read `name` on each single env. It is as slow as those are."""
        found = [getattr(single, name) for single in self.envs]
        results = tuple(each(*args, **kwargs) if callable(each) else each for each in found)
        for game, single in enumerate(self._singles if self._started else ()):
            own = (state := single.get_state())["policies"]
            self.game.restore(self.slots[game : game + 1], state)
            self.set_memory(game, next(iter(own["memories"]), None), own["seeds"])
        self._setup = self.game.setup
        return results

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """One value for all, or a list with one for each. A setting must be the same for all."""
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if name in ("render_mode", "max_cycles", "np_random", "world_weights"):
            if not all(np.array_equal(value, each[0]) for value in each):
                raise ValueError(f"{name}: these envs share it; use vectorization_mode='sync'")
            setattr(self, name, each[0])
        else:
            for single, value in zip(self.envs, each, strict=True):
                single.set_wrapper_attr(name, value)

    def _state_of(self, game: int) -> dict[str, Any]:
        names, enemies = self._singles[0].game._names(), self.game.hunt.agents[1:]
        own = {
            "names": names,
            "memories": [self._enemies and self._enemies.memory(game)] * len(names),
            "seen": dict(zip(enemies, self._enemies_see(np.array([game]))[0], strict=True)),
            "seeds": self._generators[game].bit_generator.state,
        }
        return self.game.save(self.slots[game : game + 1]) | {"policies": own}
