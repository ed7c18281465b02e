"""An arm as kernels read it: `Arm.packed`. Units are SI.

A body is all that moves with one joint. Its frame is on that joint, which turns about or slides
along the frame's z. Parents come before children, and the first `chain_count` bodies run from base
to tip. Body -1 is the base. A variable is an entry of q; mimic joints give it several bodies.
"""

from typing import Annotated

from ..jit.primitives import Pointer, Real, Reals, Transform, Vector
from ..jit.records import Record

MAX_DOF = 64
PerJoint = Annotated[Reals, MAX_DOF]  # as a field of a record
BASE_AXES = -1  # in place of a frame, where a kernel takes the axes of its result

#: A twist (v, w), a wrench (f, n), or a symmetric tensor as (xx, xy, xz), (yy, yz, zz).
Pair = tuple[Vector, Vector]
#: The mass, the mass times the centre of mass, and the tensor about the origin.
Inertia = tuple[Real, Vector, Pair]


class Body(Record):
    parent: int
    slides: bool  # else it turns
    variable: int
    multiplier: float  # the joint's position is multiplier * q[variable] + offset
    offset: float
    placement: Transform  # T_parent_body at joint position 0
    inertia: Inertia  # in the body's frame


class Variable(Record):
    lower: float  # infinite if there is no limit
    upper: float
    periodic: bool  # whether adding 2 pi moves nothing
    unit: float  # what counts as a distance of 1: a radian, or the arm's length for a slider
    rotor_inertia: float  # this and the frictions include the shares of mimic joints
    viscous: float
    coulomb: float
    static: float  # the friction at breakaway, never below `coulomb`
    stribeck_velocity: float


class Frame(Record):
    body: int
    placement: Transform  # T_body_frame


class Model(Record):
    dof: int
    body_count: int
    chain_count: int
    tip: int  # among the frames
    length: float  # Arm.length
    gravity: Vector  # in base axes
    bodies: Pointer[Body]
    variables: Pointer[Variable]
    frames: Pointer[Frame]
