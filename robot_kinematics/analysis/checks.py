"""What is wrong or suspicious in a model."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .. import plausibility
from ..dynamics import mass_matrix
from ..joint_space import joint_ranges
from ..model import Arm, Joint
from .mobility import scaled_jacobian
from .sampling import sample_states

LEVELS = ("error", "warning", "note")
_FASTEST = 55.0  # rad/s; a SCARA's last axis comes near it


class Finding(NamedTuple):
    """An error makes results wrong, a warning may, and a note is worth knowing."""

    level: str
    topic: str
    message: str


def check_model(arm: Arm) -> list[Finding]:
    """All findings, the gravest first."""
    checks = (_units, _degrees, _limits, _mimics, _inertias, _masses, _geometry)
    findings = [finding for check in checks for finding in check(arm)]
    return sorted(findings, key=lambda finding: LEVELS.index(finding.level))


def _about(level: str, topic: str, names: Iterable[str], message: str) -> Iterator[Finding]:
    """One finding for all of `names`, if there are any."""
    if listed := ", ".join(names):
        yield Finding(level, topic, f"{listed}: {message}")


def _chain(arm: Arm) -> list[Joint]:
    above = set(arm.description.path_to(arm.base))
    return [joint for joint in arm.description.path_to(arm.tip) if joint not in above]


def _units(arm: Arm) -> Iterator[Finding]:
    wrong = {"millimetres": plausibility.millimetres(arm), "grams": plausibility.grams(arm)}
    yield from (Finding("error", topic, message) for topic, message in wrong.items() if message)
    if not any(wrong.values()) and (message := plausibility.overweight(arm)):
        yield Finding("warning", "weight", message)


def _degrees(arm: Arm) -> Iterator[Finding]:
    turning = [joint for joint in arm.joints if joint.kind != "prismatic"]
    wide = plausibility.limits_in_degrees(arm)
    advice = "which looks like degrees; convert to radians"
    yield from _about("error", "degrees", wide, f"the limits are over three turns, {advice}")
    fast = [j.name for j in turning if _FASTEST < j.max_velocity < math.inf]
    message = f"the velocity limit is over {_FASTEST:g} rad/s, {advice}"
    yield from _about("warning", "degrees", fast, message)
    turned = plausibility.origins_in_degrees(arm.description.joints.values())
    message = f"the origin turns by 45, 90 or 180 radians, {advice}"
    yield from _about("error", "degrees", turned, message)


def _limits(arm: Arm) -> Iterator[Finding]:
    joints = arm.joints
    endless = [joint for joint in joints if joint.upper - joint.lower == math.inf]
    names = [joint.name for joint in endless if joint.kind != "continuous"]
    yield from _about("warning", "limits", names, "no position limits; give lower and upper")
    names = [joint.name for joint in endless if joint.kind == "continuous"]
    message = "turns without end; if cables or stops prevent that, give it limits"
    yield from _about("note", "limits", names, message)
    names = [joint.name for joint in joints if joint.lower == joint.upper]
    yield from _about("warning", "limits", names, "the limits are equal; make the joint fixed")
    names = [joint.name for joint in joints if joint.max_velocity == math.inf]
    message = "no velocity limit, so its safe speed is unknown; give one"
    yield from _about("warning", "limits", names, message)
    names = [joint.name for joint in joints if joint.max_effort == math.inf]
    message = "no effort limit, so no torque or payload can be checked; give one"
    yield from _about("warning" if arm.moving_mass else "note", "limits", names, message)
    names = [joint.name for joint in joints if not joint.lower <= 0 <= joint.upper]
    message = "0 is outside the limits, so all zeros is no valid state"
    yield from _about("note", "limits", names, message)


def _mimics(arm: Arm) -> Iterator[Finding]:
    ranges = dict(zip(arm.joint_names, np.transpose(joint_ranges(arm))))
    names = []
    for joint in arm.body_joints:
        driver = arm.description.drivers[joint.name]
        ends = driver.multiplier * ranges[driver.joint] + driver.offset
        if ends.min() < joint.lower - 1e-3 or ends.max() > joint.upper + 1e-3:
            names.append(joint.name)
    message = "the joint that it mimics can drive it past its own limits; narrow that one's"
    yield from _about("warning", "mimic", names, message)


def _inertias(arm: Arm) -> Iterator[Finding]:
    negative, flat, point = [], [], []
    for link in arm.description.links.values():
        if link.inertia is None:
            continue
        mass = link.inertia.mass
        small, middle, large = np.linalg.eigvalsh(link.inertia.tensor)
        slack = 1e-3 * abs(large) + 1e-9  # files round their numbers
        if small < -slack:
            negative.append(link.name)
        elif small + middle < large - slack:
            flat.append(link.name)
        elif large == 0 and mass > 0.01 * arm.moving_mass:
            point.append(link.name)
    advice = "which no body has; check the tensor's order, signs and axes"
    yield from _about("error", "inertia", negative, f"a negative principal moment, {advice}")
    message = f"one principal moment above the sum of the other two, {advice}"
    yield from _about("error", "inertia", flat, message)
    yield from _about("note", "inertia", point, "a mass with no inertia, so it counts as a point")


def _masses(arm: Arm) -> Iterator[Finding]:
    if not arm.moving_mass:
        yield Finding("note", "mass", "no moving link has a mass: there are no torques to compute")
        return
    felt = np.diagonal(mass_matrix(arm, sample_states(arm, 16)), axis1=1, axis2=2).max(0)
    names = [name for name, inertia in zip(arm.joint_names, felt) if inertia < 1e-12]
    message = "moves no inertia, so forward dynamics has no answer; give its link one"
    yield from _about("warning", "mass", names, message)
    down = arm.gravity_in_base
    if (tilt := math.degrees(math.atan2(math.hypot(down[0], down[1]), -down[2]))) > 0.5:
        message = f"the z axis of {arm.base} is {tilt:.0f} deg from up; check that it is so mounted"
        yield Finding("note", "gravity", message)


def _geometry(arm: Arm) -> Iterator[Finding]:
    J = scaled_jacobian(arm, sample_states(arm, 8))
    names = [
        f"{arm.joint_names[i]} and {arm.joint_names[i + 1]}"
        for i in range(arm.dof - 1)
        if np.linalg.svd(J[..., i : i + 2], compute_uv=False)[:, 1].max() < 1e-4
    ]
    yield from _about("warning", "axes", names, "both make the same motion; check their axes")
    errors = {}
    for joint in _chain(arm):
        R = joint.origin[:3, :3]
        if 1e-6 < (error := np.abs(R - R.round()).max()) < 2e-3:
            errors[joint.name] = error
    shift = 1000 * arm.length * sum(errors.values())
    message = (
        f"the origin is just off a right angle. If that is a rounded pi and no calibration, it "
        f"moves the tip by up to {shift:.2g} mm; give more digits"
    )
    yield from _about("warning" if shift > 0.5 else "note", "rounding", errors, message)
