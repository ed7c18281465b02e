"""Checks whether a recording determines what was asked, and finds the motion that it lacks."""

from collections import defaultdict

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from .samples import Samples
from .unknowns import Unknowns, moving

TOLERANCE = 0.05  # of a fitted torque's size: how uncertain it may be in everyday motion
_MOTIONS = (
    "more poses across the range of",
    "motion both ways, at several speeds, of",
    "sharper speeding up and slowing down of",
)


def check_coverage(unknowns: Unknowns, samples: Samples, H: Array, x: Array, noise: Array) -> None:
    """Raise unless the fit, with the information matrix H, predicts everyday torques well.

    That is to `TOLERANCE`, or else to the `noise` of one sample, at every joint.
    """
    demands = []
    for A, tau in unknowns.asked():
        size = np.sqrt(np.mean((tau + A @ x) ** 2, axis=0))
        allowed = np.maximum(TOLERANCE * size, noise)
        demands += [(rows.T @ rows) / len(rows) for rows in (A / allowed[:, None]).swapaxes(0, 1)]

    def shortfall(information: Array) -> float:
        covariance = np.linalg.inv(information)
        return sum(np.log(max(np.vdot(demand, covariance), 1.0)) for demand in demands)

    if not shortfall(H):
        return
    options, wanted = _possible_additions(unknowns, samples, noise), defaultdict(list)
    while options and (before := shortfall(H)):
        after = {key: shortfall(H + gain) for key, gain in options.items()}
        best = min(after.values())
        if best > 0.98 * before:
            break
        # Of the additions that help about as much as the best, ask for the gentlest.
        kind, joint = min(key for key in after if before - after[key] > 0.8 * (before - best))
        H = H + options.pop((kind, joint))
        wanted[kind].append(joint)
    names = unknowns.arm.joint_names
    lacks = [
        f"{_MOTIONS[kind]} {', '.join(names[k] for k in sorted(joints))}"
        for kind, joints in sorted(wanted.items())
    ]
    asked = "the full dynamics" if "full" in unknowns.fits else " and ".join(sorted(unknowns.fits))
    raise KinematicsError(
        f"the recording cannot determine {asked}. It lacks "
        f"{'; and '.join(lacks) or 'varied motion of all the joints together'}. "
        "`robot-kinematics identify --propose` plans a motion that serves"
    )


def _possible_additions(
    unknowns: Unknowns, samples: Samples, noise: Array
) -> dict[tuple[int, int], Array]:
    """The information in the recorded motion with one joint made livelier, in three ways."""
    everyday = unknowns.everyday
    rows = np.linspace(0, len(samples.t) - 1, len(everyday.t)).astype(int)
    options = {}
    for joint in range(unknowns.arm.dof):
        for kind in range(len(_MOTIONS)):
            state = [samples.q[rows], samples.qd[rows], samples.qdd[rows]]
            state[kind][:, joint] = (everyday.q, everyday.qd, everyday.qdd)[kind][:, joint]
            added = moving(*state)
            added.sliding[:] = samples.sliding[rows]
            if kind == 1:
                added.sliding[:, joint] = np.sign(added.qd[:, joint])
            A = (unknowns.equations(added)[0] / noise[:, None]).reshape(-1, unknowns.size)
            options[kind, joint] = A.T @ A
    return options
