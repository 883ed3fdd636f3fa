"""The tank game with its options applied."""

import copy
import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.alias_sampling import check_weights
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.game import Game
from gym_gridwar.policies.policy import Policy
from gym_gridwar.policies.registry import as_policy_list, is_policy_collection
from gym_gridwar.policies.seating import SeatedPolicy
from gym_gridwar.policies.signature import TANK_OPTIONS
from gym_gridwar.tanks import episode
from gym_gridwar.tanks.agent.views import SENSORS_ONLY
from gym_gridwar.tanks.options import REWARDS, DuelOptions
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.render.scene import scene_of, scene_text
from gym_gridwar.tanks.robocode.roster import roster_in
from gym_gridwar.tanks.seats.policy_seats import EnvPolicySeats, TankSeat
from gym_gridwar.tanks.seats.roster import ExternalSeat
from gym_gridwar.tanks.stored_states import upgrade_state
from gym_gridwar.utils.checks import short_repr


class TankGame(Game):
    """The field, the rules and the players. The caller drives the first tank."""

    name = "tanks-v0"
    render_fps = 30
    reset_options = ("starts",)
    info_types: Any = episode.INFO_TYPES
    kernels = episode.BATCH_KERNELS
    single_kernel = staticmethod(episode.play_one)
    teacher_id: str | None = None  # Saved states hold it, if there is a teacher.
    ends_with_first_tank = True
    _first_name = "agent"

    def __init__(self, opponents: Sequence[Any], options: DuelOptions) -> None:
        if not is_policy_collection(opponents):
            raise ValueError(f"opponents: found {short_repr(opponents)}; use a list of 1 to 9")
        self.options = options
        self.uses_robocode = options.engine == "robocode"
        self.field = Field(len(opponents) + 1, options.field, options.cooling, options.inactivity)
        seats = [ExternalSeat(self._first_name), *as_policy_list(opponents)]
        self.roster = roster_in(options.engine, seats, self.field, options.rounds)
        self.seat = seat = TankSeat(self.field, **{key: vars(options)[key] for key in TANK_OPTIONS})
        self.controls, self.layout = seat.controls, seat.observation_layout
        self.seat_options = seat.options
        self._rules = episode.Options(
            REWARDS.index(options.reward),
            seat.observation,
            seat.flags,
            seat.frame_skip,
            options.max_ticks,
            options.rounds,
        )
        if options.opponent_weights is not None:
            self.set_weights(options.opponent_weights)

    @property
    def setup(self) -> episode.Setup:
        has_extras = self.seat.observation != SENSORS_ONLY or self.seat.memory_bytes
        return episode.Setup(self.roster.lineup["head"], self._rules, True if has_extras else None)

    @property
    def fingerprint(self) -> str:
        roster = self.roster
        rules = [*vars(self.field).values()], roster.names, roster.first_player, self._rules.reward
        return hashlib.sha256(repr(rules).encode()).hexdigest()[:16]

    def set_weights(self, weights: object) -> None:
        num_opponents = len(self.roster.players) - 1
        checked = check_weights("opponent_weights", weights, num_opponents, "opponents")
        self.roster.weigh(checked)
        self.weights = checked

    def save(self, slots: Array) -> dict[str, Any]:
        self._require_own_engine("get_state()")
        state = super().save(slots) | {"players": self.roster.fingerprint}
        return state | {"teacher": self.teacher_id} if self.teacher_id else state

    def restore(self, slots: Array, state: object) -> None:
        self._require_own_engine("set_state()")
        if not self.seat.flags & episode.MAKES_FORECASTS:
            state = upgrade_state(state, slots, self.roster.names)
        super().restore(slots, state)

    def _require_own_engine(self, call: str) -> None:
        if self.uses_robocode:
            raise ValueError(f"{call}: the engine robocode has no saved states")

    def check_state(self, state: Mapping[str, Any], slots: Array) -> None:
        if (teacher := state.get("teacher")) != self.teacher_id:
            raise ValueError(f"state: its teacher is {teacher}, and this env's {self.teacher_id}")
        if "players" in state and not any(self.roster.calls_user_code):
            fits = state["players"] == self.roster.fingerprint
        else:  # The first states had no such entry, and version 0.1.0 hashed users' code into it.
            fits = self.roster.fits(state["slots"], slots[:1])
        if not fits:
            raise ValueError("state: it comes from an env with other opponents of the same names")

    def new_slots(self, num_envs: int) -> Array:
        return self.seat.new_states(num_envs, self.roster, self.options.reward == "share")

    def headers(self, slots: Array) -> Array:
        return slots["arena"]

    def new_opponents(self, env: Any) -> EnvPolicySeats | None:
        seated = self.seat.seat_opponents(self.roster, env, len(env.slots))
        return self.new_policy_seats(seated, env) if seated else None

    def new_policy_seats(self, seated: dict[int, SeatedPolicy], env: Any) -> EnvPolicySeats:
        return EnvPolicySeats(self, seated, env.slots)

    def seat_for(self, policy: Policy, seat: Any) -> Any:
        return self.seat.seat_for(policy, seat)

    def guard(self, kernel: Any, on_failure: Callable[[], None]) -> Any:
        return self.roster.checking_faults(kernel, on_failure)

    def close(self) -> None:
        self.roster.close()

    def observation_space(self) -> spaces.Box:
        return spaces.Box(-1.0, 1.0, (self.layout.size,), np.float32)

    def action_space(self) -> spaces.Space[Any]:
        return self.controls.space()

    def check_actions(self, actions: object, num_envs: int) -> Array:
        return self.controls.decode("actions", actions, (num_envs,)).reshape(num_envs, 1, -1)

    def apply_reset_options(self, slots: Array, mask: Array, options: Mapping[str, Any]) -> None:
        if options.get("starts") is not None:
            self.field.choose_starts(slots, mask, options["starts"])

    def on_seed(self, slots: Array, mask: Array) -> None:
        slots["arena"]["round"][mask] = 0  # The next round begins a new battle.

    def render_text(self, slot: Any) -> str:
        return scene_text(scene_of(slot, self.roster.names))

    def render_frame(self, slot: Any) -> Array:
        from gym_gridwar.tanks.render.frame import scene_frame

        return scene_frame(scene_of(slot, self.roster.names))

    def __deepcopy__(self, memo: dict[int, Any]) -> "TankGame":
        clone = super().__deepcopy__(memo)
        clone.roster = copy.copy(self.roster)  # It holds one env's weights and failures.
        return clone
