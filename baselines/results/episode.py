"""The record of one evaluated episode."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Annotated, Literal

from pydantic import Field, StrictInt

from gym_gridwar.mission.constants import Outcome
from gym_gridwar.mission.world import LinkedToWorld
from gym_gridwar.utils.schema import BoundedFloat, BoundedInt

VERSUS = " vs "  # In cross-play, this joins the names of a policy and its opponent.
_OUTCOMES = "|".join(outcome.label for outcome in Outcome)


@dataclass(frozen=True)
class Episode(LinkedToWorld):
    """One mission that `evaluate` played.

    Attributes:
        policy: The policy's name.
        world: The world's name.
        seed: The seed of the env's reset and of the policy's.
        outcome: The name of the outcome, or "running" if a wrapper truncated the episode.
        time: The game time spent.
        fuel: The fuel left.
        resistance: The resistance left.
        actions: The actions that the env received.
        seconds: The time to plan and play, without compiling. A batch's time is split by steps.
        size: The map's longer side.
        optimal_time: The time of the optimal plan within the env's step limit. None if the world is
            unsolvable or too hard to solve.
        regret: The optimal return minus this episode's return. None if that is unknown.
        milestones: For an evolutionary planner, (generation, time) for each faster success.
    """

    policy: str
    world: str
    seed: StrictInt
    outcome: Annotated[str, Field(pattern=f"^({_OUTCOMES})$")]
    time: BoundedInt
    fuel: BoundedInt
    resistance: BoundedInt
    actions: tuple[Annotated[StrictInt, Field(ge=0, le=2)], ...] = field(repr=False)
    seconds: BoundedFloat = field(compare=False)
    size: BoundedInt
    optimal_time: BoundedInt | None
    regret: BoundedFloat | None
    milestones: tuple[tuple[BoundedInt, BoundedInt], ...] = field(repr=False)

    @property
    def is_success(self) -> bool:
        return self.outcome == "success"


@dataclass(frozen=True)
class HuntEpisode(Episode):
    """One hunt that `evaluate` played. A hunt has no optimum.

    The fields `policy`, `world`, `seed`, `outcome`, `time`, `fuel`, `resistance`, `actions`,
    `seconds`, `size`, `optimal_time`, `regret` and `milestones` are as in `Episode`. Whichever side
    the policy played, the outcome and the actions are the vehicle's.

    Attributes:
        side: The side that the policy played: "vehicle" or "enemies".
        enemy_pace: The env's option of that name.
        enemy_actions: The env's option of that name.
        enemy_orders: One word for each step, with each enemy's action as a digit.
        stream: The initial state of the env's random generator, in hexadecimal.
    """

    actions: tuple[Annotated[StrictInt, Field(ge=0, le=3)], ...] = field(repr=False)
    side: Literal["vehicle", "enemies"]
    enemy_pace: BoundedFloat = field(repr=False)
    enemy_actions: Literal["paper", "primitive"] = field(repr=False)
    enemy_orders: Annotated[str, Field(pattern=r"^[0-4 ]*$")] = field(repr=False)
    stream: Annotated[str, Field(pattern=r"^0x[0-9a-f]{1,16}$")] = field(repr=False)

    @property
    def is_success(self) -> bool:
        """Whether the policy's side won. The enemies win if they stop the vehicle."""
        if self.side == "enemies":
            return self.outcome not in ("success", "running")
        return super().is_success


def columns_of(episodes: Sequence[Episode]) -> list[str]:
    has_hunts = any(isinstance(episode, HuntEpisode) for episode in episodes)
    return [column.name for column in fields(HuntEpisode if has_hunts else Episode)]


def time_ratio(episode: Episode) -> float | None:
    optimal_time = episode.is_success and episode.optimal_time
    return episode.time / optimal_time if optimal_time else None
