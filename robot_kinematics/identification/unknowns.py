"""What is fitted, and what is believed of it beforehand.

    tau = Y p + coulomb sign(qd) + viscous qd + rotor qdd + offset + stiction

Each unknown x is a change from the model, in units of how far the model may be wrong. So x = 0 is
the model, and a penalty on |x| keeps the fit there wherever the data says nothing.
"""

from collections.abc import Collection, Iterable

import numpy as np

from ..arrays import Array
from ..dynamics import mass_matrix, regressor
from ..errors import KinematicsError, unknown_name
from ..joint_space import joint_units, sampling_range
from ..model import Arm
from ..model.packing import frame_placement
from .inertias import SYMMETRIC, from_inertia, to_inertia, to_matrix, to_numbers
from .samples import Samples
from .solving import Cone

FITS = ("payload", "gravity", "friction", "full")
DRIVE_TERMS = ("coulomb", "viscous", "rotor_inertia", "offset", "stiction")
_REFERENCE_STATES = 200
_DOUBT = 0.5  # a link's inertia may be wrong by about this much of itself


def chosen_fits(fit: str | Iterable[str]) -> frozenset[str]:
    fits = [fit] if isinstance(fit, str) or not isinstance(fit, Iterable) else list(fit)
    for name in fits or [""]:
        if name not in FITS:
            raise unknown_name("fit", name, FITS)
    if "payload" in fits and {"gravity", "full"} & set(fits):
        raise KinematicsError(
            "no recording can tell a payload from the last link; fit the bare arm first, and then "
            "the payload from a second recording"
        )
    return frozenset(fits) | ({"friction"} if "full" in fits else set())


def moving(q: Array, qd: Array, qdd: Array) -> Samples:
    """States with no measured torque."""
    zero = np.zeros_like(q)
    return Samples(zero[:, 0], q, qd, qdd, zero, np.sign(qd), zero, zero == 0)


def everyday_motion(arm: Arm) -> Samples:
    """Seeded states all over the joint ranges, at moderate speeds. A fit must serve for these."""
    random, shape = np.random.default_rng(0), (_REFERENCE_STATES, arm.dof)
    speed = np.minimum(joint_units(arm), arm.max_velocity / 2)
    acceleration = np.minimum(2 * speed, arm.max_acceleration / 2)
    q = random.uniform(*sampling_range(arm), shape)
    return moving(q, *(random.uniform(-top, top, shape) for top in (speed, acceleration)))


