"""Each beat's place in its bar."""

import numpy as np

from ..core.arrays import Array, unit
from ..core.song import LEVEL_RATE
from .onsets import Cues, span_means
from .spectra import Spectra


def find(spectra: Spectra, cues: Cues, beats: Array) -> Array:
    """[beat] positions, where 1 is the downbeat."""
    at, reach = beats * LEVEL_RATE, 2 * np.median(np.diff(beats)) * LEVEL_RATE
    before, after = unit(span_means(spectra.chroma, at - reach, at)), unit(span_means(spectra.chroma, at, at + reach))
    change = -(before * after).sum(axis=(1, 2))
    first = max(range(min(4, len(beats))), key=lambda start: change[start::4].mean())
    return (np.arange(len(beats)) - first) % 4 + 1


def extend(positions: Array, before: int, count: int) -> Array:
    """`positions` [beat] counted back over `before` more beats, and on until there are `count`."""
    ends = positions[:-1][np.diff(positions) < 0]
    meter = int(np.median(ends)) if len(ends) else max(4, int(positions.max()))
    earlier = (positions[0] - 1 + np.arange(-before, 0)) % meter + 1
    later = (min(positions[-1], meter) + np.arange(count - before - len(positions))) % meter + 1
    return np.concatenate([earlier, positions, later])
