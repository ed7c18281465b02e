"""Finds the arm in a tree: the evident base and tip, and the joints between them.

A URDF does not say where an arm ends and its gripper begins. So the arm is the branch with the most
independent joints, short of any jaws, and the tip is the link on its end that is named most like a
tool. Names are compared as lower-case words, without a namespace.
"""

import re

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from .description import FREE, Description, Joint

_BASES = (r"base_link$|link_?0$|link_base$", r"base$")
_TOOLS = (
    r"(^|_)tcp(_|$)",
    r"tool0$",
    r"end_?effector|(^|_)eef?(_|$)",
    r"tool|grasp|gripper_frame",
    r"flange",
)
_FORCE_SENSOR = r"(^|_)fts?(_|\d|$)|force|torque"
_ACCESSORY = r"cam(era|_|$)|sensor|optical|(^|_)(imu|range)|accel|visual|collision|inertia|finger"
_ACCESSORY += r"|_sc$|(^|_)ft_"
_FINGER = r"finger|jaw|claw|knuckle|thumb|trigger"
_WRIST = r"wrist|roll|rot|yaw|pitch|tilt|_to_"
_GRIPPER = r"grip|pinch|clamp"
_SHORT_STROKE = 0.06  # m
_SKEW = 0.002  # m between two axes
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
            if _named(pattern, link):
                return link
    return links[-1]


def evident_tip(robot: Description, base: str | None) -> str:
    """The likeliest of `tip_candidates`."""
    return tip_candidates(robot, base)[0]


def tip_candidates(robot: Description, base: str | None) -> list[str]:
    """The end of the one long branch, and after it any other that the file leaves open.

    Raises if there are several such branches.
    """
    start = robot.root
    for joint in robot.path_to(robot.root if base is None else base):
        start = start if joint.kind == "fixed" else joint.child
    depths: dict[str, int] = {}  # the most independent joints on a path below each link
    for link in reversed(robot.links):
        depths[link] = max((_own(j) + depths[j.child] for j in robot.children[link]), default=0)
    ends = _ends(robot, depths, start)
    if base is not None and len(ends) > 1:
        ends = [end for end in ends if any(j.parent == base for j in robot.path_to(end))] or ends
    if len(ends) > 1:
        shown = [_tools(robot, end)[0] for end in ends[:_CANDIDATES_SHOWN]]
        choices = "; ".join(f"base={base or evident_base(robot, t)!r}, tip={t!r}" for t in shown)
        raise KinematicsError(
            f"{robot.name!r} has no one evident arm; choose one, such as: {choices}"
        )
    tips = _tools(robot, ends[0])
    joints = [joint for joint in robot.path_to(ends[0])[len(robot.path_to(start)) :] if joint.moves]
    if len(joints) < 4 or not (signs := _signs_of_a_jaw(robot, joints)):
        return tips
    before = _tools(robot, joints[-2].child)
    return tips + before if signs == 1 else before + tips if signs == 2 else before


def _named(pattern: str, *names: str) -> bool:
    words = (re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", "_", name.rpartition("/")[2]) for name in names)
    return any(re.search(pattern, name.lower()) for name in words)


def _own(joint: Joint) -> int:
    return int(joint.moves and joint.mimic is None)


def _ends(robot: Description, depths: dict[str, int], start: str) -> list[str]:
    """The child of the last joint of each arm."""
    ends = []
    waiting: list[tuple[str, frozenset[str]]] = [(start, frozenset())]
    while waiting:
        link, passed = waiting.pop()
        onward = _arm_exits(robot, depths, _rigid_group(robot, link)[1], passed)
        waiting += [(j.child, passed | {robot.drivers[j.name].joint}) for j in reversed(onward)]
        if not onward:
            ends.append(link)
    return ends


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
    forked = len(branches) > 1
    if passed:
        branches = [j for j in branches if not _named(_FINGER, j.name, j.child)]
    deepest = max((depth[j] for j in branches), default=0)
    rivals = [j for j in branches if depth[j] and depth[j] >= deepest - 1]
    grips = any(_named("gripper", j.name) and not _named(_WRIST, j.name) for j in rivals)
    jaws = deepest == 1 and (forked or grips)
    hand = len(passed) >= 5 and len(rivals) > (1 if deepest <= 5 else 2)
    return [] if len(passed) >= 2 and (jaws or hand) else rivals


def _signs_of_a_jaw(robot: Description, joints: list[Joint]) -> int:
    """How many things suggest that the last of `joints` is a gripper's one jaw, or its trigger."""
    *earlier, last = joints
    (palm, _), (links, fingers) = (_rigid_group(robot, j.child) for j in joints[-2:])
    if fingers or last.mimic or _named(_WRIST, last.name):
        return 0
    T = robot.pose(earlier[-1].child, last.child, {})  # the previous joint, seen from this one
    offset, across = T[:3, 3], np.cross(T[:3, :3] @ earlier[-1].axis, last.axis)
    if last.kind == "prismatic":
        hinged = last.upper - last.lower < _SHORT_STROKE
    elif _along(offset, last):
        return 0  # It rolls about the way that the arm points.
    else:  # A jaw's hinge lies to one side of the wrist's axis, and the jaw sticks out from it.
        inertia, end = robot.links[last.child].inertia, robot.pose(links[-1], last.child, {})[:3, 3]
        body = inertia.centre if inertia and not end.any() else end
        hinged = bool(abs(offset @ across) > _SKEW) and not (body.any() and _along(body, last))
    stems = [re.sub(r"[\d\W_]", "", joint.name) for joint in joints]
    signs = (
        hinged,
        len(set(stems[:-1])) == 1 and stems[-1] != stems[0],  # as in joint1 ... joint6, lever
        _named(_GRIPPER, last.name, last.child),
        _named("|".join((_GRIPPER, *_TOOLS)), *palm),
    )
    return max(sum(map(bool, signs)) - 2 * _named("|".join(_TOOLS), *links), 0)


def _along(vector: Array, joint: Joint) -> bool:
    return bool(abs(vector @ joint.axis) >= 0.9 * np.linalg.norm(vector))


def _tools(robot: Description, link: str) -> list[str]:
    """Of the links fixed to `link`: the outermost that are named most like a tool, one for each
    place. If there are none, the end of the one run of fixed links.
    """
    rigid = _rigid_group(robot, link)[0]
    for pattern in _TOOLS:
        if named := [n for n in rigid[::-1] if _named(pattern, n) and not _named(_ACCESSORY, n)]:
            inner = {joint.parent for name in named for joint in robot.path_to(name)}
            places: dict[tuple[float, ...], str] = {}
            for name in [name for name in named if name not in inner][:_CANDIDATES_SHOWN]:
                places.setdefault(tuple(robot.pose(name, link, {})[:3, 3].round(3)), name)
            return list(places.values())
    while True:
        onward = [j.child for j in robot.children[link] if not (j.moves or _aside(robot, j.child))]
        if len(onward) != 1:
            return [link]
        link = onward[0]


def _aside(robot: Description, link: str) -> bool:
    """Whether it is a camera or the like, and no mount for fingers or force sensor under a tool."""
    carries = any(j.moves or _named(_FORCE_SENSOR, link) for j in robot.children[link])
    return _named(_ACCESSORY, link) and not carries
