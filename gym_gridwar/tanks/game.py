"""The tank game with its options settled, as the single and the vector env see it."""

import copy
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from gym_gridwar.compiled.alias_sampling import check_weights
from gym_gridwar.compiled.records import Array
from gym_gridwar.envs.game import Game
from gym_gridwar.policies.registry import as_policy_list, is_policy_collection
from gym_gridwar.policies.seating import SeatedPolicy
from gym_gridwar.tanks import episode
from gym_gridwar.tanks.options import ENGINES, MAX_TICKS, REWARDS
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.render.scene import scene_of
from gym_gridwar.tanks.render.text import scene_text
from gym_gridwar.tanks.robocode.roster import roster_in, uses_robocode
from gym_gridwar.tanks.seats.policy_seats import PolicySeats, new_states
from gym_gridwar.tanks.seats.roster import ExternalSeat
from gym_gridwar.tanks.seats.tank_seat import TankSeat
from gym_gridwar.utils.checks import check_choice, check_int, short_repr


class TankGame(Game):
    """A tank game's rules and players.

    Args:
        actions: "continuous" (the default), "discrete" or "multidiscrete"; or "relative" to move
            and aim relative to the foe.
        observation: "sensors" (48 values, the default); "contacts" adds the last scan of each
            opponent, "waves" both sides' shots and a battle's counts, and "state" all that is on
            the field.
        reward: "victory" (the default of the -v1 ids), "damage" (of the -v0 ids), "energy",
            "score", "margin" or "win".
        lock_radar: If True, the radar searches and then follows by itself.
        frame_skip: Ticks for which each action is repeated; 1 by default.
        max_ticks: Ticks after which a round is truncated; 5,000 by default.
        field: Its width and height; (800, 600) by default.
        cooling: The heat that a gun loses each tick; 0.1 by default.
        inactivity: Idle ticks before all tanks begin to drain; 450 by default.
    """

    name = "tanks-v0"
    render_fps = 30
    reset_options = ("starts",)
    info_types = episode.INFO_TYPES
    kernels = episode.BATCH_KERNELS
    ends_with_first_tank, _first_name = True, "agent"
    uses_robocode = False  # Whether its engine is Robocode.

    def __init__(
        self,
        opponents: Sequence[Any],
        *,
        actions: str = "continuous",
        observation: str = "sensors",
        reward: str = "damage",
        lock_radar: bool = False,
        frame_skip: int = 1,
        max_ticks: int = 5000,
        rounds: int = 1,
        field: tuple[int, int] = (800, 600),
        cooling: float = 0.1,
        inactivity: int = 450,
    ) -> None:
        if not is_policy_collection(opponents):
            raise ValueError(f"opponents: found {short_repr(opponents)}; use a list of 1 to 9")
        self.field = Field(len(opponents) + 1, field, cooling, inactivity)
        rounds = check_int("rounds", rounds, 1, MAX_TICKS)
        seats = [ExternalSeat(self._first_name), *as_policy_list(opponents)]
        self.roster = roster_in(ENGINES[self.uses_robocode], seats, self.field, rounds)
        driving = {"lock_radar": lock_radar, "frame_skip": frame_skip}
        self.seat = seat = TankSeat(self.field, observation=observation, actions=actions, **driving)
        self.controls, self.layout = seat.controls, seat.observation_layout
        self.seat_options = seat.options
        self._options = episode.Options(
            REWARDS.index(check_choice("reward", reward, REWARDS)),
            seat.observation,
            seat.way,
            seat.frame_skip,
            check_int("max_ticks", max_ticks, 1, MAX_TICKS),
            rounds,
        )

    @property
    def setup(self) -> episode.Setup:
        return episode.Setup(self.roster.lineup["head"], self._options)

    @property
    def fingerprint(self) -> str:
        roster, options = self.roster, self._options
        rules = [*vars(self.field).values()], roster.names, roster.first_player, options.reward
        return hashlib.sha256(repr(rules).encode()).hexdigest()[:16]

    def weigh(self, weights: object) -> None:
        count = len(self.roster.players) - 1
        self.roster.weigh(weights := check_weights("opponent_weights", weights, count, "opponents"))
        self.weights = weights

    def save(self, slots: Array) -> dict[str, Any]:
        return super().save(slots) | {"players": self.roster.fingerprint}

    def check_state(self, state: Mapping[str, Any], slots: Array) -> None:
        if "players" in state:
            fits = state["players"] == self.roster.fingerprint
        else:  # It was saved by version 0.1.0.
            fits = self.roster.fits(state["slots"], slots[:1])
        if not fits:
            raise ValueError("state: it comes from an env with other opponents of the same names")

    def new_slots(self, count: int) -> Array:
        return new_states(count, self.roster, self.seat, self.field)

    def headers(self, slots: Array) -> Array:
        return slots["arena"]

    def new_policy_seats(self, seated: dict[int, SeatedPolicy], env: Any) -> PolicySeats | None:
        return PolicySeats(self.roster, self.seat, seated, env.slots) if seated else None

    def observation_space(self) -> spaces.Box:
        return spaces.Box(-1.0, 1.0, (self.layout.size,), np.float32)

    def action_space(self) -> spaces.Space[Any]:
        return self.controls.space()

    def checked_actions(self, actions: object, count: int) -> Array:
        return self.controls.decode("actions", actions, (count,)).reshape(count, 1, -1)

    def apply_options(self, slots: Array, chosen: Array, options: Mapping[str, Any]) -> None:
        if options.get("starts") is not None:
            self.field.choose_starts(slots, chosen, options["starts"])

    def clear_battle(self, slots: Array, seeded: Array) -> None:
        slots["arena"]["round"][seeded] = 0

    def text(self, slot: Any) -> str:
        return scene_text(scene_of(slot, self.roster.names))

    def frame(self, slot: Any) -> Array:
        from gym_gridwar.tanks.render.frame import scene_frame

        return scene_frame(scene_of(slot, self.roster.names))

    def __deepcopy__(self, memo: dict[int, Any]) -> "TankGame":
        twin = super().__deepcopy__(memo)
        twin.roster = copy.copy(self.roster)  # It holds one env's weights and failures.
        return twin


class _RealTankGame(TankGame):
    uses_robocode = True


def game_in_engine(
    opponents: Sequence[Any],
    engine: str = "gridwar",
    opponent_weights: object = None,
    **options: Any,
) -> TankGame:
    """
    Args:
        opponent_weights: One for each name in the env's `opponents`. Where a seat has a list,
            each battle draws from it in proportion. It may be assigned at any time.
    """
    game = (_RealTankGame if uses_robocode(engine) else TankGame)(opponents, **options)
    if opponent_weights is not None:
        game.weigh(opponent_weights)
    return game
