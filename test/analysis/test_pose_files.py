"""A path's CSV loses no column in silence."""

import numpy as np
import pytest

import robot_kinematics as rk
from robot_kinematics.analysis.path_survey import PathTask
from robot_kinematics.analysis.trajectory_files import read_poses


def poses(tmp_path, more, xyz="0.4,0,0.3"):
    (path := tmp_path / "path.csv").write_text(f"x,y,z,{more}\n{xyz}{',0' * len(more.split(','))}")
    return read_poses(path, 1.0)


@pytest.mark.parametrize(
    "more",
    ["rx,ry,rz", "RX (deg),RY (deg),RZ (deg)", "A,B,C", "W,P,R", "q1,q2,q3,q4", "rol,pich", "theta"]
    + ["orientation.x,orientation.y", "roll_deg,pitch_deg,yaw_deg", "tcp_yaw", "i,j,k"],
)
def test_an_orientation_under_other_names_is_refused(tmp_path, more):
    with pytest.raises(rk.KinematicsError, match="roll, pitch and yaw"):
        poses(tmp_path, more)


def test_other_columns_are_mentioned_unless_they_are_labels(tmp_path, caplog):
    assert not poses(tmp_path, "time,name")[1] and not caplog.text
    assert not poses(tmp_path, "speed,gripper_angle")[1]
    assert "not used: speed, gripper_angle" in caplog.text


def test_a_path_in_millimetres_is_refused(tmp_path):
    with pytest.raises(rk.KinematicsError, match="millimetres"):
        PathTask(rk.load("ur5e"), poses(tmp_path, "t", "400,0,300")[0]).survey(np.ones(6))
