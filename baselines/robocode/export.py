"""Turns a trained duel policy into a robot for real Robocode."""

import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from baselines.learned.network import Network
from baselines.learned.policy import NetworkPolicy
from baselines.robocode.java_source import check_observation, java_source, split_name
from gym_gridwar.policies.registry import make
from gym_gridwar.policies.signature import signature_of
from gym_gridwar.tanks.agent.sensors import SENSOR_SIZE
from gym_gridwar.tanks.physics.field import Field
from gym_gridwar.tanks.robocode.installation import (
    NotInstalledError,
    compile_java,
    find_installation,
)
from gym_gridwar.tanks.seats.tank_seat import TankSeat
from gym_gridwar.utils.checks import short_repr
from gym_gridwar.utils.files import PathLike, atomic_write, expand_path, write_text

_OLDEST_JAVA = 8  # The oldest Java that Robocode runs on.
_VERSION = "1.0"


class Exported(NamedTuple):
    source: Path
    jar: Path | None  # None without Robocode and a JDK.


def export(
    policy: object,
    out: PathLike = ".",
    *,
    name: str = "Trained",
    lock_radar: bool | None = None,
    frame_skip: int | None = None,
) -> Exported:
    """Write a self-contained AdvancedRobot, and build its jar if Robocode is installed.

    Args:
        policy: "ppo-duel", "trained", a weight file, or a feed-forward SB3 model or its `.zip`.
        out: The folder to write to.
        name: The robot's Java class name, as `Class` or `package.Class`.
        lock_radar: Whether the radar is locked. The default is the policy's record, or else False.
        frame_skip: The ticks for each action. The default is the policy's record, or else 1.
    """
    package, class_name = split_name(name)
    source = java_source(duel_network(policy, lock_radar, frame_skip), name)
    folder, jar = expand_path(out), None
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / f"{class_name}.java", source)
    if jdk := find_jdk():
        jar = folder / f"{package}.{class_name}_{_VERSION}.jar"
        _build_jar(jdk, source, name, jar)
    return Exported(folder / f"{class_name}.java", jar)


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
    if isinstance(policy, Network):
        return replace(policy, **options)
    policy = make(make(policy), **options)
    options = {key: value for key, value in policy.env_options.items() if key in overrides}
    if isinstance(policy, NetworkPolicy):
        return replace(policy.network, **options)
    if not hasattr(getattr(policy, "network", None), "modules"):
        raise ValueError(
            f"cannot translate {short_repr(policy.name)} to Java; use trained, an SB3 model, "
            "its .zip file or an .npz weight file"
        )
    from baselines.learned.from_sb3 import network_of

    size = sum(policy.network.observation_space.shape or ())
    layout = signature_of(policy.network).layout
    check_observation(size, layout.shapes if layout and layout.size == size else None)
    observation = "sensors" if size == SENSOR_SIZE else "waves"
    return network_of(policy, TankSeat(Field(2), observation=observation, **options))


def _build_jar(jdk: Path, source: str, name: str, path: Path) -> None:
    package, class_name = split_name(name)
    with tempfile.TemporaryDirectory() as scratch:
        package_dir = Path(scratch, *package.split("."))
        package_dir.mkdir(parents=True)
        (package_dir / f"{class_name}.java").write_text(source)
        (package_dir / f"{class_name}.properties").write_text(
            f"robot.classname={package}.{class_name}\nrobot.version={_VERSION}\nrobocode.version=1.9\n"
            "robot.description=Exported from gym_gridwar\nrobot.java.source.included=true\n"
        )
        compile_java(jdk, [package_dir / f"{class_name}.java"], Path(scratch), _OLDEST_JAVA)
        with (
            atomic_write(path) as buffer,
            zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as jar,
        ):
            manifest = f"Manifest-Version: 1.0\nrobots: {package}.{class_name}\n"
            jar.writestr("META-INF/MANIFEST.MF", manifest)
            for file in sorted(package_dir.iterdir()):
                jar.write(file, file.relative_to(scratch))
