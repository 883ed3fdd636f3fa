"""How one tank sees and acts. Each seat of a battle may have its own way."""

import itertools
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridwar._util.checks import flag, one_of, whole_number
from gym_gridwar.policies.conditions import TANK_OPTIONS, check_options, labelled
from gym_gridwar.policies.policy import Policy
from gym_gridwar.tanks.agent.controls import KINDS, Controls
from gym_gridwar.tanks.agent.views import OBSERVATIONS, layout_of
from gym_gridwar.tanks.physics.field import Field

MAX_TICKS = 10**9


class TankSeat:
    """A policy's `reset` gets this in place of an env whose options are not the policy's."""

    def __init__(
        self,
        field: Field,
        observation: str = "sensors",
        actions: str = "continuous",
        lock_radar: bool = False,
        frame_skip: int = 1,
    ) -> None:
        self._field, self.field_size, self.unwrapped = field, field.size, self
        self.controls, observation = (
            Controls(actions),
            one_of("observation", observation, OBSERVATIONS),
        )
        self.observation = OBSERVATIONS.index(observation)
        self.driving = (
            flag("lock_radar", lock_radar),
            whole_number("frame_skip", frame_skip, 1, MAX_TICKS),
        )
        self.options = dict[str, Any](
            zip(TANK_OPTIONS, (observation, self.controls.kind, *self.driving), strict=True)
        )
        self.observation_layout = layout = layout_of(
            self.observation, field.tanks, field.bullet_room
        )
        self.observation_space = spaces.Box(-1.0, 1.0, (layout.size,), np.float32)
        self.action_space = labelled(self.controls.space(), layout, self.options)

    def suited_to(self, policy: Policy, env: Any) -> Any:
        """`env`, whose seat this is, if the policy can play there as it learned; or a new seat."""
        # A model shows its kinds of observation and action only in its spaces, so each is tried.
        kinds = itertools.product(OBSERVATIONS, KINDS)
        changes: list[Any] = [{}, *({"observation": seen, "actions": done} for seen, done in kinds)]
        others = (
            TankSeat(self._field, **self.options | each | {**policy.env_options})
            for each in changes
        )
        refusals = []
        for seat in itertools.chain([env], others):
            try:
                check_options(policy.name, policy.env_options, seat)
                policy._check_seat(seat)
                return seat
            except ValueError as refusal:
                refusals.append(refusal)
        raise refusals[1]
