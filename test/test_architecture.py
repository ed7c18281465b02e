"""Imports run one way, and the kernel machinery holds in a process of its own."""

import ast
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import resolve_name
from pathlib import Path

import pytest

import robot_kinematics as rk
from robot_kinematics._kernels.jit.compiler import COMPILED

PACKAGE = Path(rk.__file__).parent
LAYERS = {
    **dict.fromkeys(["errors", "_kernels"], 0),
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
POSE = "import robot_kinematics as rk;"
POSE += "print(rk.forward_kinematics(rk.load('planar2'), [[0, 0]])[0, 0, 3])"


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


def run(code, folder, **variables):
    environment = {**os.environ, "PYTHONPATH": str(folder), **variables}
    options = {"env": environment, "cwd": folder, "capture_output": True, "text": True}
    return subprocess.run([sys.executable, "-c", code], check=True, **options)


def test_runs_without_numba_and_says_so_once():
    result = run(f"import sys; sys.modules['numba'] = None; {POSE}; {POSE}", PACKAGE.parent)
    assert result.stdout.split() == ["0.9", "0.9"]
    assert result.stderr.count("pip install numba") == 1


@pytest.mark.skipif(not COMPILED, reason="needs Numba")
def test_the_cache_is_shared_and_notices_an_edited_callee(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / PACKAGE.name, ignore=lambda *_: ["__pycache__"])
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    with ThreadPoolExecutor() as pool:  # Two processes compile into one cache at once.
        for result in pool.map(lambda _: run(POSE, tmp_path, **cache), range(2)):
            assert result.stdout.endswith("0.9\n")
    warm = run(POSE, tmp_path, **cache).stdout
    assert "data loaded" in warm and "saved" not in warm
    assert not list(copy.rglob("*.nbi"))  # so the install may be read-only
    callee = copy / "_kernels" / "linalg" / "vectors.py"
    callee.write_text(callee.read_text().replace("return a[0] + b[0], ", "return a[0] - b[0], "))
    assert run(POSE, tmp_path, **cache).stdout.endswith("-0.9\n")


@pytest.mark.skipif(not COMPILED, reason="needs Numba")
def test_an_unwritable_cache_only_costs_time_and_batches_use_vectors(tmp_path):
    (tmp_path / "file").touch()
    show = (
        "from robot_kinematics._kernels.rigid.poses import pose;"
        "print(*pose.batch.dispatcher.inspect_llvm().values())"
    )
    result = run(f"{POSE}; {show}", PACKAGE.parent, NUMBA_CACHE_DIR=str(tmp_path / "file" / "x"))
    assert result.stdout.startswith("0.9\n")
    assert result.stdout.count("fmul contract <8 x double>") > 30
    assert "NUMBA_CACHE_DIR" in result.stderr
