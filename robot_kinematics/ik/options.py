"""Checks the options of an IK call, and packs them as `_kernels.ik.rows` describes."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._kernels import layout
from .._kernels.ik import problem as ik_problem
from .._kernels.ik import rows as ik_rows
from .._kernels.jit.clock import now
from ..arrays import Array, as_floats, check_finite, checked, frozen, positive
from ..errors import KinematicsError, unknown_name
from ..model import Arm
from ..model.arm import MAX_DOF
from ..spatial import check_transform

Locked = Mapping[str, float] | Iterable[str] | str | None

_IDENTITY = np.eye(4)
_AXES = ("x", "y", "z")
SLACK = slice(ik_problem.SLACK, ik_problem.SLACK + 6)
MAX_CHANGES = slice(ik_rows.JOINTS + ik_rows.MAX_CHANGE, None, ik_rows.JOINT_SIZE)
LOCKS = slice(ik_rows.JOINTS + ik_rows.LOCK, None, ik_rows.JOINT_SIZE)


def _default_settings() -> Array:
    settings = np.zeros(ik_rows.JOINTS + MAX_DOF * ik_rows.JOINT_SIZE)
    settings[ik_problem.FRAME] = settings[ik_problem.ROLL_AXIS] = -1
    settings[ik_rows.SPARE] = 6
    settings[ik_rows.DEADLINE] = settings[MAX_CHANGES] = math.inf
    settings[LOCKS] = math.nan
    return frozen(settings)


#: The tip's whole pose, for any arm.
DEFAULTS = _default_settings()
NO_SEED = frozen([])


def pack_settings(
    arm: Arm,
    seeded: bool,
    frame: str | None = None,
    position_only: bool = False,
    free_roll: str | None = None,
    tolerance: ArrayLike | None = None,
    locked: Locked = None,
    max_joint_change: ArrayLike | None = None,
    timeout: float | None = None,
) -> Array:
    """The kernels' settings for `solve_ik`'s options of the same names."""
    settings = DEFAULTS[: ik_rows.JOINTS + arm.dof * ik_rows.JOINT_SIZE].copy()
    equations, held = 6, set()
    if position_only or free_roll is not None or tolerance is not None:
        settings[SLACK] = slack = _slack(position_only, free_roll, tolerance)
        settings[ik_problem.LOOSE] = any(slack)
        if slack[3:].count(math.inf) == 1:
            settings[ik_problem.ROLL_AXIS] = slack[3:].index(math.inf)
        equations = slack.count(0.0)
    if frame is not None:
        settings[ik_problem.FRAME] = arm.frame_record(frame)
        held = _idle_joints(arm, frame)
        for index in held:
            settings[LOCKS][index] = math.inf
    if locked is not None:
        for index, position in _locks(arm, locked, seeded).items():
            settings[LOCKS][index] = position
            held.add(index)
    settings[ik_rows.SPARE] = equations + len(held)
    if max_joint_change is not None:
        if not seeded:
            raise KinematicsError("max_joint_change is measured from the seed; give a seed too")
        settings[MAX_CHANGES] = _amounts("max_joint_change", max_joint_change, (1, arm.dof))
    if timeout is not None:
        settings[ik_rows.DEADLINE] = now() + positive("timeout", timeout)
    return settings


def read_targets(name: str, value: ArrayLike, position_only: bool) -> Array:
    """`value` as 4x4 matrices, which are not checked yet. With `position_only`, points will do."""
    targets = as_floats(name, value)
    if position_only and targets.shape[-1] == 3:
        check_finite(name, targets)
        points, targets = targets, np.zeros((*targets.shape[:-1], 4, 4))
        targets[...] = _IDENTITY
        targets[..., :3, 3] = points
    elif targets.shape[-2:] != (4, 4):
        hint = "; for a point, set position_only=True" if targets.shape[-1] == 3 else ""
        raise KinematicsError(
            f"{name} has shape {targets.shape}; it must be a 4x4 transform or a batch of them{hint}"
        )
    return targets


def flat_batch(array: Array, leading: tuple[int, ...], item: tuple[int, ...]) -> Array:
    """One item for each place in the batch, along one axis. It may not be contiguous."""
    if array.shape != leading + item:
        array = np.broadcast_to(array, leading + item)
    return array.reshape(-1, *item)


def explain_refusal(name: str, targets: Array, seeds: Array) -> KinematicsError:
    """Raise the error for input that a kernel refused."""
    check_transform(name, targets, batch=True)
    check_finite("seed", seeds)
    return KinematicsError(f"{name} is not a rigid transform; give it with more digits")


def check_collisions(arm: Arm, collisions: Any, margin: float) -> float:
    """The margin, once `collisions` is known to be None or a model with this arm's joints."""
    if collisions is not None:
        theirs = getattr(getattr(collisions, "arm", None), "joint_names", None)
        if theirs != arm.joint_names:
            raise KinematicsError(
                "collisions must be a model of this arm; make one with "
                "rk.load_collision_model(source, arm)"
            )
    return (
        0.0
        if isinstance(margin, int | float) and margin == 0
        else positive("collision_margin", margin)
    )


