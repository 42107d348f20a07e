import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    """Keeps the tests out of the user's cache. librosa's compiled kernels stay where NUMBA_CACHE_DIR says."""
    folder = tmp_path_factory.mktemp("cache")
    os.environ["DANCE_SYNTH_CACHE"] = str(folder)
    return folder


@pytest.fixture(scope="session")
def data():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real captures and songs in ../shared/data")
    return SHARED / "data"


@pytest.fixture
def blender():
    """The real bpy with an empty file."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    return bpy
