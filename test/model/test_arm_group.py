"""Several arms of one robot as one model."""

import pickle

import numpy as np
import pytest
from support.arms import random_states
from support.jogging import UR_READY
from support.two_arms import two_ur5e

import robot_kinematics as rk
from robot_kinematics.model.group import ArmGroup


@pytest.mark.parametrize("torso", [False, True])
def test_each_arm_moves_in_the_group_as_it_does_alone(torso):
    left, right = two_ur5e(torso)
    right = right.with_frame("tcp", xyz=(0, 0, 0.1), tip=True).with_limits(max_velocity=0.5)
    group = pickle.loads(pickle.dumps(ArmGroup([left, right])))
    assert group.joint_names == left.joint_names + right.joint_names[torso:]
    assert group.max_velocity.tolist() == [0.5] * torso + [*left.max_velocity[torso:]] + [0.5] * 6
    q = random_states(group, 1)[0]
    for arm in (left, right):
        own = q[[group.joint_names.index(name) for name in arm.joint_names]]
        base, tip = (rk.forward_kinematics(group, q, frame) for frame in (arm.base, arm.tip))
        assert np.linalg.solve(base, tip) == pytest.approx(rk.forward_kinematics(arm, own))
    assert group.with_limits(max_jerk=9).arms[1].max_jerk.max() == 9


def test_a_collision_model_of_two_arms_sees_them_meet():
    pytest.importorskip("coal")
    cell = rk.load_collision_model(None, list(two_ur5e()), obstacles={"floor": 0.0})
    assert not cell.in_collision(np.r_[UR_READY, UR_READY], 0.02)
    meeting = np.r_[UR_READY, UR_READY] - 0.21 * np.tile(np.eye(6)[0], 2)
    assert {name.split("_")[0] for name in cell.colliding_pair(meeting)} == {"left", "right"}


def test_arms_that_make_no_group_are_refused_with_the_reason():
    (left, right), (waisted, _) = two_ur5e(), two_ur5e(True)
    for arms, message in [
        ([], "a list of arms"),
        ([left, "right"], "a list of arms"),
        ([left, left], "no joint of its own"),
        ([left, rk.load("panda")], "different robots"),
        ([left.with_frame("tcp"), right.with_frame("tcp")], "a name of its own"),
        ([waisted, waisted.replace(base="torso", tip=right.tip)], "base='world'"),
    ]:
        with pytest.raises(rk.KinematicsError, match=message):
            ArmGroup(arms)