def is_late(settings: Array) -> bool:
    return now() > settings[ik_rows.DEADLINE]


def _slack(position_only: bool, free_roll: str | None, tolerance: ArrayLike | None) -> list[float]:
    slack = [0.0] * 6
    if tolerance is not None:
        given = _amounts("tolerance", tolerance, (2, 6))
        slack = given if len(given) == 6 else [given[0]] * 3 + [given[1]] * 3
    if position_only:
        slack[3:] = [math.inf] * 3
    if free_roll is not None:
        if not isinstance(free_roll, str) or free_roll not in _AXES:
            raise unknown_name("axis for free_roll", free_roll, _AXES)
        slack[3 + _AXES.index(free_roll)] = math.inf
    return slack


def _amounts(name: str, value: ArrayLike, counts: tuple[int, int]) -> list[float]:
    array = as_floats(name, value)
    if array.ndim > 1 or len(array) not in counts or not all(x >= 0 for x in array.tolist()):
        raise KinematicsError(
            f"{name} is {value!r:.80}; it needs {counts[0]} or {counts[1]} numbers, "
            "each 0 or more (inf for no bound)"
        )
    return array.tolist()


def _idle_joints(arm: Arm, frame: str) -> set[int]:
    """The joints that do not move `frame`."""
    idle = set(range(arm.dof))
    body = int(arm.packed[arm.frame_record(frame) + layout.FRAME_BODY])
    if body < 0:
        raise KinematicsError(
            f"no joint moves the frame {frame!r}; choose one on the arm, such as {arm.tip!r}"
        )
    while body >= 0:
        record = layout.HEADER_SIZE + body * layout.BODY_SIZE
        idle.discard(int(arm.packed[record + layout.VARIABLE]))
        body = int(arm.packed[record + layout.PARENT])
    return idle


def _locks(arm: Arm, locked: Locked, seeded: bool) -> dict[int, float]:
    """Where each locked joint stands: infinite for "at the seed"."""
    locks = {}
    for name in [locked] if isinstance(locked, str) or not isinstance(locked, Iterable) else locked:
        if not isinstance(name, str) or name not in arm.joint_names:
            raise unknown_name("joint to lock", name, arm.joint_names)
        index = arm.joint_names.index(name)
        locks[index] = math.inf
        if isinstance(locked, Mapping):
            locks[index] = checked(f"locked[{name!r}]", locked[name], (1,)).item()
            if not arm.lower[index] <= locks[index] <= arm.upper[index]:
                raise KinematicsError(
                    f"joint {name!r} cannot be locked at {locks[index]:g}; its limits are "
                    f"{arm.lower[index]:g} to {arm.upper[index]:g}"
                )
        elif not seeded:
            raise KinematicsError(
                f"a locked joint stays at its seed; give a seed, or locked={{{name!r}: position}}"
            )
    return locks
