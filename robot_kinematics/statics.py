"""Forces and the joint torques that balance them. Each takes one state or a batch.

A wrench F = (f, n) is in N and N m, about the origin of `frame` (the tip's by default), in the axes
of `expressed_in` (the base's by default).
"""

from math import inf, isnan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._kernels.rigid import capacities, wrenches
from ._kernels.rigid.states import StateKernel
from .arrays import Array, as_floats, batch_shape, positive
from .dynamics import gravity_torques, inverse_dynamics, massless
from .errors import KinematicsError
from .evaluation import evaluate, evaluate_several, joint_vectors
from .model import Arm
from .singularity import SINGULAR_THRESHOLD

_DIRECTION = "direction must be 3 numbers, or 6 for a wrench, and not all zero"


class WrenchEstimate(NamedTuple):
    """The wrench that the world exerts on the arm, as far as the joints can feel it."""

    wrench: Array  #: with no part along the hidden directions
    rank: Any  #: how many of the six directions the joints feel
    directions: Array  #: six unit wrenches as rows, the best felt first

    @property
    def hidden(self) -> Array:
        """For one state, the unit wrenches that the structure bears unfelt: (6 - rank, 6)."""
        if self.wrench.ndim > 1:
            raise KinematicsError("in a batch, state k hides directions[k, rank[k]:]")
        return self.directions[self.rank :]


class Ellipsoid(NamedTuple):
    axes: Array  #: a rotation whose columns are the principal axes, the fastest first
    radii: Array  #: the half-length along each


class Capacity(NamedTuple):
    value: Any  #: 0 if the arm cannot hold its own weight; inf if the structure bears the load
    joint: Any  #: the index of the joint that reaches its effort limit first; -1 if none does


def wrench_torques(
    arm: Arm,
    q: ArrayLike,
    wrench: ArrayLike,
    frame: str | None = None,
    expressed_in: str | None = None,
) -> Array:
    """tau = J^T F: the torques with which the arm exerts the wrench F, gravity aside."""
    frames = (arm.frame_record(frame), arm.axes_record(expressed_in))
    return evaluate_several(wrenches.wrench_torques, arm, (arm.dof,), frames, q, wrench)


def estimate_wrench(
    arm: Arm,
    q: ArrayLike,
    tau: ArrayLike,
    qd: ArrayLike | None = None,
    qdd: ArrayLike | None = None,
    frame: str | None = None,
    expressed_in: str | None = None,
    friction: bool = False,
    rotor_inertia: bool = False,
    threshold: float = SINGULAR_THRESHOLD,
) -> WrenchEstimate:
    """The external wrench F that best explains measured torques: J^T F = inverse_dynamics - tau.

    The arm is at rest unless `qd` or `qdd` is given. A direction whose dimensionless singular value
    is below `threshold` is hidden: an estimate along it would be mostly noise.
    """
    options = (
        arm.frame_record(frame),
        arm.axes_record(expressed_in),
        positive("threshold", threshold),
    )
    if qd is None and qdd is None:
        expected = gravity_torques(arm, q)
    else:
        qd, qdd = (np.zeros(arm.dof) if rate is None else rate for rate in (qd, qdd))
        expected = inverse_dynamics(arm, q, qd, qdd, None, None, friction, rotor_inertia)
    measured = joint_vectors(arm, "tau", tau)
    if measured.shape != expected.shape:
        batch_shape({"the state": expected.shape[:-1], "tau": measured.shape[:-1]})
    out = evaluate_several(
        wrenches.wrench_from_torques, arm, (43,), options, q, expected - measured
    )
    if out.ndim == 1:
        return WrenchEstimate(out[:6], int(out[6]), out[7:].reshape(6, 6))
    directions = out[..., 7:].reshape(out.shape[:-1] + (6, 6))
    return WrenchEstimate(out[..., :6], out[..., 6].astype(int), directions)


def velocity_ellipsoid(
    arm: Arm,
    q: ArrayLike,
    frame: str | None = None,
    expressed_in: str | None = None,
    angular: bool = False,
) -> Ellipsoid:
    """The linear, or `angular`, velocities of `frame` for all joint velocities with |qd| <= 1."""
    options = (arm.frame_record(frame), arm.axes_record(expressed_in), angular)
    out = evaluate(wrenches.ellipsoid, arm, (4, 3), options, q)
    return Ellipsoid(out[..., 1:, :], out[..., 0, :])


def force_ellipsoid(
    arm: Arm,
    q: ArrayLike,
    frame: str | None = None,
    expressed_in: str | None = None,
    angular: bool = False,
) -> Ellipsoid:
    """The pure forces, or `angular` moments, that joint torques with |tau| <= 1 balance.

    It has the axes of `velocity_ellipsoid` and the reciprocal radii: inf where motion is lost.
    """
    axes, radii = velocity_ellipsoid(arm, q, frame, expressed_in, angular)
    return Ellipsoid(axes, np.divide(1.0, radii, np.full(radii.shape, np.inf), where=radii > 0))


def max_force(
    arm: Arm,
    q: ArrayLike,
    direction: ArrayLike,
    frame: str | None = None,
    expressed_in: str | None = None,
) -> Capacity:
    """The largest force, in N, that the arm can exert along `direction` while it holds itself.

    Six numbers give the direction of a wrench, so (0, 0, 0, 0, 0, 1) asks for a moment about z.
    """
    given = as_floats("direction", direction)
    if given.shape[-1] not in (3, 6):
        raise KinematicsError(_DIRECTION)
    kernel = capacities.force if given.shape[-1] == 3 else capacities.wrench
    return _capacity(
        kernel, arm, (arm.frame_record(frame), arm.axes_record(expressed_in)), q, given
    )


def max_payload(
    arm: Arm, q: ArrayLike, centre: ArrayLike = (0, 0, 0), frame: str | None = None
) -> Capacity:
    """The largest further mass, in kg, that the arm can hold still at `centre` in `frame`."""
    return _capacity(capacities.payload, arm, (arm.frame_record(frame),), q, centre)


def _capacity(
    kernel: StateKernel, arm: Arm, frames: tuple[int, ...], q: ArrayLike, load: ArrayLike
) -> Capacity:
    if not arm.moving_mass:
        raise massless(arm)
    if unknown := [joint.name for joint in arm.joints if joint.max_effort == inf]:
        raise KinematicsError(
            f"these joints have no effort limit: {', '.join(unknown)}. "
            "Set it in the URDF, or with arm.with_limits(max_effort=...)"
        )
    out = evaluate_several(kernel, arm, (2,), frames, q, load, arm.max_effort)
    single = out.ndim == 1
    if isnan(out[0] if single else out[..., 0].sum()):
        raise KinematicsError(_DIRECTION)
    return (
        Capacity(out[0], int(out[1])) if single else Capacity(out[..., 0], out[..., 1].astype(int))
    )
