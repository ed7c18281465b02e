"""DH tables: from columns and files, between conventions, out of a URDF and back."""

import itertools
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy import pi
from numpy.testing import assert_allclose
from support.arms import each_shared, random_arm, random_states, shared_arm, shared_path

import robot_kinematics as rk
from robot_kinematics.loaders.load import read_model, read_table
from robot_kinematics.model.arm import LIMITS

SAMPLE = Path(__file__).parents[1] / "data" / "lab_arm_v1.yaml"
each_convention = pytest.mark.parametrize("convention", ["standard", "modified"])
# The tables that Universal Robots and Franka publish.
UR5E = {
    "a": [0, -0.425, -0.3922, 0, 0, 0],
    "alpha": [pi / 2, 0, 0, pi / 2, -pi / 2, 0],
    "d": [0.1625, 0, 0, 0.1333, 0.0997, 0.0996],
}
FRANKA = {
    "a": [0, 0, 0, 0.0825, -0.0825, 0, 0.088, 0],
    "alpha": [0, -pi / 2, pi / 2, pi / 2, -pi / 2, pi / 2, pi / 2, 0],
    "d": [0.333, 0, 0.316, 0, 0.384, 0, 0, 0.107],
}


def assert_same_poses(arm, other):
    q = random_states(arm, 50)
    assert_allclose(rk.forward_kinematics(other, q), rk.forward_kinematics(arm, q), 0, 1e-9)


def saved(tmp_path, text):
    (tmp_path / "arm.yaml").write_text(text, encoding="utf-8")
    return tmp_path / "arm.yaml"


def random_table(seed):
    rng = np.random.default_rng(seed)
    return {
        **{key: rng.uniform(-0.5, 0.5, 5) for key in ("a", "d")},
        **{key: rng.uniform(-3, 3, 5) for key in ("alpha", "theta")},
        "joint_types": "RRPRP",
        "directions": rng.choice([-1, 1], 5),
        "masses": rng.uniform(1, 3, 5),
        "centres": rng.uniform(-0.2, 0.2, (5, 3)),
        "inertias": [np.diag(rng.uniform(0.02, 0.03, 3)) + 0.002 for _ in range(5)],
        **{key: rk.transform(*rng.uniform(-1, 1, (2, 3))) for key in ("base", "tool")},
    }


@each_convention
@pytest.mark.parametrize("seed", range(3))
def test_poses_and_frames_match_roboticstoolbox(convention, seed):
    rtb = pytest.importorskip("roboticstoolbox")
    table, links = random_table(seed), []
    for i, letter in enumerate(table["joint_types"]):
        fixed, moving = ("d", "theta") if letter == "R" else ("theta", "d")
        kind = "Revolute" if letter == "R" else "Prismatic"
        make = getattr(rtb, kind + ("DH" if convention == "standard" else "MDH"))
        geometry = {key: table[key][i] for key in ("a", "alpha", fixed)}
        links.append(make(**geometry, offset=table[moving][i], flip=table["directions"][i] < 0))
    theirs = rtb.DHRobot(links, base=table["base"], tool=table["tool"])
    arm = rk.from_dh(**table, convention=convention)
    for q in random_states(arm, 5):
        assert_allclose(rk.forward_kinematics(arm, q), theirs.fkine(q).A, atol=1e-12)
        frames = [rk.forward_kinematics(arm, q, f"dh{i}") for i in range(6)]
        assert_allclose(frames, theirs.fkine_all(q).A, atol=1e-12)


@each_convention
def test_inertias_are_in_the_dh_frames(convention):
    table = random_table(4)
    arm = rk.from_dh(**table, convention=convention)
    q, expected = random_states(arm, 1)[0], np.zeros((5, 5))
    for i in range(5):
        J = rk.shift_jacobian(rk.jacobian(arm, q, f"dh{i + 1}", f"dh{i + 1}"), table["centres"][i])
        expected += table["masses"][i] * J[:3].T @ J[:3] + J[3:].T @ table["inertias"][i] @ J[3:]
    assert_allclose(rk.mass_matrix(arm, q), expected, atol=1e-12)


def test_urs_table_matches_its_urdf_both_ways():
    arm = rk.load(shared_path("ur5e"), base="base", tip="tool0")
    assert_same_poses(arm, rk.from_dh(**UR5E, convention="standard"))
    table = rk.to_dh(arm, "standard")
    for key, column in {**UR5E, "theta": 0, "beta": 0}.items():
        assert_allclose(table.column(key), column, atol=1e-9)
    assert_allclose([table.base, table.tool], [np.eye(4)] * 2, atol=1e-9)


@pytest.mark.parametrize("name", ["panda", "fr3"])
def test_frankas_table_matches_its_urdf(name):
    arm = rk.load(shared_path(name), base=f"{name}_link0", tip=f"{name}_link8")
    assert_same_poses(arm, rk.from_dh(**FRANKA, joint_types="RRRRRRRF", convention="modified"))
    table = rk.to_dh(arm, "modified")
    for key in ("a", "alpha"):
        assert_allclose(table.column(key), FRANKA[key][:7], atol=1e-9)


