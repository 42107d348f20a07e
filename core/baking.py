"""Which segments of a changed plan need new keys, and how new keys meet the keys that stay."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from . import quat
from .arrays import Array, length, smoothstep
from .body import Body
from .library import Library
from .plan import Clock, Plan
from .realize import Performance, realize
from .rig import Channels

_SHORTEST_STITCH = 8
"""Frames."""


def pending(plan: Plan) -> list[range]:
    """Runs of segments to bake: those without keys, and those of their neighbours that are not frozen."""
    fresh = [not segment.action for segment in plan.segments]

    def is_due(index: int) -> bool:
        return fresh[index] or (not plan.segments[index].frozen and any(fresh[max(index - 1, 0) : index + 2]))

    runs = (list(run) for due, run in groupby(range(len(fresh)), is_due) if due)
    return [range(run[0], run[-1] + 1) for run in runs]


def perform(plan: Plan, library: Library, body: Body, run: range, *, fingers: bool) -> Performance:
    """A run of segments, its feet starting and ending where the neighbours' keys have them."""
    pins = {}
    for neighbour, end in ((run[0] - 1, 1), (run[-1] + 1, 0)):
        if 0 <= neighbour < len(plan.segments) and plan.segments[neighbour].feet:
            pins[plan.frames(neighbour)[end]] = np.reshape(plan.segments[neighbour].feet, (2, 2, 2))[end] @ [1, 1j]
    moving_fingers = fingers and any(t.motion.has_fingers for t in library.takes if t.key in plan.take_names)
    return realize(plan, library, body, run, pins, fingers=moving_fingers)


def pack_feet(offsets: Array) -> tuple[float, ...]:
    """`Segment.feet` from a segment's foot offsets [frame, side]."""
    ends = offsets[[0, -1]]
    return tuple(np.round(np.stack([ends.real, ends.imag], axis=-1), 5).ravel().tolist())


def on_clock(plan: Plan, clock: Clock) -> Plan:
    """`plan` on other frames. Keys are kept if they only shift, and hand-edited ones are kept in any case."""
    shift = clock.origin - plan.clock.origin
    only_shifts = abs(clock.fps - plan.clock.fps) < 1e-6 and abs(shift - round(shift)) < 1e-4
    segments = tuple(s if only_shifts or s.edited else replace(s, action="") for s in plan.segments)
    return replace(plan, clock=clock, segments=segments)


def stitch(channels: Channels, before: Channels | None, after: Channels | None, frames: int) -> Channels:
    """`channels` starting on the one-frame pose `before` and ending on `after`; the change fades over `frames`."""
    location, rotations = channels.location.copy(), channels.rotations.copy()
    count = min(max(frames, _SHORTEST_STITCH), len(location) - 1)
    share = smoothstep(np.arange(count), count, 0)[:, None]
    for pose, rows in ((before, np.arange(count)), (after, -1 - np.arange(count))):
        if pose is not None:
            location[rows] += share * (pose.location[0] - location[rows[0]])
            twist = quat.to_rotvec(quat.multiply(pose.rotations[0], quat.inverse(rotations[rows[0]])))
            rotations[rows] = quat.multiply(quat.from_rotvec(share[..., None] * twist), rotations[rows])
    return Channels(location, rotations)


def is_open(one: Channels, other: Channels) -> bool:
    """Whether two one-frame poses differ by enough to show as a jump."""
    twist = length(quat.to_rotvec(quat.multiply(one.rotations, quat.inverse(other.rotations))))
    return bool(twist.max() > np.radians(0.2) or not np.allclose(one.location, other.location, rtol=1e-5, atol=5e-4))
