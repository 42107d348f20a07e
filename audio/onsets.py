"""Where sounds begin, and how much each moment sounds like a beat."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from .spectra import FRAME_RATE, Spectra

BAND_EDGES = np.array([0, 2, 5, 10, 18, 28, 40, 52, 64])
"""Mel bands, grouped from the kick drum up to the cymbals."""


@dataclass(frozen=True, eq=False)
class Cues:
    """The rhythm of a song, at `FRAME_RATE`."""

    flux: Array
    """[frame, band] rise of the compressed spectrum."""
    salience: Array
    """[frame] evidence for a beat."""


def listen(spectra: Spectra) -> Cues:
    """The cues in `spectra`."""
    level = compress(spectra.mel, 100)
    flux = by_band(np.maximum(shift(level, -1) - shift(level, 1), 0))
    total = flux.mean(axis=1)
    total = total - moving_mean(total, FRAME_RATE)
    return Cues(flux, total / (np.sqrt(moving_mean(total**2, 4 * FRAME_RATE)) + 0.1 * total.std() + 1e-9))


def compress(amplitude: Array, gain: float) -> Array:
    """`amplitude` on a scale that is logarithmic above 1 / `gain` of its mean, whatever the recording's level."""
    return np.log1p(amplitude * np.float32(gain / (amplitude.mean() + 1e-12)))


def by_band(values: Array) -> Array:
    """[frame, band] means of `values` [frame, mel band]."""
    return np.add.reduceat(values, BAND_EDGES[:-1], axis=1) / np.diff(BAND_EDGES).astype(np.float32)


def shift(values: Array, delay: int) -> Array:
    """`values` [time, ...] later by `delay` samples, with the ends held."""
    return values[np.clip(np.arange(len(values)) - delay, 0, len(values) - 1)]


def span_means(values: Array, starts: Array, stops: Array) -> Array:
    """[span, ...] means of `values` [time, ...] over index spans, each cut to the array and at least one long."""
    sums = np.concatenate([np.zeros_like(values[:1]), np.cumsum(values, axis=0, dtype=float)])
    starts = np.clip(np.rint(starts).astype(int), 0, len(values) - 1)
    stops = np.clip(np.rint(stops).astype(int), starts + 1, len(values))
    return np.asarray(((sums[stops] - sums[starts]).T / (stops - starts)).T, dtype=values.dtype)


def moving_mean(values: Array, radius: int) -> Array:
    """The mean of `values` [time, ...] within `radius` samples."""
    centres = np.arange(len(values))
    return span_means(values, centres - radius, centres + radius + 1)


def standardize(values: Array) -> Array:
    """`values` [time, ...] with mean 0 and deviation 1 over time."""
    return np.asarray((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-6))
