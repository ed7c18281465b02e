"""robot-kinematics plan."""

import json

import numpy as np
import pytest
from support.arms import needs_numba
from support.planning import along

import robot_kinematics as rk
from robot_kinematics.cli.main import main

pytest.importorskip("coal")
pytestmark = needs_numba

CELL = "floor: -0.01\nboxes:\n  wall: {size: [0.6, 0.04, 0.45], xyz: [0.65, 0, 0.225]}\n"
LINE = "plan ur5e --degrees --q 22 -70 105 -125 -90 0 --obstacles cell.yaml"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cell.yaml").write_text(CELL)


def test_a_path_is_printed_timed_and_drawn(capsys, tmp_path):
    pytest.importorskip("matplotlib")
    line = f"{LINE} --to 0.5 -0.35 0.15 --upright --approach 0.1"
    assert main(f"{line} --json --csv move.csv --plot move.png".split()) == 0
    q = np.radians(json.loads(capsys.readouterr().out)["q"])
    cell = rk.load_collision_model(None, rk.load("ur5e"), obstacles="cell.yaml")
    np.testing.assert_allclose(
        rk.forward_kinematics(cell.arm, q[-1])[:3, 3], [0.5, -0.35, 0.15], atol=2e-5
    )
    assert not cell.in_collision(along(q, 0.004), 0.005).any()
    timed = np.radians(np.loadtxt("move.csv", delimiter=",", skiprows=1)[:, 1:7])
    np.testing.assert_allclose(timed[[0, -1]], q[[0, -1]], atol=1e-5)
    assert not cell.in_collision(timed).any()
    assert (tmp_path / "move.png").read_bytes().startswith(b"\x89PNG")
    assert main(line.split()) == 0
    assert "straight" in capsys.readouterr().out


def test_a_failure_names_its_cause_and_writes_no_trajectory(capsys, tmp_path):
    assert main(f"{LINE} --to 0.6 0 0.2 --csv move.csv".split()) == 1
    assert "wall" in capsys.readouterr().out and not (tmp_path / "move.csv").exists()
    assert main(f"{LINE} --goal 0 0".split()) == 2
    assert main(f"{LINE} --to 0.5 -0.35 0.15 --csv cell.yaml".split()) == 2
    assert (tmp_path / "cell.yaml").read_text() == CELL
