"""Makes armature objects without disturbing the animator's mode or selection."""

from typing import Any

import bpy

from ..core.skeleton import Skeleton


def new_armature(name: str, skeleton: Skeleton) -> Any:
    """An armature object that is in no scene yet, with a bone from each head to its tail, which must differ."""
    obj: Any = bpy.data.objects.new(name, bpy.data.armatures.new(name))
    # Bones exist only in edit mode. In a scene of its own, entering that mode involves no other object.
    workshop = bpy.data.scenes.new("Workshop")
    workshop.collection.objects.link(obj)
    layer = workshop.view_layers[0]
    layer.objects.active = obj
    try:
        with bpy.context.temp_override(
            scene=workshop, view_layer=layer, active_object=obj, object=obj, edit_object=None
        ):
            bpy.ops.object.mode_set(mode="EDIT")
            bones: list[Any] = []
            for joint, parent in enumerate(skeleton.parents):
                bone = obj.data.edit_bones.new(skeleton.names[joint])
                bone.head, bone.tail = skeleton.heads[joint], skeleton.tails[joint]
                bone.parent = bones[parent] if parent >= 0 else None
                bones.append(bone)
            bpy.ops.object.mode_set(mode="OBJECT")
    finally:
        bpy.data.scenes.remove(workshop)
    return obj