def assert_round_trips(arm, convention, tmp_path, dynamics=True):
    table = rk.to_dh(arm, convention)
    copies = [table.arm(), table.converted("standard").converted("modified").arm()]
    for units in (("m", "rad"), ("mm", "deg")):
        copies.append(rk.load(saved(tmp_path, rk.to_yaml(table, *units))))
    copies.append(rk.load(rk.to_urdf(copies[-1]), arm.base, arm.tip))
    q = random_states(arm, 3)
    for copy in copies:
        assert (copy.joint_names, copy.base, copy.tip) == (arm.joint_names, arm.base, arm.tip)
        assert_same_poses(arm, copy)
        for limit in LIMITS:
            assert_allclose(getattr(copy, limit), getattr(arm, limit), atol=1e-12)
        if dynamics:
            expected = rk.inverse_dynamics(arm, q, q, q)
            assert_allclose(rk.inverse_dynamics(copy, q, q, q), expected, atol=1e-8)


@each_convention
@each_shared()
def test_vendor_arms_survive_each_round_trip(name, convention, tmp_path):
    arm = shared_arm(name)
    rods = name == "dobot_mg400"  # A table has no place for its parallelogram's rods.
    assert_round_trips(arm, convention, tmp_path, dynamics=arm.moving_mass > 0 and not rods)


@each_convention
@pytest.mark.parametrize("seed", range(4))
def test_skew_arms_on_tilted_mounts_survive_each_round_trip(seed, convention, tmp_path):
    assert_round_trips(random_arm(seed), convention, tmp_path)


def two_joints(origin, axis, extra=""):
    return rk.load(
        f"""<robot name="r"><link name="a"/><link name="b"/><link name="c"/><link name="d"/>
        <joint name="j1" type="continuous"><parent link="a"/><child link="b"/>
          <axis xyz="0 0 1"/></joint>
        <joint name="j2" type="continuous"><parent link="b"/><child link="c"/>
          <origin xyz="{origin}"/><axis xyz="{axis}"/>{extra}</joint>
        <joint name="j3" type="fixed"><parent link="c"/><child link="d"/>
          <origin xyz="0.3 0.2 0.1"/></joint>
        <link name="e"/>
        <joint name="motor" type="continuous"><parent link="a"/><child link="e"/></joint>
        </robot>""",
        "a",
        "d",
    )


@each_convention
def test_nearly_parallel_axes_give_a_table_of_sane_numbers(convention):
    origins = ["0.4 0 0.1", "0 0.4 0", "0 0 0.3", "1e-9 0 0.3", "1e-11 0 0"]
    for origin, tilt, sign in itertools.product(origins, [0, *10.0 ** np.arange(-15, 0)], (1, -1)):
        arm = two_joints(origin, f"{tilt} 0 {sign}")
        table = rk.to_dh(arm, convention)
        assert np.abs(table.column("d")).max() < 10 * arm.length
        assert_same_poses(arm, table.arm())


def test_a_motor_off_the_chain_takes_its_followers_row():
    arm = two_joints("0.4 0 0", "0 1 0", '<mimic joint="motor" multiplier="-1" offset="0.3"/>')
    copy = rk.to_dh(arm, "standard").arm()
    assert copy.joint_names == ("j1", "motor")
    assert_same_poses(arm, copy)
    geared = two_joints("0.4 0 0", "0 1 0", '<mimic joint="motor" multiplier="2"/>')
    with pytest.raises(rk.KinematicsError, match="'j2' is geared to 'motor'"):
        rk.to_dh(geared, "standard")


def test_a_version_1_file_opens():
    arm = rk.load(SAMPLE)
    assert (arm.name, arm.base, arm.tip) == ("lab_scara", "pedestal", "nozzle")
    assert_allclose(arm.upper, [np.radians(150), np.radians(140), 0.2, np.inf])
    assert_allclose(arm.max_velocity, [2 * pi, np.inf, 1.1, np.inf])
    assert_allclose(
        rk.forward_kinematics(arm, [0, pi / 2, 0.05, 0])[:3, 3], [0.55, 0, 0.257], 0, 1e-12
    )
    assert_allclose(rk.mass_matrix(arm, np.zeros(4))[0, 0], 0.042 + 4.2 * 0.165**2)


def test_a_file_gives_nodes_a_urdf_with_the_same_chain_and_something_to_see():
    text = read_model(SAMPLE)[1]
    arm = rk.load(text)
    assert (arm.base, arm.tip) == ("pedestal", "nozzle")
    assert_same_poses(rk.load(SAMPLE), arm)
    root = ElementTree.fromstring(text)
    assert root.findall("link/visual/geometry/cylinder") and not root.findall("link/collision")


