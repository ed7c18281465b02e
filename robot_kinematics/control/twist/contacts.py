"""Asks a collision model for the contacts that the twist law keeps open."""

import math
from typing import TYPE_CHECKING

import numpy as np

from ..._kernels.jit.records import table_dtype
from ..._kernels.twist.boundaries import Contact
from ..._kernels.twist.state import Plan
from ...arrays import Array, not_negative
from ...errors import KinematicsError
from ...model import Arm

if TYPE_CHECKING:
    from ...collision import CollisionModel

NO_CONTACTS = np.zeros(0, table_dtype(Contact))
_LEAST_MARGIN = 1e-3  # m; distances are not linear, so a stop needs some room for error
_CUSHION = 1.15  # margins that a planned stop leaves
_SLACK = 4e-5  # m that a pair inside its margin may close again; distances are not more exact


class Contacts:
    """A pair that starts inside its margin may come no nearer than it has been since.

    `names` holds the two bodies of each contact that `around` last gave.
    """

    def __init__(self, arm: Arm, plan: Plan, model: "CollisionModel", margin: float) -> None:
        if getattr(getattr(model, "arm", None), "joint_names", None) != arm.joint_names:
            raise KinematicsError(
                "collisions must come from rk.load_collision_model, for this arm or these arms"
            )
        model.warm_up()
        self._model, self._plan, self._length = model, plan, arm.length
        self._margin = max(not_negative("collision_margin", margin), _LEAST_MARGIN)
        self._acceleration = np.array([joint.max_acceleration for joint in plan.joints[:]])
        self._near = 1.25 * self._margin + 0.01 * arm.length
        self._kept: dict[int, float] | None = None
        self.names: list[tuple[str, str]] = []

    def around(self, start: Array | None) -> np.ndarray:
        """All that a stop might meet, from the plan or from rest at a new `start`."""
        plan, model = self._plan, self._model
        speed = np.abs(plan.x[:]) * (start is None)
        time = (speed / self._acceleration).max() + 2 * plan.period
        reach = time * self._length * (speed + self._acceleration * plan.period).sum()
        found = model._contacts(plan.q[:] if start is None else start, self._near + reach)
        present = len(found)
        if speed.any():
            found += model._contacts(plan.ahead[:], self._near)
        before = self._kept if start is None else None
        kept: dict[int, float] = {}
        rows = []
        for k, (distance, pair, _, _, normal, point) in enumerate(found):
            margin = min(model._max_margins[pair], self._margin)
            least = -math.inf if before is None else before.get(pair, math.inf)
            if k < present:
                kept[pair] = min(max(distance - _SLACK, least), _CUSHION * margin)
            keep = kept.get(pair, _CUSHION * margin)
            reserve = max(keep * (1 - 1 / _CUSHION), 0.0)
            rows.append(
                (*model._carriers[pair], normal, point, distance, keep, reserve, k >= present)
            )
        self._kept, self.names = kept, [model.pairs[contact.pair] for contact in found]
        return np.array(rows, NO_CONTACTS.dtype)

    def forget(self) -> None:
        """The arm was moved, so a pair that is now inside its margin is not led out."""
        self._kept = None
