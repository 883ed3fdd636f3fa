"""One-line descriptions of errors in a user's own function."""

import os
import re
import traceback
from pathlib import Path

_OUR_FOLDER = str(Path(__file__).parents[1]) + os.sep


def describe_exception(cause: BaseException) -> str:
    message = f"{type(cause).__name__}: {cause}".removesuffix(": ")
    for frame in reversed(traceback.extract_tb(cause.__traceback__)):
        if not frame.filename.startswith(_OUR_FOLDER):
            return f"{message} ({frame.filename}, line {frame.lineno})"
    return message


def summarize_numba_error(error: Exception) -> str:
    """Return Numba's message without its colours, its chain of callers and its records' fields."""
    if isinstance(error, KeyError):
        return f"there is no field {error}"
    if "NRT required" in str(error) or "Only accept returning of array" in str(error):
        return "compiled code may not allocate, so it cannot make an array, a list or a string"
    text = re.sub(r"\x1b\[\d*m|Failed in \w+ mode pipeline.*", "", str(error))
    text = re.sub(r"Record\(.*?;\d+;(True|False)\)", "record", text)
    root_cause = text.rpartition("raised a specific error:")[2].strip().removeprefix("TypingError:")
    location = re.search(r'File "(.+)", (line \d+)', root_cause)
    lines = root_cause.strip().split("\n\n")[0].split("During:")[0]
    return " ".join(lines.split())[:300] + (f" ({location[1]}, {location[2]})" if location else "")
