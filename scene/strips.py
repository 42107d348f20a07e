"""Writing a plan into a dancer's NLA: one action and one strip per segment."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..core import baking
from ..core.arrays import length
from ..core.body import BODY_ROLES
from ..core.features import POINTS
from ..core.plan import Plan
from ..core.realize import Performance
from ..core.rig import Channels, Rig
from . import compat, dances, keys, tracks


def write(obj: Any, rig: Rig, plan: Plan, performances: Sequence[tuple[range, Performance]], *, tidy: bool) -> None:
    """Make `obj` dance `plan`, with new keys for the `performances` and the old ones for the rest.

    With `tidy`, strips that were moved by hand go back to their places. All actions are made before the first strip
    changes, so a failure leaves the dancer as it was.
    """
    tracks.leave_tweak_mode(obj)
    old = dances.parse_plan(obj.dance_synth.plan) if obj.dance_synth.plan else replace(plan, segments=())
    found = {s.action: place for s, place in zip(old.segments, dances.find_strips(obj, old), strict=True) if place}
    actions = {index: found[s.action][1].action for index, s in enumerate(plan.segments) if s.action in found}
    names = {index: found[plan.segments[index].action][1].name for index in actions}
    baked = {index for run, _ in performances for index in run}
    known = set(bpy.data.actions)
    try:
        plan = _retime(plan, old, actions, baked)
        for run, performance in performances:
            plan = _bake(obj, rig, plan, run, performance, actions)
    except BaseException:
        bpy.data.batch_remove(set(bpy.data.actions) - known)
        raise

    staying = {
        plan.segments[index].action
        for index, action in actions.items()
        if action in known and (not tidy or dances.is_in_place(found[action[dances.MARK]][1], *plan.frames(index)))
    }
    track = tracks.dance_track(obj, rig, [track for track, _ in found.values()])
    dropped = tracks.remove_strips([place for mark, place in found.items() if mark not in staying])
    for index, action in sorted(actions.items()):
        if plan.segments[index].action not in staying:
            name = names.get(index) or plan.take_names[plan.segments[index].move.take]
            tracks.place(obj, track, action, name, *plan.frames(index))
    marks = {segment.action for segment in old.segments}
    dropped |= {action for action in bpy.data.actions if action.get(dances.MARK) in marks}
    bpy.data.batch_remove([action for action in dropped if action.users == 0])
    for index in baked:
        actions[index].name = plan.take_names[plan.segments[index].move.take]
    tracks.hold_ends(obj, track, plan)
    store(obj, plan)


def store(obj: Any, plan: Plan) -> None:
    """Keep `plan` with the dancer."""
    obj.dance_synth.plan = plan.to_json()
    rows = obj.dance_synth.rows
    rows.clear()
    for segment in plan.segments:
        rows.add().name = plan.take_names[segment.move.take]
    obj.update_tag(refresh={"TIME"})


def _retime(plan: Plan, old: Plan, actions: dict[int, Any], baked: set[int]) -> Plan:
    """Put copies on the new frames in place of the `actions` that stay while the song has moved."""
    old_frames = {segment.action: old.frames(index) for index, segment in enumerate(old.segments)}
    for index in actions.keys() - baked:
        segment, (first, last) = plan.segments[index], plan.frames(index)
        was_first, was_last = old_frames[segment.action]
        if (first, last) != (was_first, was_last):
            untouched = keys.fingerprint(actions[index]) == segment.keys
            scale = (last - first) / (was_last - was_first)
            actions[index] = keys.retimed_copy(actions[index], scale, first - was_first * scale)
            if untouched:
                plan = plan.with_segment(index, replace(segment, keys=keys.fingerprint(actions[index])))
    return plan


def pose_at(obj: Any, rig: Rig, action: Any, frame: int) -> Channels | None:
    """The one-frame pose that `action`, if there is one, has at `frame`."""
    return keys.read_channels(obj, rig, action, np.array([frame])) if action else None


def _bake(obj: Any, rig: Rig, plan: Plan, run: range, performance: Performance, actions: dict[int, Any]) -> Plan:
    """Put new `actions` in for a run of segments, meeting the keys on both sides exactly."""
    origin = performance.first_frame
    if performance.poses.rotations.shape[1] == BODY_ROLES:  # no take moves fingers, so they stay the animator's
        rig = rig.without_fingers()
    channels = baking.stitch(
        rig.channels(performance.poses),
        pose_at(obj, rig, actions.get(run[0] - 1), origin),
        pose_at(obj, rig, actions.get(run[-1] + 1), plan.frames(run[-1])[1]),
        plan.settings.blend_frames,
    )
    points = rig.body.locate(performance.poses)[0][:, POINTS]
    speed = length(np.gradient(points, axis=0)).mean(1) * plan.clock.fps / rig.body.scale
    trace = np.column_stack([points[:, 0, :2], speed])
    segments = list(plan.segments)
    for index in run:
        first, last = plan.frames(index)
        rows = slice(first - origin, last - origin + 1)
        action = actions[index] = keys.write_action(obj, rig, channels[rows], first, "Segment")
        action[dances.MARK], action[dances.TRACE] = uuid.uuid4().hex[:12], trace[rows].ravel().tolist()
        feet = baking.pack_feet(performance.foot_offsets[rows])
        segments[index] = replace(segments[index], action=action[dances.MARK], keys=keys.fingerprint(action), feet=feet)
    return replace(plan, segments=tuple(segments))


def open_seams(obj: Any, rig: Rig, plan: Plan) -> list[int]:
    """The segments that do not start in the pose in which the previous one ends."""
    actions = [found and found[1].action for found in dances.find_strips(obj, plan)]
    opened = []
    for index in range(1, len(actions)):
        if plan.segments[index - 1].edited or plan.segments[index].edited:
            ending, starting = (pose_at(obj, rig, a, plan.frames(index)[0]) for a in actions[index - 1 : index + 1])
            if ending is not None and starting is not None and baking.is_open(ending, starting):
                opened.append(index)
    return opened


def bend_tail(obj: Any, rig: Rig, plan: Plan, index: int) -> None:
    """Lead a segment's last frames into the next segment's first pose, and change nothing else in it."""
    own, following = (found and found[1] for found in dances.find_strips(obj, plan)[index : index + 2])
    assert own and following
    first, last = plan.frames(index)
    channels = keys.read_channels(obj, rig, own.action, np.arange(first, last + 1))
    bent = baking.stitch(channels, None, pose_at(obj, rig, following.action, last), plan.settings.blend_frames)
    if own.action.users > 1:  # a duplicated dancer shares it
        compat.assign_action(own, own.action.copy())
    before, after = (keys.write_action(obj, rig, version, first, "Seam") for version in (channels, bent))
    targets = {(curve.data_path, curve.array_index): curve for curve in compat.curves(own.action)}
    for was, becomes in zip(compat.curves(before), compat.curves(after), strict=True):
        target = targets.get((was.data_path, was.array_index))
        changes = [
            (a.co[0], a.co[1], b.co[1]) for a, b in zip(was.keyframe_points, becomes.keyframe_points, strict=True)
        ]
        changes = [change for change in changes if abs(change[2] - change[1]) > 1e-6]
        if target and changes:
            # The curve may hold the same rotation with the other sign, or a whole turn further on.
            is_quaternion = was.data_path.endswith("quaternion")
            values = [(frame, target.evaluate(frame), old, new) for frame, old, new in changes]
            flipped = is_quaternion and sum(now * old for _, now, old, _ in values) < 0
            for frame, now, old, new in values:
                key = target.keyframe_points.insert(frame, now + (old - new if flipped else new - old))
                key.interpolation = "LINEAR"
    bpy.data.batch_remove([before, after])
