"""Judges whether the poses determine what was asked, and names the motion that they lack.

Only the joint positions count here, so that no lucky noise can pass a poor set of poses. The
measure is the dilution: the standard deviation of a prediction over that of one measurement.
"""

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..joint_space import joint_ranges, joint_units
from .chain import Chain, Prior
from .estimation import prior_units
from .repeats import pose_numbers
from .unknowns import LEAST_TURN, Setup, spread_states

LEAST_POSES = 4
_SPARE = 1.3  # equations for each number that is fitted, so that noise and outliers show
_SPAN = 0.5  # rad or arm lengths each way that a fit must hold for, at least
_MOST_DILUTION = 3.0
_PRIOR = 300.0  # in measurement errors: wide enough to determine nothing by itself
_ADVICE = "`robot-kinematics calibrate --propose` plans poses that serve"


def sensitivities(setup: Setup, chain: Chain) -> Array:
    """(n, 3 or 6, numbers): each measurement by each number of x, in their standard deviations."""
    J = chain.linearise(np.zeros(len(chain.priors)))[1][:, : 6 if setup.poses else 3]
    J[:, :3] /= setup.arm.length
    return (J * prior_units(chain) * _PRIOR)[..., chain.priors != Prior.FIXED]


def check_motion(setup: Setup, states: Array) -> None:
    """What can be judged before the frames are placed."""
    if (count := pose_numbers(setup.arm, states).max() + 1) < LEAST_POSES:
        raise _refusal(setup, f"It needs at least {LEAST_POSES} different poses, and has {count}")
    if len(setup.free) < 2:
        return
    name = setup.saved[0]
    parent = setup.arm.description.parent_joint[name].parent
    directions, hidden = setup.hidden()
    if hidden and name in setup.added and len(setup.saved) == 1:
        turns = f"turns only about {_axis(directions[:, 0])}" if hidden == 1 else "never turns"
        raise KinematicsError(
            f"this arm {turns} of {parent}, so no motion can tell the position of {name!r} "
            f"{'along that axis' if hidden == 1 else 'on it'}. Measure that by hand and put "
            f"{name!r} in the model there: it is then kept, and the rest is fitted"
        )
    directions, swings = setup.swings(states)
    if (swings < LEAST_TURN).sum() <= hidden:
        return
    if swings[1] >= LEAST_TURN:
        lack = f"The arm turned only about {_axis(directions[:, 0])} of {parent}. It lacks tilts "
        raise _refusal(setup, f"{lack}of 20 degrees or more about an axis across that one")
    about = "" if hidden else ", about two different axes"
    raise _refusal(setup, f"The tip hardly turned. It lacks turns of 20 degrees or more{about}")


def check_coverage(setup: Setup, states: Array) -> None:
    """Raise unless a fit on `states` predicts well for all states around and between them."""
    arm = setup.arm
    check_motion(setup, states)
    if setup.touches:
        return
    lower, upper = joint_ranges(arm)
    half = np.minimum(_SPAN * joint_units(arm), (upper - lower) / 4)
    middle = states.mean(axis=0)
    low = np.minimum(states.min(axis=0), middle - half)
    high = np.maximum(states.max(axis=0), middle + half)
    chain = setup.chain(states)
    A, wanted = (sensitivities(setup, c) for c in (chain, chain.at(spread_states(low, high))))
    size, numbers = A.shape[1:]
    A, wanted = A.reshape(-1, numbers), wanted.reshape(-1, numbers)
    demand = wanted.T @ wanted / len(wanted)
    needed = int(np.ceil(_SPARE * (np.linalg.eigvalsh(demand) > 1).sum() / size))
    if (count := pose_numbers(setup.arm, states).max() + 1) < needed:
        raise _refusal(setup, f"It needs at least {needed} different poses, and has {count}")
    dilution = np.sqrt(np.trace(np.linalg.solve(np.eye(numbers) + A.T @ A, demand)))
    if not setup.geometry:  # A camera's poses are bound by its view, and need not span the joints.
        if dilution > _PRIOR / 10:
            raise _refusal(setup, "It lacks poses with the marker in different parts of the view")
        return
    if dilution <= _MOST_DILUTION:
        return
    drivers = {arm.description.drivers[name].joint for name in setup.moving_joints()}
    used = [k for k, name in enumerate(arm.joint_names) if name in drivers]
    names, spread = np.array(arm.joint_names)[used], ((states - middle) / half)[:, used]
    if (narrow := spread.std(axis=0) < 0.35).any():
        raise _refusal(setup, f"It lacks poses across the range of {', '.join(names[narrow])}")
    _, values, mixes = np.linalg.svd(spread / np.sqrt(len(spread)), full_matrices=False)
    if (tied := np.linalg.norm(mixes[values < 0.1], axis=0) > 0.25).any():
        lack = f"It lacks poses in which {', '.join(names[tied])} move independently of each other"
        raise _refusal(setup, lack)
    few = [name for name, column in zip(names, spread.T) if len(np.unique(column.round(1))) < 4]
    lack = f"more different positions of {', '.join(few)}" if few else "more poses, of all joints"
    raise _refusal(setup, f"It lacks {lack}")


def _refusal(setup: Setup, lack: str) -> KinematicsError:
    asked = {"geometry": "the geometry", "offsets": "the joint offsets"}.get(setup.geometry or "")
    asked = asked or ("the tool point" if setup.touches else "the camera's pose")
    return KinematicsError(f"the data cannot determine {asked}. {lack}. {_ADVICE}")


def _axis(direction: Array) -> str:
    k = int(np.abs(direction).argmax())
    if abs(direction[k]) > 0.99:
        return f"the {'xyz'[k]} axis"
    return f"the axis ({', '.join(f'{value:.2f}' for value in direction * np.sign(direction[k]))})"
