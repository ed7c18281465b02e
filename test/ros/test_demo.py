"""The demo as a user runs it."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("rclpy")
pytest.importorskip("matplotlib")

ROOT = Path(__file__).resolve().parents[2]
DEMO = [sys.executable, "-m", "robot_kinematics.cli.main", "demo"]
PIPES = {"cwd": ROOT, "text": True, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


def children(process):
    return [
        int(n) for n in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    ]


def test_the_tour_passes_and_draws(tmp_path):
    result = subprocess.run([*DEMO, "--plot", tmp_path / "demo.png"], timeout=900, **PIPES)
    assert result.returncode == 0, result.stdout
    assert result.stdout.count("\nok ") == 5 and "moved the cube over the wall" in result.stdout
    assert "stopped by singularity" in result.stdout
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("ending", ["Ctrl-C", "a node dies"])
def test_serves_a_client_and_leaves_no_process(ending):
    with subprocess.Popen([*DEMO, "--serve"], **PIPES) as demo:
        try:
            assert any(line.startswith("Try:") for line in demo.stdout)
            nodes = children(demo)
            assert len(nodes) == 5
            if ending == "Ctrl-C":
                client = [sys.executable, "-m", "examples.ik_client", "--demo"]
                assert "'elbow_joint':" in subprocess.run(client, timeout=120, **PIPES).stdout
                wipe = [sys.executable, "-m", "examples.wipe"]
                said = subprocess.run(wipe, timeout=200, **PIPES).stdout
                assert re.search(r"touched at.*wiped with (9|10|11)\.", said, re.DOTALL), said
                demo.send_signal(signal.SIGINT)
            else:
                os.kill(nodes[1], signal.SIGKILL)
            assert demo.wait(120) == (0 if ending == "Ctrl-C" else 1)
            assert not any(Path(f"/proc/{pid}").exists() for pid in nodes)
        finally:
            demo.terminate()


def test_the_kernels_that_are_compiled_early_exist():
    early = [sys.executable, "-m", "robot_kinematics.ros.demo.kernels"]
    result = subprocess.run(early, timeout=900, **PIPES)
    assert result.returncode == 0 and "compiled 1 of" in result.stdout, result.stdout
    result = subprocess.run([*early, "--rest"], timeout=900, **PIPES)
    assert result.returncode == 0, result.stdout
