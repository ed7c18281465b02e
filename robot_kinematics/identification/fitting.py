"""`rk.identify`: from a recording to parameters, with their uncertainty."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..dynamics import gravity_torques
from ..errors import KinematicsError
from ..joint_space import joint_units
from ..loaders.files import PathLike
from ..model import Arm
from .coverage import check_coverage
from .estimation import Estimate, estimate, stretch_numbers
from .files import Parameters, apply_parameters, write_parameters
from .parameters import describe
from .recording import Recording, read_recording
from .samples import Samples, smooth
from .unknowns import Unknowns, chosen_fits

MAX_NUMBERS = 50_000_000  # in the regressor; a longer recording is thinned evenly
_HELD_OUT = 5  # one stretch in this many
_PLAUSIBLE = (0.4, 5.0)  # measured torque over the model's
_UNEXPLAINED = 0.3  # of the measured torques


@dataclass(frozen=True, eq=False)
class Identification:
    """What `identify` found. Errors are root mean squares for each joint, in N m or N."""

    arm: Arm  #: the arm with the fitted parameters
    parameters: Parameters  #: as in the saved file; a key ending in _sd is a standard deviation
    error_before: Array  #: of the model as given, on the held-out samples
    error_after: Array  #: on the held-out samples, of a fit that did not see them
    t: Array
    measured: Array  #: the smoothed torques at `t`; NaN where a joint starts, stops or turns back
    predicted: Array  #: by that same fit, with the friction and offsets that it found
    held_out: Array  #: a bool for each of `t`

    def save(self, path: PathLike) -> None:
        """Write the YAML file that `rk.load_identified` reads. It appears whole or not at all."""
        write_parameters(path, self.parameters)


def identify(
    arm: Arm, recording: Recording | PathLike, fit: str | Iterable[str] = "payload"
) -> Identification:
    """Fit "payload", "gravity", "friction" or "full", or friction with one of the first two.

    The result is physically possible, and stays near `arm` where the data says nothing. A recording
    that cannot determine what was asked is refused, with the motion that it lacks.
    """
    fits = chosen_fits(fit)
    if "payload" in fits and not arm.moving_mass:
        raise KinematicsError(f"{arm.name!r} has no masses; fit gravity on the bare arm first")
    if not isinstance(recording, Recording):
        recording = read_recording(recording, arm)
    try:
        return _fit(arm, smooth(arm, recording), fits)
    except np.linalg.LinAlgError as error:
        raise KinematicsError(
            "the recording cannot be fitted, as some of its numbers dwarf the rest; "
            "remove the rows with false times, positions or efforts"
        ) from error


def _fit(arm: Arm, samples: Samples, fits: frozenset[str]) -> Identification:
    unknowns = Unknowns(arm, fits)
    stride = samples.q.size * max(unknowns.size, 10 * len(arm.body_joints)) // MAX_NUMBERS + 1
    samples = Samples._make(field[::stride] for field in samples)
    A, model = unknowns.equations(samples)
    _check_efforts(arm, samples)
    whole = estimate(unknowns, samples, A, samples.tau - model, samples.usable)
    if "payload" in fits:  # Its inertia is rarely seen well, so expect one that suits its mass.
        unknowns = Unknowns(arm, fits, max(unknowns.bodies[0].at(whole.x)[3, 3], 1e-9))
        A, model = unknowns.equations(samples)
        whole = estimate(unknowns, samples, A, samples.tau - model, samples.usable)
    # No model says what friction does at rest, so a joint that mostly moves is judged in motion.
    sliding = samples.sliding != 0
    judged = np.where(sliding.mean(axis=0) > 0.5, sliding, samples.usable)
    measured = np.where(judged, samples.tau, np.nan)
    _check_explained(measured, model + A @ whole.free)
    check_coverage(unknowns, samples, whole.information, whole.x, whole.noise)
    if "payload" in fits:
        _check_not_lighter(unknowns, whole)

    held_out = stretch_numbers(len(model)) % _HELD_OUT == _HELD_OUT // 2
    rest = estimate(unknowns, samples, A, samples.tau - model, samples.usable & ~held_out[:, None])
    predicted = model + A @ rest.x
    before, after = (_rms((measured - tau)[held_out]) for tau in (model, predicted))
    parameters = describe(unknowns, whole)
    parameters["held_out_error"] = dict(zip(arm.joint_names, after.tolist()))
    fitted = apply_parameters(arm, parameters)
    return Identification(
        fitted, parameters, before, after, samples.t, measured, predicted, held_out
    )


def _rms(values: Array) -> Array:
    """Of each column, without its NaNs; NaN if that leaves nothing."""
    counts = np.isfinite(values).sum(axis=0)
    return np.sqrt(np.nansum(values**2, axis=0) / np.where(counts, counts, np.nan))


def _check_efforts(arm: Arm, samples: Samples) -> None:
    """On the joints that gravity loads most, the efforts must be about what the model says."""
    if not arm.moving_mass:
        return
    gravity = gravity_torques(arm, samples.q)
    loads = _rms(gravity) * joint_units(arm)
    for k in np.flatnonzero(
        loads > max(0.3 * loads.max(), 0.02 * arm.moving_mass * 9.81 * arm.length)
    ):
        # Friction may outweigh gravity on a geared joint, so it gets a term of its own.
        terms = np.column_stack(
            [gravity[:, k], samples.sliding[:, k] - samples.sliding[:, k].mean()]
        )
        ratio = np.linalg.lstsq(terms, samples.tau[:, k], rcond=None)[0][0]
        if not _PLAUSIBLE[0] < ratio < _PLAUSIBLE[1]:
            raise KinematicsError(
                f"the efforts of {arm.joint_names[k]} are {ratio:.2g} times the model's gravity "
                "torque. They must be whole joint torques in N m: not motor currents, not with "
                "gravity taken out, and not with the opposite sign. Check the mounting too. If "
                "the URDF's masses are made up, remove its <inertial> tags and fit gravity"
            )


def _check_explained(measured: Array, predicted: Array) -> None:
    left, whole = (np.nansum(np.nan_to_num(v) ** 2) for v in (measured - predicted, measured))
    if left > _UNEXPLAINED**2 * whole:
        raise KinematicsError(
            f"no parameters explain the recording: {np.sqrt(left / whole):.0%} of the torque is "
            "left. Check the model and its mounting, and that the arm touched nothing"
        )


def _check_not_lighter(unknowns: Unknowns, whole: Estimate) -> None:
    body = unknowns.bodies[0]
    slopes = np.zeros(unknowns.size)
    slopes[body.columns] = body.slopes[:, 3, 3]
    mass = slopes @ whole.free
    if -mass > max(5 * float(whole.deviation(slopes)), 0.002 * unknowns.arm.moving_mass):
        raise KinematicsError(
            f"the arm's tip is {-mass:.3g} kg lighter than its model, so there is no payload to "
            "find; take what is not fitted out of the URDF, or fit gravity"
        )
