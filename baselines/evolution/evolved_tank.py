"""The base classes of genome and program tanks, which are compiled functions of an observation."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Annotated, Any

import gymnasium as gym
import numpy as np

from gym_gridwar.compiled.hints import unsigned
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.policies.policy import Env, Policy
from gym_gridwar.policies.signature import spaces_of
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.agent.controls import CONTROLS, give_orders
from gym_gridwar.tanks.agent.sensors import SENSOR_SIZE, SENSORS
from gym_gridwar.tanks.agent.views import CONTACT_SIZE
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.programs.orders import DONE
from gym_gridwar.tanks.robot import Robot
from gym_gridwar.tanks.state import Event, Tank
from gym_gridwar.utils.checks import check_int, to_array

_SEEDS = 2**63
_LARGEST_OBSERVATION = SENSOR_SIZE + (constants.MAX_TANKS - 1) * CONTACT_SIZE
Observation = Annotated[Array, (np.float32, _LARGEST_OBSERVATION)]
Action = Annotated[Array, (np.float32, len(CONTROLS))]


class EvolvedTank(Policy):
    """Plays through an env. A subclass's `as_robot` plays the same way inside the engine."""

    env_options = {"actions": "continuous", "lock_radar": False, "frame_skip": 1}  # noqa: RUF012
    _kind = "genome"

    def __init__(self, name: str) -> None:
        self.name = name
        self._generator = np.random.default_rng()
        self._size = 0  # The length of an observation, or 0 until the first round begins.

    @abstractmethod
    def _reset_state(self, seed: int, size: tuple[int, int], contacts: int) -> None: ...

    @abstractmethod
    def _decide(self, obs: Array, action: Array) -> None: ...

    def check_env(self, env: Env) -> None:
        # A radar lock or a frame skip is allowed, although the tank then plays less well.
        layout: Any = getattr(env.unwrapped, "observation_layout", {})
        if list(layout)[: len(SENSORS)] != list(SENSORS):
            raise ValueError(
                f"a {self._kind} tank plays the tank game; use an env such as GridWar/Duel-v1"
            )
        if not isinstance(spaces_of(env)[1], gym.spaces.Box):
            raise ValueError(f"a {self._kind} tank needs an env with actions='continuous'")

    def reset(self, env: Env, seed: int | None = None) -> None:
        self.check_env(env)
        game: Any = env.unwrapped
        if seed is not None:
            self._generator = np.random.default_rng(seed := check_int("seed", seed, 0))
        self._begin(seed, game.field_size, game.observation_layout.shapes.get("contacts", [0])[0])

    def _begin(self, seed: int | None, size: tuple[int, int], contacts: int) -> None:
        seed = int(self._generator.integers(_SEEDS) if seed is None else seed) % _SEEDS
        contacts = check_int("the env's contacts", contacts, 0, constants.MAX_TANKS - 1)
        self._reset_state(seed, size, contacts)
        self._size = SENSOR_SIZE + contacts * CONTACT_SIZE

    def act(self, observation: Array) -> Array:
        if not self._size:
            self._begin(None, Field.size, 0)
        obs = to_array(observation).astype(np.float32)
        if obs.ndim != 1 or len(obs) < self._size:
            raise ValueError(
                f"observation: found shape {obs.shape}; "
                f"a {self._kind} tank takes one observation, of at least {self._size} values"
            )
        action = np.empty(len(CONTROLS), np.float32)
        self._decide(obs, action)
        return action


class EvolvedRobot(Robot):
    """Plays inside the engine, with the same observations and orders but no Python."""

    def __init__(self, name: str, main: Callable[..., int], memory: type, individual: Any) -> None:
        events = constants.ROUTINES[constants.SCAN : constants.WIN]
        handlers = {f"on_{event}": _sense for event in events}
        super().__init__(name, main, memory=memory, advanced=True, **handlers)
        self.program_setting, self.initial_memory = individual.loadout()


def _sense(me: Tank, memory: Any, event: Event, step: int) -> int:
    sensors.note_event(me, event, not sensors.has_scanned(me))
    return DONE


@inline
def begin_round(me: Tank) -> int:
    """Clear the sensors, and return the seed that an env would give to a policy in this seat."""
    sensors.reset_senses(me)
    return int(me.stream.counter >> unsigned(32))


@inline
def apply_action(me: Tank, action: Array) -> None:
    give_orders(me, action, False)
    sensors.clear_step_events(me)
