"""Array types, and small filters along the first axis (time)."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]


def unit(vectors: Array) -> Array:
    """`vectors` [..., n] at length one; a zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-12)[..., None]


def length(vectors: Array) -> Array:
    """Euclidean length of `vectors` [..., n]."""
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def smoothstep(values: Array, zero_at: float = 0.0, one_at: float = 1.0) -> Array:
    """A ramp from 0 to 1 with level ends. It falls when `zero_at` is the larger."""
    share = np.clip((values - zero_at) / (one_at - zero_at), 0.0, 1.0)
    return share * share * (3 - 2 * share)


def windows(values: Array, radius: int) -> Array:
    """[time, ..., 2 * radius + 1]: each sample's neighbourhood, with the ends held."""
    padding = [(radius, radius)] + [(0, 0)] * (values.ndim - 1)
    return sliding_window_view(np.pad(values, padding, mode="edge"), 2 * radius + 1, axis=0)


def smooth(values: Array, sigma: float) -> Array:
    """Gaussian blur of `values` [time, ...]; `sigma` is in samples."""
    radius = max(1, round(3 * sigma))
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return np.einsum("...i,i", windows(values, radius), kernel / kernel.sum())


def peaks(values: Array, radius: int = 1) -> Array:
    """Indices of the samples of `values` [time] that top all others within `radius`."""
    rising = np.concatenate([[False], values[1:] > values[:-1]])
    found = np.flatnonzero(rising & (values >= windows(values, radius).max(-1)))
    return found[found < len(values) - 1]
