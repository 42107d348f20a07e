"""Choosing the tempo, and the beats that go with it."""

import numpy as np

from ..core.arrays import Array
from . import grid, pulse
from .onsets import Cues
from .spectra import FRAME_RATE

USUAL_BPM = 120.0


def track(cues: Cues, duration: float, bpm: float | None) -> tuple[Array, bool]:
    """[beat] seconds from 0 to `duration`, and whether the song has a beat to follow."""
    size = 2 * len(cues.salience) + 1000
    correlation = np.fft.irfft(np.abs(np.fft.rfft(cues.salience, size)) ** 2)
    lags = np.arange(28, 110)
    score = sum(correlation[lags * k] for k in (1, 2, 4)) * np.exp(-(np.log2(lags / 50) ** 2))
    period = 60 / bpm if bpm else lags[np.argmax(score)] / FRAME_RATE
    return grid.regularize(pulse.follow(cues.salience, period, 1.05 if bpm else 1.3), cues.salience, duration), True
