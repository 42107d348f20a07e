"""Dance Synth: choreograph a character to a song from a library of dance captures."""


def register() -> None:
    """Add the operators, properties and sidebar to Blender."""
    from . import addon

    addon.register()


def unregister() -> None:
    """Stop running work and take the add-on out of Blender."""
    from . import addon

    addon.unregister()
