"""scripts/install, with stand-ins for rosdep, pip and colcon that record what they are asked."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
RECORD = """import os, sys
from pathlib import Path
with open(os.environ["CALLS"], "a") as calls:
    print(Path(sys.argv[0]).stem, os.getcwd(), *sys.argv[1:], file=calls)
if Path(sys.argv[0]).stem == os.environ.get("FAILS"):
    sys.exit(1)
"""
PIP = """
target = Path(sys.argv[sys.argv.index("--target") + 1])
for name, needs in {"numba": "llvmlite>=999", "llvmlite": "numpy", "numpy": "numpy"}.items():
    (target / name).mkdir()
    (info := target / f"{name}-999.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {name}\\nVersion: 999\\nRequires-Dist: {needs}\\n")
    (info / "RECORD").write_text(f"{name},,\\n{info.name}/METADATA,,\\n")
"""
COLCON = """
Path("install").mkdir(exist_ok=True)
Path("install/setup.bash").write_text('echo "sourced $*" >> "$CALLS"; exit')
"""


class Machine:
    """It has ROS and coverage 7.4.4, beside which Numba does not import."""

    def __init__(self, folder):
        self.calls, tools = folder / "calls", folder / "tools"
        (tools / "coverage-7.4.4.dist-info").mkdir(parents=True)
        (tools / "viser-0.1.dist-info").mkdir()
        for name, text in {
            "rclpy.py": "",
            "numba.py": "raise AttributeError('Tracer')",
            "coverage-7.4.4.dist-info/METADATA": "Name: coverage\nVersion: 7.4.4\n",
            "viser-0.1.dist-info/METADATA": "Name: viser\nVersion: 0.1\n",
            "pip.py": RECORD + PIP,
            "colcon.py": RECORD + COLCON,
            "rosdep": f"#!{sys.executable}\n{RECORD}",
        }.items():
            (tools / name).write_text(text)
        (tools / "rosdep").chmod(0o755)
        path = f"{tools}{os.pathsep}{os.environ['PATH']}"
        self.variables = {"PATH": path, "PYTHONPATH": str(tools), "CALLS": str(self.calls)}

    def install(self, clone, *arguments, **variables):
        """The result, and the last call of each tool."""
        self.calls.write_text("")
        result = subprocess.run(
            [sys.executable, "scripts/install", *arguments],
            cwd=clone,
            env={
                **os.environ,
                **self.variables,
                "ROS_DISTRO": "jazzy",
                "PWD": str(clone),
                **variables,
            },
            capture_output=True,
            text=True,
        )
        return result, {line.split()[0]: line for line in self.calls.read_text().splitlines()}


@pytest.fixture
def machine(tmp_path):
    pytest.importorskip("setuptools")
    return Machine(tmp_path)


def clone_into(folder):
    for name in ("scripts", "interfaces"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("setup.py", "package.xml"):
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.mark.parametrize("place", ["src/robot_kinematics", "src/vendor/my clone", "linked"])
def test_it_sets_up_the_workspace_and_fetches_only_once(machine, tmp_path, place):
    workspace = tmp_path / "my ws"
    clone = clone_into(workspace / place)
    if place == "linked":
        (workspace / "src").mkdir()
        (workspace / "src" / "link").symlink_to(clone)
        clone = workspace / "src" / "link"
    result, calls = machine.install(clone, "--symlink-install")
    assert result.returncode == 0, result.stderr
    assert list(calls) == ["rosdep", "pip", "colcon", "sourced"]
    assert (workspace / "src" / "robot_kinematics_interfaces").samefile(clone / "interfaces")
    assert all(word in calls["pip"] for word in ("numba>=", "coverage>=7.6", "numpy=="))
    fetched = {path.name for path in (workspace / ".pip_packages").iterdir()}
    assert {"numba", "llvmlite"} <= fetched and "numpy" not in fetched
    assert calls["colcon"].startswith(f"colcon {workspace} build")
    assert calls["colcon"].endswith("--symlink-install") and calls["sourced"].endswith("compile")

    (workspace / "install" / ".colcon_install_layout").write_text("merged\n")
    stale = workspace / "install" / "lib" / "python3" / "site-packages" / "robot_kinematics"
    stale.mkdir(parents=True)
    result, calls = machine.install(clone, "--no-rosdep")
    assert result.returncode == 0 and list(calls) == ["colcon", "sourced"]
    assert "--merge-install" in calls["colcon"] and not stale.exists()


def test_a_clone_outside_a_workspace_is_one(machine, tmp_path):
    clone = clone_into(tmp_path / "clone")
    result, calls = machine.install(clone)
    assert result.returncode == 0 and (clone / ".pip_packages" / "numba").is_dir()
    assert "--base-paths . interfaces" in calls["colcon"]


@pytest.mark.parametrize(("tool", "advice"), [("pip", "python3-pip"), ("colcon", "--symlink")])
def test_a_step_that_fails_is_the_last_and_loses_no_packages(machine, tmp_path, tool, advice):
    clone = clone_into(tmp_path / "clone")
    (clone / ".pip_packages" / "numba").mkdir(parents=True)
    result, calls = machine.install(clone, FAILS=tool)
    assert result.returncode == 1 and advice in result.stderr
    assert list(calls)[-1] == tool and "Done" not in result.stdout
    assert [path.name for path in clone.glob(".pip_packages*/*") if path.name == "numba"] == [
        "numba"
    ]


def test_the_views_packages_are_fetched_on_request_and_then_kept(machine, tmp_path):
    clone = clone_into(tmp_path / "ws" / "src" / "robot_kinematics")
    assert "viser" not in machine.install(clone)[1]["pip"]
    calls = machine.install(clone, "--view")[1]
    assert "viser>=" in calls["pip"] and "--view" not in calls["colcon"]
    (tmp_path / "ws" / ".pip_packages" / "viser").mkdir()
    assert "pip" not in machine.install(clone)[1]