class Unknowns:
    """x holds ten numbers for each of `bodies` (the links, or the payload), then `DRIVE_TERMS`."""

    def __init__(self, arm: Arm, fits: Collection[str], payload_mass: float | None = None) -> None:
        self.arm, self.fits = arm, fits
        self.everyday = everyday_motion(arm)
        self._model = arm.inertial_parameters
        mass = arm.moving_mass or 10 * arm.length**2
        self.bodies: list[Cone] = []
        if "payload" in fits:
            self._add_payload(mass, payload_mass or mass)
        else:
            self._add_links(mass)
        self.size = 10 * len(self.bodies) + len(DRIVE_TERMS) * arm.dof
        self._add_drives(mass)

    def columns(self, term: str) -> slice:
        start = 10 * len(self.bodies) + DRIVE_TERMS.index(term) * self.arm.dof
        return slice(start, start + self.arm.dof)

    def drive(self, term: str, x: Array) -> Array:
        return self._drives[term] + self.drive_scales[term] * x[self.columns(term)]

    def equations(self, samples: Samples) -> tuple[Array, Array]:
        """A (samples, dof, size) and the torques at x = 0, so that tau = those + A x."""
        Y = regressor(self.arm, samples.q, samples.qd, samples.qdd)
        A = np.zeros((*samples.q.shape, self.size))
        A[:, :, : self._to_numbers.shape[1]] = Y @ self._to_numbers
        tau = Y @ self._model.ravel()
        joints = np.arange(self.arm.dof)
        factors = samples.sliding, samples.qd, samples.qdd, 1.0, samples.stuck
        for term, factor in zip(DRIVE_TERMS, factors):
            A[:, joints, self.columns(term).start + joints] = factor * self.drive_scales[term]
            tau += factor * self._drives[term]
        return A, tau

    def asked(self) -> list[tuple[Array, Array]]:
        """For each thing asked for: `equations` of its share of the torque in everyday motion."""
        q, zero = self.everyday.q, np.zeros_like(self.everyday.q)
        shares = []
        if "full" in self.fits or {"payload", "gravity"} & set(self.fits):
            A, tau = self.equations(self.everyday if "full" in self.fits else moving(q, zero, zero))
            A[:, :, self.columns("offset")] = 0.0
            shares.append((A, tau * ("payload" not in self.fits)))
        if "friction" in self.fits:
            A, _ = self.equations(self.everyday)
            A[:, :, : self.columns("coulomb").start] = A[:, :, self.columns("viscous").stop :] = 0.0
            speeds = self.everyday.qd
            tau = np.sign(speeds) * self._drives["coulomb"] + speeds * self._drives["viscous"]
            shares.append((A, tau))
        return shares

    def _add_body(self, J: Array, doubt: Array) -> Array:
        """J may change by about `doubt`. Returns the change of J for each of its ten unknowns."""
        root, start = np.linalg.cholesky(doubt), 10 * len(self.bodies)
        slopes = root @ SYMMETRIC @ root.T
        inside = 0.01 * np.einsum("kii->k", SYMMETRIC)
        self.bodies.append(Cone(slice(start, start + 10), J, slopes, inside))
        return slopes

    def _add_links(self, mass: float) -> None:
        self._to_numbers = np.zeros((self._model.size, self._model.size))
        share = 0.05 if self.arm.moving_mass else 1.0  # Any link may carry something unmodelled.
        extra = share * mass * np.diag([(0.1 * self.arm.length) ** 2] * 3 + [1.0])
        for k, numbers in enumerate(self._model):
            J = from_inertia(to_inertia(to_matrix(numbers)))
            self._model[k] = to_numbers(J)
            slopes = self._add_body(J, _DOUBT * J + extra)
            own = self.bodies[-1].columns
            self._to_numbers[own, own] = np.transpose([to_numbers(slope) for slope in slopes])

    def _add_payload(self, arm_mass: float, mass: float) -> None:
        """It starts as nothing, in the tip's frame."""
        body, T = frame_placement(self.arm.packed, self.arm.tip_record)
        spread = (0.15 * self.arm.length) ** 2 * max(mass, 0.01 * arm_mass)
        slopes = self._add_body(np.zeros((4, 4)), np.diag([spread] * 3 + [max(arm_mass, mass)]))
        self._to_numbers = np.zeros((self._model.size, 10))
        start = 10 * body
        self._to_numbers[start : start + 10] = np.transpose(
            [to_numbers(T @ s @ T.T) for s in slopes]
        )

    def _add_drives(self, mass: float) -> None:
        arm, units = self.arm, joint_units(self.arm)
        weight = mass * 9.81 * arm.length / units / 2
        #: About the largest torque of each joint.
        self.torques = np.where(arm.max_effort < 10 * weight, arm.max_effort, weight)
        inertia = mass * (arm.length / units) ** 2 / 10
        if arm.moving_mass:
            inertia = mass_matrix(arm, self.everyday.q).diagonal(0, 1, 2).mean(axis=0)
        scales = 0.1, 0.1 / units, 0.02 / units + inertia / self.torques, 0.01, 0.1
        self.drive_scales = {term: k * self.torques for term, k in zip(DRIVE_TERMS, scales)}
        # Where gravity is the same in every pose, as on a lift, a steady torque is taken as weight.
        still = np.zeros_like(self.everyday.q)
        loads = regressor(arm, self.everyday.q, still, still)
        steady = (np.ptp(loads, axis=0).max(axis=1) < 1e-6) & (np.abs(loads[0]).max(axis=1) > 1e-6)
        self.drive_scales["offset"][steady] *= 1e-6
        known = np.array(
            [(v.coulomb, v.viscous, v.rotor_inertia) for v in arm.packed.variables[:]]
        ).T
        self._drives = dict(zip(DRIVE_TERMS, (*known.clip(0), *np.zeros((2, arm.dof)))))
        self.cones = list(self.bodies)
        for term in DRIVE_TERMS[:3]:
            slopes = np.array([np.diag(row) for row in np.diag(self.drive_scales[term])])
            base, inside = np.diag(self._drives[term]), np.full(arm.dof, 0.01)
            self.cones.append(Cone(self.columns(term), base, slopes, inside))
