"""Records mean the same to Python, to a compiled kernel and to an uncompiled one."""

import copy
import gc
import pickle
from typing import Annotated

import numpy as np
import pytest

from robot_kinematics._kernels.jit.compiler import Entry, kernel
from robot_kinematics._kernels.jit.primitives import Floats, Pointer, Table, row_of, stack
from robot_kinematics._kernels.jit.records import Record, table_dtype


class Joint(Record):
    wraps: bool
    lower: float
    line: tuple[float, tuple[float, float, float]]
    gains: Annotated[Pointer[float], 2]


class Chain(Record):
    dof: int
    q: Pointer[float]
    moved: Pointer[bool]
    points: Pointer[tuple[float, float]]
    joints: Pointer[Joint]
    last: Joint


@kernel
def total(chain: Chain) -> float:
    return chain.q[0] + chain.q[1] + chain.last.lower + chain.dof


def advance(chain: Chain, step: Floats, gain: float) -> float:
    for j in range(chain.dof):
        joint = chain.joints[j]
        chain.q[j] += step[j] * joint.gains[1] + chain.points[j][1]
        chain.moved[j] = not chain.moved[j]
        joint.wraps = not joint.wraps
        joint.line = joint.lower, (gain, joint.line[1][2], joint.line[0])
    own = Chain()
    own.q, own.last = stack(0.0, 2), chain.last
    own.q[0], own.q[1] = 100.0, 200.0
    return total(own)


def example():
    joints = [Joint(lower=-1 - j, wraps=j, line=(4, (5, 6, 7)), gains=(0, 10)) for j in range(2)]
    points = [(0, 0.5), (0, 0.25)]
    return Chain(dof=2, q=[1, 2], moved=[1, 0], points=points, joints=joints, last=joints[1])


@pytest.mark.parametrize("call", [Entry(advance).call, advance], ids=["entry", "plain"])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_kernel_reads_and_changes_a_copy_alone(call, clone):
    original = example()
    chain = clone(original)
    gc.collect()
    assert call(chain, np.array([1.0, 2.0]), 9.0) == 298.0
    assert chain.q.tolist() == [11.5, 22.25] and chain.moved.tolist() == [False, True]
    assert chain.last is chain.joints[1] and chain.last.wraps is False
    assert chain.last.line == (-2.0, (9.0, 7.0, 4.0))
    assert repr(original) == repr(example())


class Reading(Record):
    count: int
    values: Annotated[Pointer[float], 8]


def add_up(readings: Table[Reading]) -> None:
    for index in range(len(readings)):
        reading = row_of(readings, index)
        reading.values[1] += reading.count * reading.values[0]


@pytest.mark.parametrize("call", [Entry(add_up).call, add_up], ids=["entry", "plain"])
def test_a_kernel_changes_the_rows_of_a_table(call):
    table = np.array([(1, (2, 3)), (4, (5, 6)), (7, (8, 9))], table_dtype(Reading, last=2))
    call(table[::2])
    assert table["values"].tolist() == [[2, 5], [5, 6], [8, 65]]


def test_a_misspelt_field_is_refused():
    with pytest.raises(TypeError, match="no field 'lowr'"):
        Joint(lowr=1.0)
