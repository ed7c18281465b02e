"""A write that fails leaves the old file as it was, whichever command wrote."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import robot_kinematics as rk
from robot_kinematics.saving import save_file


def test_a_link_is_followed_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    save_file(link, "né")
    assert link.is_symlink() and real.read_bytes() == "né".encode()
    assert real.stat().st_mode & 0o777 == 0o640
    assert sorted(tmp_path.iterdir()) == [link, real]


def test_a_pipe_is_written_in_place():
    reader, writer = os.pipe()
    save_file(f"/dev/fd/{writer}", b"rows")
    os.close(writer)
    with open(reader, "rb") as stream:
        assert stream.read() == b"rows"


@pytest.mark.parametrize("name", [".", "missing/file", "a\0b"])
def test_what_cannot_be_a_file_is_named(tmp_path, name):
    with pytest.raises(rk.KinematicsError, match="cannot write"):
        save_file(tmp_path / name, "text")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "convert planar2 --to urdf --force --output old.urdf",
        "fk planar2 --q 0 0 --plot old.png",
        "path ur5e --q 0 -1.2 1.6 -2 -1.5 0 --to 0.4 -0.2 0.3 --csv old.csv",
    ],
)
def test_a_full_disk_loses_nothing(tmp_path, command):
    def run(**options):
        return subprocess.run(
            [sys.executable, "-m", "robot_kinematics.cli.main", *command.split()],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(Path(rk.__file__).parents[1])},
            capture_output=True,
            text=True,
            **options,
        )

    if "--plot" in command:
        pytest.importorskip("matplotlib")
    assert run().returncode == 0
    (old,) = tmp_path.iterdir()
    before = old.read_bytes()
    result = run(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert result.returncode == 2 and f"cannot write {old.name}" in result.stderr
    assert old.read_bytes() == before and list(tmp_path.iterdir()) == [old]
