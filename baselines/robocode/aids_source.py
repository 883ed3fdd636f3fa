"""The Java source of the aids that an exported robot needs, with the constants of the envs."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from gym_gridwar.tanks.agent.controls import POWERS
from gym_gridwar.tanks.agent.views import FORECASTS, WAVES, layout_of
from gym_gridwar.tanks.aids import forecasts, relative, wave_tracker
from gym_gridwar.tanks.combat import danger, intersection, neighbour_gun, situations, surfing, waves

LAYOUTS = {"waves": layout_of(WAVES, 2, 0), "forecasts": layout_of(FORECASTS, 2, 0)}
_TEMPLATES = {"waves": ("Aids", "Waves"), "forecasts": ("Aids", "Neighbours", "Forecasts")}


def read_template(name: str) -> str:
    return Path(__file__).with_name(f"{name}.java.in").read_text(encoding="utf-8")


def java_list(values: object) -> str:
    return json.dumps(values, default=np.ndarray.tolist).replace("[", "{").replace("]", "}")


def aids_template(observation: str) -> str:
    """Return the aids of `observation`. Relative actions on the sensors use those of "waves"."""
    names = _TEMPLATES.get(observation, _TEMPLATES["waves"])
    return "\n".join(map(read_template, names))


def aids_constants() -> dict[str, Any]:
    """Return the value of each placeholder, including where each part of an observation starts."""
    starts = {name: part.start for layout in LAYOUTS.values() for name, part in layout.items()}
    return starts | {
        "incoming_waves": surfing.CAPACITY,
        "long_flight": waves.LONG_FLIGHT,
        "first_power": relative.FIRST_POWER,
        "reserve": relative.RESERVE,
        "aim_tolerance": relative.AIM_TOLERANCE,
        "bins": waves.BINS,
        "shots_kept": wave_tracker.SHOTS_KEPT,
        "look_ahead": wave_tracker.LOOK_AHEAD,
        "steers_every": wave_tracker.STEERS_EVERY,
        "fine_bins": intersection.FINE_BINS,
        "features": situations.FEATURES,
        "bullet_metrics": java_list(danger.BULLET_METRICS),
        "visit_metric": java_list(danger.VISIT_METRIC),
        "simple_priors": java_list(danger.SIMPLE_PRIORS),
        "aim_metric": java_list(neighbour_gun.METRIC),
        "aim_bins": java_list(forecasts.AIM_BINS),
        "power_levels": java_list(POWERS),
        "aiming_ticks": forecasts.AIMING_TICKS,
        "preferred_gap": forecasts.PREFERRED_GAP,
        "flattening": forecasts.FLATTENING,
        "negligible_risk": forecasts.NEGLIGIBLE_RISK,
    }
