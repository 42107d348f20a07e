"""Each beat's place in its bar, from where the harmony changes and what the drums play."""

import numpy as np

from ..core.arrays import Array, length, unit
from ..core.song import LEVEL_RATE
from . import grid
from .onsets import Cues
from .series import autocorrelation, nearby_mean, shift, span_means, standardize
from .spectra import FRAME_RATE, Spectra, by_band, compress

ODD_BAR_COST = 12.0
"""The evidence, in log odds, that it takes to end a bar early."""
WALTZ_MARGIN = 0.02
"""How much better the song must repeat in threes than in fours to be in 3/4."""


def find(spectra: Spectra, cues: Cues, beats: Array, weights: Array) -> Array:
    """[beat] positions, where 1 is the downbeat. `weights` [feature] go with `beat_features`."""
    evidence = beat_features(spectra, cues, beats) @ weights
    return _count(evidence, 3 if waltz_lead(spectra, cues, beats, evidence) > WALTZ_MARGIN else 4)


def beat_features(spectra: Spectra, cues: Cues, beats: Array) -> Array:
    """[beat, feature]: changes of harmony and of timbre across each beat, and the onsets on and beside it."""
    chroma, level, onsets = _per_beat(spectra, cues, beats)
    changes = []
    for reach in (1, 2, 4):
        changes.append(length(unit(nearby_mean(chroma, 0, reach)) - unit(nearby_mean(chroma, -reach, 0))))
        changes.append(length(nearby_mean(level, 0, reach) - nearby_mean(level, -reach, 0))[:, None])
    bands = by_band(level)
    features = np.concatenate([*changes, onsets, bands - shift(bands, 1)], axis=1)
    # Silence and the first entry of the band are not allowed to outvote the rest of the song.
    return np.asarray(np.clip(standardize(features - nearby_mean(features, -6, 7)), -3, 3))


def waltz_lead(spectra: Spectra, cues: Cues, beats: Array, evidence: Array) -> float:
    """How much better the song and its downbeat `evidence` [beat] repeat in threes than in fours."""
    chroma, _, onsets = _per_beat(spectra, cues, beats)
    repeats = np.mean([autocorrelation(values, 10) for values in (chroma, onsets, evidence)], axis=0)
    return float(repeats[[3, 6, 9]].mean() - repeats[[4, 8]].mean())


def extend(positions: Array, before: int, count: int) -> Array:
    """`positions` [beat] counted back over `before` more beats, and on until there are `count`."""
    ends = positions[:-1][np.diff(positions) < 0]
    meter = int(np.median(ends)) if len(ends) else max(4, int(positions.max()))
    earlier = (positions[0] - 1 + np.arange(-before, 0)) % meter + 1
    later = (min(positions[-1], meter) + np.arange(count - before - len(positions))) % meter + 1
    return np.concatenate([earlier, positions, later])


def _per_beat(spectra: Spectra, cues: Cues, beats: Array) -> tuple[Array, Array, Array]:
    """Chroma [beat, register, 12], log spectrum [beat, mel band], and flux [beat, 2 * band] on and before the beat."""
    ends = np.append(beats[1:], 2 * beats[-1] - beats[-2])
    chroma = unit(span_means(spectra.chroma, beats * LEVEL_RATE + 0.5, ends * LEVEL_RATE + 0.5))
    level = span_means(compress(spectra.mel, 10), beats * FRAME_RATE, ends * FRAME_RATE)
    upbeats = np.concatenate([beats[:1], grid.subdivide(beats, 2)[1::2]])
    onsets = [span_means(cues.flux, times * FRAME_RATE - 3, times * FRAME_RATE + 4) for times in (beats, upbeats)]
    return chroma, level, np.concatenate(onsets, axis=1)


def _count(evidence: Array, meter: int) -> Array:
    """[beat] positions that put downbeats on high `evidence` [beat], with a short bar only where it must be."""
    early = np.full(meter, ODD_BAR_COST)
    early[0], early[-1] = 2 * ODD_BAR_COST, 0  # a bar of one beat is rarer still
    scores = np.zeros(meter)
    last_bar = np.zeros(len(evidence), dtype=int)
    for beat, value in enumerate(evidence):
        endings = scores - early
        last_bar[beat] = endings.argmax() + 1
        scores = np.concatenate([[endings.max() + value], scores[:-1]])
    positions = np.zeros(len(evidence), dtype=int)
    position = int(scores.argmax()) + 1
    for beat in reversed(range(len(evidence))):
        positions[beat] = position
        position = position - 1 or last_bar[beat]
    return positions
