"""The equation of motion, M(q) qdd + C(q, qd) qd + G(q) + friction(qd) = tau + J^T F.

Each function takes one state, or a batch in the leading axes. The arm is rigid bodies alone unless
`friction` or `rotor_inertia` is set. Torques are in N m, or N for a prismatic joint.
"""

from collections.abc import Mapping
from math import isnan

import numpy as np
from numpy.typing import ArrayLike

from ._kernels.rigid import (
    accelerations,
    coriolis,
    drives,
    energies,
    mass_matrices,
    newton_euler,
    regressors,
)
from ._kernels.rigid.wrenches import wrench_torques
from .arrays import Array, batch_shape
from .errors import KinematicsError
from .evaluation import evaluate, evaluate_several, joint_vectors
from .model import Arm


def massless(arm: Arm) -> KinematicsError:
    """The error for an arm whose `moving_mass` is zero."""
    return KinematicsError(
        f"no moving link of {arm.name!r} has a mass, so it has no dynamics; "
        "add <inertial> tags to its URDF"
    )


def gravity_torques(arm: Arm, q: ArrayLike) -> Array:
    """G(q): the torques that hold the arm still, with every mass that it carries."""
    if not arm.moving_mass:
        raise massless(arm)
    return evaluate(newton_euler.gravity_torques, arm, (arm.dof,), (), q)


def inverse_dynamics(
    arm: Arm,
    q: ArrayLike,
    qd: ArrayLike,
    qdd: ArrayLike,
    wrenches: Mapping[str, ArrayLike] | None = None,
    expressed_in: str | None = None,
    friction: bool = False,
    rotor_inertia: bool = False,
) -> Array:
    """The torques tau that give the accelerations qdd, by recursive Newton-Euler.

    `wrenches` maps frames to the wrench F = (f, n) that the world exerts on the arm at each
    frame's origin, in the axes of `expressed_in` (the base's by default).
    """
    if not arm.moving_mass:
        raise massless(arm)
    options = (friction, rotor_inertia)
    tau = evaluate_several(newton_euler.inverse_dynamics, arm, (arm.dof,), options, q, qd, qdd)
    return tau if wrenches is None else _add_wrenches(arm, q, tau, -1.0, wrenches, expressed_in)


def forward_dynamics(
    arm: Arm,
    q: ArrayLike,
    qd: ArrayLike,
    tau: ArrayLike,
    wrenches: Mapping[str, ArrayLike] | None = None,
    expressed_in: str | None = None,
    friction: bool = False,
    rotor_inertia: bool = False,
) -> Array:
    """The accelerations qdd that the torques tau give. The rest is as in `inverse_dynamics`."""
    if not arm.moving_mass:
        raise massless(arm)
    if wrenches is not None:
        tau = _add_wrenches(arm, q, joint_vectors(arm, "tau", tau), 1.0, wrenches, expressed_in)
    options = (friction, rotor_inertia)
    qdd = evaluate_several(mass_matrices.forward_dynamics, arm, (arm.dof,), options, q, qd, tau)
    if isnan(qdd.item(0) if qdd.ndim == 1 else qdd.sum()):
        state = np.broadcast_to(q, qdd.shape)[np.isnan(qdd[..., 0])][0]
        raise _no_inertia(arm, mass_matrix(arm, state, rotor_inertia))
    return qdd


def mass_matrix(arm: Arm, q: ArrayLike, rotor_inertia: bool = False) -> Array:
    """M(q), dof x dof, with both triangles filled."""
    if not arm.moving_mass:
        raise massless(arm)
    return evaluate(mass_matrices.mass_matrix, arm, (arm.dof, arm.dof), (rotor_inertia,), q)


def coriolis_matrix(arm: Arm, q: ArrayLike, qd: ArrayLike) -> Array:
    """C(q, qd), dof x dof, from the Christoffel symbols, so that dM/dt - 2 C is skew."""
    if not arm.moving_mass:
        raise massless(arm)
    return evaluate_several(coriolis.coriolis_matrix, arm, (arm.dof, arm.dof), (), q, qd)


def friction_torques(arm: Arm, qd: ArrayLike) -> Array:
    """The torques that friction takes, 0 at rest. See `Arm.with_friction`.

    sign(qd) (coulomb + (static - coulomb) exp(-(qd / stribeck_velocity)^2)) + viscous qd
    """
    return evaluate(drives.friction_torques, arm, (arm.dof,), (), qd)


def kinetic_energy(arm: Arm, q: ArrayLike, qd: ArrayLike, rotor_inertia: bool = False) -> Array:
    """qd^T M qd / 2, in joules."""
    if not arm.moving_mass:
        raise massless(arm)
    return evaluate_several(energies.kinetic_energy, arm, (1,), (rotor_inertia,), q, qd)[..., 0][()]


def potential_energy(arm: Arm, q: ArrayLike) -> Array:
    """The moving masses' energy of height above the base's origin, in joules."""
    if not arm.moving_mass:
        raise massless(arm)
    return evaluate(energies.potential_energy, arm, (1,), (), q)[..., 0][()]


def bias_acceleration(
    arm: Arm,
    q: ArrayLike,
    qd: ArrayLike,
    frame: str | None = None,
    expressed_in: str | None = None,
) -> Array:
    """(dJ/dt) qd for the Jacobian in base axes, so that d(v, w)/dt = J qdd + this.

    `expressed_in` turns the result into another frame's axes, and does nothing else.
    """
    frames = (arm.frame_record(frame), arm.axes_record(expressed_in))
    return evaluate_several(accelerations.bias_acceleration, arm, (6,), frames, q, qd)


def regressor(arm: Arm, q: ArrayLike, qd: ArrayLike, qdd: ArrayLike) -> Array:
    """Y, dof x (10 * bodies), with inverse_dynamics = Y @ arm.inertial_parameters.ravel()."""
    shape = (arm.dof, regressors.PER_BODY * len(arm.body_joints))
    return evaluate_several(regressors.regressor, arm, shape, (), q, qd, qdd)


def _add_wrenches(
    arm: Arm,
    q: ArrayLike,
    tau: Array,
    sign: float,
    wrenches: Mapping[str, ArrayLike],
    expressed_in: str | None,
) -> Array:
    if not isinstance(wrenches, Mapping):
        raise KinematicsError(
            f"wrenches must map frames to wrenches, as in {{{arm.tip!r}: [0, 0, -10, 0, 0, 0]}}"
        )
    for frame, wrench in wrenches.items():
        frames = (arm.frame_record(frame), arm.axes_record(expressed_in))
        torques = evaluate_several(wrench_torques, arm, (arm.dof,), frames, q, wrench)
        batch_shape({"the state": tau.shape[:-1], f"the wrench at {frame}": torques.shape[:-1]})
        tau = tau + sign * torques
    return tau


def _no_inertia(arm: Arm, M: Array) -> KinematicsError:
    weakest = np.linalg.eigh(M)[1][:, 0]
    return KinematicsError(
        f"joint {arm.joint_names[np.abs(weakest).argmax()]!r} moves no positive inertia, so a "
        "torque gives it no finite acceleration. Give the links beyond it real <inertia> values, "
        "or use arm.with_rotor_inertia(...) and pass rotor_inertia=True"
    )
