"""Translates a network into the Java source of an AdvancedRobot."""

import base64
import json
import re
import sys
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from baselines.learned.network import Network, choices_in
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.agent.controls import (
    CONTROLS,
    DISCRETE_LEVELS,
    MULTIDISCRETE_LEVELS,
    RELATIVE_LEVELS,
    Controls,
)
from gym_gridwar.tanks.agent.views import WAVES, layout_of
from gym_gridwar.tanks.aids import relative, wave_tracker, wave_view
from gym_gridwar.tanks.combat.waves import BINS
from gym_gridwar.utils.checks import short_repr

_TEMPLATE, _AIDS = (Path(__file__).with_name(f"{name}.java.in") for name in ("Tank", "Aids"))
_WAVE_LAYOUT = layout_of(WAVES, 2, 0)
_LEVELS: dict[str, tuple[tuple[float, ...], ...]] = {
    "continuous": (),
    "discrete": DISCRETE_LEVELS,
    "multidiscrete": MULTIDISCRETE_LEVELS,
    "relative": RELATIVE_LEVELS,
}
_DEFAULT_PACKAGE = "gridwar"
_MAX_NAME_LENGTH = 32  # Robocode's limit, for the package and for the class.
_CHUNK_SIZE = 60_000  # A Java string constant may not exceed 65,535 bytes.
_KEYWORDS = """_ abstract assert boolean break byte case catch char class const continue default do
double else enum extends false final finally float for goto if implements import instanceof int
interface long native new null package permits private protected public record return sealed short
static strictfp super switch synchronized this throw throws transient true try var void volatile
while yield"""
_RESERVED_PACKAGES = ("java", "javax", "jdk", "sun", "net", "sample")


def split_name(name: object) -> tuple[str, str]:
    """Return the package and the class of a robot's name, which must be Java identifiers."""
    if not isinstance(name, str) or not re.fullmatch(
        r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", name, re.ASCII
    ):
        raise ValueError(
            f"name: {short_repr(name)} is not a Java identifier; use letters, digits and _, "
            "as in MyTank or mine.MyTank"
        )
    package, _, class_name = name.rpartition(".")
    package = package or _DEFAULT_PACKAGE
    for word in name.split("."):
        if word in _KEYWORDS.split():
            raise ValueError(f"name: {word} is a Java keyword; choose another")
    if package.partition(".")[0] in _RESERVED_PACKAGES or _is_robocode_package(package):
        raise ValueError(f"name: the package {package} is Java's or Robocode's; choose another")
    _check_unused(class_name, _template(with_aids=False))
    if max(len(package), len(class_name)) > _MAX_NAME_LENGTH:
        raise ValueError(
            f"name: Robocode allows {_MAX_NAME_LENGTH} characters in a package or class"
        )
    return package, class_name


def _check_unused(name: str, template: str) -> None:
    if name in re.findall(r"\b[A-Z]\w*", re.sub(r"//.*|/\*.*", "", template)):
        raise ValueError(f"name: the robot's own code uses {name}; choose another")


def _template(with_aids: bool) -> str:
    """Return the robot's template. Lines that end in `// With aids.` need the aids' code."""
    text = re.sub(r"(.*) // With aids\.\n", r"\1\n" if with_aids else "", _TEMPLATE.read_text())
    return text.replace("$aids\n", f"{_AIDS.read_text()}\n" if with_aids else "")


def _is_robocode_package(package: str) -> bool:
    """Robocode's class loader matches by prefix, and its list of robots ignores letter case."""
    return package.startswith("robocode") or package.lower().partition(".")[0] == "robocode"


def java_source(network: Network, name: str) -> str:
    package, class_name = split_name(name)
    check_observation(network.layout.size, network.layout.shapes)
    if network.memory_size:
        raise ValueError("cannot translate a recurrent network; train one with memory=0")
    kind = {choices_in(Controls(kind).space()): kind for kind in _LEVELS}.get(network.choices)
    if not kind or network.layers[-1].units != (sum(network.choices) or len(CONTROLS)):
        raise ValueError("cannot translate its actions; they are not those of a Duel env")
    template = _template(kind == "relative" or network.layout.size > sensors.SENSOR_SIZE)
    _check_unused(class_name, template)
    flat = [part.ravel() for layer in network.layers for part in (layer.biases, layer.weights)]
    text = base64.b64encode(np.concatenate(flat).astype(">f4").tobytes()).decode()
    chunks = (
        f'            "{text[start : start + _CHUNK_SIZE]}",'
        for start in range(0, len(text), _CHUNK_SIZE)
    )
    scaling: Any = network.scaling or ()
    return Template(template).substitute(
        {name: part.start for name, part in _WAVE_LAYOUT.items()},
        package=package,
        name=class_name,
        lock_radar=str(bool(network.lock_radar)).lower(),
        frame_skip=int(network.frame_skip),
        sizes=_java_list([network.layout.size, *(layer.units for layer in network.layers)]),
        activations=_java_list([layer.activation for layer in network.layers]),
        scaling=_java_list(scaling[:2]),
        clip=min(scaling[2], sys.float_info.max) if scaling else 0,
        levels=_java_list(_LEVELS[kind]),
        combined=str(kind == "discrete").lower(),
        relative=str(kind == "relative").lower(),
        samples=str(bool(network.samples)).lower(),
        sensor_size=sensors.SENSOR_SIZE,
        bins=BINS,
        shots_kept=wave_tracker.SHOTS_KEPT,
        first_power=wave_tracker.FIRST_POWER,
        long_flight=wave_view.LONG_FLIGHT,
        look_ahead=wave_view.LOOK_AHEAD,
        steers_every=wave_view.STEERS_EVERY,
        reserve=relative.RESERVE,
        aim_tolerance=relative.AIM_TOLERANCE,
        event_offsets=", ".join(
            f"{key.upper()} = {part.start}" for key, part in sensors.STEP_EVENTS_LAYOUT.items()
        ),
        events_size=sensors.STEP_EVENTS_LAYOUT.size,
        full_energy=sensors.FULL_ENERGY,
        start_heat=constants.START_HEAT,
        stale_after=float(sensors.STALE_AFTER),
        wall_range=sensors.WALL_RANGE,
        drop_memory=sensors.DROP_MEMORY,
        lock_overshoot=sensors.LOCK_OVERSHOOT,
        parameters="\n".join(chunks),
    )


def _java_list(values: object) -> str:
    return json.dumps(values).replace("[", "{").replace("]", "}")


def check_observation(size: int, shapes: dict[str, tuple[int, ...]] | None = None) -> None:
    """Refuse observations that a real robot lacks. `shapes` is None if only the size is known."""
    for layout in (sensors.SENSORS, _WAVE_LAYOUT):
        if size == layout.size and [*(shapes or layout.shapes).items()] == [*layout.shapes.items()]:
            return
    if size > sensors.SENSOR_SIZE and (shapes is None or "scan_age" in shapes):
        raise ValueError(
            f"cannot translate an observation of {size} values: a real robot has neither the full "
            "state nor contacts by seat; train with observation='sensors' or 'waves'"
        )
    raise ValueError(f"cannot translate an observation of {size} values; it is not a Duel's layout")
