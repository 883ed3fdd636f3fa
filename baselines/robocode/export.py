"""Translates a trained duel policy into Java, as a robot for real Robocode."""

import base64
import re
import sys
from dataclasses import replace
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np
from boltons.iterutils import chunked

from baselines.learned.network import Network, choices_in
from baselines.learned.policy import NetworkPolicy
from baselines.robocode.aids_source import (
    LAYOUTS,
    aids_constants,
    aids_template,
    java_list,
    read_template,
)
from baselines.robocode.robot_files import write_robot
from gym_gridwar.policies.registry import make
from gym_gridwar.policies.signature import DRIVING_OPTIONS
from gym_gridwar.tanks import constants
from gym_gridwar.tanks.agent import sensors
from gym_gridwar.tanks.agent.controls import (
    CONTROLS,
    DISCRETE_LEVELS,
    MULTIDISCRETE_LEVELS,
    RELATIVE_LEVELS,
    Controls,
)
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode.installation import NotInstalledError, find_installation
from gym_gridwar.tanks.seats.policy_seats import TankSeat
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.files import PathLike, expand_path

_LEVELS: dict[str, tuple[tuple[float, ...], ...]] = {
    "continuous": (),
    "discrete": DISCRETE_LEVELS,
    "multidiscrete": MULTIDISCRETE_LEVELS,
    "relative": RELATIVE_LEVELS,
}
_DEFAULT_PACKAGE, _DEFAULT_CLASS = "gridwar", "Trained"
_MAX_NAME_LENGTH = 32  # Robocode's limit, for the package and for the class.
_CHUNK_SIZE = 60_000  # A Java string constant may not exceed 65,535 bytes.
_KEYWORDS = """_ abstract assert boolean break byte case catch char class const continue default do
double else enum extends false final finally float for goto if implements import instanceof int
interface long native new null package permits private protected public record return sealed short
static strictfp super switch synchronized this throw throws transient true try var void volatile
while yield"""
_RESERVED_PACKAGES = ("java", "javax", "jdk", "sun", "net", "sample")


class Exported(NamedTuple):
    source: Path
    jar: Path | None  # None without Robocode and a JDK.


def export(
    policy: object,
    out: PathLike = ".",
    *,
    name: str | None = None,
    lock_radar: bool | None = None,
    frame_skip: int | None = None,
) -> Exported:
    """Write a self-contained AdvancedRobot, and build its jar if Robocode is installed.

    The only files that this replaces are those of an unedited export with the same `name`.

    Args:
        policy: "ppo-duel", "trained", a weight file, or a feed-forward SB3 model or its `.zip`.
        out: The folder to write to.
        name: The robot's Java class name, as `Class` or `package.Class`. The default is Trained.
        lock_radar: Whether the radar is locked. The default is the policy's record, or else False.
        frame_skip: The ticks for each action. The default is the policy's record, or else 1. A
            model that has no record needs this option or `lock_radar`.
    """
    package, class_name = _split_name(_DEFAULT_CLASS if name is None else name)
    source = java_source(duel_network(policy, lock_radar, frame_skip), package, class_name)
    folder, is_named = expand_path(out), name is not None
    return Exported(*write_robot(folder, source, package, class_name, find_jdk(), is_named))


def find_jdk() -> Path | None:
    """Return the JDK's `bin` folder, or None if Robocode cannot run here."""
    try:
        return find_installation().jdk
    except NotInstalledError:
        return None


def duel_network(
    policy: Any, lock_radar: bool | None = None, frame_skip: int | None = None
) -> Network:
    overrides = {"lock_radar": lock_radar, "frame_skip": frame_skip}
    options: dict[str, Any] = {key: value for key, value in overrides.items() if value is not None}
    policy = make(policy, **options)
    options = {key: value for key, value in policy.env_options.items() if key in DRIVING_OPTIONS}
    if isinstance(policy, NetworkPolicy):
        return replace(policy.network, **options)
    if not hasattr(getattr(policy, "network", None), "modules"):
        raise ValueError(
            f"cannot translate {short_repr(policy.name)} to Java; use trained, an SB3 model, "
            "its .zip file or an .npz weight file"
        )
    from baselines.learned.from_sb3 import network_of

    observation_space, action_space, layout, _ = policy.env_signature
    size = layout.size if layout else sum(observation_space.shape or ())
    observation = _observation_kind(size, layout.shapes if layout else None)
    if not options:
        raise ValueError(
            f"{policy.name} holds no record of its env's options; pass the frame_skip= and "
            "lock_radar= with which it last learned, or --frame-skip and --lock-radar"
        )
    options["observation"] = observation
    options["actions"] = _action_kind(choices_in(action_space))
    return network_of(policy, TankSeat(Field(2), **options))


