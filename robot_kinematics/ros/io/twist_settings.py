"""The parameters of the control law, and the `TwistController` that they give."""

from typing import Any

from ...control.twist.controller import TwistController
from ...control.twist.multi_arm import MultiArmController
from ...control.twist.status import AXES
from ...model import Arm
from ...model.group import members_of
from ...singularity import SINGULAR_THRESHOLD
from ..core.limits import LIMIT_PARAMETERS, limited_arm
from ..core.parameters import Parameter, Settings

LAW_PARAMETERS = (
    *LIMIT_PARAMETERS,
    Parameter("free_axes", (), "Axes left to themselves.", choices=AXES, items=str, live=True),
    Parameter("locked_axes", (), "Axes held still.", choices=AXES, items=str, live=True),
    Parameter("axes_frame", "", "The frame of those axes. Empty: the base.", live=True),
    Parameter("posture", (), "For spare joints to keep near: one a joint, base to tip.", live=True),
    Parameter(
        "singular_threshold",
        SINGULAR_THRESHOLD,
        "The dimensionless singular value below which a direction is damped.",
        1e-3,
        0.3,
        live=True,
    ),
    Parameter(
        "following_tolerance",
        0.03,
        "How far a joint may be from its recent commands, rad, beyond its sag.",
        1e-4,
        1,
        live=True,
    ),
    Parameter("max_lag", 0.25, "How old those commands may be, s.", 0.01, 2, live=True),
)
_AS_THEY_ARE = (
    "max_linear_speed",
    "max_angular_speed",
    "limit_margin",
    "singular_threshold",
    "following_tolerance",
    "max_lag",
)


def controller_from(settings: Settings, arm: Arm, rate: float) -> TwistController:
    arms = members_of(limited_arm(settings, arm))
    frames: dict[str, Any] = {
        "about": settings["pivot_frame"] or None,
        "axes_frame": settings["axes_frame"] or None,
    }
    options = {name: settings[name] for name in _AS_THEY_ARE if settings[name] is not None}
    options.update(free=settings["free_axes"], locked=settings["locked_axes"])
    options.update(period=1 / rate, posture=settings["posture"] or None)
    if len(arms) == 1:
        return TwistController(arms[0], **frames, **options)
    each: dict[str, Any] = {name: [frame] * len(arms) for name, frame in frames.items()}
    return MultiArmController(arms, **each, **options)
