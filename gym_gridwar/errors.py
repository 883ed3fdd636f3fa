"""The errors that a caller may want to tell apart."""

from gymnasium.error import DependencyNotInstalled, ResetNeeded


class WorldError(ValueError):
    """A world, a world's name or a world file is wrong."""


class EpisodeOverError(ResetNeeded, RuntimeError):
    """The call needs a running episode, but the episode has ended or has not begun."""


class SearchLimitError(RuntimeError):
    """An exact search reached its limit of work or memory before it had an answer."""


class RobotError(RuntimeError, ValueError):
    """A user's compiled robot is wrong."""


class HookError(RuntimeError, ValueError):
    """A user's hook for an algorithm is invalid, or has raised an error."""


class MissingExtraError(DependencyNotInstalled, ImportError):
    """An optional dependency is not installed."""


class JarError(ValueError):
    """A robot's jar cannot play."""


class RobocodeError(OSError):
    """Real Robocode has failed, or has ended."""
