"""Each thread's room for the search kernel, which is kept from call to call."""

import threading

import numpy as np

from .._kernels.jit.singles import aligned_singles
from .._kernels.planning.search import Workspace
from .._kernels.planning.trees import MOST_NODES, MOST_WAYPOINTS, SearchTree
from ..arrays import Array


class _Rooms(threading.local):
    def __init__(self) -> None:
        self.by_dof: dict[int, tuple[Workspace, Array]] = {}


_rooms = _Rooms()


def workspace(dof: int) -> tuple[Workspace, Array]:
    """The record, and its path as rows."""
    rooms = _rooms.by_dof
    if dof not in rooms:
        path = np.empty((MOST_WAYPOINTS, dof))
        rooms[dof] = Workspace(starts=_tree(dof), goals=_tree(dof), path=path), path
    return rooms[dof]


def _tree(dof: int) -> SearchTree:
    return SearchTree(
        states=np.empty(MOST_NODES * dof),
        weighted=aligned_singles(MOST_NODES * dof),
        parents=np.empty(MOST_NODES, int),
    )
