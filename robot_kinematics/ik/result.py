"""What `solve_ik` returns."""

import enum
import functools
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._kernels.ik import batches
from .._kernels.ik.batches import Row
from .._kernels.jit.records import table_dtype
from ..arrays import Array


class IKStatus(enum.IntEnum):
    """How a solve ended."""

    SOLVED = batches.SOLVED
    OUT_OF_REACH = batches.OUT_OF_REACH
    JOINT_LIMITS = batches.JOINT_LIMITS
    TOO_FAR = batches.TOO_FAR
    COLLISION = batches.COLLISION
    TIMEOUT = batches.TIMEOUT
    SINGULARITY = batches.SINGULARITY  #: paths only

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

Rows = NDArray[Any]  #: with a `row_dtype`


def row_dtype(dof: int) -> np.dtype:
    """That of the kernels' results, with the fields of a `Row`."""
    return table_dtype(Row, dof)


@functools.cache
def blank_rows(dof: int) -> Iterator[Rows]:
    """Tables of one row, without end. NumPy is slow to make one, so each is cut from sixteen."""
    return chain.from_iterable(map(np.empty, repeat((16, 1)), repeat(row_dtype(dof))))


class IKResult:
    """One answer or, for a batch, arrays of them. Check `success` before you use `q`."""

    __slots__ = ("_pairs", "_rows")

    def __init__(self, rows: Rows, pairs: NDArray[Any] | None = None) -> None:
        self._rows, self._pairs = rows, pairs

    @property
    def q(self) -> Array:
        """The solution, or else the closest state that was found. Always within limits."""
        return self._rows["q"]

    @property
    def success(self) -> Any:
        """Whether `q` meets the target."""
        return self._column("status") == batches.SOLVED

    @property
    def status(self) -> Any:
        """An `IKStatus`. A batch has an integer array, which compares equal to them."""
        code = self._column("status")
        return code.astype(np.int8) if self._rows.ndim else _STATUSES[code]

    @property
    def pair(self) -> Any:
        """After `COLLISION`, the names of the two bodies that collide at `q`; otherwise None.

        A batch has an array of these.
        """
        pairs = np.empty(self._rows.shape, object) if self._pairs is None else self._pairs
        return pairs[()]

    @property
    def position_error(self) -> Any:
        """The distance from the target in metres, leaving out free axes."""
        return self._column("position_error")

    @property
    def orientation_error(self) -> Any:
        """The angle to the target in radians, leaving out free axes."""
        return self._column("orientation_error")

    def __getitem__(self, index: Any) -> "IKResult":
        """Some of a batch's answers."""
        if not self._rows.ndim:
            raise TypeError("this IKResult is one answer, not a batch; read its .q and .success")
        index = np.index_exp[index]
        if not any(part is ... for part in index):  # With it, one answer is an array too.
            index = (*index, ...)
        return IKResult(self._rows[index], None if self._pairs is None else self._pairs[index])

    def __bool__(self) -> bool:
        """Whether every target was solved."""
        return not self._rows["status"].any()

    def __repr__(self) -> str:
        if self._rows.ndim:
            return f"IKResult({self.success.sum()} of {self.success.size} solved)"
        pair = f", pair={self.pair}" if self.pair else ""
        return (
            f"IKResult({self.status.name}{pair}, q={self.q.round(6).tolist()}, position_error="
            f"{self.position_error:.3g}, orientation_error={self.orientation_error:.3g})"
        )

    def _column(self, name: str) -> Any:
        return self._rows[name] if self._rows.ndim else self._rows[name].item()
