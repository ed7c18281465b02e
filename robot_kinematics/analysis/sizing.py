"""What each joint's drive must deliver, over the workspace or along a trajectory.

Torques are at the joint, and include the model's friction and rotor inertia. Put a payload on the
arm first, with `arm.with_payload`. For a prismatic joint, read force for torque.

The torque is tau = M(q) qdd + C(q, qd) qd + g(q) + friction(qd), in N m, and the power is tau qd.
Over a trajectory of duration T, an RMS is sqrt(integral of tau² dt / T), by the trapezoid rule.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, checked
from ..dynamics import gravity_torques, inverse_dynamics
from ..errors import KinematicsError
from ..evaluation import joint_vectors
from ..joint_space import joint_ranges
from ..model import Arm
from .sampling import maximise

_SAMPLES = 100_000


class Loads(NamedTuple):
    """Magnitudes in SI units, one for each joint. Power is |torque x speed|."""

    holding_torque: Array  #: the peak of gravity's part alone
    peak_torque: Array
    rms_torque: Array
    peak_speed: Array
    rms_speed: Array
    peak_power: Array
    rms_power: Array
    worst_states: Array  #: row i is the q at which joint i has its peak torque


def drive_torques(arm: Arm, q: ArrayLike, qd: ArrayLike, qdd: ArrayLike) -> Array:
    return inverse_dynamics(arm, q, qd, qdd, friction=True, rotor_inertia=True)


def workspace_loads(arm: Arm, velocity: ArrayLike = 0.0, acceleration: ArrayLike = 0.0) -> Loads:
    """Over all states within limits, with |qd| <= `velocity` and |qdd| <= `acceleration`.

    A peak is the worst case that a search finds, with all joints moving at once. An RMS is over
    states drawn evenly from those ranges.
    """
    rates = []
    for name, given in (("velocity", velocity), ("acceleration", acceleration)):
        rates.append(checked(name, list(arm.per_joint(name, given).values()), (arm.dof,)))
        if rates[-1].min() < 0:
            raise KinematicsError(f"{name} has {rates[-1].min():g}; it must be 0 or more")
    low, high = joint_ranges(arm)
    lower, upper = np.concatenate([low, -rates[0], -rates[1]]), np.concatenate([high, *rates])

    def demands(points: Array) -> Array:
        """Torques, then powers. Each sign has its own column, because each has its own peak."""
        q, qd, qdd = np.split(points, 3, axis=-1)
        torque = drive_torques(arm, q, qd, qdd)
        return np.concatenate([torque, torque * qd, -torque, -torque * qd], axis=-1)

    peaks, places = maximise(demands, lower, upper)
    peaks, places = peaks.reshape(2, 2, -1), places.reshape(2, 2, arm.dof, -1)
    worst = places[peaks[:, 0].argmax(0), 0, np.arange(arm.dof), : arm.dof]
    points = np.random.default_rng(1).uniform(lower, upper, (_SAMPLES, len(lower)))
    rms = np.sqrt((demands(points)[:, : 2 * arm.dof] ** 2).mean(0)).reshape(2, -1)
    holding = maximise(lambda q: np.abs(gravity_torques(arm, q)), low, high)[0]
    torque, power = np.abs(peaks.max(0))
    return Loads(holding, torque, rms[0], rates[0], rates[0] / np.sqrt(3), power, rms[1], worst)


def trajectory_loads(
    arm: Arm, time: ArrayLike, q: ArrayLike, qd: ArrayLike, qdd: ArrayLike
) -> Loads:
    """Along samples at rising times in seconds. An RMS is over time."""
    q = joint_vectors(arm, "q", q)
    time = checked("time", time, q.shape[:1])
    if q.ndim != 2 or len(q) < 2 or np.diff(time).min() <= 0:
        raise KinematicsError("a trajectory needs two or more states, at times that rise")
    qd = checked("qd", qd, q.shape)
    torque = drive_torques(arm, q, qd, qdd)
    shares = np.convolve(np.diff(time), [0.5, 0.5]) / (time[-1] - time[0])
    figures = [np.abs(gravity_torques(arm, q)).max(0)]
    for values in (torque, qd, torque * qd):
        figures += [np.abs(values).max(0), np.sqrt(shares @ values**2)]
    return Loads._make([*figures, q[np.abs(torque).argmax(0)]])
