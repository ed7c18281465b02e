"""The limits that every node obeys. Given under `/**`, they reach all of them."""

from ...loaders.joint_limits import load_joint_limits
from ...model import Arm
from ...motion_limits import lowered_limit, range_within
from .parameters import Parameter, Settings

_EACH = "One number, or one a joint from base to tip. It can only lower the model's."
_RATES = ("max_velocity", "max_acceleration", "max_jerk")

LIMIT_PARAMETERS = (
    Parameter("joint_limits", "", "MoveIt's joint_limits.yaml, to tighten the model's.", live=True),
    Parameter("max_velocity", (), f"rad/s or m/s. {_EACH} Unknown: 1, 0.25.", 1e-4, live=True),
    Parameter("max_acceleration", (), f"rad/s² or m/s². {_EACH} Unknown: 4, 1.", 1e-3, live=True),
    Parameter("max_jerk", (), f"rad/s³ or m/s³. {_EACH} Unknown: none.", 1e-2, live=True),
    Parameter("max_linear_speed", 0.25, "The tip's, m/s.", 1e-4, 10, live=True),
    Parameter("max_angular_speed", 1.0, "The tip's, rad/s.", 1e-4, 20, live=True),
    Parameter(
        "limit_margin",
        None,
        "Joints keep this far from a limit, rad. Unset: 0.01 for a jog, and 0 for IK and paths.",
        0,
        1,
        live=True,
    ),
)
LIMIT_NAMES = frozenset(parameter.name for parameter in LIMIT_PARAMETERS)


def limited_arm(settings: Settings, arm: Arm) -> Arm:
    """`arm` with each joint limit the tightest of its own, the file's and the parameter's.

    A limit that none of them gives stays infinite. `limit_margin` is left to the caller, since an
    arm may start inside it: see `motion_limits.range_within`.
    """
    if settings["joint_limits"]:
        arm = load_joint_limits(settings["joint_limits"], arm)
    given = {name: lowered_limit(arm, name, settings[name]) for name in _RATES if settings[name]}
    return arm.with_limits(**given) if given else arm


def within_margin(settings: Settings, arm: Arm) -> Arm:
    """`arm` with its position limits moved in by `limit_margin`, for IK and paths."""
    lower, upper = range_within(arm, settings["limit_margin"] or 0.0)
    return arm.with_limits(lower=lower, upper=upper) if settings["limit_margin"] else arm
