"""CSV as spreadsheets and people write it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import robot_kinematics as rk
from robot_kinematics.analysis.trajectory_files import is_noisy, read_trajectory
from robot_kinematics.loaders import csv_files
from robot_kinematics.loaders.csv_files import read_columns, to_csv


def saved(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / "a.csv"


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,-2\n3,4\n",
        "\ufeffX ; Y\r\n1,5;-2\r\n3;4\r\n;\r\n",
        'Run 7, Monday\n\nnote,y,x,\n"a, b",\N{MINUS SIGN}2,1.5,\n# paused\nc, 4, 3e0,',
        "# x\ty\n1.5\t-2\n\n3\t4",
    ],
)
def test_forms_of_one_table(tmp_path, text):
    columns = read_columns(saved(tmp_path, text), ["x", "y"], ["z"])
    assert {name: values.tolist() for name, values in columns.items()} == {
        "x": [1.5, 3],
        "y": [-2, 4],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header names x, y"),
        ("x,z\n1,2", "no header names y"),
        ("x,y\n", "no rows"),
        ("x,y,x\n1,2,3", "several columns are named 'x'"),
        ("x,y\n1,5,2", "line 2 .* 3 for 2"),
        ("x,y\n1,2\n3", "line 3 .* 1 for 2"),
        ("x,y\n1,2\n3,4 mm", "line 3 has '4 mm' for y"),
        ("x,y\n1,2\n#DIV/0!,4", "line 3 has '#DIV/0!'"),
        ("x,y,z (mm)\n1,2,3", "must be named 'z'"),
        ("x,y\n1,nan", "line 2 has 'nan'"),
        ("x;y\n1,5;1.234", "both points and commas"),
        ('x,y\n"1,234",2', "line 2.*need a point"),
        ("x,y\n1,2".encode("utf-16"), "UTF-8"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(rk.KinematicsError, match=message):
        read_columns(saved(tmp_path, text), ["x", "y"], ["z"])


def test_a_long_file_is_read_by_the_same_rules(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_files, "_BLOCK", 100)
    text = "x;y\n" + "1,5;2\n" * 300 + '# pause\n\n"3";nan\n' + "1,5;2\n" * 300
    columns = read_columns(saved(tmp_path, text), ["x", "y"], gaps=True)
    assert columns["x"].sum() == 903 and np.isnan(columns["y"]).sum() == 1
    with pytest.raises(rk.KinematicsError, match=r"line 605.*both points and commas"):
        read_columns(saved(tmp_path, text + "1.234;2\n" * 50), ["x", "y"], gaps=True)
    with pytest.raises(rk.KinematicsError, match="over the limit"):
        read_columns(saved(tmp_path, text), ["x", "y"], limit=1000)


def test_names_stay_text(tmp_path):
    columns = {"=1+1": np.ones(2), 'a,"b"': np.zeros(2)}
    text = to_csv(columns)
    assert text.startswith("'=1+1,")
    assert read_columns(saved(tmp_path, text), list(columns))["=1+1"].tolist() == [1, 1]


def swing(tmp_path, noise=0.0, window=None):
    t = np.linspace(0, 4, 801)
    q = 3 * t + 0.5 * np.sin(2 * t) + np.random.default_rng(0).normal(0, noise, len(t))
    wrapped = (q + np.pi) % (2 * np.pi) - np.pi
    path = saved(tmp_path, to_csv({"time": 1.7e9 + t, "joint1": wrapped}))
    arm = rk.from_dh(1, 0, 0, convention="standard")
    return read_trajectory(arm, path, np.ones(1), window), -2 * np.sin(2 * t)[:, None]


def test_rates_come_from_wrapped_positions_and_clock_times(tmp_path):
    trajectory, qdd = swing(tmp_path)
    assert_allclose(trajectory.qd[:, 0], 3 + np.cos(2 * trajectory.t), atol=1e-3)
    assert_allclose(trajectory.qdd, qdd, atol=0.06)
    assert not is_noisy(trajectory)


def test_noise_is_noticed_and_can_be_filtered(tmp_path):
    assert is_noisy(swing(tmp_path, 1e-4)[0])
    trajectory, qdd = swing(tmp_path, 1e-4, 0.2)
    assert_allclose(trajectory.qdd, qdd, atol=0.2)
    assert not is_noisy(trajectory)


def test_times_too_close_to_divide_by_are_refused(tmp_path):
    arm, path = rk.from_dh(1, 0, 0, convention="standard"), "time,joint1\n0,0\n1e-320,0.1\n1,0"
    with pytest.raises(rk.KinematicsError, match="times must rise"):
        read_trajectory(arm, saved(tmp_path, path), np.ones(1))
