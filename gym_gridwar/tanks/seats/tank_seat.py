"""How one tank observes and acts. Each seat of a battle may have its own options."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.signature import (
    EnvSignature,
    can_read,
    label_space,
    signature_of,
)
from gym_gridwar.tanks.agent.controls import Controls
from gym_gridwar.tanks.agent.views import layout_of
from gym_gridwar.tanks.episode import IS_RELATIVE, LOCKS_RADAR, TRACKS_WAVES
from gym_gridwar.tanks.options import ACTION_KINDS, OBSERVATIONS, SeatOptions
from gym_gridwar.tanks.physics.field import Field


class TankSeat:
    """A policy's `reset` gets this in place of an env whose options are not the policy's.

    Attributes:
        observation: The index of its kind of observation, as the kernels take it.
        flags: The kernels' flags for how its actions become orders.
        tracks_waves: Whether its aids follow waves, which needs room in the tank's memory.
    """

    def __init__(self, field: Field, **options: Any) -> None:
        self._field, self.field_size, self.unwrapped = field, field.size, self
        self._options = checked = SeatOptions(**options)
        self.options = vars(checked).copy()
        self.controls = Controls(checked.actions)
        self.observation = OBSERVATIONS.index(checked.observation)
        self.frame_skip = checked.frame_skip
        is_relative = checked.actions == "relative"
        self.tracks_waves = is_relative or checked.observation == "waves"
        self.flags = LOCKS_RADAR * checked.lock_radar + IS_RELATIVE * is_relative
        self.flags += TRACKS_WAVES * self.tracks_waves
        self.observation_layout = layout = layout_of(
            self.observation, field.tanks, field.bullet_capacity
        )
        self.observation_space = spaces.Box(-1.0, 1.0, (layout.size,), np.float32)
        self.action_space = label_space(self.controls.space(), layout, self.options)

    def seat_for(self, policy: Policy, env: Any) -> Any:
        """Return `env`, which this seat belongs to, if `policy` fits it, and otherwise a new seat.

        The policy's `env_options` and `env_signature` say what it needs.
        """
        if "view_radius" in policy.env_options:  # It drives a vehicle, so this refuses it.
            policy.check_env(env)
        needed = self._options_for(policy.env_signature, signature_of(env))
        declared = {key: value for key, value in policy.env_options.items() if key in self.options}
        options = replace(self._options, **needed | declared)
        fits = not needed and options == self._options
        seat = env if fits else TankSeat(self._field, **vars(options))
        policy.check_env(seat)
        return seat

    def _options_for(self, learned: EnvSignature | None, offered: EnvSignature) -> dict[str, Any]:
        """Return the kinds of observation and action that `learned` has and `offered` lacks."""
        if learned is None or not isinstance(learned.observation_space, spaces.Box):
            return {}
        options = {}
        if learned.action_space not in (None, offered.action_space):
            kinds = (
                kind for kind in ACTION_KINDS if Controls(kind).space() == learned.action_space
            )
            options["actions"] = next(kinds, self._options.actions)
        if not can_read(learned, offered):
            seats = (TankSeat(self._field, observation=kind) for kind in OBSERVATIONS)
            seat = next((seat for seat in seats if can_read(learned, signature_of(seat))), self)
            options["observation"] = seat.options["observation"]
        return options
