"""A hunt from the vehicle's side: the mission's spaces and infos, and the enemies' orders given."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.batch import batch_kernels
from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array
from gym_gridwar.hunt import episode, sensors
from gym_gridwar.hunt.game import HuntGame
from gym_gridwar.hunt.state import Setup
from gym_gridwar.mission import episode as mission
from gym_gridwar.mission.game import checked_choices
from gym_gridwar.mission.inspection import VehicleGame


@inline
def _advance(setup: Setup, slot: mission.MissionSlot, actions: Array) -> tuple[float, bool, bool]:
    """Kernels are named after their `advance`, so these need their own."""
    return episode.advance(setup, slot, actions)


@inline
def _write_info(setup: Setup, slot: mission.MissionSlot, infos: tuple[Array, ...], at: int) -> None:
    mission.write_info(setup.mission, slot, infos, at)


class VehicleSide(VehicleGame):
    """Its kernels take a row of actions for each env, with the vehicle's first."""

    name, render_fps, reset_options = HuntGame.name, HuntGame.render_fps, HuntGame.reset_options
    info_types = mission.INFO_TYPES
    kernels = batch_kernels(
        episode.begin, _advance, sensors.observe_as_vehicle, _write_info, episode.prefetch_ahead
    )

    def __init__(self, hunt: HuntGame) -> None:
        self.hunt, self.worlds, self.layout = hunt, hunt.worlds, hunt.layouts[0]

    @property
    def setup(self) -> Setup:
        return self.hunt.setup

    @property
    def fingerprint(self) -> str:
        return self.hunt.fingerprint

    @property
    def weights(self) -> Array | None:  # type: ignore[override]
        return self.hunt.weights

    def weigh(self, weights: object) -> None:
        self.hunt.weigh(weights)

    def observation_space(self) -> spaces.Box:
        return self.hunt.box(self.layout.size)

    def action_space(self) -> spaces.Space[Any]:
        return self.hunt.agent_action_space(0)

    def checked_actions(self, actions: object, count: int) -> Array:
        rows = np.zeros((count, len(self.hunt.agents)), np.int64)
        rows[:, 0] = checked_choices(actions, count, self.hunt.counts[0], self.hunt.hints[0])
        return rows

    def apply_options(self, slots: Array, chosen: Array, options: Mapping[str, Any]) -> None:
        self.hunt.apply_options(slots, chosen, options)

    def new_slots(self, count: int) -> Array:
        return self.hunt.new_slots(count)

    def headers(self, slots: Array) -> Array:
        return self.hunt.headers(slots)

    def typical(self, headers: Array) -> Array:
        return self.hunt.typical(headers)

    def action_masks(self, slots: Array) -> Array:
        return self.hunt.action_masks(slots)

    def text(self, slot: Any) -> str:
        return self.hunt.text(slot)

    def frame(self, slot: Any) -> Array:
        return self.hunt.frame(slot)

    def __deepcopy__(self, memo: dict[int, Any]) -> "VehicleSide":
        return VehicleSide(deepcopy(self.hunt, memo))
