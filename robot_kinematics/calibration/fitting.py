"""`calibrate`, `calibrate_tool` and `calibrate_camera`: each is one use of `chain`'s model."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arrays import Array, as_floats, checked
from ..errors import KinematicsError
from ..identification.recording import check_units
from ..model import Arm
from ..orientation import rotation_from_vector, transform_from_rotation, vector_from_rotation
from ..spatial import check_transform
from .chain import Chain, Prior, residuals
from .coverage import check_coverage, check_motion
from .estimation import Estimate, estimate
from .repeats import merge_repeats, pose_numbers
from .result import Calibration, rms, summarise
from .starting import place_frames
from .unknowns import MOUNTS, Setup, for_camera, for_geometry, for_tool

MAX_ROWS = 10_000
_FARTHEST = 1000.0  # m from its instrument
# In arm lengths, then rad:
_WORST_START = 0.25, 0.7  # the model's median error, beyond which a frame must be wrong
_WORST_FIT = 0.04, 0.1  # the fit's RMS error
_WORST_TOUCH = 0.01, 0.0
_MOST_CHANGE = 0.05, 0.35  # of one joint's origin
_CAUSES = "Check that lengths are in metres, and that each row's joints belong to its measurement"
_FRAMES = (
    "If they are in an instrument's own frame, or of a target away from the tip, name those frames "
    "with sensor and marker (--sensor, --marker)"
)


def calibrate(
    arm: Arm,
    states: ArrayLike,
    measured: ArrayLike,
    *,
    fit: str = "geometry",
    sensor: str | None = None,
    marker: str | None = None,
) -> Calibration:
    """Correct the arm's geometry and joint offsets, as far as the data determine them.

    `measured` holds the tip's points (n, 3) or poses (n, 4, 4) in the base, at `states` (n, dof).
    With `fit="offsets"` only the joints' zeros change. If the instrument stands at an unknown pose,
    or its target is at an unknown place on the tip, give that frame a name as `sensor` or
    `marker`: it is then fitted too, and added to the arm.
    """
    q, seen = _checked(arm, states, measured)
    return _fit(for_geometry(arm, fit, sensor, marker, seen.ndim == 3), arm, q, seen)


def calibrate_tool(arm: Arm, states: ArrayLike, name: str = "tcp") -> Calibration:
    """Find the tool point from `states` in which it touches one spot in several orientations.

    The frame `name` is moved there, or added with the tip's axes. It is the tip of the result.
    """
    q, seen = _checked(arm, states, np.zeros((len(as_floats("states", states)), 3)))
    return _fit(for_tool(arm, name), arm, q, seen)


def calibrate_camera(
    arm: Arm,
    states: ArrayLike,
    T_camera_marker: ArrayLike,
    mount: str = "wrist",
    *,
    name: str = "camera",
    fit: str | None = None,
) -> Calibration:
    """Find a camera's pose from a marker's poses (n, 4, 4), or points (n, 3), in its frame.

    With `mount="wrist"` the arm carries the camera and the marker stands still; with "beside" it
    is the other way round. The frame `name` is moved there, or added to the tip or the base.
    With `fit`, "geometry" or "offsets", the arm is corrected too.
    """
    q, seen = _checked(arm, states, T_camera_marker)
    return _fit(for_camera(arm, mount, name, fit, seen.ndim == 3), arm, q, seen, mount)


def _checked(arm: Arm, states: ArrayLike, measured: ArrayLike) -> tuple[Array, Array]:
    if not isinstance(arm, Arm):
        raise KinematicsError(f"arm must be the result of rk.load; got {arm!r:.80}")
    q, seen = checked("states", states, (arm.dof,), batch=True), as_floats("measured", measured)
    if q.ndim != 2 or not 0 < len(q) <= MAX_ROWS:
        raise KinematicsError(f"states has shape {q.shape}; give 1 to {MAX_ROWS} rows, a pose each")
    if seen.shape not in ((len(q), 3), (len(q), 4, 4)):
        raise KinematicsError(
            f"the measurements have shape {seen.shape}; give a point or a pose for each state: "
            f"({len(q)}, 3) or ({len(q)}, 4, 4)"
        )
    check_units(arm, q)
    if seen.ndim == 2:
        points = seen = checked("measured", seen, (3,), batch=True)
    else:  # Through the rotation vector, rounded matrices become exact rotations.
        points = check_transform("measured", seen, batch=True)[:, :3, 3]
        seen = transform_from_rotation(rotation_from_vector(vector_from_rotation(seen)), points)
    if (far := np.median(np.linalg.norm(points, axis=1))) > min(100 * arm.length, _FARTHEST):
        raise KinematicsError(
            f"the measured positions are about {far:.0f} m away; give metres, or --millimetres"
        )
    return q, seen


def _fit(setup: Setup, arm: Arm, q: Array, seen: Array, mount: str = "") -> Calibration:
    states, measured, merged_into = merge_repeats(arm, q, seen)
    check_motion(setup, states)
    setup, misfit = place_frames(setup, states, measured)
    if mount:
        _check_mount(arm, mount, states, measured, misfit)
    chain = setup.chain(states)
    before = residuals(measured, chain.predict(np.zeros(len(chain.priors))))
    typical = np.median(np.linalg.norm(before.reshape(len(before), -1, 3), axis=2), axis=0)
    _check_size(setup, "the measurements are off the model by", typical, _WORST_START)
    check_coverage(setup, states)
    found = estimate(chain, measured, pose_numbers(arm, states))
    errors = np.array(rms(found.residuals[found.inliers]))
    worst = _WORST_TOUCH if setup.touches else _WORST_FIT
    _check_size(setup, "the best fit misses the measurements by", errors, worst)
    outliers = np.flatnonzero(~found.inliers[merged_into])
    _check_outliers(setup, states[found.inliers], outliers)
    _check_changes(setup, chain, found)
    every = residuals(seen, chain.at(q).predict(found.x))
    return summarise(arm, setup, chain, found, before, every, outliers)


def _check_mount(arm: Arm, mount: str, states: Array, measured: Array, misfit: float) -> None:
    (other,) = set(MOUNTS) - {mount}
    name = "_" * max(map(len, arm.frame_names)) + "_"
    rival = for_camera(arm, other, name, None, measured.ndim == 3)
    if misfit > 1e-4 and place_frames(rival, states, measured)[1] < misfit / 3:
        raise KinematicsError(
            f"the data fit a camera {'on the wrist' if other == 'wrist' else 'beside the arm'} far "
            "better. Check the mount, and that each pose is the marker's in the camera's frame, "
            "not the camera's in the marker's"
        )


def _check_size(setup: Setup, what: str, sizes: Array, limits: tuple[float, float]) -> None:
    """`sizes` is a length and maybe an angle."""
    units = (setup.arm.length, "m"), (1.0, "rad")
    for size, limit, (scale, unit) in zip(sizes, limits, units):
        if size > limit * scale:
            advice = "Each row must touch the same spot" if setup.touches else _CAUSES
            frames = f". {_FRAMES}" if len(setup.free) < 2 else ""
            raise KinematicsError(f"{what} {size:.3g} {unit}. {advice}{frames}")


def _check_outliers(setup: Setup, kept: Array, rows: NDArray[np.intp]) -> None:
    if len(rows):
        try:
            check_coverage(setup, kept)
        except KinematicsError as error:
            listed = ", ".join(map(str, rows[:20] + 1))
            raise KinematicsError(
                f"without the outliers (poses {listed}, counted from 1), {error}"
            ) from None


def _check_changes(setup: Setup, chain: Chain, found: Estimate) -> None:
    """A large change is a mistake in the data, and would move the arm by as much."""
    changes = np.where(np.isin(chain.priors, (Prior.FREE, Prior.TOOL)), 0.0, found.x)
    for unknown, change in zip(chain.unknowns, changes.reshape(-1, 2, 3)):
        what = f"no calibration is this large: {unknown.joint} would move by"
        _check_size(setup, what, np.linalg.norm(change, axis=1), _MOST_CHANGE)
