"""The parameters that say which arm a node works on, and the `Arm` that they give."""

import copy
from collections.abc import Callable
from functools import partial

from ...calibration.files import carrier, load_calibration
from ...errors import KinematicsError
from ...identification.files import load_identified
from ...loaders.load import load, read_model, read_table
from ...loaders.slips import check_carried
from ...loaders.urdf import parse_urdf
from ...model import Arm
from ...model.arm import EARTH
from ...model.chains import tip_candidates
from ...model.group import ArmGroup, members_of
from ...plausibility import degrees
from .parameters import Parameter, Settings

MODEL_PARAMETERS = (
    Parameter("model", "", "A URDF, xacro or DH file, or a built-in arm's name."),
    Parameter(
        "robot_description",
        "",
        "URDF text, used if `model` is empty. With neither, the node follows the topic.",
    ),
    Parameter(
        "xacro_args", (), "`name:=value` for each argument of a xacro `model` or `srdf`.", items=str
    ),
    Parameter("package_dirs", (), "Folders with packages that are not sourced.", items=str),
    Parameter("base", "", "The chain's first link. Empty: the evident one."),
    Parameter("tip", "", "The chain's last link, or an added frame. Empty: the evident one."),
    Parameter("gravity", EARTH, "In the root link's axes, m/s².", -100, 100, length=3),
    Parameter("calibration", (), "Files from `robot-kinematics calibrate`, in order.", items=str),
    Parameter("identified", (), "Files from `robot-kinematics identify`, in order.", items=str),
    Parameter("frames.<name>.parent", "", "What an added frame is fixed to. Empty: the tip."),
    Parameter("frames.<name>.xyz", (0.0, 0.0, 0.0), "Its offset, m.", -1000, 1000, length=3),
    Parameter("frames.<name>.rpy", (0.0, 0.0, 0.0), "Its roll, pitch, yaw, rad.", -7, 7, length=3),
)

#: A node that lists these gets an `ArmGroup` when they are given.
GROUP_PARAMETERS = (
    Parameter(
        "arms.<name>.tip", "", "For several arms, each one's `tip`. They go by name, a to z."
    ),
    Parameter("arms.<name>.base", "", "Its `base`, if it has one of its own."),
    Parameter("arms.<name>.calibration", (), "Its `calibration`, likewise.", items=str),
)


def arm_names(settings: Settings) -> list[str]:
    """Those of the parameters `arms`, in the order of a group's arms."""
    return sorted(settings.family("arms"))


def own_joints(settings: Settings, group: Arm, name: str) -> tuple[str, ...]:
    """The joints that only the arm `name` has. With no name, every joint."""
    if not name:
        return group.joint_names
    arms = {k: arm.joint_names for k, arm in zip(arm_names(settings), members_of(group))}
    own = arms.pop(name, ())
    return tuple(joint for joint in own if not any(joint in other for other in arms.values()))


def arm_from_parameters(
    settings: Settings, commands: bool = False
) -> tuple[Arm, str | bytes] | None:
    """The arm and its URDF, or None if they must come from the topic.

    A node that `commands` the arm gets an error where the tip would be a guess, or the model is
    in degrees.
    """
    if not settings["model"]:
        text = settings["robot_description"]
        return (arm_from_text(settings, text, commands), text) if text else None
    source, folders, arguments = settings["model"], settings["package_dirs"], xacro_args(settings)
    make = partial(load, source, xacro_args=arguments, package_dirs=folders)
    arm = _arm_or_group(settings, make, commands and not read_table(source))
    return arm, read_model(source, arguments, folders)[1]


def arm_from_text(settings: Settings, text: str, commands: bool = False) -> Arm:
    """From URDF text that anyone may have sent: it is never taken as a path or as xacro."""
    return _arm_or_group(settings, partial(Arm, parse_urdf(text)), commands)


def xacro_args(settings: Settings) -> dict[str, str] | None:
    for argument in settings["xacro_args"]:
        if ":=" not in argument:
            raise KinematicsError(f"xacro_args holds {argument!r}; write it as name:=value")
    return dict(argument.split(":=", 1) for argument in settings["xacro_args"]) or None


def _arm_or_group(settings: Settings, make: Callable[..., Arm], commands: bool) -> Arm:
    """`make` takes a base and a tip."""
    arms = []
    for _, given in sorted(settings.family("arms").items()) or [("", {})]:
        own = copy.copy(settings)
        own.update({key: value for key, value in given.items() if value})
        arm = make(**_chain(own))
        if commands:
            _check_fit_to_command(own, arm)
        arms.append(_configured(own, arm))
    return ArmGroup(arms) if len(arms) > 1 else arms[0]


def _check_fit_to_command(settings: Settings, arm: Arm) -> None:
    if slip := degrees(arm):
        raise KinematicsError(slip)
    chain = _chain(settings)
    if chain["tip"] is None and len(tips := tip_candidates(arm.description, chain["base"])) > 1:
        choices = (f"{tip} ({arm.replace(tip=tip).dof} joints)" for tip in tips)
        raise KinematicsError(
            "the model does not show where the arm ends; set the parameter tip to "
            f"{' or '.join(choices)}"
        )


def _chain(settings: Settings) -> dict:
    """The base, and the link that is the tip or that carries an added frame which is."""
    parents = {name: frame["parent"] for name, frame in settings.family("frames").items()}
    tip = carrier(settings["tip"], settings["calibration"], parents)
    return {"base": settings["base"] or None, "tip": tip}


def _configured(settings: Settings, arm: Arm) -> Arm:
    waiting, files = settings.family("frames"), list(settings["calibration"])
    while waiting or files:
        # Parents first. A calibration may move a frame of these, or add the parent of one.
        ready = [n for n, frame in waiting.items() if frame["parent"] in ("", *arm.frame_names)]
        if files and not ready:
            arm = load_calibration(arm, files.pop(0))
            continue
        name = min(ready or waiting, key=lambda name: waiting[name]["parent"] in waiting)
        frame = waiting.pop(name)
        arm = arm.with_frame(name, frame["parent"] or None, frame["xyz"], frame["rpy"])
        if set(arm.description.path_to(name)) & set(arm.body_joints):
            check_carried(f"frames.{name}.xyz", frame["xyz"], arm)
    arm = arm.replace(tip=settings["tip"] or arm.tip)
    for path in settings["identified"]:  # Only gravity_compensator takes a payload, and apart.
        arm = load_identified(arm, path, payload=False)
    return arm if settings["gravity"] == EARTH else arm.replace(gravity=settings["gravity"])
