"""`ArmGroup`: several arms of one robot, as one `Arm` over all their joints."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from ..errors import KinematicsError
from .arm import LIMITS, Arm
from .chains import chain_joints
from .description import Description, Joint, Link


class ArmGroup(Arm):
    """Its joints are the first arm's, then the others'. A joint that they share counts once.

    Its `tip` is the first arm's, its `base` the last link that carries all their bases, and its
    `length` the longest arm's.
    """

    arms: tuple[Arm, ...]

    def __init__(self, arms: Iterable[Arm]) -> None:
        members = tuple(arms) if isinstance(arms, Iterable) else (arms,)
        if not members or not all(type(arm) is Arm for arm in members):
            raise KinematicsError(f"give a list of arms, each from rk.load; got {arms!r:.80}")
        object.__setattr__(self, "arms", members)
        robot, first = _merged(members), members[0]
        moving = {name for arm in members for name in arm.joint_names}
        for arm in members:
            _check_member(arm, members, moving)
        paths = zip(*(robot.path_to(arm.base) for arm in members))
        shared = [robot.root] + [joints[0].child for joints in paths if len(set(joints)) == 1]
        held = {k: v for arm in members for k, v in arm.held.items() if k not in moving}
        super().__init__(robot, shared[-1], first.tip, held, first.gravity)

    def _chains(self, robot: Description, base: str, tip: str) -> list[tuple[list[Joint], str]]:
        return [(chain_joints(robot, arm.base, arm.tip), arm.tip) for arm in self.arms]

    def __reduce__(self) -> tuple[Any, ...]:
        return ArmGroup, (self.arms,)

    def __repr__(self) -> str:
        return f"ArmGroup({self.name!r}, tips={[arm.tip for arm in self.arms]}, dof={self.dof})"

    def replace(self, **changes: Any) -> Arm:
        """The same change to each arm. Another `base` or `tip` gives a single arm."""
        if changes.keys() & {"base", "tip"}:
            return super().replace(**changes)
        changes = {"description": self.description, "held": self.held, **changes}
        return ArmGroup([arm.replace(**changes) for arm in self.arms])


def members_of(arm: Arm) -> tuple[Arm, ...]:
    """A group's arms, or else the arm itself."""
    return arm.arms if isinstance(arm, ArmGroup) else (arm,)


def _check_member(arm: Arm, arms: tuple[Arm, ...], moving: set[str]) -> None:
    robot = arm.description
    if sum(set(arm.joint_names) <= set(other.joint_names) for other in arms) > 1:
        raise KinematicsError(
            f"{arm!r} has no joint of its own; load each arm from one description of the whole "
            "robot, with a tip of its own"
        )
    for joint in robot.path_to(arm.base):
        if joint.moves and robot.drivers[joint.name].joint in moving:
            raise KinematicsError(
                f"joint {joint.name!r} of another arm moves the base of {arm!r}; "
                f"load both with base={joint.parent!r}"
            )


def _merged(arms: tuple[Arm, ...]) -> Description:
    """One description with each arm's added frames, and each arm's own joints as it has them."""
    first = arms[0].description
    links: dict[str, Link] = {}
    joints: dict[str, Joint] = {}  # by child
    owned: set[str] = set()
    for arm in arms:
        robot = arm.description
        if (robot.name, robot.root) != (first.name, first.root):
            raise KinematicsError(
                f"{arms[0]!r} and {arm!r} are of different robots; "
                "load each from one description of the whole robot"
            )
        links = {**robot.links, **links}
        for joint in robot.joints.values():
            known = joints.setdefault(joint.child, joint)
            if known.parent != joint.parent:
                raise KinematicsError(
                    f"the frame {joint.child!r} is on {known.parent!r} for one arm and on "
                    f"{joint.parent!r} for another; give each a name of its own"
                )
        for joint in robot.path_to(arm.tip):
            known = joints[joint.child] if joint.child in owned else joint
            limits = {k: min(getattr(known, k), getattr(joint, k)) for k in LIMITS}
            limits["lower"] = max(known.lower, joint.lower)
            joints[joint.child] = dataclasses.replace(known, **limits)
            owned.add(joint.child)
    return Description(first.name, links.values(), joints.values(), first.folder)