def test_pinocchio_reads_the_urdf():
    pin = pytest.importorskip("pinocchio")
    arm = rk.from_dh(**random_table(1), convention="standard", lower=-3, upper=3)
    model = pin.buildModelFromXML(rk.to_urdf(arm))
    data, q = model.createData(), random_states(arm, 1)[0]
    pin.framesForwardKinematics(model, data, q)
    T = data.oMf[model.getFrameId("tool0")].homogeneous
    assert_allclose(T, rk.forward_kinematics(arm, q), atol=1e-12)


def test_conversion_keeps_the_numbers():
    table = read_table(SAMPLE)
    modified = table.converted("modified")
    assert_allclose(modified.column("a"), [0, 0.325, 0.225, 0])
    assert_allclose(modified.column("theta"), table.column("theta"))
    assert_same_poses(table.arm(), modified.arm())


def test_names_stay_text(tmp_path):
    names = ["no", "1e3", "a: b", "*x", "#é\n", "null", "010", "dh1_joint", "<&>"]
    arm = rk.from_dh([1] * 9, 0, 0, convention="standard", joint_names=names, name="[1]")
    copy = rk.load(saved(tmp_path, rk.to_yaml(rk.to_dh(arm, "standard"))))
    assert (copy.name, copy.joint_names) == ("[1]", tuple(names))
    assert rk.load(rk.to_urdf(copy), copy.base, copy.tip).joint_names == tuple(names)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("convention: standard\n", "", "convention is required"),
        ("format_version: 1\n", "", "needs the line"),
        ("format_version: 1", "format_version: 2", "upgrade"),
        ("length: mm, ", "", "state the units"),
        (", inertia: kg*cm^2", "", "state the inertia unit"),
        ("angle: deg", "angle: rad", "is the angle unit deg"),
        ("alpha: 180", "alpha: 1.5708", "is the angle unit rad"),
        ("alpha: 180", "alpha: pi", "unit is not rad"),
        ("alpha: 180", "alfa: 180", "joint 2: unknown key.*alpha"),
        ("alpha: 180", "alpha:180", "space after the colon"),
        ("a: 225", "a: 225,5", "decimals with a point"),
        ("d: 387.5", "d: 387,5", "point for decimals"),
        ("d: 387.5", "d: 387.5 mm", "no unit"),
        ("d: 387.5", "d: .nan", "joint 1: d has"),
        ("d: 387.5", "d:", "joint 1: d has"),
        ("name: roll", "name: elbow", "2 joints are named"),
        ("name: roll", "name: no", "quotes"),
        ("lower: -150", "lower: 170", "lower must not be above"),
        ("    centre: [-160, 0, 0]\n", "", "needs its centre"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, old, new, message):
    with pytest.raises(rk.KinematicsError, match=f"arm.yaml: .*{message}"):
        rk.load(saved(tmp_path, SAMPLE.read_text().replace(old, new)))


def test_any_value_anywhere_gives_an_arm_or_an_error(tmp_path):
    yaml = pytest.importorskip("yaml")
    odd = [None, True, "", "x", -1, 0, 10**400, float("inf"), [], [[1]], {}, {"a": [1]}, b"x"]
    data = yaml.safe_load(SAMPLE.read_text())
    data["joints"][3]["mimic"] = {"joint": "elbow", "multiplier": 2}
    data["joints"][3]["type"] = "revolute"
    sections = [data, data["units"], data["tool"], data["joints"][0], data["joints"][3]]
    refused = 0
    for section in [*sections, data["joints"][3]["mimic"]]:
        for key, good in list(section.items()):
            for section[key] in odd:
                try:
                    assert np.isfinite(rk.load(saved(tmp_path, yaml.safe_dump(data))).length)
                except rk.KinematicsError:
                    refused += 1
            section[key] = good
    assert refused > 200


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"convention": None}, "convention is required"),
        ({"convention": "craig"}, "'standard'.*'modified'"),
        ({"alpha": [90, 0]}, "is the angle unit deg"),
        ({"d": [0]}, "differ in length"),
        ({"joint_types": "RX"}, "R, P or F"),
        ({"directions": [1, 0]}, "1 or -1"),
        ({"velocity": 1}, "max_velocity"),
        ({"a": [1, np.nan]}, "joint 2: a has"),
    ],
)
def test_faulty_columns_are_explained(changes, message):
    with pytest.raises(rk.KinematicsError, match=message):
        rk.from_dh(**{"a": [1, 1], "alpha": 0, "d": 0, "convention": "standard", **changes})


def test_datasheet_units():
    millimetres = {key: np.multiply(UR5E[key], 1000) for key in ("a", "d")}
    arm = rk.from_dh(
        **millimetres,
        alpha=np.degrees(UR5E["alpha"]),
        convention="standard",
        tool=rk.transform([0, 0, 50]),
        max_velocity=180,
        length_unit="mm",
        angle_unit="deg",
    )
    assert_same_poses(
        rk.from_dh(**UR5E, convention="standard", tool=rk.transform([0, 0, 0.05])), arm
    )
    assert_allclose(arm.max_velocity, pi)
