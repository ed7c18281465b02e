"""Signs that a model is in the wrong units. A check gives a message, or None if all is well."""

import itertools
from collections.abc import Iterable

import numpy as np

from .dynamics import gravity_torques
from .euler import rotation_from_euler
from .joint_space import sampling_range
from .model import Arm, Joint

_LONGEST = 25.0  # m of links; the largest arms built are under 20, and the smallest over 100 mm
_LONGEST_STROKE = 100.0  # m
_DENSEST = 500.0  # kg per cubed metre of length; vendor models are between 0.7 and about 20
_LIGHT = 50.0  # kg; a short head or wrist may be dense, but then it is light
_POSES = 2000
_WIDEST = 20.0  # rad; real ranges end by about two turns, and ranges in degrees start above this
_ENDLESS = 900.0  # a limit beyond this stands for none
_RIGHT_ANGLES = list(itertools.product((0, 90, -90, 180, -180, 45, -45, 270), repeat=3))[1:]


def implausibilities(arm: Arm) -> list[str]:
    """The messages of the checks that bear on torques."""
    return [found for check in (millimetres, grams, overweight) if (found := check(arm))]


def millimetres(arm: Arm) -> str | None:
    """Whether the links, a stroke, a centre of mass or an inertia are far too large for metres."""
    advice = "so the model seems to be in millimetres; URDF lengths are in metres"
    strokes = [j.upper - j.lower for j in arm.joints if j.kind == "prismatic"]
    strokes = [stroke for stroke in strokes if stroke < np.inf]
    if (links := arm.length - sum(strokes)) > _LONGEST:
        return f"the links add up to {links:.0f} m, {advice}"
    if (stroke := max(strokes, default=0.0)) > _LONGEST_STROKE:
        return f"a prismatic joint travels {stroke:.0f} m, {advice}"
    for joint, numbers in zip(arm.body_joints, arm.inertial_parameters):
        mass, moment = numbers[0], np.linalg.norm(numbers[1:4])
        if not mass:
            continue
        if (distance := moment / mass) > max(2.0, 3 * arm.length):
            return f"the mass on joint {joint.name!r} is centred {distance:.1f} m from it, {advice}"
        spread = 0.5 * numbers[[4, 7, 9]].sum() - moment * distance  # mass times squared radius
        if spread > max(mass, 0.01 * arm.moving_mass) * max(arm.length, 0.5) ** 2:
            return (
                f"the inertia on joint {joint.name!r} is that of a body "
                f"{2 * np.sqrt(spread / mass):.1f} m across, so it seems to be in square "
                "millimetres, or a placeholder; URDF inertias are in kg m²"
            )
    return None


def degrees(arm: Arm) -> str | None:
    """Whether an origin on the chain, or the limits of most joints, are in degrees."""
    advice = "which looks like degrees; URDF angles are in radians"
    if turned := origins_in_degrees(arm.description.path_to(arm.tip)):
        return f"the origin of joint {turned[0]!r} turns by 45, 90 or 180 radians, {advice}"
    if len(wide := limits_in_degrees(arm)) > arm.dof / 2:
        return f"the limits of {', '.join(wide)} are over three turns, {advice}"
    return None


def limits_in_degrees(arm: Arm) -> list[str]:
    turning = [joint for joint in arm.joints if joint.kind != "prismatic"]
    return [j.name for j in turning if _WIDEST < max(-j.lower, j.upper) < _ENDLESS]


def origins_in_degrees(joints: Iterable[Joint]) -> list[str]:
    mistaken = rotation_from_euler(_RIGHT_ANGLES)
    return [j.name for j in joints if np.abs(mistaken - j.origin[:3, :3]).max((1, 2)).min() < 1e-9]


def grams(arm: Arm) -> str | None:
    """Whether the arm is far too heavy for its length."""
    if arm.moving_mass > max(_LIGHT, _DENSEST * arm.length**3):
        return (
            f"an arm {arm.length:.2f} m long moves {arm.moving_mass:.0f} kg, so the model seems to "
            "be in grams; URDF masses are in kilograms"
        )
    return None


def overweight(arm: Arm) -> str | None:
    """Whether holding still takes more than an effort limit, in seeded poses within limits."""
    if not arm.moving_mass:
        return None
    poses = np.random.default_rng(0).uniform(*sampling_range(arm), (_POSES, arm.dof))
    needed = np.abs(gravity_torques(arm, poses)).max(0)
    worst = int((needed / arm.max_effort).argmax())
    if needed[worst] <= arm.max_effort[worst]:
        return None
    unit = "N" if arm.joints[worst].kind == "prismatic" else "N m"
    return (
        f"joint {arm.joint_names[worst]!r} needs up to {needed[worst]:.3g} {unit} to hold the "
        f"weight that it carries, but its effort limit is {arm.max_effort[worst]:.3g} {unit}; "
        "correct the masses or the limit"
    )
