"""Characters in, and dances and videos out."""

from .bake import bake_action
from .exporting import export_dance
from .importing import import_character
from .stage import set_up_stage
from .video import render_video

__all__ = ["bake_action", "export_dance", "import_character", "render_video", "set_up_stage"]
