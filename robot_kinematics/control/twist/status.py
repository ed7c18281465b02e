"""What a step of the twist controller returns."""

from enum import Enum
from typing import NamedTuple

from ..._kernels.twist import state
from ...arrays import Array

AXES = ("x", "y", "z", "rx", "ry", "rz")


class TwistStatus(Enum):
    """Whether the arm does as commanded and, if not, why."""

    OK = state.OK
    IDLE = state.IDLE
    TOOL_SPEED_LIMIT = state.TOOL_SPEED_LIMIT
    VELOCITY_LIMIT = state.VELOCITY_LIMIT
    ACCELERATION_LIMIT = state.ACCELERATION_LIMIT
    JOINT_LIMIT = state.JOINT_LIMIT
    SINGULARITY = state.SINGULARITY
    UNREACHABLE = state.UNREACHABLE
    COLLISION = state.COLLISION
    NOT_FOLLOWING = state.NOT_FOLLOWING
    MOVED = state.MOVED
    FORCE_LIMIT = state.FORCE_LIMIT


_MESSAGES = {
    TwistStatus.OK: "following the command",
    TwistStatus.IDLE: "at rest, with no command",
    TwistStatus.TOOL_SPEED_LIMIT: "slowed to max_linear_speed or max_angular_speed",
    TwistStatus.VELOCITY_LIMIT: "slowed by the speed limit of {}",
    TwistStatus.ACCELERATION_LIMIT: "slowed by the acceleration limit of {}",
    TwistStatus.JOINT_LIMIT: "slowed or stopped by the position limit of {}; reverse to free it",
    TwistStatus.SINGULARITY: "slowed or stopped in one direction by a singularity, mostly of {}",
    TwistStatus.UNREACHABLE: "the arm has too few joints to do as commanded in the axis {}",
    TwistStatus.COLLISION: "slowed or stopped to keep {} apart",
    TwistStatus.FORCE_LIMIT: "slowed or stopped by the force limit; slide along, or reverse",
    TwistStatus.NOT_FOLLOWING: "stopped, because {} does not follow its commands",
    TwistStatus.MOVED: "something else moved {}; starting again from the measured joints",
}


class TwistStep(NamedTuple):
    """The command for the next period."""

    q: Array  #: where the joints should be at its end
    qd: Array  #: the velocity that takes them there
    status: TwistStatus
    cause: str  #: the joint, the axis or the two bodies behind the status, if any

    @property
    def message(self) -> str:
        """The status as a sentence."""
        return _MESSAGES[self.status].format(self.cause)


def status_table(joint_names: tuple[str, ...]) -> dict[int, tuple[TwistStatus, str]]:
    """The status and cause for each code that the kernel returns, but a collision's."""
    table = {}
    for status in set(TwistStatus) - {TwistStatus.COLLISION}:
        causes = joint_names if "{}" in _MESSAGES[status] else ("",)
        for index, cause in enumerate(AXES if status is TwistStatus.UNREACHABLE else causes):
            table[status.value + state.STATUSES * index] = status, cause
    return table
