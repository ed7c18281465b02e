"""The command line, as a user runs it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.arms import (
    INDEX,
    each_shared,
    needs_numba,
    random_states,
    reference,
    shared_arm,
    shared_path,
)

import robot_kinematics as rk
from robot_kinematics.cli.main import COMMANDS, main

SAMPLE = Path(__file__).parents[1] / "data" / "lab_arm_v1.yaml"
UR_STATE = "--q 0 -1.2 1.6 -2 -1.5 0"
# From this state, the line to this point takes the wrist within a degree of straight.
WRIST_PATH = "path ur5e --degrees --q 12 -70 100 -31 20 0 --to 0.53 0 0.3"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder, checks its exit code and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, code=0):
        words = [*line.split(), *(str(word) for word in more)]
        result, (out, err) = main(words), capsys.readouterr()
        assert code is None or result == code, out + err
        if result == 2:
            return err
        return json.loads(out, parse_constant=pytest.fail) if "--json" in words else out

    return run


def test_help_imports_nothing_heavy():
    code = f"""
import contextlib, sys
from robot_kinematics.cli.main import main
for command in {list(COMMANDS)}:
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
    heavy = {{"numpy", "rich", "matplotlib", "rclpy"}} & set(sys.modules)
    assert not heavy, (command, heavy)
