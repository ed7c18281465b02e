"""Plans the poses to measure at: of many seeded candidates, the most informative."""

import numpy as np
from numpy.typing import ArrayLike

from .._kernels.jit.compiler import COMPILED
from ..arrays import Array, positive
from ..collision import CollisionModel
from ..errors import KinematicsError, unknown_name
from ..identification.excitation import check_count, pick_poses, room
from ..joint_space import joint_units
from ..kinematics import forward_kinematics, jacobian
from ..model import Arm
from ..model.description import unused_name
from ..spatial import invert, transform
from .chain import with_origins
from .coverage import check_coverage, sensitivities
from .repeats import pose_numbers
from .unknowns import GEOMETRIES, Setup, for_camera, for_geometry, for_tool

COUNTS = {"tool": 8, "camera-wrist": 20, "camera-beside": 20, "geometry": 60, "offsets": 20}
_TILT = 0.6  # rad that the tool or the view may lean from the start's
_WANDER = 0.15  # of the camera's distance: how far the marker may move in the view
_WIDE_WANDER = 0.35  # the same, where the joints must move enough to be calibrated too
_APART = 0.05  # rad or arm lengths between two candidates
_CANDIDATES = 3000 if COMPILED else 500
_STEPS = 15


def propose_calibration(
    arm: Arm,
    start: ArrayLike,
    fit: str | tuple[str, str] = "geometry",
    count: int | None = None,
    *,
    frame: str | None = None,
    distance: float = 0.4,
    reach: float = 1.5,
    collisions: CollisionModel | None = None,
) -> Array:
    """States to measure at, (count, dof), within `reach` radians of `start` at each joint.

    Straight joint moves from `start` through them, in order, keep clear of `collisions`.

    - "geometry", "offsets": spread over all the joints.
    - "tool": `frame`, the tool point as far as it is known, stays in place and leans.
    - "camera-wrist": `frame`, the camera, keeps facing a marker `distance` m along its z axis.
    - "camera-beside": `frame`, the marker, stays in the view of a camera `distance` m away.

    `frame` is the tip by default. Its z axis leans by at most 35 degrees. A camera's `fit` may be
    a pair with "geometry" or "offsets", to calibrate the arm by that camera.
    """
    fit, geometry = fit if isinstance(fit, tuple) and len(fit) == 2 else (fit, None)
    if not isinstance(fit, str) or fit not in COUNTS or (geometry and "camera" not in fit):
        raise unknown_name("fit", (fit, geometry) if geometry else fit, COUNTS)
    count = max(COUNTS[fit], COUNTS.get(geometry or fit, 0)) if count is None else count
    check_count(count)
    here, low, high = room(arm, start, reach, collisions)
    random = np.random.default_rng(0)
    if fit in GEOMETRIES:  # Points tell less than poses, so what serves them serves both.
        setup = for_geometry(arm, fit, None, None, False)
        pool = random.uniform(low, high, (400 + 10 * count, arm.dof))
    else:
        distance = positive("distance", distance)
        aim = transform((0, 0, distance if fit == "camera-wrist" else 0))
        setup = _expected(arm, fit, geometry, here, frame, distance)
        wander = 0.0 if fit == "tool" else _WIDE_WANDER if geometry else _WANDER
        pool = _leaning(arm, here, low, high, frame, aim, wander * distance)
        apart = pose_numbers(arm, pool, _APART)  # Poses that nearly repeat would hide an outlier.
        pool = pool[np.unique(apart, return_index=True)[1]]
        if len(pool) < count:
            raise KinematicsError(
                f"from this start, the arm cannot turn {frame or arm.tip!r} in place in {count} "
                "ways; start nearer the middle of its workspace, raise reach, or choose the poses "
                "by hand"
            )
    rows = sensitivities(setup, setup.chain(pool))
    states = pick_poses(arm, here, pool, rows, count, collisions)
    try:
        check_coverage(setup._replace(added=()), states)
    except KinematicsError as error:
        lack = str(error).rpartition(". ")[0].replace("the data", "these poses", 1)
        raise KinematicsError(f"{lack}. Raise count or reach, or start in the open") from None
    return states


def _expected(
    arm: Arm, fit: str, geometry: str | None, here: Array, frame: str | None, distance: float
) -> Setup:
    """The set-up with the sensor and the marker where the caller says that they are."""
    name = unused_name("calibrated", arm.frame_names)
    if fit == "tool":
        setup = for_tool(arm, name)
    else:
        setup = for_camera(arm, fit.removeprefix("camera-"), name, geometry, True)
    T_base_frame = forward_kinematics(arm, here, frame)
    origins = {}
    for link in setup.free:
        joint = setup.arm.description.parent_joint[link]
        ahead = transform((0, 0, distance if joint.parent == arm.base and fit != "tool" else 0))
        origins[joint.name] = (
            invert(forward_kinematics(arm, here, joint.parent)) @ T_base_frame @ ahead
        )
    return setup._replace(arm=with_origins(setup.arm, origins))


def _leaning(
    arm: Arm, here: Array, low: Array, high: Array, frame: str | None, aim: Array, wander: float
) -> Array:
    """States that keep the point `aim` of `frame` within `wander` m of where it is."""
    name = unused_name("aim", arm.frame_names)
    aimed = arm.with_frame(name, frame, offset=aim)
    random, T = np.random.default_rng(0), forward_kinematics(aimed, here, name)
    shares = random.uniform(0.2, 1, (_CANDIDATES, 1))
    seeds = here + shares * (random.uniform(low, high, (_CANDIDATES, arm.dof)) - here)
    # Toward the seed's own point, so that a planar arm can reach it too.
    away = forward_kinematics(aimed, seeds, name)[:, :3, 3] - T[:3, 3]
    lengths = np.linalg.norm(away, axis=1, keepdims=True).clip(1e-12)
    points = T[:3, 3] + away / lengths * random.uniform(0, wander, lengths.shape)
    # Plain Newton steps: a seed that leads nowhere is dropped, where `solve_ik` would search on.
    q, units = seeds, joint_units(arm)
    for _ in range(_STEPS):
        J = jacobian(aimed, q, name)[:, :3] * units
        miss = points - forward_kinematics(aimed, q, name)[:, :3, 3]
        normal = J @ J.swapaxes(1, 2) + 1e-4 * arm.length**2 * np.eye(3)
        step = (J.swapaxes(1, 2) @ np.linalg.solve(normal, miss[..., None]))[..., 0]
        q = (q + units * step.clip(-0.5, 0.5)).clip(low, high)
    reached = forward_kinematics(aimed, q, name)
    there = np.linalg.norm(reached[:, :3, 3] - points, axis=1) < 1e-6
    return q[there & (reached[:, :3, 2] @ T[:3, 2] > np.cos(_TILT))]
