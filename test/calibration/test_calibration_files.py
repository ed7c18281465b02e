"""Measurements in, and the calibration file and the URDF out, by function and by command."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.arms import each_shared, random_states, shared_arm, shared_path
from support.measurements import (
    T_TIP_CAMERA,
    miscalibrated,
    noisy,
    pose_error,
    seen_by_camera,
    write_measurements,
    write_tour,
)
from support.recordings import START

import robot_kinematics as rk
from robot_kinematics.cli.main import main

DATA = Path(__file__).parents[1] / "data"
GEOMETRY, TOOL = DATA / "calibration_v1.yaml", DATA / "calibration_tool_v1.yaml"
UR, HOME = rk.load("ur5e"), START["ur5e"]
fk = rk.forward_kinematics
TARGET, TCP = (0.53269608, 0.1113128, 0.43371783), (0.009969022913, 5.4489353e-05, 0.149946844813)


def test_version_1_still_opens():
    arm = rk.load_calibration(UR, GEOMETRY)
    assert arm.tip == UR.tip and "tracker" in arm.frame_names
    assert_allclose(fk(arm, HOME, "target")[:3, 3], TARGET, atol=1e-8)
    arm = rk.load_calibration(UR, TOOL)
    assert arm.tip == "tcp"
    assert_allclose(fk(arm, HOME), fk(UR, HOME) @ rk.transform(TCP), atol=1e-12)


def test_a_file_gives_the_fitted_arm_and_loading_it_twice_changes_nothing(tmp_path):
    states = random_states(UR, 30)
    result = rk.calibrate(UR, states, noisy(fk(miscalibrated(UR), states), 1e-4, 1e-4))
    result.save(tmp_path / "arm.yaml")
    for arm in (UR, result.arm, rk.load(result.to_urdf("ur5e"))):
        loaded = rk.load_calibration(arm, tmp_path / "arm.yaml")
        assert np.array_equal(fk(loaded, states), fk(result.arm, states))
    shorter = rk.load_calibration(UR.replace(tip="forearm_link"), TOOL)
    assert shorter.dof == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", "upgrade robot_kinematics"),
        ("calibration\n", "parameters\n", "not from `calibrate`"),
        ("\nmodel:", "\nmodels:", "must have the keys frames, joints, model"),
        ("xyz: [-0.425, 0.0, 0.0]", "xyz: [-0.425, 0.0]", "model: elbow_joint: xyz has shape"),
        ("xyz: [-0.425, 0.0, 0.0]", "xyz: [-0.426, 0.0, 0.0]", "'elbow_joint' is placed diff"),
        ("xyz: [-0.425", "xyz: [-425.", "metres and radians"),
        ("  target:", "  forearm_link:", "a link of that name elsewhere"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "bad.yaml").write_text(GEOMETRY.read_text().replace(old, new, 1))
    with pytest.raises(rk.KinematicsError, match=f"bad.yaml: .*{message}"):
        rk.load_calibration(UR, tmp_path / "bad.yaml")


@pytest.mark.parametrize("path", [GEOMETRY, TOOL])
def test_a_file_of_another_arm_is_refused(path):
    for arm in (rk.load("panda"), miscalibrated(UR, shift=0.05)):
        with pytest.raises(rk.KinematicsError, match="it was fitted on 'ur5e'"):
            rk.load_calibration(arm, path)


@each_shared()
def test_the_urdf_has_the_new_origins_and_all_else_as_it_was(name):
    arm = shared_arm(name)
    states = random_states(arm, 30)
    result = rk.calibrate(arm, states, fk(miscalibrated(arm), states), marker="target")
    before, after = shared_path(name).read_text("utf-8"), result.to_urdf(shared_path(name))
    loaded = rk.load(after, arm.base, "target")
    assert_allclose(fk(loaded, states), fk(result.arm, states, "target"), atol=1e-10)
    assert before.count("<!--") == after.count("<!--")

    def rest(text):
        root = ElementTree.fromstring(text.replace("xacro:", "xacro_").lstrip())
        for element in list(root):
            if element.get("name") in ("target", "target_joint"):
                root.remove(element)
            elif element.tag == "joint" and element.get("name") in result.parameters["joints"]:
                element[:] = [part for part in element if part.tag != "origin"]
        return [(e.tag, e.attrib, (e.text or "").strip()) for e in root.iter()]

    assert rest(after) == rest(before)


def test_pinocchio_reads_the_urdf_as_the_true_arm():
    pinocchio = pytest.importorskip("pinocchio")
    true, states = miscalibrated(UR), random_states(UR, 20)
    model = pinocchio.buildModelFromXML(rk.calibrate(UR, states, fk(true, states)).to_urdf("ur5e"))
    data = model.createData()
    pinocchio.framesForwardKinematics(model, data, np.array(HOME))
    assert_allclose(data.oMf[model.getFrameId(UR.tip)].homogeneous, fk(true, HOME), atol=1e-7)


def test_csv_in_degrees_and_millimetres(tmp_path):
    arm, path = rk.load("scara"), tmp_path / "m.csv"
    names = ";".join(f"{name}.position" for name in arm.joint_names)
    path.write_text(f"Tracker run\nX;Y;Z;roll;pitch;yaw;{names}\n100;20,5;0;0;0;90;90;45;50;0\n")
    states, poses = rk.read_measurements(path, arm, degrees=True, millimetres=True)
    assert_allclose(states, [[np.pi / 2, np.pi / 4, 0.05, 0]])
    assert_allclose(poses, [rk.transform((0.1, 0.0205, 0), (0, 0, np.pi / 2))], atol=1e-15)


def test_a_joint_named_like_a_measurement_is_refused(tmp_path):
    arm = rk.load(rk.to_urdf(UR).replace("elbow_joint", "z"))
    (tmp_path / "m.csv").write_text(",".join([*arm.joint_names, "x", "y"]) + "\n" + "0," * 7 + "0")
    with pytest.raises(rk.KinematicsError, match=r"z\.position"):
        rk.read_measurements(tmp_path / "m.csv", arm)


@pytest.mark.parametrize("kind", ["PoseStamped", "PointStamped", "TFMessage"])
def test_a_bag_gives_a_row_for_each_stop(tmp_path, kind):
    states = np.add(HOME, np.random.default_rng(0).uniform(-0.5, 0.5, (5, 6)))
    states[3] = states[2] + 0.004  # The arm creeps from one stop to the next.

    def measure(q):
        poses = fk(UR, q)
        poses[::7, :3, 3], poses[3::11, :3, 3] = np.nan, 9.0  # lost, and wrong
        return poses

    bag = write_tour(tmp_path / "bag", UR, states, measure, kind)
    found = rk.read_measurements(bag, UR, tf_frame="tag" if kind == "TFMessage" else None)
    assert_allclose(found.states, states, atol=1e-12)
    poses = fk(UR, states)
    assert_allclose(found.measured, poses[:, :3, 3] if kind == "PointStamped" else poses, atol=1e-9)
    with pytest.raises(rk.KinematicsError, match="never stands still for 10 s"):
        rk.read_measurements(bag, UR, touches=True, hold=10)
    with pytest.raises(rk.KinematicsError, match="unknown topic of measurements '/other'"):
        rk.read_measurements(bag, UR, topic="/other")


def test_the_command_from_proposal_to_urdf(tmp_path, monkeypatch, capsys):
    def run(line, code=0):
        result, (out, err) = main(line.split()), capsys.readouterr()
        assert result == code, err
        return err if code else out

    monkeypatch.chdir(tmp_path)
    plan = f"calibrate ur5e --propose --no-collisions --start {' '.join(map(str, HOME))}"
    run(f"{plan} --fit tool --guess 0.01 0 0.15 -o touches.csv")
    states = rk.read_measurements("touches.csv", UR, touches=True).states
    write_tour(Path("touches"), UR, states, hold=3.2)
    assert "Used 8 of 8 poses" in run("calibrate ur5e touches --fit tool -o tool.yaml")

    run(f"{plan} --fit camera-wrist -o views.csv")
    states = rk.read_measurements("views.csv", UR, touches=True).states
    write_measurements("seen.csv", UR, states, seen_by_camera(UR, states, "wrist", HOME)[0])
    fit = "calibrate ur5e --calibration tool.yaml --fit camera-wrist seen.csv"
    assert json.loads(run(f"{fit} -o camera.yaml --json"))["frames"]["camera"]["parent"] == "tool0"
    assert "would overwrite seen.csv" in run(f"{fit} --urdf seen.csv", 2)
    assert "give --fit" in run("calibrate ur5e seen.csv", 2)

    files = "--calibration tool.yaml --calibration camera.yaml"
    run(f"calibrate ur5e {files} --urdf arm.urdf")
    for frame, T in (("tcp", rk.transform((0.01, 0, 0.15))), ("camera", T_TIP_CAMERA)):
        assert pose_error(fk(rk.load("arm.urdf"), HOME, frame), fk(UR, HOME) @ T).max() < 2e-5
    for option, tip in (("", "tcp"), ("--tip tool0", "tool0"), ("--tip camera", "camera")):
        assert json.loads(run(f"info ur5e {files} {option} --json"))["tip"] == tip

    states = random_states(UR, 30)
    write_measurements("points.csv", UR, states, fk(UR, states + 0.01)[:, :3, 3])
    assert run("calibrate ur5e points.csv --fit offsets").count(" 0.0100 +- 0.0000 rad") == 5
