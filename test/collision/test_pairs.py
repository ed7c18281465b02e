"""Which pairs are checked, and which one is named."""

import numpy as np
import pytest
from support.arms import random_states
from support.mesh_arms import share
from support.shapes import READY, built_in, part, robot

import robot_kinematics as rk

pytest.importorskip("coal")


def tube(start, end):
    return f'cylinder radius="0.05" length="{end - start}"', f"0 0 {(start + end) / 2}"


def elbow(fold, housing):
    """Two tubes with a pitch and a roll between them."""
    arm = rk.load(
        robot(
            part("upper", "base", "revolute", shape=tube(0, 0.39)),
            part("elbow", "upper", "revolute", "0 0 0.4", "0 1 0", (-fold, fold), housing),
            part("fore", "elbow", "revolute", "0 0 0.1", shape=tube(-0.08, 0.3)),
        )
    )
    return rk.load_collision_model(None, arm)


HOUSING = ('cylinder radius="0.055" length="0.1"', "0 0 0", "1.5708 0 0")


@pytest.mark.parametrize("housing", ["", HOUSING])
def test_a_forearm_that_folds_into_the_upper_arm_collides(housing):
    model = elbow(3.0, housing)
    assert model.colliding_pair([0, 2.9, 0]) == ("upper", "fore")
    assert not model.in_collision([0, 0.5, 0])


def test_tubes_that_overlap_only_in_their_joint_do_not():
    assert not elbow(2.1, HOUSING).in_collision([0, 2.1, 0])


def test_baxter_jogs_from_its_untucked_pose_with_no_srdf():
    urdf = share() / "example-robot-data/robots/baxter_description/urdf/baxter.urdf"
    arm, untucked = rk.load(urdf, "left_arm_mount"), [-0.08, -1, -1.19, 1.94, 0.67, 1.03, -0.5]
    model = rk.load_collision_model(None, arm, [share()])
    assert not model.in_collision(untucked, 0.02)
    assert ("torso", "left_wrist") in model.pairs
    assert ("left_upper_shoulder", "left_upper_forearm_visual") in model.pairs
    start = rk.forward_kinematics(arm, untucked)[:3, 3]
    for way in np.vstack([np.eye(3), -np.eye(3)]):
        controller, q = rk.TwistController(arm, period=0.01, collisions=model), untucked
        for _ in range(100):
            q = controller.step(q, [*(0.05 * way), 0, 0, 0]).q
        assert (rk.forward_kinematics(arm, q)[:3, 3] - start) @ way > 0.045


def test_an_srdf_may_be_xacro(tmp_path):
    pytest.importorskip("xacro")
    text = """<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">
      <xacro:arg name="link" default="wrist_3_link"/>
      <disable_collisions link1="FIRST" link2="$(arg link)"/></robot>"""
    every = set(built_in("ur5e").pairs)
    first = next(a for a, b in built_in("ur5e").pairs if b == "wrist_3_link")
    (path := tmp_path / "arm.srdf.xacro").write_text(text := text.replace("FIRST", first))
    assert every - set(built_in("ur5e", srdf=path).pairs) == {(first, "wrist_3_link")}
    arm, arguments = rk.load("ur5e"), {"link": "wrist_2_link"}
    for srdf in (path, text):
        model = rk.load_collision_model(None, arm, srdf=srdf, xacro_args=arguments)
        assert every - set(model.pairs) == {(first, "wrist_2_link")}
    with pytest.raises(rk.KinematicsError, match="Xacro runs code"):
        built_in("ur5e", srdf=text)


@pytest.mark.parametrize(
    ("tag", "words"),
    [("<enable_colisions/>", "write <enable_collisions>"), ("<disable_collisions/>", "link1")],
)
def test_a_slip_in_an_srdf_is_named(tag, words):
    with pytest.raises(rk.KinematicsError, match=words):
        built_in("planar2", srdf=f"<robot>{tag}</robot>")


def test_links_that_are_always_close_are_not_named():
    model = built_in("ur5e", {"floor": 0.0})
    tip = rk.forward_kinematics(model.arm, READY)[:3, 3]
    ball = {"shape": "sphere", "radius": 0.01, "xyz": (tip - (0, 0, 0.06)).tolist()}
    near = model.with_obstacles({"floor": 0.0, "boxes": {"ball": ball}})
    assert near.clearance(READY) < 0.02 and near.closest_pair(READY) == ("wrist_3_link", "ball")
    assert near.colliding_pair(READY, 0.03) is None
    assert near.colliding_pair(READY, 0.06) == ("wrist_3_link", "ball")


@pytest.mark.parametrize("margin", [0.0, 0.03])
def test_the_colliding_pair_is_one_that_breaks_its_margin(margin):
    model = built_in("ur5e", {"floor": 0.0})
    for q in random_states(model.arm, 200):
        pair, near = model.colliding_pair(q, margin), model.nearest(q, margin)
        broken = [p for p, d, m in zip(near.names, near.distances, near.max_margins) if d <= m]
        assert pair in broken if model.in_collision(q, margin) else pair is None
