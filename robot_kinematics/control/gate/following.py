"""Makes the record with which `_kernels.gate.following` watches an arm."""

import numpy as np

from ..._kernels.gate.following import Following, Servo
from ...arrays import positive
from ...joint_space import radians
from ...model import Arm


def new_following(arm: Arm, tolerance: float, max_lag: float) -> Following:
    servos = [Servo(unit=unit, wraps=wraps) for unit, wraps in zip(radians(arm), arm.continuous)]
    reading, command, sag = np.zeros((3, arm.dof))
    state = Following(dof=arm.dof, servos=servos, reading=reading, command=command, sag=sag)
    set_tolerance(state, tolerance, max_lag)
    return state


def set_tolerance(state: Following, tolerance: float, max_lag: float) -> None:
    """`tolerance` is in radians, and `max_lag` in seconds."""
    tolerance, state.max_lag = (
        positive("following_tolerance", tolerance),
        positive("max_lag", max_lag),
    )
    for j in range(state.dof):
        state.servos[j].tolerance = tolerance * state.servos[j].unit
