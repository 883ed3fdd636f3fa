"""Opens the states that version 0.1.0 saved against `ppo-duel`, which then observed "waves"."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gym_gridwar.compiled.jit import gil_kernel
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.game import is_intact, state_checksum
from gym_gridwar.tanks.aids import forecasts
from gym_gridwar.tanks.aids.wave_tracker import WAVE_TRACKER
from gym_gridwar.tanks.state import tank_at

_REPLACED = "ppo-duel"


def upgrade_state(state: Any, slots: Array, names: Sequence[str]) -> Any:
    """Give each tank the room that it has in `slots`. Return any other state unchanged."""
    if not (_REPLACED in names and isinstance(state, Mapping) and is_intact(state)):
        return state
    if (old := _old_slots(state["slots"], slots.dtype)) is None:
        return state
    new = np.zeros(len(old), slots.dtype)
    for name in old.dtype.names or ():
        new[name][tuple(map(slice, old[name].shape))] = old[name]
    for name in ("memory_at", "memory_words"):
        new["tanks"][name] = slots["tanks"][name][0]
    # The new network has no use for the old one's statistics, and begins its own.
    is_replaced = np.take(names, new["tanks"]["player"], mode="clip") == _REPLACED
    new["memory"][is_replaced] = 0
    _begin_forecasts(new["arena"], *np.nonzero(is_replaced))
    data = new.view(np.uint8).tobytes()
    return {**state, "slots": data, "checksum": state_checksum(data, state.get("weights", b""))}


def _old_slots(saved: bytes, dtype: np.dtype[Any]) -> Array | None:
    """Return the saved slots, if each tank in them has the room of a wave tracker."""
    words = WAVE_TRACKER.itemsize // 4
    memory = np.dtype((np.int32, (dtype["memory"].shape[0], words)))
    parts = [(name, memory if name == "memory" else dtype[name]) for name in dtype.names or ()]
    if dtype["memory"].shape[1] <= words or len(saved) % np.dtype(parts).itemsize:
        return None
    old = np.frombuffer(saved, parts)
    return old if (old["tanks"]["memory_words"] == words).all() else None


@gil_kernel
def _begin_forecasts(arenas: Array, envs: Array, seats: Array) -> None:
    for row in range(len(envs)):
        forecasts.begin_round(tank_at(arenas[envs[row]], seats[row]))