"""
    root = Path(rk.__file__).parents[1]
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=root)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("usage:") == len(COMMANDS)


@pytest.mark.parametrize("command", ["fk", "jacobian", "torques --qd 1 --payload 2"])
def test_one_state_needs_no_compiler_and_gives_the_same_answer(run, command):
    name, *more = command.split()
    words = [name, "ur5e", *more, *UR_STATE.split()]
    code = "import sys; from robot_kinematics.cli.main import main; main();"
    code += "assert 'llvmlite' not in sys.modules"
    options = {"capture_output": True, "text": True, "cwd": Path(rk.__file__).parents[1]}
    result = subprocess.run([sys.executable, "-c", code, *words], **options)
    assert (result.stderr, result.stdout) == ("", run(" ".join(words)))


@each_shared()
def test_results_match_the_reference_values(run, name):
    entry, expected = INDEX[name], {key: value[0] for key, value in reference(name).items()}
    model = shared_path(name), "--base", entry["base"], "--tip", entry["tip"], "--q", *expected["q"]
    assert_allclose(run("fk --json", *model)["transform"], expected["pose"], atol=1e-9)
    assert_allclose(run("jacobian --json", *model)["jacobian"], expected["jacobian"], atol=1e-9)
    if entry["has_inertia"]:
        rates = "--qd", *expected["qd"], "--qdd", *expected["qdd"]
        result = run("torques --json", *model, *rates, code=None)
        assert_allclose(result["torques"], expected["inverse_dynamics"], atol=1e-7)
        assert_allclose(result["parts"]["gravity"], expected["gravity"], atol=1e-7)


@each_shared(lambda entry: entry["name"] in ("ur5e", "panda", "so101", "epson_gx8", "dobot_mg400"))
def test_every_solution_of_ik_reaches_the_pose(run, name):
    arm = shared_arm(name)
    q, model = random_states(arm, 1)[0], (shared_path(name), "--base", arm.base, "--tip", arm.tip)
    pose = run("fk --json", *model, "--q", *q)
    target = "--pose", *pose["position"], *pose["quaternion"]
    rows = [row["q"] for row in run("ik --json", *model, *target, "--seed", *q)["solutions"]]
    assert_allclose(rows[0], q, atol=1e-5)
    assert abs(rk.forward_kinematics(arm, rows) - pose["transform"]).max() < 1e-5


@pytest.mark.parametrize(
    "words",
    [
        ["--q", "-pi/2", "-1e-1"],
        ["--q", "-1.5707963268,-0.1"],
        ["--q", "[-1.5707963268, -.1]"],
        ["--q", "[-1.5707963268", "\N{MINUS SIGN}0.1]"],
        ["--degrees", "--q", "-90", "-5.729577951"],
    ],
)
def test_numbers_as_people_type_them(run, words):
    expected = rk.forward_kinematics(rk.load("planar2"), [-np.pi / 2, -0.1])
    assert_allclose(run("fk planar2 --json", *words)["transform"], expected, atol=1e-9)


def test_degrees_leave_sliders_in_metres(run):
    result = run("fk --json --degrees", SAMPLE, "--q", 0, 90, 0.05, 0, "--tool", 0, 0, 0.007)
    assert_allclose(result["position"], [0.55, 0, 0.25], atol=1e-12)
    assert run("info --json --degrees", SAMPLE)["upper"] == pytest.approx([150, 140, 0.2, None])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fk nothing.urdf --q 0", "built-in arms"),
        ("fk ur5e --q 0 0", "needs 6, one for each of: shoulder_pan_joint"),
        ("fk scara --q 0,5 0,1", "decimals with a point"),
        ("fk planar2 --q 0 nan", "'nan'"),
        ("fk planar2 --degrees --q 0 pi/2", "--degrees is on"),
        ("fk planar2 --q 0 0 --frame hand", "choose one of: base_link"),
        ("fk planar2 --q 0 0 --plot a.doc", ".png"),
        ("fk planar2 --q 0 0 --plot no/a.png", "cannot write"),
        ("ik ur5e --pose 0.4 0 0.3 180 0 0", "add --degrees"),
        ("ik ur5e --pose 0.4 0 0.3 0 0 0 0", "length 1"),
        ("workspace ur5e --samples 10", "from 1000"),
        ("workspace ur5e --slice 9 0 0", "outside the workspace"),
        ("size ur5e --velocity -1", "0 or more"),
        ("size ur5e --payload -1", "mass"),
        ("path ur5e --to 0.4 0 0.3", "two poses"),
        (f"path ur5e {UR_STATE} --to 0.4 0 0.3 --speed 0", "above 0"),
        ("path ur5e --poses a.csv --csv ./a.csv", "would overwrite"),
        ("path arm.urdf --q 0 0 --to 1 0 0 --csv arm.urdf", "would overwrite"),
        ("convert ur5e --to standard -o a.urdf", ".yaml"),
    ],
)
def test_bad_input_exits_with_2_and_says_why(run, line, message):
    if "--plot" in line:
        pytest.importorskip("matplotlib")
    assert message in run(line, code=2)


def test_info(run):
    assert "0.900 m from the base" in run("info planar2")
    result = run("info ur5e --json")
    assert result["ik_method"] == "three parallel axes"
    assert sum(result["masses"]) == pytest.approx(result["moving_mass"])


def test_check_exit_codes(run):
    assert "nothing wrong" in run("check ur5e --strict")
    assert "no velocity limit" in run("check", SAMPLE)
    run("check --strict", SAMPLE, code=1)
    Path("mm.yaml").write_text(SAMPLE.read_text().replace("length: mm", "length: m"))
    assert run("check mm.yaml --json", code=1)["findings"][0]["topic"] == "millimetres"


def test_ik_lists_branches_or_says_why_there_are_none(run):
    assert "8 solutions" in run("ik ur5e --degrees --pose 0.4 0.2 0.3 180 0 0")
    assert len(run("ik planar2 --json --pose 0.5 0.2 0")["solutions"]) == 2
    assert "out of reach" in run("ik ur5e --pose 2 0 0 0 0 0", code=1)


def test_ik_takes_a_pose_as_fk_prints_it_on_an_arm_with_few_joints(run):
    lines = run("fk planar2 --q 0.3 0.9").splitlines()
    pose = lines[1].split()[-3:] + lines[2].split()[-3:]
    (solution,) = run("ik planar2 --json --pose", *pose)["solutions"]
    assert_allclose(solution["q"], [0.3, 0.9], atol=1e-5)


def test_torques_for_a_force_equal_those_for_its_weight(run):
    pushed = run(f"torques ur5e --json {UR_STATE} --wrench 0 0 19.62")["torques"]
    assert_allclose(run(f"torques ur5e --json {UR_STATE} --payload 2")["torques"], pushed, 0, 1e-9)
    assert "over the limit" in run(f"torques ur5e {UR_STATE} --payload 40", code=1)


def test_convert_there_and_back(run):
    assert "425.000" in run("convert ur5e --to modified --degrees --millimetres -o a.yaml")
    run("convert a.yaml --to standard -o b.yaml")
    Path("c.urdf").write_text(run("convert b.yaml --to urdf"))
    poses = [run(f"fk {model} --json {UR_STATE}")["transform"] for model in ("ur5e", "c.urdf")]
    assert_allclose(*poses, atol=1e-9)
    before = Path("a.yaml").read_text()
    assert "--force" in run("convert panda --to standard -o a.yaml", code=2)
    assert Path("a.yaml").read_text() == before


@needs_numba
def test_workspace(run):
    sizes = run("workspace planar2 --json --samples 1e5")["sizes"]
    assert (sizes["reachable"], sizes["unit"]) == (pytest.approx(np.pi * 0.8, rel=0.03), "m^2")


def test_a_workspace_without_numba_has_its_extent_and_says_what_it_lacks():
    code = "import sys; sys.modules['numba'] = None; from robot_kinematics.cli.main import main;"
    code += "main('workspace planar2 --json --samples 1e4'.split())"
    options = {"cwd": Path(rk.__file__).parents[1], "capture_output": True, "text": True}
    result = subprocess.run([sys.executable, "-c", code], check=True, **options)
    assert json.loads(result.stdout)["extent"]["reach"] == pytest.approx(0.9)
    assert "volumes and orientations are left out" in result.stderr


def test_singularity(run):
    assert "clear of singularities" in run(f"singularity ur5e {UR_STATE}")
    result = run("singularity ur5e --json --q 0 -1.2 1.6 -2 0 0", code=1)
    assert (result["verdict"], result["lost"][0]["kind"]) == ("singular", "wrist")
    assert "move along 1.00 0.00 0.00" in run("singularity planar2 --q 0 0", code=1)


def test_path_speeds_move_the_tip_at_the_speed_asked_for(run):
    result = run(f"path ur5e --json {UR_STATE} --to 0.4 -0.2 0.3 --speed 0.1")
    twists = rk.frame_twist(rk.load("ur5e"), result["q"], result["qd"])
    assert_allclose(np.linalg.norm(twists[:, :3], axis=1), 0.1, rtol=0.02)
    assert_allclose(twists[:, 3:], 0, atol=0.01)
    assert result["time"][-1] == pytest.approx(result["duration"])


def test_path_finds_a_wrist_singularity_and_a_branch_without_it(run):
    result = run(f"{WRIST_PATH} --json", code=1)
    assert {trouble["kind"] for trouble in result["troubles"]} >= {"singularity", "speed"}
    assert "wrist singularity" in run(WRIST_PATH, code=1)
    assert run(f"{WRIST_PATH} --json --q", *result["better_start"])["troubles"] == []


def test_path_names_a_limit_and_a_start_at_the_same_pose_that_avoids_it(run):
    line = "path ur5e --json --q 0 -1.2 1.6 -2 -1.5 -6.1 --to 0.4 -0.2 0.3"
    result = run(line, code=1)
    assert result["status"] == "joint_limits"
    starts = [result["q"][0], result["better_start"]]
    assert_allclose(*rk.forward_kinematics(rk.load("ur5e"), starts), atol=1e-5)
    assert run(line, "--q", *starts[1])["status"] == "solved"


def test_path_asks_of_an_arm_only_the_directions_that_it_has(run):
    Path("flat.urdf").write_text(rk.to_urdf(rk.from_dh([0.3] * 4, 0, 0, convention="standard")))
    run("path flat.urdf --q 0 0.7 0.7 0.7 --to 0.5 0.5 0")
    run("path flat.urdf --q 0 0.7 0.7 0.7 --to 0.5 0.5 0 --position-only")
    assert "orientation free" in run("path planar2 --q 0 1 --to 0.5 0.4 0")


def test_path_out_of_reach_writes_nothing(run):
    assert "leaves the workspace" in run(f"path ur5e {UR_STATE} --to 2 0 0.3 --csv a.csv", code=1)
    assert not Path("a.csv").exists()


def test_a_path_from_a_file_is_sized(run):
    Path("poses.csv").write_text("x,y,z,roll,pitch,yaw\n.4,.2,.3,180,0,0\n.4,-.2,.2,180,0,30\n")
    run("path ur5e --poses poses.csv --degrees --csv move.csv")
    light = run("size ur5e --json --degrees --trajectory move.csv")
    heavy = run("size ur5e --json --degrees --trajectory move.csv --payload 40", code=1)
    assert heavy["over_limit"][1] and heavy["peak_speed"] == light["peak_speed"]
    assert "--degrees" in run("size ur5e --trajectory move.csv", code=2)


def test_size_names_a_state_that_is_over_the_limit(run):
    assert "within its limits" in run("size ur5e --payload 5")
    text = run("size ur5e --payload 12 --velocity 0 --acceleration 0", code=1)
    state = text.split("most of all at")[1].splitlines()[0]
    run(f"torques ur5e --payload 12 {state}", code=1)


PLOTS = [
    f"fk {UR_STATE}",
    "ik --pose 0.4 0.2 0.3 pi 0 0",
    "workspace --samples 2000",
    "singularity --q 0 -1.2 1.6 -2 0 0",
    f"path {UR_STATE} --to 0.4 -0.2 0.3 --csv a.csv",
    "size",
]


@pytest.mark.parametrize("line", PLOTS)
def test_plots_are_drawn_and_names_stay_text(run, line):
    pytest.importorskip("matplotlib")
    odd = r"_[red]$\bad{$[/x]"
    text = rk.to_urdf(rk.load("ur5e")).replace("elbow_joint", odd).replace('"ur5e"', f'"{odd}"')
    Path("odd.urdf").write_text(text)
    command, rest = f"{line} ".split(" ", 1)
    assert odd in run(f"{command} odd.urdf {rest} --plot a.svg", code=None)
    assert r"$\bad{$" in Path("a.svg").read_text(encoding="utf-8")
    if command == "path":
        run("size odd.urdf --trajectory a.csv --plot b.png")
        assert Path("b.png").read_bytes().startswith(b"\x89PNG")


def test_the_manuals_commands_run(run):
    Path("my_arm.urdf").write_text(rk.to_urdf(rk.load("ur5e")))
    Path("lab_arm.yaml").write_text(SAMPLE.read_text())
    docs = Path(__file__).parents[2] / "docs"
    text = "".join((docs / page).read_text("utf-8") for page in ("command-line.md", "models.md"))
    lines = re.findall(r"^robot-kinematics ([^#\n]*)", text, re.MULTILINE)
    assert len(lines) > 15
    for line in lines:
        troubled = "singularity.png" in line or "path.png" in line or "size.png" in line
        run(line.split("--plot")[0], code=int(troubled))
