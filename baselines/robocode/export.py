"""Turns a trained duel policy into a robot for real Robocode."""

import tempfile
import zipfile
from dataclasses import replace
from os import PathLike as PathType
from pathlib import Path
from typing import Any, NamedTuple

from baselines.learned.network import Network, load_network
from baselines.learned.policy import Trained, shipped_network
from baselines.robocode.engine import compile_java, find_jdk
from baselines.robocode.java_source import check_observation, java_source, qualified
from gym_gridwar._util.checks import shown
from gym_gridwar._util.files import PathLike, replacing, write_text
from gym_gridwar.tanks.agent.sensors import SENSORS

_OLDEST_JAVA = 8  # That Robocode runs on.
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
    """Write a self-contained AdvancedRobot into the folder `out`, and its jar if that can be built.

    `policy` is "trained", an SB3 model, or the path of a model or a weight file. An SB3 model does
    not know the env's `lock_radar` and `frame_skip`, so give them if they were set.
    """
    package, own = qualified(name)
    source = java_source(duel_network(policy, lock_radar, frame_skip), name)
    folder, jar = Path(out), None
    folder.mkdir(parents=True, exist_ok=True)
    write_text(folder / f"{own}.java", source)
    if jdk := find_jdk():
        jar = folder / f"{package}.{own}_{_VERSION}.jar"
        build_jar(jdk, source, name, jar)
    return Exported(folder / f"{own}.java", jar)


def duel_network(
    policy: Any, lock_radar: bool | None = None, frame_skip: int | None = None
) -> Network:
    given = {"lock_radar": lock_radar, "frame_skip": frame_skip}
    options: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if isinstance(policy, str) and policy.lower() == Trained.name:
        policy = shipped_network("duel")
    elif isinstance(policy, Trained):
        policy = policy.network or shipped_network("duel")
    elif isinstance(policy, str | PathType) and Path(policy).suffix.lower() == ".npz":
        policy = load_network(policy)
    if isinstance(policy, Network):
        return replace(policy, **options)
    is_file = isinstance(policy, str | PathType) and Path(policy).suffix.lower() == ".zip"
    if not (is_file or hasattr(getattr(policy, "policy", policy), "modules")):
        raise ValueError(
            f"cannot translate {shown(policy)} to Java; use trained, an SB3 model, "
            "its .zip file or an .npz weight file"
        )
    from baselines.learned import from_sb3

    model = from_sb3.load_policy(policy) if is_file else policy
    check_observation(sum(model.observation_space.shape or ()))
    return from_sb3.network_of(model, SENSORS, **options)


def build_jar(jdk: Path, source: str, name: str, path: Path) -> None:
    package, own = qualified(name)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, *package.split("."))
        home.mkdir(parents=True)
        (home / f"{own}.java").write_text(source)
        (home / f"{own}.properties").write_text(
            f"robot.classname={package}.{own}\nrobot.version={_VERSION}\nrobocode.version=1.9\n"
            "robot.description=Exported from gym_gridwar\nrobot.java.source.included=true\n"
        )
        compile_java(jdk, [home / f"{own}.java"], Path(scratch), _OLDEST_JAVA)
        with replacing(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as jar:
            jar.writestr(
                "META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\nrobots: {package}.{own}\n"
            )
            for file in sorted(home.iterdir()):
                jar.write(file, file.relative_to(scratch))
