"""Optional dependencies."""

import importlib
import os

from gym_gridwar.errors import MissingExtraError


def require(extra: str, *modules: str) -> None:
    """Import `modules`, or raise a one-line error that names the extra which installs them."""
    # pygame would print a greeting on standard output, which may be carrying JSON.
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    for module in modules:
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise MissingExtraError(
                f"this needs the '{extra}' extra ({module} is missing): "
                f'run pip install ".[{extra}]" in the gym_gridwar source folder'
            ) from error
