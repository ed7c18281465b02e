"""Input past a limit is refused within little memory."""

import subprocess
import sys
from pathlib import Path

import pytest

import robot_kinematics as rk

CAPPED = """
import resource, sys
import robot_kinematics as rk

rk.load("ur5e")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 300 * 2**20,) * 2)
try:
    rk.load(sys.argv[1])
except rk.KinematicsError as error:
    print(error)
"""
ENTITIES = "".join(f'<!ENTITY e{k + 1} "{f"&e{k};" * 10}">' for k in range(10))
ALIASES = "".join(f"a{k + 1}: &a{k + 1} [{f'*a{k},' * 9}]\n" for k in range(12))
CASES = {
    "entities.urdf": (lambda: f'<!DOCTYPE r [<!ENTITY e0 "a">{ENTITIES}]><r>&e10;</r>', "DOCTYPE"),
    "deep.urdf": (lambda: "<a>" * 10**6, "64 levels"),
    "wide.urdf": (lambda: "<robot>" + "<a/>" * 3 * 10**6, "200000 elements"),
    "links.urdf": (lambda: "<robot>" + "<link/>" * 10**5 + "</robot>", "2000 links"),
    "large.urdf": (lambda: " " * 2**25, "16 MiB"),
    "aliases.yaml": (lambda: f"a0: &a0 [0]\n{ALIASES}", "100000 values"),
    "deep.yaml": (lambda: "[" * 10**6, "64 levels"),
    "large.yaml": (lambda: "#" * 2**21, "1 MiB"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
@pytest.mark.parametrize("name", CASES)
def test_refused_under_a_memory_cap(name, tmp_path):
    make, reason = CASES[name]
    (tmp_path / name).write_text(make())
    command, root = [sys.executable, "-c", CAPPED, tmp_path / name], Path(rk.__file__).parents[1]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=120)
    assert reason in result.stdout, result.stdout + result.stderr
