"""Two UR5e that face each other, on the floor or on a shared turning torso."""

import copy
import functools
import math
from xml.etree import ElementTree

import robot_kinematics as rk


@functools.cache
def two_ur5e(torso=False, apart=1.3):
    """The left arm and the right one. With a `torso`, both have the base "world"."""
    return mounted_ur5e({"left_": (-apart / 2, 0), "right_": (apart / 2, math.pi)}, torso)


def mounted_ur5e(mounts, torso=False):
    """An arm for each of {prefix of its names: (x, yaw)}."""
    single = rk.load("ur5e")
    source = ElementTree.fromstring(rk.to_urdf(single))
    kind = "revolute" if torso else "fixed"
    robot = ElementTree.fromstring(
        f"""<robot name="pair"><link name="world"/><link name="torso"/>
        <joint name="waist" type="{kind}"><parent link="world"/><child link="torso"/>
          <axis xyz="0 0 1"/><limit lower="-2" upper="2" velocity="1" effort="100"/>
        </joint></robot>"""
    )
    for side, (x, yaw) in mounts.items():
        for part in copy.deepcopy(source.findall("link") + source.findall("joint")):
            part.set("name", side + part.get("name"))
            for end in part.findall("parent") + part.findall("child"):
                end.set("link", side + end.get("link"))
            robot.append(part)
        mount = f"""<joint name="{side}mount" type="fixed"><origin xyz="{x} 0 0" rpy="0 0 {yaw}"/>
          <parent link="torso"/><child link="{side}{single.description.root}"/></joint>"""
        robot.append(ElementTree.fromstring(mount))
    urdf = ElementTree.tostring(robot, "unicode")
    return tuple(
        rk.load(urdf, base="world" if torso else side + single.base, tip=side + single.tip)
        for side in mounts
    )


def pair_parameters(torso=False, apart=1.3):
    """The same two, as a node's parameters."""
    return arms_parameters(dict(zip(("left", "right"), two_ur5e(torso, apart))))


def arms_parameters(arms):
    """For {name: arm}."""
    ends = {f"arms.{k}.{end}": getattr(arms[k], end) for k in arms for end in ("base", "tip")}
    return {"robot_description": rk.to_urdf(next(iter(arms.values()))), **ends}
