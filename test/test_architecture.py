"""Imports run one way, and every public name is documented and timed."""

import ast
import graphlib
import itertools
import re
from collections import defaultdict
from importlib.util import resolve_name
from pathlib import Path

import pytest

import robot_kinematics as rk

PACKAGE = Path(rk.__file__).parent
LAYERS = {
    **dict.fromkeys(["errors", "saving", "_kernels"], 0),
    **dict.fromkeys(["arrays", "spatial"], 1),
    "model": 2,
    "trajectories": 4,
    **dict.fromkeys(["control", "identification", "analysis"], 5),
    **dict.fromkeys(["simulation", "calibration", "view"], 6),
    "ros": 7,
    "cli": 8,
}
ALGORITHMS = 3
ROS = ("rclpy", "tf2_ros", "launch", "robot_kinematics_interfaces", "_msgs", "_srvs", "_interfaces")
OWN_BENCHMARKS = {
    "kinematics": "forward_kinematics jacobian",
    "dynamics": "gravity_torques inverse_dynamics forward_dynamics mass_matrix coriolis_matrix "
    "regressor TorqueController",
    "functions": "AdmittanceController",
    "ik": "solve_ik",
    "ik_all": "solve_ik_all ik_branches",
    "planning": "plan",
    "twist_peers": "TwistController",
    "twist_control": "MultiArmController",
}


def imports(path, root=PACKAGE.parent):
    """Each dotted name that a file imports, as a list: in functions and for type checking too."""
    package = ".".join(path.relative_to(root).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*module.split("."), alias.name] for alias in node.names)


def test_imports_run_one_way():
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for top, *rest in imports(path):
            if top == "robot_kinematics":
                theirs = LAYERS.get(rest[0], ALGORITHMS) if rest else LAYERS["ros"]
                assert theirs <= LAYERS.get(own, ALGORITHMS), f"{path} imports {rest}"
            assert top not in ("numba", "llvmlite") or own == "_kernels", path
            assert not top.endswith(ROS) or own == "ros", path


def circles(package):
    """In each folder, a circle among its modules and subfolders, as the imports that make it.

    A circle of modules always shows in the innermost folder that holds them all.
    """
    root, folders = package.parent, defaultdict(lambda: defaultdict(dict))
    modules = {path.relative_to(root).with_suffix("").parts: path for path in package.rglob("*.py")}
    for module, path in modules.items():
        for name in map(tuple, imports(path, root)):
            meant = (name, (*name, "__init__"), name[:-1], (*name[:-1], "__init__"))
            target = next((each for each in meant if each in modules), module)
            if target != module:
                depth = next(k for k, (a, b) in enumerate(zip(module, target)) if a != b)
                example = f"{'.'.join(module)} imports {'.'.join(target)}"
                folders[module[:depth]][module[depth]][target[depth]] = example
    for graph in folders.values():
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            members = error.args[1]
            yield [graph[importer][imported] for imported, importer in itertools.pairwise(members)]


def test_no_modules_and_no_folders_import_each_other():
    assert not (found := list(circles(PACKAGE))), "\n".join(map(", ".join, found))


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "from . import b", "b.py": "def f():\n from .a import g"},
        {"a.py": "import p.b", "b.py": "from .c import C", "c.py": "if False:\n from .a import A"},
        {
            "x/a.py": "from ..y.b import B",
            "y/b.py": "",
            "y/c.py": "from ..x import d",
            "x/d.py": "",
        },
    ],
)
def test_a_circle_would_be_found(tmp_path, files):
    for name, text in files.items():
        (tmp_path / "p" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "p" / name).write_text(text)
    assert len(list(circles(tmp_path / "p"))) == 1


def test_no_test_imports_another():
    tests = Path(__file__).parent
    for path in tests.rglob("*.py"):
        for name in imports(path, tests.parent):
            assert not any(part.startswith("test_") or part == "conftest" for part in name), path


def test_every_public_name_resolves():
    assert all(getattr(rk, name).__doc__ for name in rk.__all__)


def test_every_public_function_has_a_benchmark():
    folder = Path(__file__).parents[1] / "benchmarks"
    timed = re.findall(r"(?:case|job)\(\s*rk\.(\w+)", (folder / "functions.py").read_text("utf-8"))
    for module, names in OWN_BENCHMARKS.items():
        text = (folder / f"{module}.py").read_text("utf-8")
        timed += [name for name in names.split() if re.search(rf"\brk\.{name}\b", text)]
    functions = {name for name in rk.__all__ if name.islower() or name.endswith("Controller")}
    assert functions == set(timed)
