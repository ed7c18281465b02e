"""A wrist sensor's bias, and its tool's mass m and centre c, from poses held still.

With gravity g in the sensor's axes, each reading is linear in the unknowns m, m c and the bias:

    f = m g + bias_f        n = (m c) x g + bias_n

so each half is one least-squares fit. Units are N, N m, kg and metres.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, checked
from ..errors import KinematicsError
from ..kinematics import forward_kinematics
from ..loaders.files import PathLike
from ..model import Arm
from ..spatial import to_rpy
from .files import FORMAT, VERSION, Parameters, joint_spacing, write_parameters
from .recording import check_units

_FEWEST = 4  # poses: three determine the answer, and one more checks it
_SPREAD = 0.1  # rad, the least RMS tilt about each of two axes
_SLACK = 0.4  # N that a pose may be off the fit, beside a share of the weight
_SHARE = 0.03
_LEVER = 0.1  # m, which turns that into a moment


class SensorFit(NamedTuple):
    """What `identify_sensor` found, in the sensor's frame."""

    frame: str
    mass: float
    centre: Array
    bias: Array
    error: Array  #: the RMS force and moment left in a pose that the fit did not see
    parameters: Parameters  #: as in the saved file; a key ending in _sd is a standard deviation

    def save(self, path: PathLike) -> None:
        """Write the YAML file for `rk.ForceSensor.from_file`, and the parameter `identified`."""
        write_parameters(path, self.parameters)


class _Solution(NamedTuple):
    x: Array  # the unknowns, then the bias
    deviation: Array
    left: Array  # in each pose
    held_out: Array  # the same, had that pose been left out


def identify_sensor(
    arm: Arm, q: ArrayLike, wrenches: ArrayLike, frame: str | None = None
) -> SensorFit:
    """Fit the tool and the bias to raw readings in `frame`, one for each untouched pose `q`.

    It needs four poses or more, tilted about two axes. A wrong sign or frame is refused by name.
    """
    states = checked("q", q, (arm.dof,), batch=True).reshape(-1, arm.dof)
    readings = checked("wrenches", wrenches, (len(states), 6))
    if len(states) < _FEWEST:
        raise KinematicsError(f"there are {len(states)} poses; hold at least {_FEWEST}")
    check_units(arm, states)
    g = arm.gravity_in_base @ forward_kinematics(arm, states, frame)[:, :3, :3]
    spread = np.linalg.svd(g - g.mean(axis=0), compute_uv=False)[1] / np.sqrt(len(g))
    if spread <= _SPREAD * np.linalg.norm(g[0]):
        raise KinematicsError(
            "these poses cannot tell the tool's weight from the bias; tilt the tool by 30 degrees "
            "or more, both forward and sideways"
        )
    forces = _solve(g[:, :, None], readings[:, :3])
    moments = _solve(np.cross(np.eye(3), g[:, None]).swapaxes(1, 2), readings[:, 3:])
    _check(g, readings[:, :3], forces, moments)
    seen = forces.x[0] > 3 * forces.deviation[0] + 1e-6  # Some drivers take the weight out.
    mass = float(forces.x[0]) if seen else 0.0
    centre = moments.x[:3] / (mass or np.inf)
    centre_sd = np.hypot(moments.deviation[:3], centre * forces.deviation[0]) / (mass or np.inf)
    bias = np.r_[forces.x[1:], moments.x[3:]] if seen else readings.mean(axis=0)
    error = np.array([_rms(forces.held_out), _rms(moments.held_out)])
    sensor = {
        "frame": frame or arm.tip,
        "mass": mass,
        "mass_sd": float(forces.deviation[0]),
        "centre": centre.tolist(),
        "centre_sd": centre_sd.tolist(),
        "bias": bias.tolist(),
        "bias_sd": [*forces.deviation[1:].tolist(), *moments.deviation[3:].tolist()],
    }
    parameters: Parameters = {"format": FORMAT, "version": VERSION, "robot": arm.name}
    parameters |= {"joints": joint_spacing(arm), "sensor": sensor}
    parameters["held_out_error"] = dict(zip(("force", "moment"), error.tolist()))
    return SensorFit(frame or arm.tip, mass, centre, bias, error, parameters)


def _solve(terms: Array, measured: Array) -> _Solution:
    """measured[k] = terms[k] x + bias."""
    A = np.concatenate([terms, np.broadcast_to(np.eye(3), (len(terms), 3, 3))], axis=2)
    inverse = np.linalg.inv(np.einsum("kia,kib->ab", A, A))
    x = inverse @ np.einsum("kia,ki->a", A, measured)
    left = measured - A @ x
    variance = (left**2).sum() / (left.size - len(x))
    unexplained = np.linalg.pinv(np.eye(3) - A @ inverse @ A.swapaxes(1, 2))
    held_out = np.einsum("kij,kj->ki", unexplained, left)
    return _Solution(x, np.sqrt(variance * inverse.diagonal()), left, held_out)


def _rms(vectors: Array) -> float:
    return float(np.sqrt((vectors**2).sum(axis=1).mean()))


def _check(g: Array, f: Array, forces: _Solution, moments: _Solution) -> None:
    dg, df = g - g.mean(axis=0), f - f.mean(axis=0)
    mass = _rms(df) / _rms(dg)  # whatever the axes
    slack = _SLACK + _SHARE * mass * float(np.linalg.norm(g[0]))
    left = np.maximum(*(np.linalg.norm(e, axis=1) for e in (forces.left, moments.left / _LEVER)))
    if _rms(forces.left) < slack and forces.x[0] * _rms(dg) < -_SLACK:
        raise KinematicsError(
            f"the tool seems to weigh {forces.x[0]:.3g} kg, so the sensor has the wrong sign: it "
            "must read what the world exerts on the tool. Negate it (wrench_scale: -1)"
        )
    if left.max() < slack:
        return
    U, _, Vt = np.linalg.svd(dg.T @ df)
    for sign in (1.0, -1.0):  # The rotation that fits best, to the readings or to their negatives.
        R = U @ np.diag([1.0, 1.0, np.linalg.det(sign * U @ Vt)]) @ (sign * Vt)
        if _rms(sign * df - mass * dg @ R) < min(slack, _rms(forces.left) / 3):
            rpy = " ".join(f"{angle:.3f}" for angle in np.round(to_rpy(R), 3) + 0.0)
            raise KinematicsError(
                f"the readings are not in that frame's axes: theirs are turned by rpy {rpy} from "
                f"it{', and have the wrong sign' * (sign < 0)}. Name, or add, the sensor's frame"
            )
    raise KinematicsError(
        f"no tool explains the readings: pose {left.argmax() + 1} is off by {left.max():.2g} N. "
        "Check that nothing touched the tool or pulled its cable, that nobody zeroed the sensor "
        "meanwhile, and the arm's mounting"
    )
