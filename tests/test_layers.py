"""Imports point one way, and the mathematics loads no file, frame or plot library."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import urnstat

LAYERS = [
    "_tails",
    "_labels",
    "_data",
    "_sources",
    "_statistics",
    "_power",
    "_report",
    "_results",
    "_groups",
    "_intervals",
    "_hypothesis_tests",
    "_drift",
    "_planning",
    "_assertions",
    "_estimation",
    "_cli",
]
SOURCE = Path(urnstat.__file__).parent


@pytest.mark.parametrize("layer", LAYERS)
def test_a_package_imports_none_below_it(layer):
    below = {f"urnstat.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]}
    for path in (SOURCE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                names = {f"{node.module}.{alias.name}" for alias in node.names}
                assert not {".".join(name.split(".")[:2]) for name in names} & below, path


def test_the_mathematics_runs_without_heavy_libraries():
    program = """
import sys, urnstat as us
print(us.uniformity_test([1, 2, 2, 5], range(1, 7)), us.plan(100, epsilon=0.2, delta=0.01))
print(us.estimate([0, 0, 1, 3], 8, shape="decreasing"))
heavy = {"duckdb", "narwhals", "matplotlib", "pandas", "rich", "click", "python_calamine", "scipy.stats"}
sys.exit(", ".join(heavy & sys.modules.keys()) or None)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_every_public_name_loads_and_is_documented():
    reference = (SOURCE.parents[1] / "docs" / "reference.md").read_text(encoding="utf-8")
    for name in urnstat.__all__:
        assert getattr(urnstat, name).__doc__
        assert f"`{name}" in reference
