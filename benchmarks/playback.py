"""Seconds per frame of playback in a real window, with the sidebar and overlays and without.

A scenario for SHARED/tools/blender-gui:

    blender-gui ZIP benchmarks/playback.py OUT SHARED/data/dances/salsa SHARED/data/songs/werq.ogg
"""

import cProfile
import os
import pstats
import statistics
import time
from contextlib import nullcontext

import bpy


def steps(ui):
    window, scene = bpy.context.window_manager.windows[0], bpy.context.scene
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    yield from ui.sidebar("Dance")
    with bpy.context.temp_override(window=window, area=area):
        bpy.ops.dance_synth.add_takes(directory=os.path.abspath("data/salsa"))
        bpy.ops.dance_synth.add_song(filepath=os.path.abspath("data/werq.ogg"))
        bpy.ops.dance_synth.synthesize()
    scene.sync_mode, stamps, costs = "NONE", [], {True: [], False: []}
    bpy.app.handlers.frame_change_post.append(lambda *_: stamps.append(time.perf_counter()))

    def play(shown, watcher):
        area.spaces.active.show_region_ui = scene.dance_synth.show_timeline = scene.dance_synth.show_floor = shown
        scene.frame_current = 70
        yield 1.5
        stamps.clear()
        with watcher:
            toggle_playback()
            yield 6
            toggle_playback()

    def toggle_playback():
        with bpy.context.temp_override(window=window, area=area):
            bpy.ops.screen.animation_play()

    for shown in (True, False) * 4:
        yield from play(shown, nullcontext())
        costs[shown].append((stamps[-1] - stamps[0]) / (len(stamps) - 1))
    shown, hidden = (statistics.median(costs[state]) for state in (True, False))
    print(f"Per frame: {shown * 1000:.1f} ms shown, {hidden * 1000:.1f} ms hidden, {shown / hidden - 1:+.1%}")
    # Drawing without a GPU dwarfs the add-on's share, so that is also timed alone.
    profile = cProfile.Profile()
    yield from play(True, profile)
    print(f"Per frame in Python, shown: {pstats.Stats(profile).total_tt / len(stamps) * 1000:.2f} ms")
    ui.shot("playback")
