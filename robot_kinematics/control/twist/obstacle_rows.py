"""Turns a collision model into the linear bounds that the twist controller's kernel brakes for."""

from typing import TYPE_CHECKING

import numpy as np

from ..._kernels.twist import layout
from ..._kernels.twist.obstacles import CUSHION, GRADIENT, ROOM
from ...arrays import Array, not_negative
from ...errors import KinematicsError
from ...model import Arm

if TYPE_CHECKING:
    from ...collision import CollisionModel

_LEAST_MARGIN = 1e-3  # m; distances are not linear, so a stop needs some room for error


class ObstacleRows:
    """`names` holds the two bodies of each row that `around` last gave."""

    def __init__(
        self, arm: Arm, planes: Array, period: float, model: "CollisionModel", margin: float
    ) -> None:
        if getattr(getattr(model, "arm", None), "joint_names", None) != arm.joint_names:
            raise KinematicsError("collisions must come from rk.load_collision_model, for this arm")
        model.warm_up()
        self._model, self._period = model, period
        self._margin = max(not_negative("collision_margin", margin), _LEAST_MARGIN)
        self._acceleration, self._velocity = planes[layout.ACCELERATION], planes[layout.VELOCITY]
        self._levers = arm.length / planes[layout.UNIT]
        self._near = 1.25 * self._margin + 0.01 * arm.length
        self.names: list[tuple[str, str]] = []

    def around(self, q: Array, qd: Array) -> Array:
        """Rows for all that a stop from (q, qd) might meet, flattened.

        A pair's nearest points can jump, as when a link's far end swings down while its near end
        is still lower. So distances are also taken at twice the braking distance ahead.
        """
        speed = np.abs(qd)
        time = (speed / self._acceleration).max() + 2 * self._period
        soon = np.minimum(speed + self._acceleration * self._period, self._velocity)
        found = [self._model.nearest(q, self._near + time * float(soon @ self._levers))]
        distances = found[0].distances
        if speed.any():
            ahead = qd * time
            found.append(self._model.nearest(q + ahead, self._near))
            distances = np.concatenate([distances, found[1].distances - found[1].gradients @ ahead])
        rows = np.empty((len(distances), GRADIENT + len(q)))
        if len(rows):
            margins = np.minimum(np.concatenate([near.max_margins for near in found]), self._margin)
            rows[:, ROOM], rows[:, CUSHION] = distances - margins, 0.15 * margins
            rows[:, GRADIENT:] = np.concatenate([near.gradients for near in found])
            self.names = [pair for near in found for pair in near.names]
        return rows.reshape(-1)
