"""Imports point one way, and the two descriptions of the package agree."""

import ast
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))

BLENDER = {"bpy", "bpy_extras", "addon_utils", "aud", "blf", "bmesh", "gpu", "gpu_extras", "mathutils"}
BELOW_THE_INTERFACE = {".scene", ".audio", ".demo", ".core"}
# Besides itself, numpy and the standard library. Parts of the package start with a dot; "." is its top level.
MAY_IMPORT = {
    "core": set(),
    "audio": {".core", "librosa", "soundfile", "soxr"},  # soxr comes with librosa
    "demo": {".core"},
    "scene": {".audio", ".demo", ".core", *BLENDER},
    "operators": {*BELOW_THE_INTERFACE, *BLENDER},
    "panels": {".operators", *BELOW_THE_INTERFACE, *BLENDER},
    "cli": {".", ".addon", *BELOW_THE_INTERFACE, *BLENDER},
    "": {".addon", ".panels", ".operators", *BELOW_THE_INTERFACE, *BLENDER},
}
RUNS_DATA_AS_CODE = {"pickle", "marshal", "shelve", "eval", "exec"}


def imported(node, layer):
    """What one statement in a module of `layer` imports, named as in `MAY_IMPORT`."""
    if isinstance(node, ast.Import):
        return {alias.name.split(".")[0] for alias in node.names}
    if not isinstance(node, ast.ImportFrom):
        return set()
    if node.level == 0:
        return {node.module.split(".")[0]}
    if layer and node.level == 1:
        return {f".{layer}"}
    names = [node.module.split(".")[0]] if node.module else [alias.name for alias in node.names]
    return {f".{name}" if name in MAY_IMPORT or (ROOT / f"{name}.py").exists() else "." for name in names}


def breaches(source, layer):
    allowed = {f".{layer}", "numpy", *sys.stdlib_module_names, *MAY_IMPORT[layer]} - RUNS_DATA_AS_CODE
    found = set()
    for node in ast.walk(ast.parse(source)):
        found |= imported(node, layer) - allowed
        if isinstance(node, ast.Name) and node.id in RUNS_DATA_AS_CODE:
            found.add(node.id)
        if isinstance(node, ast.keyword) and node.arg == "allow_pickle" and ast.unparse(node.value) != "False":
            found.add("pickle")
    return found


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_one_way(layer):
    found = {path.name: breaches(path.read_text(encoding="utf-8"), layer) for path in (ROOT / layer).glob("*.py")}
    assert found
    assert {name: names for name, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("layer", "source", "expected"),
    [
        ("core", "def late():\n    import scipy.signal", "scipy"),
        ("core", "from .. import audio", ".audio"),
        ("demo", "from bpy.types import Object", "bpy"),
        ("scene", "import soundfile", "soundfile"),
        ("scene", "from ..operators.song import Add", ".operators"),
        ("scene", "from dance_synth.core import quat", "dance_synth"),
        ("", "from . import cli", ".cli"),
        ("audio", "import pickle", "pickle"),
        ("core", "np.load(file, allow_pickle=True)", "pickle"),
        ("cli", "eval(text)", "eval"),
    ],
)
def test_a_breach_is_noticed(layer, source, expected):
    assert breaches(source, layer) == {expected}


def test_every_package_is_shipped_and_has_a_rule():
    on_disk = {path.parent.name for path in ROOT.glob("*/__init__.py")} - {"tests", "benchmarks", "tools"}
    assert on_disk | {""} == set(MAY_IMPORT)
    assert {name.partition(".")[2] for name in PROJECT["tool"]["setuptools"]["packages"]} == set(MAY_IMPORT)


def test_the_manifest_and_the_python_package_agree():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    assert manifest["version"] == PROJECT["project"]["version"]
    assert manifest["license"] == [f"SPDX:{PROJECT['project']['license']}"]
