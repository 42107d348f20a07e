"""Errors that cross from the worker to its client."""

from ..core.errors import DanceError


class UnreadableSound(DanceError):
    """soundfile cannot decode this format; Blender's own decoder may."""


class KernelFailure(DanceError):
    """librosa failed to load, as it does when the folder of its compiled kernels is damaged or full."""
