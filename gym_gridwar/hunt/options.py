"""The hunt's options."""

from dataclasses import dataclass

from gym_gridwar.hunt.constants import LEVELS
from gym_gridwar.mission.options import VehicleOptions
from gym_gridwar.utils.checks import check_bool
from gym_gridwar.utils.options import choice, number, option


@dataclass(frozen=True)
class HuntOptions(VehicleOptions):
    """The options of the Hunt, Enemies and Escape envs."""

    level: str = option(
        "normal",
        'A preset for `enemy_pace`: "easy" (0.35), "normal" (0.5) or "hard" (0.75).',
        choice(LEVELS),
    )
    enemy_pace: float | None = option(
        None,
        "The share of steps in which the enemies can move, from 0 to 1 and to three decimals. It "
        "overrides `level`.",
        number(0, 1),
    )
    enemy_actions: str = option(
        "paper",
        '"paper" gives the enemies the four actions of `EnemyAction`. With "primitive" they shoot, '
        "or step north, east, south or west.",
        choice(("paper", "primitive")),
    )
    enemy_observation: str = option(
        "sensors",
        'What an enemy observes: "sensors", or "view" to add the cells around it.',
        choice(("sensors", "view")),
    )
    can_wait: bool = option(
        False, "Give the vehicle action 3, which stands still at the cost of a turn.", check_bool
    )
