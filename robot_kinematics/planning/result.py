"""What `plan` returns."""

import enum
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Array
from ..joint_space import joint_units
from ..model import Arm

if TYPE_CHECKING:
    from ..collision import CollisionModel


class PlanStatus(enum.IntEnum):
    """How planning ended."""

    SOLVED = 0
    START_COLLIDES = 1
    GOAL_COLLIDES = 2  #: every state that was found for it does, or is inside the margin
    OUT_OF_REACH = 3
    JOINT_LIMITS = 4  #: the goal is beyond one
    NOT_UPRIGHT = 5  #: the goal tilts the tool by more than `upright` allows
    NO_APPROACH = 6  #: the straight approach collides, or the arm cannot follow it
    TIMEOUT = 7  #: no way was found in the time


@dataclass(repr=False, eq=False, slots=True)
class PlannedPath:
    """Waypoints from the start to a goal. Check `success` before you use them."""

    arm: Arm
    collisions: "CollisionModel | None"
    collision_margin: float
    #: (waypoints, dof), and no rows after a failure. The straight lines between are proved clear.
    q: Array
    goal: int | None  #: which of the given goals it ends in
    approach_start: int  #: the row of `q` where the straight approach begins, or else the last
    upright: float | None = None  #: the tilt in rad that the tool stays within
    status: PlanStatus = PlanStatus.SOLVED
    message: str = "solved"
    pair: tuple[str, str] | None = None  #: the bodies at fault, if the failure is a collision

    @property
    def success(self) -> bool:
        return self.status == PlanStatus.SOLVED

    @property
    def length(self) -> float:
        """In joint space: radians and, for sliders, arm lengths."""
        return path_length(self.arm, self.q)

    def __bool__(self) -> bool:
        return self.success

    def __repr__(self) -> str:
        return f"PlannedPath({self.status.name}, {len(self.q)} waypoints: {self.message})"


class NoPath(Exception):
    """Ends planning with a `PlannedPath` that says why."""

    def __init__(
        self, status: PlanStatus, message: str, pair: tuple[str, str] | None = None
    ) -> None:
        self.status, self.message, self.pair = status, message, pair


def path_length(arm: Arm, q: Array) -> float:
    return float(np.linalg.norm(np.diff(q, axis=0) / joint_units(arm), axis=1).sum())
