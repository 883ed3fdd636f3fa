"""How one tank sees and acts. Each seat of a battle may have its own way."""

import itertools
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.signature import DRIVING_OPTIONS, TANK_OPTIONS, check_options, label_space
from gym_gridwar.tanks.agent.controls import Controls
from gym_gridwar.tanks.agent.views import WAVES, layout_of
from gym_gridwar.tanks.episode import IS_RELATIVE, KEEPS_WATCH, LOCKS_RADAR
from gym_gridwar.tanks.options import ACTION_KINDS, MAX_TICKS, OBSERVATIONS
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.utils.checks import check_bool, check_choice, check_int

_USUAL: Any = dict(zip(TANK_OPTIONS, ("sensors", "continuous", False, 1), strict=True))


class TankSeat:
    """A policy's `reset` gets this in place of an env whose options are not the policy's."""

    def __init__(self, field: Field, **options: Any) -> None:
        given = _USUAL | options
        self._field, self.field_size, self.unwrapped = field, field.size, self
        self.controls, kind = Controls(given["actions"]), given["observation"]
        self.observation = OBSERVATIONS.index(
            kind := check_choice("observation", kind, OBSERVATIONS)
        )
        self.lock_radar = check_bool("lock_radar", given["lock_radar"])
        self.frame_skip = check_int("frame_skip", given["frame_skip"], 1, MAX_TICKS)
        self.options = {key: vars(self)[key] for key in DRIVING_OPTIONS}
        self.options |= {"observation": kind, "actions": self.controls.kind}
        relative = self.controls.kind == "relative"
        self.keeps_watch = relative or self.observation == WAVES
        self.way = LOCKS_RADAR * self.lock_radar + IS_RELATIVE * relative
        self.way += KEEPS_WATCH * self.keeps_watch
        self.observation_layout = layout_of(self.observation, field.tanks, field.bullet_room)
        self.observation_space = spaces.Box(-1.0, 1.0, (self.observation_layout.size,), np.float32)
        self.action_space = label_space(
            self.controls.space(), self.observation_layout, self.options
        )

    def suited_to(self, policy: Policy, env: Any) -> Any:
        """`env`, whose seat this is, if the policy can play there as it learned; or a new seat."""
        # A model shows its kinds of observation and action only in its spaces, so each is tried.
        kinds = [
            {"observation": seen, "actions": way} for seen in OBSERVATIONS for way in ACTION_KINDS
        ]
        tried = (self.options | each | dict(policy.env_options) for each in [{}, *kinds])
        refusals = []
        for seat in itertools.chain([env], (TankSeat(self._field, **own) for own in tried)):
            try:
                check_options(policy.name, policy.env_options, seat)
                policy.check_env(seat)
                return seat
            except ValueError as refusal:
                refusals.append(refusal)
        raise refusals[1]
