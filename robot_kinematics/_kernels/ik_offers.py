"""Takes solutions that another solver found into open result rows, if they pass the same judge."""

import numpy as np

from .compiler import entry
from .ik_problem import problem_size
from .ik_rows import ROW_EXTRA, SOLVED, STATUS, UNSOLVED, finish_row, read_row
from .layout import DOF
from .nearest import squared_distance
from .primitives import at, pointer, stack


@entry("f8[::1], f8[::1], f8[:, ::1], f8[::1], f8[::1], f8[:, ::1], i8")
def take_offers(
    packed: np.ndarray,
    options: np.ndarray,
    targets: np.ndarray,
    seeds: np.ndarray,
    rows: np.ndarray,
    offers: np.ndarray,
    level: int,
) -> int:
    """`offers` has the nearest solution, or NaN, for each row with a status up to `level`.

    Returns how many rows stay open.
    """
    model, settings = pointer(packed), pointer(options)
    dof = int(model[DOF])
    problem, anchor = stack(0.0, problem_size(model)), stack(0.0, dof)
    offer = stack(0.0, dof + ROW_EXTRA)
    used = still_open = 0
    for index in range(len(targets) // 4):
        row = at(pointer(rows), index * (dof + ROW_EXTRA))
        if row[dof + STATUS] <= level and used < len(offers):
            for k in range(dof):
                offer[k] = offers[used, k]
            used += 1
            read_row(model, settings, targets, seeds, index, problem, anchor)
            if finish_row(model, settings, problem, anchor, offer, UNSOLVED):
                gain = squared_distance(model, row, anchor) - squared_distance(model, offer, anchor)
                if row[dof + STATUS] == UNSOLVED or gain > 0:
                    for k in range(dof + ROW_EXTRA):
                        row[k] = offer[k]
                row[dof + STATUS] = SOLVED
        still_open += row[dof + STATUS] < 0
    return still_open
