"""Recordings and parameter files, and the `identify` command."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from support.arms import every_number, random_states
from support.recordings import (
    CENTRE,
    MASS,
    START,
    VERSION_1,
    computed,
    loaded,
    write_bag,
    write_csv,
)

import robot_kinematics as rk
from robot_kinematics.cli.main import main
from robot_kinematics.loaders import csv_files

UR = rk.load("ur5e")
POSES = random_states(UR, 30)
STILL = computed(loaded(UR), None, POSES, 0 * POSES, 0 * POSES)._replace(qd=None)
STREAM = rk.Recording(np.arange(30) * 0.01, POSES, STILL.tau, POSES[::-1])


def assert_same(read, written):
    np.testing.assert_allclose(read.t - read.t[0], written.t, atol=1e-6)
    np.testing.assert_allclose(read[1:], written[1:], atol=1e-8)


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("naming", ["{}.{}", "{}_{}", "/joint_states/{}/{}"])
def test_csv_as_tools_and_spreadsheets_save_it(naming, long, tmp_path, monkeypatch):
    if long:
        monkeypatch.setattr(csv_files, "_BLOCK", 2000)
    path = write_csv(tmp_path / "run.csv", UR, STREAM, naming, "__time")
    assert_same(rk.read_recording(path, UR), STREAM)
    header, body = path.read_text().split("\n", 1)
    text = f"\ufeffRun 3\n\n{header.upper()}\n{body}\n".replace(",", ";")
    path.write_text(text.replace(body.replace(",", ";"), body.replace(",", ";").replace(".", ",")))
    assert_same(rk.read_recording(path, UR), STREAM)
    path.write_text(header + "\n" + body.replace(".", ",", 1))
    with pytest.raises(rk.KinematicsError, match="cell"):
        rk.read_recording(path, UR)


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
def test_bags_with_any_order_and_a_gripper(storage, tmp_path):
    def messages():
        for k, (t, q, tau, qd) in enumerate(zip(*STREAM)):
            order = np.roll(np.arange(6), k % 3)
            yield t, [UR.joint_names[i] for i in order], q[order], qd[order], tau[order]
            yield t, ["finger"], [0.01], [], []

    bag = write_bag(tmp_path / "bag", messages(), storage)
    for path in (bag, *bag.iterdir()):
        assert_same(rk.read_recording(path, UR), STREAM)
    with pytest.raises(rk.KinematicsError, match="choose one of: /joint_states"):
        rk.read_recording(bag, UR, topic="/other")
    with pytest.raises(rk.KinematicsError, match="no position and effort of panda_joint1"):
        rk.read_recording(bag, rk.load("panda"))
    with pytest.raises(rk.KinematicsError, match="cannot read the rosbag2"):
        rk.read_recording(tmp_path, UR)


def test_a_bag_from_two_publishers_without_speeds(tmp_path):
    parts = [
        (t, UR.joint_names[part], q[part], [], tau[part])
        for t, q, tau, _ in zip(*STREAM)
        for part in (slice(4), slice(4, 6))
    ]
    read = rk.read_recording(write_bag(tmp_path / "bag", parts), UR)
    assert read.qd is None
    np.testing.assert_allclose(read[1:3], STREAM[1:3])


@pytest.mark.parametrize("fit", ["payload", "gravity"])
def test_a_saved_fit_loads_as_the_same_arm(fit, tmp_path):
    result = rk.identify(UR, STILL, fit)
    result.save(tmp_path / "fit.yaml")
    again = rk.load_identified(UR, tmp_path / "fit.yaml")
    np.testing.assert_allclose(
        every_number(again.packed), every_number(result.arm.packed), atol=1e-12
    )


def test_version_1_stays_readable():
    arm = rk.load_identified(rk.load("planar2"), VERSION_1)
    np.testing.assert_allclose(rk.mass_matrix(arm, [0, 0])[1, 1], 0.02 + 0.04 + 0.5 * 0.16 + 0.001)
    np.testing.assert_allclose(rk.friction_torques(arm, [1, -2]), [0.7, -0.5])
    assert arm.joints[0].rotor_inertia == 0.03
    assert rk.load_identified(rk.load("planar2"), VERSION_1, payload=False).moving_mass == 3.0


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version: 1", "version: 2", "upgrade"),
        ("format:", "shape:", "not from `identify`"),
        ("joint2: 0.5", "joint2: 0.6", "lengths"),
        ("mass: 2.0", "mass: -2.0", "body joint1's mass"),
        ("coulomb: 0.5", "culomb: 0.5", "unknown key"),
        ("frame: tool0", "frame: hand", "unknown frame"),
    ],
)
def test_a_wrong_file_is_refused(old, new, words, tmp_path):
    (path := tmp_path / "fit.yaml").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(rk.KinematicsError, match=words):
        rk.load_identified(rk.load("planar2"), path)


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "fit.yaml").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(rk.KinematicsError, match="No space"):
        rk.identify(UR, STILL).save(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_the_command_proposes_fits_saves_and_plots(tmp_path, monkeypatch, capsys):
    pytest.importorskip("coal")
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    start = ["--start", *map(str, START["ur5e"]), "--count", "12"]
    assert main(["identify", "ur5e", "--propose", "poses", *start, "-o", "poses.csv"]) == 0
    poses = np.loadtxt("poses.csv", delimiter=",", skiprows=1)
    write_csv("run.csv", UR, computed(loaded(UR), None, poses, 0 * poses, 0 * poses, 0.02))
    assert main(["identify", "ur5e", "run.csv", "-o", "fit.yaml", "--plot", "fit.png"]) == 0
    assert "held-out" in capsys.readouterr().out and Path("fit.png").stat().st_size > 5000
    assert rk.load_identified(UR, "fit.yaml").moving_mass == pytest.approx(
        UR.moving_mass + MASS, 1e-3
    )
    assert main(["identify", "ur5e", "run.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["payload"]["centre"] == pytest.approx(
        CENTRE, abs=2e-3
    )
    assert main(["identify", "ur5e", "run.csv", "--fit", "friction"]) == 2
    assert main(["identify", "ur5e", "run.csv", "-o", "run.csv"]) == 2
    assert "would overwrite" in capsys.readouterr().err
