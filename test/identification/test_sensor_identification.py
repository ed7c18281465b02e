"""A wrist sensor's tool and bias. test_force_sensor.py fits them to MuJoCo's readings."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.contact_world import BIAS, CENTRE, DOWN, MASS, NOISE, UR
from support.measurements import write_tour
from support.recordings import VERSION_1

import robot_kinematics as rk
from robot_kinematics.cli.main import main

ARM, POSES = rk.load("ur5e"), rk.propose_poses(UR, DOWN, 8)


def readings(q=POSES, mass=MASS, seed=0):
    f = mass * np.array([0, 0, -9.81]) @ rk.forward_kinematics(ARM, q)[..., :3, :3]
    exact = np.concatenate([f, np.cross(CENTRE, f)], axis=-1) + BIAS
    return exact + 0.3 * NOISE * np.random.default_rng(seed).standard_normal(exact.shape)


def test_the_deviations_are_those_of_repeated_fits():
    fits = [rk.identify_sensor(ARM, POSES, readings(seed=seed)) for seed in range(200)]
    for key, truth in (("mass", MASS), ("centre", CENTRE), ("bias", BIAS)):
        found, said = ([f.parameters["sensor"][k] for f in fits] for k in (key, f"{key}_sd"))
        errors = np.sqrt(np.mean(np.subtract(found, truth) ** 2, axis=0))
        np.testing.assert_allclose(np.mean(said, axis=0), errors, rtol=0.25)


def test_a_driver_that_takes_the_weight_out_gives_no_tool():
    fit = rk.identify_sensor(ARM, POSES, readings(mass=0.0))
    assert fit.mass == 0 and not fit.centre.any()


def turned(rpy):
    return (readings().reshape(-1, 3) @ Rotation.from_euler("xyz", rpy).as_matrix()).reshape(-1, 6)


SPIN = DOWN + np.outer(np.linspace(0, 3, 8), np.eye(6)[5])
NOD = DOWN + np.outer(np.linspace(-0.4, 0.4, 8), np.eye(6)[3])


@pytest.mark.parametrize(
    ("q", "wrenches", "words"),
    [
        (POSES[:3], readings()[:3], "at least 4"),
        (SPIN, readings(SPIN), "tilt the tool"),
        (NOD, readings(NOD), "tilt the tool"),
        (POSES, -readings(), "wrong sign"),
        (POSES, turned([0, 0, np.pi / 2]), r"rpy -?0.00\d -?0.00\d 1.57"),
        (POSES, turned([0, 0, np.pi]), "turned by"),
        (POSES, -turned([0.5, 0, 0]), r"rpy 0.(50|49).*wrong sign"),
        (POSES, readings() + np.outer(np.arange(8) == 4, [0, 5, 0, 0, 0, 0]), "pose 5"),
        (np.degrees(POSES), readings(), "radians"),
        (POSES, readings() * np.nan, "finite"),
    ],
)
def test_readings_that_cannot_give_the_answer_are_refused(q, wrenches, words):
    with pytest.raises(rk.KinematicsError, match=words):
        rk.identify_sensor(ARM, q, wrenches)


@pytest.mark.parametrize("source", ["csv", "bag"])
def test_the_command_saves_a_file_that_changes_no_mass(source, tmp_path, capsys):
    path, saved = tmp_path / f"poses.{source}", tmp_path / "sensor.yaml"
    if source == "csv":
        header = ",".join([*ARM.joint_names, "fx", "fy", "fz", "tx", "ty", "tz"])
        np.savetxt(path, np.c_[POSES, readings()], delimiter=",", header=header, comments="")
    else:
        write_tour(path, ARM, POSES, readings, "WrenchStamped")
    command = ["identify", "ur5e", str(path), "--fit", "sensor", "--sensor-frame", "tool0"]
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["sensor"]["mass"] == pytest.approx(MASS, abs=0.01)
    assert main([*command, "-o", str(saved)]) == 0
    np.testing.assert_allclose(rk.ForceSensor.from_file(ARM, saved).bias, BIAS, atol=0.1)
    assert rk.load_identified(ARM, saved).moving_mass == ARM.moving_mass
    with pytest.raises(rk.KinematicsError, match="lengths"):
        rk.ForceSensor.from_file(rk.load("panda"), saved)


def test_a_file_of_joint_parameters_holds_no_sensor():
    with pytest.raises(rk.KinematicsError, match="holds no sensor"):
        rk.ForceSensor.from_file(rk.load("planar2"), VERSION_1)
