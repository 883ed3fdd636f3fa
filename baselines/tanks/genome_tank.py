"""A genome as a policy."""

from typing import Any

import gymnasium as gym
import numpy as np

from baselines.tanks.actions.behaviours import decide, wake
from baselines.tanks.actions.mind import MIND
from baselines.tanks.genome import Genome, number_of
from baselines.tanks.genome_robot import GenomeRobot
from gym_gridwar._util.checks import whole_number
from gym_gridwar.compiled.jit import gil_kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.conditions import spaces_of
from gym_gridwar.policies.policy import Env, Policy
from gym_gridwar.tanks.agent.controls import CONTROLS
from gym_gridwar.tanks.agent.sensors import SENSOR_SIZE, SENSORS
from gym_gridwar.tanks.agent.views import CONTACT_SIZE
from gym_gridwar.tanks.constants import MAX_TANKS
from gym_gridwar.tanks.physics.field import Field

_SEEDS = 2**63


class GenomeTank(Policy):
    """Plays a `genome`, under a `name` that is by default the genome's text.

    As an opponent or in a battle it runs compiled. Of an env it reads only the observation's layout
    and the field's size.
    """

    env_options = {"actions": "continuous", "lock_radar": False, "frame_skip": 1}  # noqa: RUF012

    def __init__(self, genome: str, *, name: str | None = None) -> None:
        self.genome = self.settings = Genome(genome)
        self.name = name or str(self.genome)
        self._minds = np.zeros(MIND.itemsize, np.uint8)  # Bytes, which survive pickling.
        self._generator = np.random.default_rng()
        self._size = 0  # Of an observation. 0 until the first round begins.

    def _check_seat(self, env: Env) -> None:
        # It can drive in a caller's env that has a radar lock or a frame skip, if less well.
        layout: Any = getattr(env.unwrapped, "observation_layout", {})
        if list(layout)[: len(SENSORS)] != list(SENSORS):
            raise ValueError(
                "a genome tank plays the tank game; use an env such as GridWar/Duel-v0"
            )
        if not isinstance(spaces_of(env)[1], gym.spaces.Box):
            raise ValueError("a genome tank needs an env with actions='continuous'")

    def reset(self, env: Env, seed: int | None = None) -> None:
        self._check_seat(env)
        game: Any = env.unwrapped
        if seed is not None:
            self._generator = np.random.default_rng(seed := whole_number("seed", seed, 0))
        self._begin(seed, game.field_size, game.observation_layout.shapes.get("contacts", [0])[0])

    def _begin(self, seed: int | None, size: tuple[int, int], contacts: int) -> None:
        seed = int(self._generator.integers(_SEEDS) if seed is None else seed) % _SEEDS
        contacts = whole_number("the env's contacts", contacts, 0, MAX_TANKS - 1)
        _wake(self._minds.view(MIND), number_of(Genome(self.genome)), seed, *size, contacts)
        self._size = SENSOR_SIZE + contacts * CONTACT_SIZE

    def act(self, observation: Array) -> Array:
        if not self._size:
            self._begin(None, Field.size, 0)
        seen = np.array(observation, np.float32)
        if seen.ndim != 1 or len(seen) < self._size:
            raise ValueError(
                f"observation: found shape {seen.shape}; "
                f"a genome tank takes one observation, of at least {self._size} values"
            )
        action = np.empty(len(CONTROLS), np.float32)
        _decide(self._minds.view(MIND), seen, action)
        return action

    def _compiled(self) -> Policy:
        is_plain = type(self) is GenomeTank and self.env_options == GenomeTank.env_options
        return GenomeRobot(Genome(self.genome), self.name) if is_plain else self

    def __repr__(self) -> str:
        return f"GenomeTank({str(self.genome)!r})"


@gil_kernel
def _wake(minds: Array, genome: int, seed: int, width: int, height: int, contacts: int) -> None:
    wake(minds[0], genome, seed, width, height, contacts)


@gil_kernel
def _decide(minds: Array, seen: Array, action: Array) -> None:
    decide(minds[0], seen, action)
