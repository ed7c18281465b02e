"""Finds the arm in a tree: the evident base and tip, and the joints between them."""

import re

from ..errors import KinematicsError
from .description import FREE, Description, Joint

_BASES = [re.compile(p, re.I) for p in (r"base_link$|link_?0$|link_base$", r"base$")]
_TOOLS = [
    re.compile(p, re.I)
    for p in (
        r"(^|_)tcp(_|$)",
        r"tool0$",
        r"end_?effector|(^|_)eef?(_|$)",
        r"tool|grasp|gripper_frame",
        r"flange",
    )
]
_ACCESSORY = re.compile(
    r"cam(era|_|$)|sensor|optical|imu|range|accel|visual|collision|inertia|finger|_sc$|(^|_)ft_",
    re.I,
)
_FINGER = re.compile(r"finger|jaw|claw|knuckle|thumb", re.I)
_GRIPPER = re.compile(r"^(?!.*(wrist|roll|rot|yaw|pitch|_to_)).*gripper", re.I)
_CANDIDATES_SHOWN = 8


def chain_joints(robot: Description, base: str, tip: str) -> list[Joint]:
    """The moving joints from `base` to `tip`. The base may be any link fixed to that path."""
    up, down = robot.path_to(base), robot.path_to(tip)
    shared = len(set(up) & set(down))
    for joint in up[shared:]:
        if joint.kind != "fixed":
            raise KinematicsError(
                f"tip {tip!r} does not hang from base {base!r}: the way between them runs "
                f"backwards through joint {joint.name!r}. Choose a base nearer the root "
                f"({robot.root!r}), or swap the two"
            )
    for joint in down[shared:]:
        if joint.kind in FREE:
            raise KinematicsError(
                f"joint {joint.name!r} on the chain is {joint.kind}; a chain takes revolute, "
                f"continuous, prismatic and fixed joints. Choose base={joint.child!r} or beyond"
            )
    joints = [j for j in down[shared:] if j.moves and robot.drivers[j.name].multiplier]
    if not joints:
        raise KinematicsError(
            f"no joint moves between base {base!r} and tip {tip!r}; choose a tip beyond a "
            "revolute, continuous or prismatic joint"
        )
    return joints


def evident_base(robot: Description, tip: str) -> str:
    """Of the links fixed before the first joint to `tip`, the last that is named like a base."""
    links = [robot.root]
    for joint in robot.path_to(tip):
        if joint.moves:
            break
        links = [joint.child] if joint.kind in FREE else [*links, joint.child]
    for pattern in _BASES:
        for link in reversed(links):
            if pattern.search(link):
                return link
    return links[-1]


def evident_tip(robot: Description, base: str | None) -> str:
    """The end of the one long branch, short of any fingers. Raises if there are several."""
    start = robot.root
    for joint in robot.path_to(robot.root if base is None else base):
        start = start if joint.kind == "fixed" else joint.child
    depths: dict[str, int] = {}  # the most independent joints on a path below each link
    for link in reversed(robot.links):
        depths[link] = max((_own(j) + depths[j.child] for j in robot.children[link]), default=0)
    tips = _tips(robot, depths, start)
    if base is not None and len(tips) > 1:
        tips = [t for t in tips if any(j.parent == base for j in robot.path_to(t))] or tips
    if len(tips) > 1:
        shown = tips[:_CANDIDATES_SHOWN]
        choices = "; ".join(f"base={base or evident_base(robot, t)!r}, tip={t!r}" for t in shown)
        raise KinematicsError(
            f"{robot.name!r} has no one evident arm; choose one, such as: {choices}"
        )
    return tips[0]


def _own(joint: Joint) -> int:
    return int(joint.moves and joint.mimic is None)


def _tips(robot: Description, depths: dict[str, int], start: str) -> list[str]:
    tips = []
    waiting: list[tuple[str, frozenset[str]]] = [(start, frozenset())]
    while waiting:
        link, passed = waiting.pop()
        rigid, exits = _rigid_group(robot, link)
        onward = _arm_exits(robot, depths, exits, passed)
        waiting += [(j.child, passed | {robot.drivers[j.name].joint}) for j in reversed(onward)]
        if not onward:
            tips.append(_tool(robot, rigid))
    return tips


def _rigid_group(robot: Description, link: str) -> tuple[list[str], list[Joint]]:
    """The links fixed to `link`, nearest first, and the moving joints that leave them."""
    links, exits = [link], []
    for name in links:
        links += [joint.child for joint in robot.children[name] if not joint.moves]
        exits += [joint for joint in robot.children[name] if joint.moves]
    return links, exits


def _arm_exits(
    robot: Description, depths: dict[str, int], exits: list[Joint], passed: frozenset[str]
) -> list[Joint]:
    """Those of `exits` along which an arm may go on, after the independent joints `passed`."""
    depth = {joint: _own(joint) + depths[joint.child] for joint in exits}
    rods = [j for j in exits if not depth[j] and robot.drivers[j.name].joint in passed]
    branches = [j for j in exits if j not in rods]
    if not branches:  # A last link that is kept level by a linkage still belongs to the arm.
        return rods if len(rods) == 1 else []
    if passed:
        branches = [j for j in branches if not _FINGER.search(f"{j.name} {j.child}")]
    deepest = max((depth[j] for j in branches), default=0)
    rivals = [j for j in branches if depth[j] and depth[j] >= deepest - 1]
    jaws = deepest == 1 and (len(branches) > 1 or any(_GRIPPER.search(j.name) for j in rivals))
    hand = len(rivals) > 1 and deepest <= 5 <= len(passed)
    return [] if len(passed) >= 2 and (jaws or hand) else rivals


def _tool(robot: Description, rigid: list[str]) -> str:
    """The link named most like a tool, or else the end of the one run of fixed links."""
    for pattern in _TOOLS:
        for link in reversed(rigid):
            if pattern.search(link) and not _ACCESSORY.search(link):
                return link
    link = rigid[0]
    while True:
        onward = [j for j in robot.children[link] if not (j.moves or _ACCESSORY.search(j.child))]
        if len(onward) != 1:
            return link
        link = onward[0].child
