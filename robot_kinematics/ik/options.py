"""The options of an IK call, and the checks of its input."""

import functools
import math
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._kernels.ik.problem import TIP, Settings
from .._kernels.jit.clock import now
from .._kernels.rigid.logarithm import NO_ROLL
from ..arrays import Array, as_floats, check_finite, checked, frozen, positive
from ..errors import KinematicsError, unknown_name
from ..model import Arm
from ..model.packing import bodies_moving
from ..spatial import check_transform

if TYPE_CHECKING:
    from ..collision import CollisionModel

Locked = Mapping[str, float] | Iterable[str] | str | None

PREFERENCES = ("nearest", "manipulability", "limits")
NO_SEED = frozen([])
#: The tip's whole pose, for any arm.
DEFAULTS = Settings(
    frame=TIP,
    roll_axis=NO_ROLL,
    constraints=6,
    deadline=math.inf,
    lock_positions=math.nan,
    max_change=math.inf,
)

_IDENTITY = np.eye(4)
_AXES = ("x", "y", "z")


@dataclass(slots=True)
class Options:
    """`solve_ik`'s options of the same names, checked. `settings` is what kernels get of them."""

    arm: Arm
    seeded: bool = False
    frame: str | None = None
    position_only: bool = False
    free_roll: str | None = None
    tolerance: ArrayLike | None = None
    locked: Locked = None
    max_joint_change: ArrayLike | None = None
    prefer: str = "nearest"
    timeout: float | None = None
    collisions: "CollisionModel | None" = None
    collision_margin: float = 0.0
    settings: Settings = DEFAULTS

    def __post_init__(self) -> None:
        if self.position_only or self.free_roll is not None or self.tolerance is not None:
            self.settings = _with_slack(_slack(self))
        if not (self.frame is self.locked is self.max_joint_change is self.timeout is None):
            self.settings = _with_bounds(self)
        no_margin = isinstance(self.collision_margin, float) and self.collision_margin == 0
        if self.collisions is not None or self.prefer != "nearest" or not no_margin:
            _check_choice(self)

    @property
    def late(self) -> bool:
        return now() > self.settings.deadline

    @property
    def free_joints(self) -> NDArray[np.bool_]:
        return ~self.settings.locked[: self.arm.dof]


@functools.lru_cache(maxsize=64)
def _with_slack(slack: tuple[float, ...]) -> Settings:
    settings = copy(DEFAULTS)
    settings.slack[:], settings.has_slack = slack, any(slack)
    settings.constraints = slack.count(0.0)
    if slack[3:].count(math.inf) == 1:
        settings.roll_axis = slack[3:].index(math.inf)
    return settings


def _with_bounds(options: Options) -> Settings:
    arm, settings = options.arm, options.settings.__copy__()
    locks: dict[int, float] = {}
    if options.frame is not None:
        settings.frame = arm.frame_record(options.frame)
        locks = dict.fromkeys(_idle_joints(arm, options.frame), math.nan)
    if options.locked is not None:
        locks |= _locks(arm, options.locked, options.seeded)
    for index, position in locks.items():
        settings.locked[index], settings.lock_positions[index] = True, position
        settings.constraints += 1
    if options.max_joint_change is not None:
        if not options.seeded:
            raise KinematicsError("max_joint_change is measured from the seed; give a seed too")
        changes = _amounts("max_joint_change", options.max_joint_change, (1, arm.dof))
        settings.max_change[: arm.dof] = changes
    if options.timeout is not None:
        settings.deadline = now() + positive("timeout", options.timeout)
    return settings


def _check_choice(options: Options) -> None:
    if not isinstance(options.prefer, str) or options.prefer not in PREFERENCES:
        raise unknown_name("preference", options.prefer, PREFERENCES)
    if options.collisions is not None:
        theirs = getattr(getattr(options.collisions, "arm", None), "joint_names", None)
        if theirs != options.arm.joint_names:
            raise KinematicsError(
                "collisions must be a model of this arm; make one with "
                "rk.load_collision_model(source, arm)"
            )
    margin = options.collision_margin
    none = isinstance(margin, int | float) and margin == 0
    options.collision_margin = 0.0 if none else positive("collision_margin", margin)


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


def mended(targets: Array, seeds: Array) -> Array:
    """For input that a kernel refused: the targets with exact rotations, or else an error."""
    exact = check_transform("T_base_tip", targets, batch=True)
    check_finite("seed", seeds)
    assert exact is not targets, "a kernel refused valid input"
    return exact


def _slack(options: Options) -> tuple[float, ...]:
    slack, tolerance, free_roll = [0.0] * 6, options.tolerance, options.free_roll
    if tolerance is not None:
        given = _amounts("tolerance", tolerance, (2, 6))
        slack = given if len(given) == 6 else [given[0]] * 3 + [given[1]] * 3
    if options.position_only:
        slack[3:] = [math.inf] * 3
    if free_roll is not None:
        if not isinstance(free_roll, str) or free_roll not in _AXES:
            raise unknown_name("axis for free_roll", free_roll, _AXES)
        slack[3 + _AXES.index(free_roll)] = math.inf
    return tuple(slack)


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
    bodies = bodies_moving(arm.packed, arm.frame_record(frame))
    if not bodies:
        raise KinematicsError(
            f"no joint moves the frame {frame!r}; choose one on the arm, such as {arm.tip!r}"
        )
    return set(range(arm.dof)) - {body.variable for body in bodies}


def _locks(arm: Arm, locked: Locked, seeded: bool) -> dict[int, float]:
    """Where each locked joint stands: NaN for "at the seed"."""
    locks = {}
    for name in [locked] if isinstance(locked, str) or not isinstance(locked, Iterable) else locked:
        if not isinstance(name, str) or name not in arm.joint_names:
            raise unknown_name("joint to lock", name, arm.joint_names)
        index = arm.joint_names.index(name)
        locks[index] = math.nan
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
