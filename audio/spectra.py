"""What the trackers hear of a song. Frame `i` of each array is centred on `i / rate` seconds."""

from dataclasses import dataclass

from ..core.arrays import Array

SAMPLE_RATE = 25_600
"""Songs are resampled to this, which both frame rates divide."""
FRAME_RATE = 100
"""Frames per second of the mel spectrum. The other arrays run at the song's `LEVEL_RATE`."""
MEL_BANDS = 64


@dataclass(frozen=True, eq=False)
class Spectra:
    """A song's timbre, harmony and level over time."""

    duration: float
    mel: Array
    """[frame, MEL_BANDS] amplitude."""
    chroma: Array
    """[sample, 2, 12] amplitude per pitch class, in the bass and above it."""
    intensity: Array
    """[sample] A-weighted RMS amplitude."""
    loudness: Array
    """[sample] RMS amplitude."""
