"""How one mission went."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field, StrictInt

from gym_gridwar.mission.world import LinkedToWorld
from gym_gridwar.utils.schema import BoundedFloat, BoundedInt


@dataclass(frozen=True)
class Episode(LinkedToWorld):
    """One mission that `evaluate` played.

    Attributes:
        policy: Its name.
        world: Its name.
        seed: Given to the env's reset and to the policy's.
        outcome: The ending's name, or "running" if a wrapper cut the episode short.
        time: Spent.
        fuel: Left.
        resistance: Left.
        actions: As the env took them.
        seconds: To plan and play, without compiling. A batch's are shared out by steps.
        size: The map's longer side.
        optimal_time: None if the world has no success, or is too hard to solve exactly.
        regret: The optimum's return less this episode's. None if that is unknown.
        milestones: Of an evolutionary planner: (generation, time) for each faster success.
    """

    policy: str
    world: str
    seed: StrictInt
    outcome: str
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
    """One hunt that `evaluate` played. It has no optimum.

    The fields `policy`, `world`, `seed`, `outcome`, `time`, `fuel`, `resistance`, `actions`,
    `seconds`, `size`, `optimal_time`, `regret` and `milestones` are as in `Episode`. On either
    side, the ending and the actions are the vehicle's.

    Attributes:
        side: Whom the policy drove: "vehicle" or "enemies".
        enemy_pace: The env's option.
        enemy_actions: Likewise.
        enemy_orders: For each step a word, with each enemy's action as a digit.
        stream: The state of the env's chance at the start, in hexadecimal.
    """

    actions: tuple[Annotated[StrictInt, Field(ge=0, le=3)], ...] = field(repr=False)
    side: Literal["vehicle", "enemies"]
    enemy_pace: BoundedFloat = field(repr=False)
    enemy_actions: Literal["paper", "primitive"] = field(repr=False)
    enemy_orders: Annotated[str, Field(pattern=r"^[0-4 ]*$")] = field(repr=False)
    stream: Annotated[str, Field(pattern=r"^0x[0-9a-f]{1,16}$")] = field(repr=False)

    @property
    def is_success(self) -> bool:
        """For the policy's side. The enemies succeed if the vehicle is stopped."""
        if self.side == "enemies":
            return self.outcome not in ("success", "running")
        return super().is_success


def time_ratio(episode: Episode) -> float | None:
    optimal_time = episode.is_success and episode.optimal_time
    return episode.time / optimal_time if optimal_time else None
