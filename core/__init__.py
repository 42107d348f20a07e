"""Motion, music and matching in seconds, metres and Z-up. numpy and the standard library only."""
