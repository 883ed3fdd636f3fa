"""Writes an exported robot's source and jar, and never over a file that is someone's own work.

Each file ends in a comment with the SHA-256 of all that precedes it, by which a later export knows
that the file is ours and unedited.
"""

import hashlib
import io
import tempfile
import zipfile
from pathlib import Path

from gym_gridwar.tanks.robocode.installation import compile_java
from gym_gridwar.utils.files import write_bytes, write_text

_OLDEST_JAVA = 8  # The oldest Java that Robocode runs on.
_VERSION = "1.0"
_SEAL_BYTES = 65  # The digest in hexadecimal, and a line break.


def write_robot(
    folder: Path, source: str, package: str, class_name: str, jdk: Path | None, is_named: bool
) -> tuple[Path, Path | None]:
    """Return the paths of the source and, if there is a `jdk`, of the jar.

    An export of another policy is replaced only if the user chose the robot's name (`is_named`).
    """
    source_path = folder / f"{class_name}.java"
    jar_path = folder / f"{package}.{class_name}_{_VERSION}.jar" if jdk else None
    contents = {source_path: _sealed(f"{source}// SHA-256 of this export: ".encode())}
    if jdk and jar_path:
        contents[jar_path] = _jar(jdk, source, package, class_name)

    old_source = source_path.read_bytes() if source_path.is_file() else b""
    may_replace = is_named or old_source == contents[source_path]
    is_namesake = old_source and not old_source.startswith(f"package {package};".encode())
    for path in filter(Path.exists, contents):
        hint = "move it away, or choose another name or out"
        if not (path.is_file() and (old := path.read_bytes()) == _sealed(old[:-_SEAL_BYTES])):
            raise ValueError(f"{path}: this file exists, and is not an unedited export; {hint}")
        if is_namesake:
            raise ValueError(f"{path}: this is the export of a robot in another package; {hint}")
        if not may_replace:
            hint = f"give the name {class_name} to replace it, or choose another name or out"
            raise ValueError(f"{path}: this is the export of another policy; {hint}")

    folder.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        write_bytes(path, content)
    return source_path, jar_path


def _sealed(content: bytes) -> bytes:
    return content + f"{hashlib.sha256(content).hexdigest()}\n".encode()


def _jar(jdk: Path, source: str, package: str, class_name: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        package_dir = Path(scratch, *package.split("."))
        package_dir.mkdir(parents=True)
        write_text(package_dir / f"{class_name}.java", source)
        write_text(
            package_dir / f"{class_name}.properties",
            f"robot.classname={package}.{class_name}\nrobot.version={_VERSION}\nrobocode.version=1.9\n"
            "robot.description=Exported from gym_gridwar\nrobot.java.source.included=true\n",
        )
        compile_java(jdk, [package_dir / f"{class_name}.java"], Path(scratch), _OLDEST_JAVA)
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as jar:
            manifest = f"Manifest-Version: 1.0\nrobots: {package}.{class_name}\n"
            jar.writestr("META-INF/MANIFEST.MF", manifest)
            for file in sorted(package_dir.iterdir()):
                jar.write(file, file.relative_to(scratch))
            jar.comment = bytes(_SEAL_BYTES)  # A zip file ends in its comment.
    return _sealed(buffer.getvalue()[:-_SEAL_BYTES])
