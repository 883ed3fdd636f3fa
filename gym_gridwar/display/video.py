"""Writes frames as a PNG, a GIF or an MP4."""

import itertools
import shutil
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from gym_gridwar.compiled.records import Array
from gym_gridwar.utils.extras import require
from gym_gridwar.utils.files import PathLike, atomic_write

_FINAL_PAUSE_SECONDS = 1.5
_PALETTE_FRAMES = 48
_UNCHANGED = 255  # The transparent colour, after those of the palette.
_LEAVE_IN_PLACE, _MAX_GIF_FRAME_MS = 1, 655_350


def write_picture(path: PathLike, frame: Array) -> None:
    require("render", "PIL")
    from PIL import Image

    with atomic_write(path) as file:
        Image.fromarray(frame).save(file, "PNG", optimize=True)


def write_video(path: PathLike, frames: Iterable[Array], fps: float) -> None:
    writers = {".gif": _write_gif, ".mp4": _write_mp4}
    suffix = Path(path).suffix.lower()
    if suffix not in writers:
        raise ValueError(f"{path}: cannot tell the kind of video; end the name in .gif or .mp4")
    with atomic_write(path) as file:
        writers[suffix](file, _with_final_pause(frames, round(_FINAL_PAUSE_SECONDS * fps)), fps)


def _with_final_pause(frames: Iterable[Array], repeats: int) -> Iterator[Array]:
    for frame in frames:
        yield frame
    yield from itertools.repeat(frame, repeats)


def _write_gif(file: IO[bytes], frames: Iterator[Array], fps: float) -> None:
    require("render", "PIL")
    from PIL import GifImagePlugin, Image

    # One palette and no dithering leave unchanged pixels equal, so only changes are stored.
    first_frames = list(itertools.islice(frames, _PALETTE_FRAMES))
    samples = Image.fromarray(np.vstack(first_frames[:: _PALETTE_FRAMES // 8]))
    palette = samples.quantize(_UNCHANGED, Image.Quantize.MAXCOVERAGE)
    pictures = (
        picture.quantize(palette=palette, dither=Image.Dither.NONE)
        for picture in map(Image.fromarray, itertools.chain(first_frames, frames))
    )
    milliseconds = max(round(100 / fps), 2) * 10  # Browsers slow anything shorter down.
    # Write frame by frame, since Pillow's own `save` holds all the frames in memory.
    previous = None
    for pixels, duplicates in itertools.groupby(pictures, Image.Image.tobytes):
        count, picture = deque(enumerate(duplicates, 1), maxlen=1).pop()
        duration = min(milliseconds * count, _MAX_GIF_FRAME_MS)
        current = np.frombuffer(pixels, np.uint8).reshape(picture.height, picture.width)
        if previous is None:
            picture.putpalette(bytes(picture.getpalette() or ()).ljust(3 * 256, b"\0"))
            file.writelines(GifImagePlugin.getheader(picture, info={"loop": 0})[0])
        changed = np.ones(current.shape, np.bool_) if previous is None else current != previous
        box = Image.fromarray(changed).getbbox() or (0, 0, 1, 1)
        patch = Image.fromarray(np.where(changed, current, _UNCHANGED)).crop(box)
        options = {"duration": duration, "transparency": _UNCHANGED, "disposal": _LEAVE_IN_PLACE}
        parts = GifImagePlugin.getdata(patch, box[:2], **options)
        file.writelines(parts)
        # Pillow keeps this list in a class, which only the garbage collector would free.
        parts.clear()
        previous = current
    file.write(b";")


def _write_mp4(file: IO[bytes], frames: Iterator[Array], fps: float) -> None:
    require("render", "imageio_ffmpeg")
    with tempfile.TemporaryDirectory() as folder:  # ffmpeg needs a file that it can seek in.
        _encode(path := Path(folder, "video.mp4"), frames, fps)
        with path.open("rb") as video:
            shutil.copyfileobj(video, file)


def _encode(path: Path, frames: Iterator[Array], fps: float) -> None:
    import imageio_ffmpeg

    first = next(frames)
    size = first.shape[1], first.shape[0]
    writer = imageio_ffmpeg.write_frames(
        str(path), size, fps=fps, macro_block_size=2, ffmpeg_log_level="quiet"
    )
    writer.send(None)
    written = 0
    try:
        for frame in itertools.chain([first], frames):
            writer.send(frame.tobytes())
            written += 1
    finally:
        writer.close()
    # The writer does not report that ffmpeg failed at the very end, as it does on a full disk.
    try:
        complete = imageio_ffmpeg.count_frames_and_secs(str(path))[0] == written
    except RuntimeError:
        complete = False
    if not complete:
        raise OSError(f"ffmpeg could not finish the video; is there room in {path.parent.parent}?")
