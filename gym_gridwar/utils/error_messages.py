"""What went wrong in a user's own function, on one line."""

import os
import re
import traceback
from pathlib import Path

_OUR_FOLDER = str(Path(__file__).parents[1]) + os.sep


def describe_exception(cause: BaseException) -> str:
    frames = traceback.extract_tb(cause.__traceback__)
    own = [each for each in frames if not each.filename.startswith(_OUR_FOLDER)]
    place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(cause).__name__}: {cause}".removesuffix(": ") + place


def summarize_numba_error(error: Exception) -> str:
    """Numba's message, without its colours, the callers of the fault, and the records' fields."""
    if isinstance(error, KeyError):
        return f"there is no field {error}"
    if "NRT required" in str(error) or "Only accept returning of array" in str(error):
        return "compiled code may not allocate, so it cannot make an array, a list or a text"
    text = re.sub(r"\x1b\[\d*m|Failed in \w+ mode pipeline.*", "", str(error))
    text = re.sub(r"Record\(.*?;\d+;(True|False)\)", "record", text)
    first = text.rpartition("raised a specific error:")[2].strip().removeprefix("TypingError:")
    place = re.search(r'File "(.+)", (line \d+)', first)
    lines = first.strip().split("\n\n")[0].split("During:")[0]
    return " ".join(lines.split())[:300] + (f" ({place[1]}, {place[2]})" if place else "")
