"""What a torque controller returns."""

import enum
from typing import NamedTuple

from ...arrays import Array


class TorqueStatus(enum.Enum):
    """What the controller is doing. Each value says it in words."""

    RAMPING = "holding while torques blend in"
    GUIDING = "weightless: move it by hand"
    COMPLIANT = "a spring pulls the tip toward its target"
    SOFTENED = "compliant, but softer than set in some direction, as joint states are too slow"
    HOLDING = "holding"
    FOLLOWING = "following a trajectory"
    BRAKING = "braking"
    OFF_TARGET = "holding, but not where it was sent: friction, a load or a push keeps it off"
    ABORTED = "holding: the trajectory was abandoned, as the arm did not or could not follow it"
    UNBALANCED = "holding, as it would not balance: check the payload and firmware_cancels_gravity"
    WRONG_PAYLOAD = "holding, as it moves unlike an arm with the declared payload: set the payload"
    INACTIVE = "the torques are not applied: sending the weight, ready to hold where the arm is"
    BLIND = "no usable joint state: braking by the model, then sending the last pose's weight"
    STOPPED = "stopped: sending the weight alone"


class TorqueCommand(NamedTuple):
    tau: Array
    status: TorqueStatus
    saturated: bool  #: whether an effort limit cut it
