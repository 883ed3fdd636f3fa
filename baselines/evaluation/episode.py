"""How one mission went."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field, StrictInt

from gym_gridwar._util.schema import Real, Whole


@dataclass(frozen=True)
class Episode:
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
    time: Whole
    fuel: Whole
    resistance: Whole
    actions: tuple[Annotated[StrictInt, Field(ge=0, le=2)], ...] = field(repr=False)
    seconds: Real = field(compare=False)
    size: Whole
    optimal_time: Whole | None
    regret: Real | None
    milestones: tuple[tuple[Whole, Whole], ...] = field(repr=False)

    @property
    def is_success(self) -> bool:
        return self.outcome == "success"


def time_ratio(episode: Episode) -> float | None:
    known = episode.is_success and episode.optimal_time
    return episode.time / known if known else None
