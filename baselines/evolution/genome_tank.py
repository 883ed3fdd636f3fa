"""A genome as a policy."""

import functools
from collections.abc import Callable

import numpy as np

from baselines.evolution.evolved_tank import EvolvedTank
from baselines.evolution.genome import Genome
from baselines.evolution.genome_robot import robot_of
from baselines.evolution.genomes import user_actions
from baselines.evolution.genomes.behaviours import decide, reset_state
from baselines.evolution.genomes.state import GENOME_STATE
from gym_gridwar.compiled.jit import gil_kernel, hooked_kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.policy import Policy


class GenomeTank(EvolvedTank):
    """Plays a `genome`, under a `name` that is by default the genome's text.

    As an opponent or in a battle it runs compiled. Of an env it reads only the observation's layout
    and the field's size.
    """

    _hooks: user_actions.Hooks | None = (
        None  # Its added actions, whose `Added` lies behind its mind.
    )

    def __init__(self, genome: str, *, name: str | None = None) -> None:
        self.genome = self.settings = Genome(genome)
        super().__init__(name or str(self.genome))
        self._minds = np.zeros(GENOME_STATE.itemsize, np.uint8)  # Bytes, which survive pickling.

    def _reset_state(self, seed: int, size: tuple[int, int], contacts: int) -> None:
        genome = Genome(self.genome)
        self._hooks = None if genome._added is None else genome._added._hooks
        self._minds = np.zeros(
            GENOME_STATE.itemsize + user_actions.USER_STATE.itemsize * bool(self._hooks), np.uint8
        )
        states = self._minds[: GENOME_STATE.itemsize].view(GENOME_STATE)
        states["genes"] = genome.genes
        _reset_state(states, seed, *size, contacts)

    def _decide(self, obs: Array, action: Array) -> None:
        kernel = _decide if self._hooks is None else _decide_with(self._hooks)
        kernel(self._minds[: GENOME_STATE.itemsize].view(GENOME_STATE), obs, action)

    def as_robot(self) -> Policy:
        is_plain = type(self) is GenomeTank and self.env_options == GenomeTank.env_options
        return robot_of(Genome(self.genome), self.name) if is_plain else self

    def identity_for_resume(self) -> str:
        actions = Genome(self.genome)._added
        return super().identity_for_resume() + (
            "" if actions is None else f" with {actions.identity_for_resume()}"
        )

    def __repr__(self) -> str:
        return f"GenomeTank({str(self.genome)!r})"


@gil_kernel
def _reset_state(states: Array, seed: int, width: int, height: int, contacts: int) -> None:
    reset_state(states[0], seed, width, height, contacts)


@gil_kernel
def _decide(states: Array, obs: Array, action: Array) -> None:
    decide(states[0], obs, action)


@functools.cache
def _decide_with(hooks: user_actions.Hooks) -> Callable[[Array, Array, Array], None]:
    decide = user_actions.decide_with(hooks)
    return hooked_kernel(lambda states, obs, action: decide(states[0], obs, action))
