import textwrap
from pathlib import Path

import numpy as np
import pytest
from support.shapes import part, robot

import robot_kinematics as rk

ARM = rk.load("ur5e")
SAMPLE = (Path(__file__).parents[1] / "data" / "joint_limits.yaml").read_text()


def load(tmp_path, text):
    (tmp_path / "limits.yaml").write_text(text)
    return rk.load_joint_limits(tmp_path / "limits.yaml", ARM)


@pytest.mark.parametrize(
    "wrappers", [[], ["robot_description_planning"], ["/**", "ros__parameters"]]
)
def test_flags_count_and_limits_only_tighten(tmp_path, wrappers, caplog):
    text = SAMPLE
    for key in reversed(wrappers):
        text = f"{key}:\n{textwrap.indent(text, '  ')}"
    arm = load(tmp_path, text)
    assert (arm.lower[0], arm.upper[0], arm.max_velocity[0]) == (-1.5, 2.25, 1.25)
    assert (arm.max_acceleration[0], arm.max_jerk[0]) == (5, 3750.5)
    assert arm.max_velocity[2] == ARM.max_velocity[2] and arm.max_acceleration[2] == np.inf
    assert "elbow_joint: max_velocity is 99.5, which looks like degrees" in caplog.text


def test_a_deceleration_limit_bounds_acceleration_too(tmp_path):
    text = "joint_limits: {elbow_joint: {max_acceleration: 3, max_deceleration: -2}}"
    assert load(tmp_path, text).max_acceleration[2] == 2


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{max_velocty: 1}", "elbow_joint: unknown key 'max_velocty'"),
        ("{has_velocity_limits: true, max_velocity: 0}", "make it positive"),
        ("{max_velocity: '1,5'}", "write a plain number"),
        ("{max_velocity: .nan}", "write a plain number"),
        ("{has_velocity_limits: maybe}", "true or false"),
        ("{min_position: 1, max_position: -1}", "lower"),
        ("[1, 2]", "expected keys"),
        ("{max_velocity: 30}", "looks like degrees"),
        ("{min_position: -90, max_position: 1}", "min_position is -90, which looks like degrees"),
        ("{max_velocity: 1}, wrist_1_jiont: {max_velocity: 1}", "'wrist_1_jiont'.*wrist_1_joint"),
        ("{max_velocity: 1}, J4: {max_velocity: 1}", "'J4', which the model lacks"),
        ("{}, max_velocity: 1", "belongs to no joint"),
        ("{}}\nwrist_1_joint: {max_velocity: 1", "stands beside"),
    ],
)
def test_a_bad_entry_is_named(tmp_path, entry, message):
    with pytest.raises(rk.KinematicsError, match=message):
        load(tmp_path, f"joint_limits: {{elbow_joint: {entry}}}")


def test_a_gripper_a_second_arm_and_placeholders_are_no_slips(tmp_path):
    text = "joint_limits: {elbow_joint: {max_velocity: !degrees 90}, finger_joint: {}}"
    assert load(tmp_path, text).max_velocity[2] == np.pi / 2
    entries = [f"{side}{n}: {{max_velocity: 1e6}}" for n in ARM.joint_names for side in ("", "b_")]
    arm = load(tmp_path, f"joint_limits: {{{', '.join(entries)}}}")
    assert np.array_equal(arm.max_velocity, ARM.max_velocity)


def test_a_slider_in_millimetres_is_refused_and_a_long_one_is_not(tmp_path):
    (path := tmp_path / "limits.yaml").write_text("joint_limits: {x_j: {max_position: 80}}")
    short, long = (rk.load(robot(part("x", "base", "prismatic", limits=(0, n)))) for n in (0.1, 90))
    assert rk.load_joint_limits(path, long).upper[0] == 80
    with pytest.raises(rk.KinematicsError, match="millimetres"):
        rk.load_joint_limits(path, short)


def test_a_file_for_another_arm_or_purpose_is_refused(tmp_path):
    with pytest.raises(rk.KinematicsError, match="this arm's file"):
        load(tmp_path, "joint_limits: {joint1: {max_velocity: 1}}")
    with pytest.raises(rk.KinematicsError, match="no joint_limits section"):
        load(tmp_path, "- 1")


def test_an_escape_beyond_unicode_is_broken_yaml(tmp_path):
    (tmp_path / "limits.yaml").write_text(r'joint_limits: "\Uffffffff"')
    with pytest.raises(rk.KinematicsError, match="broken YAML"):
        rk.load_joint_limits(tmp_path / "limits.yaml", rk.load("ur5e"))
