"""Arms for tests and benchmarks: vendor URDFs from outside the project, and random trees."""

import functools
import itertools
import json
from pathlib import Path

import numpy as np
import pytest

import robot_kinematics as rk
from robot_kinematics._kernels.jit.compiler import COMPILED
from robot_kinematics._kernels.jit.records import Record

SHARED = Path(__file__).resolve().parents[3] / "shared" / "arms"
INDEX = {}
if SHARED.is_dir():
    INDEX = {arm["name"]: arm for arm in json.loads((SHARED / "index.json").read_text())}

needs_shared = pytest.mark.skipif(not INDEX, reason="the vendor URDFs in ../shared/arms are absent")
needs_numba = pytest.mark.skipif(not COMPILED, reason="without Numba there are no volumes")
#: For a slow test with many cases: without Numba, `conftest` runs three of them.
sweep = pytest.mark.sweep


def many(count, uncompiled=None):
    """A number of samples, which is smaller without Numba."""
    return count if COMPILED else uncompiled or max(2, count // 200)


def each_shared(keep=lambda entry: True):
    """Run a test with `name` set to each vendor arm whose index entry passes `keep`."""
    names = [name for name, entry in INDEX.items() if keep(entry)]
    return pytest.mark.parametrize("name", names or [pytest.param("", marks=needs_shared)])


def shared_path(name):
    if not INDEX:
        pytest.skip(needs_shared.kwargs["reason"])
    return SHARED / INDEX[name]["file"]


@functools.cache
def shared_arm(name):
    return rk.load(shared_path(name), base=INDEX[name]["base"], tip=INDEX[name]["tip"])


def reference(name):
    """Each quantity of the arm's reference samples, stacked."""
    samples = json.loads((SHARED / f"{name}.reference.json").read_text())["samples"]
    return {key: np.array([sample[key] for sample in samples]) for key in samples[0]}


def every_number(value):
    """All that a record holds, such as `arm.packed`, as one flat list."""
    if isinstance(value, Record):
        value = tuple(value.__getstate__().values())
    return (
        [x for part in value for x in every_number(part)]
        if isinstance(value, tuple)
        else [float(value)]
    )


def random_states(arm, count, seed=0):
    """Uniform within limits, and from -pi to pi where there are none."""
    lower = np.where(np.isfinite(arm.lower), arm.lower, -np.pi)
    upper = np.where(np.isfinite(arm.upper), arm.upper, np.pi)
    return np.random.default_rng(seed).uniform(lower, upper, (count, arm.dof))


def random_urdf(seed, dof=6, prismatic=0.25):
    """A chain from "base" to "tip" with skew axes, a tilted mount and a fixed link "side"."""
    rng = np.random.default_rng(seed)

    def words(values):
        return " ".join(repr(float(value)) for value in values)

    def origin():
        xyz, rpy = rng.uniform(-0.3, 0.3, 3), rng.uniform(-3, 3, 3)
        return f'<origin xyz="{words(xyz)}" rpy="{words(rpy)}"/>'

    def link(name, parent, kind):
        xx, yy, zz = rng.uniform(0.02, 0.035, 3)
        axis = rng.normal(size=3)
        reach = 0.4 if kind == "prismatic" else np.pi
        return f"""
          <link name="{name}"><inertial>{origin()}<mass value="{rng.uniform(0.2, 4)}"/>
            <inertia ixx="{xx}" iyy="{yy}" izz="{zz}" ixy="0.001" ixz="-0.002" iyz="0.0015"/>
          </inertial></link>
          <joint name="to_{name}" type="{kind}"><parent link="{parent}"/><child link="{name}"/>
            {origin()}<axis xyz="{words(axis / np.linalg.norm(axis))}"/>
            <limit lower="{-reach}" upper="{reach}" velocity="2" effort="500"/></joint>"""

    names = ["base", *(f"link{i}" for i in range(dof))]
    parts = [link("base", "world", "fixed")]
    for parent, name in itertools.pairwise(names):
        parts.append(link(name, parent, "prismatic" if rng.random() < prismatic else "revolute"))
    parts += [link("tip", names[-1], "fixed"), link("side", names[(dof + 1) // 2], "fixed")]
    return f'<robot name="random{seed}"><link name="world"/>{"".join(parts)}</robot>'


def random_arm(seed, dof=6, prismatic=0.25):
    return rk.load(random_urdf(seed, dof, prismatic), base="base", tip="tip")
