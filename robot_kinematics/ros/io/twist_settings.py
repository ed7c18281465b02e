"""The parameters of the control law, and the `TwistController` that they give."""

from ...control.twist.controller import TwistController
from ...control.twist.status import AXES
from ...loaders.joint_limits import load_joint_limits
from ...model import Arm
from ...singularity import SINGULAR_THRESHOLD
from ..core.parameters import Parameter, Settings

_EACH = "One number, or one a joint from base to tip. It can only lower the model's."

LAW_PARAMETERS = (
    Parameter("joint_limits", "", "MoveIt's joint_limits.yaml, to tighten the model's.", live=True),
    Parameter("max_velocity", (), f"rad/s or m/s. {_EACH} Unknown: 1, 0.25.", 1e-4, live=True),
    Parameter("max_acceleration", (), f"rad/s² or m/s². {_EACH} Unknown: 4, 1.", 1e-3, live=True),
    Parameter("max_jerk", (), f"rad/s³ or m/s³. {_EACH} Unknown: none.", 1e-2, live=True),
    Parameter("max_linear_speed", 0.25, "The tip's, m/s.", 1e-4, 10, live=True),
    Parameter("max_angular_speed", 1.0, "The tip's, rad/s.", 1e-4, 20, live=True),
    Parameter("limit_margin", 0.01, "Joints stop this far from a limit, rad.", 0, 1, live=True),
    Parameter("free_axes", (), "Axes left to themselves.", choices=AXES, items=str, live=True),
    Parameter("locked_axes", (), "Axes held still.", choices=AXES, items=str, live=True),
    Parameter("axes_frame", "", "The frame of those axes. Empty: the base.", live=True),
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
        "How far a joint may be from its recent commands, rad. Keep it above the arm's sag.",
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


def controller_from(settings: Settings, arm: Arm) -> TwistController:
    if settings["joint_limits"]:
        arm = load_joint_limits(settings["joint_limits"], arm)
    return TwistController(
        arm,
        1 / settings["rate"],
        settings["max_acceleration"] or None,
        max_velocity=settings["max_velocity"] or None,
        max_jerk=settings["max_jerk"] or None,
        about=settings["pivot_frame"] or None,
        free=settings["free_axes"],
        locked=settings["locked_axes"],
        axes_frame=settings["axes_frame"] or None,
        **{name: settings[name] for name in _AS_THEY_ARE},
    )
