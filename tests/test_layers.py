"""Imports point one way, and the mathematics loads no file, frame or plot library."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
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


def name_of(path):
    return ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")


MODULES = {name_of(path): ast.parse(path.read_text(encoding="utf-8")) for path in SOURCE.rglob("*.py")}


def imported_by(module):
    """Wherever the import stands: at the top, in a function, or under TYPE_CHECKING."""
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.ImportFrom) and node.module in MODULES:
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in MODULES else node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)


def test_there_is_no_circle_of_imports():
    graph = {module: set(imported_by(module)) for module in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def private_names(package):
    """The attributes with a leading underscore that a package's classes define."""
    classes = [
        node
        for module, tree in MODULES.items()
        if module.split(".")[1:2] == [package]
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef)
    ]
    members = [member for node in classes for member in node.body]
    names = {member.name for member in members if isinstance(member, ast.FunctionDef)}
    names |= {member.target.id for member in members if isinstance(member, ast.AnnAssign)}
    return {name for name in names if name.startswith("_") and not name.startswith("__")}


@pytest.mark.parametrize("layer", LAYERS[LAYERS.index("_results") + 1 :])
def test_only_its_own_package_builds_a_result_or_reads_its_private_fields(layer):
    private = private_names("_results") - private_names(layer)
    assert {"_details", "_span", "_log_low"} <= private
    for module, tree in MODULES.items():
        for node in ast.walk(tree) if module.split(".")[1:2] == [layer] else ():
            used = node.attr if isinstance(node, ast.Attribute) else getattr(node, "arg", None)
            own = getattr(getattr(node, "value", None), "id", "") == "self"
            assert own or used not in private, module
            assert not (isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Result"), module


def test_each_folder_of_tests_mirrors_a_package():
    tests = Path(__file__).parent
    for folder in {path.parent.relative_to(tests) for path in tests.glob("*/**/test_*.py")}:
        assert (SOURCE / f"_{folder}").is_dir()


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


def test_counting_does_not_wait_for_special_functions():
    program = "import sys, urnstat; urnstat.count([1, 2]); sys.exit('scipy.special' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_every_public_name_loads_and_is_documented():
    reference = (SOURCE.parents[1] / "docs" / "reference.md").read_text(encoding="utf-8")
    for name in urnstat.__all__:
        assert getattr(urnstat, name).__doc__
        assert f"`{name}" in reference
