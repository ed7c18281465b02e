"""What `solve_ik` returns."""

import enum
from typing import Any

import numpy as np

from .._kernels.ik import rows as ik_rows
from ..arrays import Array


class IKStatus(enum.IntEnum):
    """How a solve ended."""

    SOLVED = ik_rows.SOLVED
    OUT_OF_REACH = ik_rows.OUT_OF_REACH
    JOINT_LIMITS = ik_rows.JOINT_LIMITS
    TOO_FAR = ik_rows.TOO_FAR
    COLLISION = ik_rows.COLLISION
    TIMEOUT = ik_rows.TIMEOUT
    SINGULARITY = ik_rows.SINGULARITY  #: paths only

    @property
    def explanation(self) -> str:
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    IKStatus.SOLVED: "solved",
    IKStatus.OUT_OF_REACH: "the target is out of reach, even without joint limits",
    IKStatus.JOINT_LIMITS: "the target can be reached only beyond a joint limit",
    IKStatus.TOO_FAR: "every solution moves a joint further than max_joint_change",
    IKStatus.COLLISION: "every solution that was found collides, or is inside the margin",
    IKStatus.TIMEOUT: "the time ran out before a solution was found",
    IKStatus.SINGULARITY: "the path meets a singularity, past which the joints would have to jump",
}
_STATUSES = tuple(IKStatus)
STATUS = ik_rows.STATUS - ik_rows.ROW_EXTRA  # places in a row, counted from its end
_Q = np.s_[..., :STATUS]
_POSITION_ERROR = ik_rows.POSITION_ERROR - ik_rows.ROW_EXTRA
_ORIENTATION_ERROR = ik_rows.ORIENTATION_ERROR - ik_rows.ROW_EXTRA


class IKResult:
    """One answer or, for a batch, arrays of them. Check `success` before you use `q`."""

    __slots__ = ("_rows",)

    def __init__(self, rows: Array) -> None:
        self._rows = rows

    @property
    def q(self) -> Array:
        """The solution, or else the closest state that was found. Always within limits."""
        return self._rows[_Q]

    @property
    def success(self) -> Any:
        """Whether `q` meets the target."""
        return self._column(STATUS) == ik_rows.SOLVED

    @property
    def status(self) -> Any:
        """An `IKStatus`. A batch has an integer array, which compares equal to them."""
        code = self._column(STATUS)
        return _STATUSES[int(code)] if self._rows.ndim == 1 else code.astype(np.int8)

    @property
    def position_error(self) -> Any:
        """The distance from the target in metres, leaving out free axes."""
        return self._column(_POSITION_ERROR)

    @property
    def orientation_error(self) -> Any:
        """The angle to the target in radians, leaving out free axes."""
        return self._column(_ORIENTATION_ERROR)

    def __getitem__(self, index: Any) -> "IKResult":
        """Some of a batch's answers."""
        if self._rows.ndim == 1:
            raise TypeError("this IKResult is one answer, not a batch; read its .q and .success")
        return IKResult(self._rows[(*np.index_exp[index], slice(None))])

    def __bool__(self) -> bool:
        """Whether every target was solved."""
        return not self._rows[..., STATUS].any()

    def __repr__(self) -> str:
        if self._rows.ndim > 1:
            return f"IKResult({self.success.sum()} of {self.success.size} solved)"
        return (
            f"IKResult({self.status.name}, q={self.q.round(6).tolist()}, position_error="
            f"{self.position_error:.3g}, orientation_error={self.orientation_error:.3g})"
        )

    def _column(self, place: int) -> Any:
        return self._rows.item(place) if self._rows.ndim == 1 else self._rows[..., place]
