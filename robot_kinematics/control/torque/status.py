"""What a torque controller returns."""

import enum
from typing import NamedTuple

from ...arrays import Array


class TorqueStatus(enum.Enum):
    """What the controller is doing. Each value says it in words."""

    RAMPING = "holding while torques blend in"
    GUIDING = "weightless: move it by hand"
    HOLDING = "holding"
    FOLLOWING = "following a trajectory"
    BRAKING = "braking"
    ABORTED = "holding: it fell more than max_error behind the trajectory, or lost its states"
    UNBALANCED = "holding, as it would not balance: check the payload and firmware_cancels_gravity"
    WRONG_PAYLOAD = "holding without the declared payload, as it moved unlike it: set the payload"
    BLIND = "no usable joint state: braking by the model, then sending the last pose's weight"
    STOPPED = "stopped: sending the weight alone"


class TorqueCommand(NamedTuple):
    tau: Array
    status: TorqueStatus
    saturated: bool  #: whether an effort limit cut it
