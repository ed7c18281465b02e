"""Imports run one way, and the kernel machinery holds in a process of its own."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import robot_kinematics as rk

PACKAGE = Path(rk.__file__).parent
LAYERS = {
    **dict.fromkeys(["errors", "saving", "_kernels"], 0),
    **dict.fromkeys(["arrays", "spatial"], 1),
    "model": 2,
    **dict.fromkeys(["control", "simulation", "identification", "analysis"], 4),
    "ros": 5,
    "cli": 6,
}
ALGORITHMS = 3
ROS = ("rclpy", "tf2_ros", "launch", "robot_kinematics_interfaces", "_msgs", "_srvs", "_interfaces")
OWN_BENCHMARKS = {
    "kinematics": "forward_kinematics jacobian",
    "dynamics": "gravity_torques inverse_dynamics forward_dynamics mass_matrix coriolis_matrix "
    "regressor TorqueController",
    "ik": "solve_ik",
    "ik_all": "solve_ik_all ik_branches",
    "twist_peers": "TwistController",
}


def imports(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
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
