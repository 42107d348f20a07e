"""What long work reports to its caller: errors for the animator, progress and cancellation."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Told the share done (0 to 1) and what is happening. May raise `Cancelled` to stop the work."""


class DanceError(Exception):
    """A problem with the input, in one sentence that an animator can act on."""


class Cancelled(Exception):
    """The animator stopped the work."""


def no_progress(share: float, message: str) -> None:
    """The `Progress` of a caller that is not watching."""
