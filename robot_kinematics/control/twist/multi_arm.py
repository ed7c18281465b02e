"""`MultiArmController`: the twist law for several arms of one robot."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._kernels.twist.state import POSE, TWIST
from ...arrays import Array, checked
from ...errors import KinematicsError
from ...model import Arm
from ...model.arm import PerJoint
from ...model.group import ArmGroup
from ...spatial import check_transform
from .controller import NO_RATES, TwistController
from .status import TwistStep


class MultiArmController(TwistController):
    """A `TwistController` for several `arms`, each loaded from one description of the whole robot.

    One problem is solved for all joints, so each arm sees where the others are sent, and a shared
    torso serves them all. A joint vector has the first arm's joints and then the others', with a
    shared joint once. Twists and poses come in a list, one for each arm and in that arm's base.
    None in that list holds an arm still.

    The settings are those of `TwistController`. A frame is None, or a list with one for each arm.
    """

    def __init__(
        self,
        arms: Iterable[Arm],
        period: float = 0.01,
        max_acceleration: PerJoint | None = None,
        **settings: Any,
    ) -> None:
        group = ArmGroup(arms)
        self.arms, self.joint_names = group.arms, group.joint_names
        super().__init__(group, period, max_acceleration, **settings)

    def step(self, q_measured: ArrayLike, twists: Any) -> TwistStep:
        """Move each tool by its twist."""
        return self._run(TWIST, q_measured, self._twists("twists", twists))

    def step_to_pose(self, q_measured: ArrayLike, poses: Any, twists: Any = None) -> TwistStep:
        """Move each tip toward its pose. `twists` are the poses' own velocities, if known."""
        given = self._one_each("poses", poses)
        matrices = [
            np.eye(4) if T is None else check_transform(f"poses[{k}]", T)
            for k, T in enumerate(given)
        ]
        rates = NO_RATES if twists is None else self._twists("twists", twists)
        for tool, T in zip(self._law.tools[:], given):
            tool.rests = T is None
        return self._run(POSE, q_measured, np.ravel(matrices), rates)

    def lock_hands(self, locked: bool = True) -> None:
        """Keep the tips' relative poses as they are at the next step, to carry one object.

        The first arm's twist or pose then moves them all, and joint commands are refused.
        """
        self._law.locked = bool(locked)
        self._law.gripped &= self._law.locked

    @property
    def targets(self) -> list[Array | None]:
        """Each arm's `target`."""
        return [self._target(index) for index in range(len(self.arms))]

    def _twists(self, name: str, twists: Any) -> Array:
        rows = np.zeros((len(self.arms), 6))
        for k, twist in enumerate(self._one_each(name, twists)):
            if twist is not None:
                rows[k] = checked(f"{name}[{k}]", twist, (6,))
        return rows.ravel()

    def _each(self, frame: Any) -> list[str | None]:
        return [None] * len(self.arms) if frame is None else self._one_each("a frame", frame)

    def _one_each(self, name: str, given: Any) -> list[Any]:
        listed = isinstance(given, Sequence) or getattr(given, "ndim", 0) > 0
        if not listed or isinstance(given, str) or len(given) != len(self.arms):
            raise KinematicsError(
                f"{name} must be a list with one for each of the {len(self.arms)} arms; "
                f"got {given!r:.80}"
            )
        return list(given)