def _split_name(name: object) -> tuple[str, str]:
    """Return the package and the class of a robot's name, which must be Java identifiers."""
    words = name.split(".") if isinstance(name, str) else [""]
    if not all(word.isascii() and word.isidentifier() for word in words):
        raise ValueError(
            f"name: {short_repr(name)} is not a Java identifier; use letters, digits and _, "
            "as in MyTank or mine.MyTank"
        )
    package, class_name = ".".join(words[:-1]) or _DEFAULT_PACKAGE, words[-1]
    for word in words:
        if word in _KEYWORDS.split():
            raise ValueError(f"name: {word} is a Java keyword; choose another")
    # Robocode's class loader matches by prefix, and its list of robots ignores letter case.
    root = package.partition(".")[0]
    if root in _RESERVED_PACKAGES or root.startswith("robocode") or root.lower() == "robocode":
        raise ValueError(f"name: the package {package} is Java's or Robocode's; choose another")
    if max(len(package), len(class_name)) > _MAX_NAME_LENGTH:
        raise ValueError(
            f"name: Robocode allows {_MAX_NAME_LENGTH} characters in a package or class"
        )
    return package, class_name


def _template(observation: str, actions: str) -> str:
    """Return the robot's template. Lines that end in `// With aids.` need the aids' code."""
    with_aids = actions == "relative" or observation != "sensors"
    text = re.sub(r"(.*) // With aids\.\n", r"\1\n" if with_aids else "", read_template("Tank"))
    return text.replace("$aids\n", f"{aids_template(observation)}\n" if with_aids else "")


def java_source(network: Network, package: str, class_name: str) -> str:
    observation = _observation_kind(network.layout.size, network.layout.shapes)
    if network.encoder or network.wrappers:
        raise ValueError("cannot translate a network= of your own, or a wrapper, to Java")
    if network.memory_size:
        raise ValueError("cannot translate a recurrent network; train one with memory=0")
    kind = _action_kind(network.choices, network.layers[-1].units)
    template = _template(observation, kind)
    if class_name in re.findall(r"\b[A-Z]\w*", re.sub(r"//.*|/\*.*", "", template)):
        raise ValueError(f"name: the robot's own code uses {class_name}; choose another")
    flat = [part.ravel() for layer in network.layers for part in (layer.biases, layer.weights)]
    text = base64.b64encode(np.concatenate(flat).astype(">f4").tobytes()).decode()
    chunks = [f'            "{chunk}",' for chunk in chunked(text, _CHUNK_SIZE)]
    scaling: Any = network.scaling or ()
    return Template(template).substitute(
        aids_constants(),
        package=package,
        name=class_name,
        lock_radar=str(bool(network.lock_radar)).lower(),
        frame_skip=int(network.frame_skip),
        sizes=java_list([network.layout.size, *(layer.units for layer in network.layers)]),
        activations=java_list([layer.activation for layer in network.layers]),
        scaling=java_list(scaling[:2]),
        clip=min(scaling[2], sys.float_info.max) if scaling else 0,
        levels=java_list(_LEVELS[kind]),
        combined=str(kind == "discrete").lower(),
        relative=str(kind == "relative").lower(),
        samples=str(bool(network.samples)).lower(),
        sensor_size=sensors.SENSOR_SIZE,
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


def _action_kind(choices: tuple[int, ...], outputs: int = len(CONTROLS)) -> str:
    kind = {choices_in(Controls(kind).space()): kind for kind in _LEVELS}.get(choices)
    if not kind or not (choices or outputs == len(CONTROLS)):
        raise ValueError("cannot translate its actions; they are not those of a Duel env")
    return kind


def _observation_kind(size: int, shapes: dict[str, tuple[int, ...]] | None) -> str:
    """Refuse observations that a real robot lacks. `shapes` is None if only the size is known."""
    for kind, layout in {"sensors": sensors.SENSORS, **LAYOUTS}.items():
        if size == layout.size and [*(shapes or layout.shapes).items()] == [*layout.shapes.items()]:
            return kind
    if size > sensors.SENSOR_SIZE and (shapes is None or "scan_age" in shapes):
        raise ValueError(
            f"cannot translate an observation of {size} values: a real robot has neither the full "
            "state nor contacts by seat; train with observation='sensors', 'waves' or 'forecasts'"
        )
    raise ValueError(f"cannot translate an observation of {size} values; it is not a Duel's layout")
