"""Why a force sensor, or a contact, stops the arm."""

import enum
from typing import Any

from ..twist.status import TwistStep


class ForceStatus(enum.Enum):
    """Why force control brakes the arm. Each value says it in words."""

    CONTACT = "the tool has touched something"
    NO_CONTACT = "the tool has touched nothing within its distance"
    FORCE_LIMIT = "the move has reached max_force or max_torque"
    NO_READING = "no usable wrench has come in time; check the sensor and its driver"
    NOT_FINITE = "the force sensor reads NaN or infinity"
    FROZEN = "the force sensor repeats one reading to the last digit; check its driver"
    SATURATED = "the force sensor is at the end of its range; take the load off it"
    NOT_TARED = "the force sensor's bias is not known; let go of the tool, and tare"
    UNKNOWN_TOOL = (
        "the tool has tilted since the tare, and its weight is not known; "
        "identify it, give its mass, or tare again"
    )
    WRONG_SIGN = "the force sensor has the wrong sign: it must read what the world exerts"
    WRONG_FRAME = (
        "the tool's weight shows along other axes than it should; check the sensor's frame"
    )
    OVERLOAD = "the force has passed max_force; check the sensor's frame, and which axes yield"
    RINGING = "the contact rings; raise the damping, or soften the tool"


class ForceStep(TwistStep):
    """A `TwistStep` whose status is a `ForceStatus`."""

    @property
    def message(self) -> str:
        return f"stopped, because {self.status.value}"


def stopped(step: TwistStep, status: Any) -> TwistStep:
    """A braking step, with the `ForceStatus` that caused it."""
    return ForceStep(step.q, step.qd, status, "")
