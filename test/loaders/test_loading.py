import json
import random
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from support.arms import (
    INDEX,
    SHARED,
    each_shared,
    every_number,
    random_states,
    shared_arm,
    shared_path,
)

import robot_kinematics as rk
from robot_kinematics.loaders.yaml_files import read_yaml
from robot_kinematics.spatial import from_pose, to_pose


def tree(*joints):
    """Each joint is "parent child type", with any inner XML after that. It is named <child>_j."""
    links, parts = {}, []
    for joint in joints:
        parent, child, kind, inner = [*joint.split(" ", 3), ""][:4]
        links.update({parent: None, child: None})
        origin = "" if "<origin" in inner else '<origin xyz="0 0.1 0.2"/>'
        parts.append(
            f'<joint name="{child}_j" type="{kind}"><parent link="{parent}"/>'
            f'<child link="{child}"/>{origin}{inner}</joint>'
        )
    parts += [f'<link name="{link}"/>' for link in links]
    return f'<robot name="r">{"".join(parts)}</robot>'


def serial(parent, prefix, count):
    names = [parent, *(f"{prefix}{i}" for i in range(count))]
    return [f"{names[i]} {names[i + 1]} revolute" for i in range(count)]


@each_shared(lambda entry: entry["name"] != "baxter")
def test_finds_the_vendors_chain_unaided(name):
    arm = rk.load(shared_path(name))
    expected = json.loads((SHARED / f"{name}.reference.json").read_text())
    assert list(arm.joint_names) == expected["joints"]
    # The FR3's reference stops at the flange, though a hand is fitted.
    assert (arm.base, arm.tip) == (
        INDEX[name]["base"],
        {"fr3": "fr3_hand_tcp"}.get(name, INDEX[name]["tip"]),
    )


def test_lists_the_candidates_of_a_robot_with_two_arms():
    with pytest.raises(rk.KinematicsError, match=r"tip='right_gripper'.*tip='left_gripper'"):
        rk.load(shared_path("baxter"))
    assert rk.load(shared_path("baxter"), base="left_arm_mount").tip == "left_gripper"


@pytest.mark.parametrize(
    ("extra", "tip"),
    [
        ([*serial("a5", "x", 4), *serial("a5", "y", 4), *serial("a5", "z", 4)], "a5"),
        (["a5 jaw revolute"], "a5"),
        (["a5 p prismatic", 'a5 r prismatic <mimic joint="p_j"/>', "a5 my_tcp fixed"], "my_tcp"),
        (["a5 camera fixed", "a5 pen fixed"], "pen"),
        ([*serial("base", "head", 2), "base wheel continuous"], "a5"),
        (['a3 rod revolute <mimic joint="a1_j"/>'], "a5"),
        (['a4 rod revolute <mimic joint="a1_j"/>'], "a5"),
        (["world base floating"], "a5"),
    ],
)
def test_the_evident_chain_is_the_arm(extra, tip):
    arm = rk.load(tree(*serial("base", "a", 6), *extra))
    assert (arm.base, arm.tip, arm.dof) == ("base", tip, 6)


def test_a_base_may_hang_beside_the_chain():
    path = shared_path("ur5e")
    q = np.ones(6)
    turned = rk.transform(rpy=(0, 0, np.pi)) @ rk.forward_kinematics(rk.load(path), q)
    assert_allclose(rk.forward_kinematics(rk.load(path, base="base"), q), turned, atol=1e-12)


def test_joints_off_the_chain_are_held_where_given():
    urdf = tree("world torso revolute", *serial("torso", "a", 2), "a1 finger prismatic")
    arm = rk.load(urdf, "torso", "a1", held={"torso_j": np.pi / 2, "finger_j": 0.05})
    assert_allclose(arm.gravity_in_base, [0, -9.81, 0], atol=1e-12)
    assert_allclose(rk.forward_kinematics(arm, [0, 0], "finger")[:3, 3], [0.05, 0.3, 0.6])
    with pytest.raises(rk.KinematicsError, match="torso_j, finger_j"):
        arm.replace(held={"a0_j": 1.0})


def test_a_chain_follows_a_leader_that_is_off_it():
    mimic = '<mimic joint="motor_j" multiplier="2" offset="0.1"/>'
    arm = rk.load(tree("b motor revolute", f"b slide prismatic {mimic}"), "b", "slide")
    assert arm.joint_names == ("motor_j",)
    assert_allclose(rk.forward_kinematics(arm, [0.2])[:3, 3], [0.5, 0.1, 0.2])


def test_a_mimic_with_the_multiplier_zero_stays_at_its_offset_within_the_chain():
    mimic = '<mimic joint="b_j" multiplier="0" offset="0.4"/>'
    arm = rk.load(tree("a b revolute", f"b c revolute {mimic}", "c d revolute"), "a", "d")
    free = rk.load(tree("a b revolute", "b c revolute", "c d revolute"), "a", "d")
    expected = rk.forward_kinematics(free, [0.2, 0.4, 0.7])
    assert_allclose(rk.forward_kinematics(arm, [0.2, 0.7]), expected, atol=1e-15)


def test_a_limit_of_zero_or_none_is_unknown():
    zeros = '<limit lower="0" upper="0" velocity="0" effort="0"/>'
    given = '<limit upper="1" velocity="2" effort="3"/>'
    arm = rk.load(
        tree(
            "a b revolute",
            f"b c revolute {zeros}",
            f"c d revolute {given}",
            f"d e continuous {given}",
        )
    )
    assert_array_equal(arm.lower, [-np.inf, -np.inf, 0, -np.inf])
    assert_array_equal(arm.upper, [np.inf, np.inf, 1, np.inf])
    assert_array_equal(arm.max_velocity, [np.inf, np.inf, 2, 2])


@pytest.mark.parametrize("name", ["ur5e", "panda"])
def test_built_in_arms_agree_with_their_makers_urdfs(name):
    ours, theirs = rk.load(name), shared_arm(name)
    Q = random_states(ours, 20)
    assert ours.joint_names == theirs.joint_names
    assert_allclose(rk.forward_kinematics(ours, Q), rk.forward_kinematics(theirs, Q), atol=1e-9)


@each_shared()
def test_a_written_urdf_reads_back(name):
    arm = shared_arm(name).with_frame("<a & 'b'>", xyz=(0, 0.1, 0), rpy=(1, np.pi / 2, 2), tip=True)
    again = rk.load(rk.to_urdf(arm), arm.base, arm.tip)
    assert_allclose(every_number(again.packed), every_number(arm.packed), atol=1e-12)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_reads_files_as_editors_save_them(tmp_path, encoding):
    path = tmp_path / "arm.urdf"
    sensor = "<gazebo><sensor:camera/></gazebo></robot>"
    text = '<?xml version="1.0"?>\r\n' + tree("a é revolute").replace("</robot>", sensor)
    path.write_bytes(text.encode(encoding))
    assert rk.load(path).tip == rk.load(f"\n  {text}").tip == "é"


def test_xacro_takes_arguments_and_finds_its_own_package(tmp_path):
    pytest.importorskip("xacro")
    head = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">'
    (tmp_path / "package.xml").write_text("<package><name>my_arm</name></package>")
    (tmp_path / "part.xacro").write_text(f'{head}<xacro:property name="k" value="2"/></robot>')
    body = tree('a b revolute <origin xyz="0 0 ${k * $(arg height)}"/>').partition(">")[2]
    text = f'{head}<xacro:include filename="$(find my_arm)/part.xacro"/>{body}'
    (tmp_path / "arm.urdf.xacro").write_text(text)
    for source, options in (
        (tmp_path / "arm.urdf.xacro", {}),
        (text, {"package_dirs": [tmp_path]}),
    ):
        arm = rk.load(source, xacro_args={"height": 0.25}, **options)
        assert rk.forward_kinematics(arm, [0])[2, 3] == 0.5
    with pytest.raises(rk.KinematicsError, match="height"):
        rk.load(tmp_path / "arm.urdf.xacro")
    with pytest.raises(rk.KinematicsError, match="Xacro runs code"):
        rk.load(text)


def test_reads_the_quaternions_and_limits_of_newer_urdf_versions():
    tags = '<origin quat_xyzw="0 0.6 0 0.8"/><limit acceleration="3" deceleration="2" jerk="5"/>'
    with pytest.raises(rk.KinematicsError, match=r"b_j.*ROS ignores quat_xyzw"):
        rk.load(tree(f"a b revolute {tags}"))
    arm = rk.load(tree(f"a b revolute {tags}").replace("<robot", '<robot version="1.2"'))
    assert_allclose(rk.forward_kinematics(arm, [0])[0], [0.28, 0, 0.96, 0])
    assert (arm.max_acceleration[0], arm.max_jerk[0]) == (2, 5)


@pytest.mark.parametrize(
    ("kind", "soft", "limits"),
    [
        ("revolute", 'soft_lower_limit="-1.85" soft_upper_limit="1.85"', (-1.85, 1.85)),
        ("prismatic", 'soft_lower_limit="-3" soft_upper_limit="1"', (-2, 1)),
        ("revolute", 'soft_upper_limit="1"', (-2, 1)),
        ("revolute", 'k_velocity="10"', (-2, 2)),
        ("revolute", 'soft_lower_limit="0" soft_upper_limit="0"', (-2, 2)),
        ("continuous", 'soft_lower_limit="-1" soft_upper_limit="1"', (-np.inf, np.inf)),
    ],
)
def test_soft_limits_count_and_survive_writing(kind, soft, limits):
    arm = rk.load(tree(f'a b {kind} <limit lower="-2" upper="2"/><safety_controller {soft}/>'))
    for model in (arm, rk.load(rk.to_urdf(arm))):
        assert (*model.lower, *model.upper) == limits


def test_the_words_of_other_tools_are_no_slips():
    tags = '<limit drake:acceleration="1"/><dynamics frictionloss="1" K="2"/><calibration/>'
    assert rk.load(tree(f"a b revolute {tags}", 'b c fixed <axis xzy="0 0 1"/>')).dof == 1


def test_xacro_finds_packages_in_relative_folders(tmp_path, monkeypatch):
    pytest.importorskip("xacro")
    head = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">'
    (tmp_path / "src" / "maker").mkdir(parents=True)
    (tmp_path / "src" / "maker" / "arm.xacro").write_text(tree("a b revolute"))
    (tmp_path / "cell").mkdir()
    include = '<xacro:include filename="$(find maker)/arm.xacro"/>'
    (tmp_path / "cell" / "cell.xacro").write_text(f"{head}{include}</robot>")
    monkeypatch.chdir(tmp_path)
    for folders in (["src"], "src", ["cell/../src/maker"]):
        assert rk.load("cell/cell.xacro", package_dirs=folders).tip == "b"


BAD_MODELS = {
    "b_j.*'orgin'; write 'origin'": tree('a b fixed <orgin xyz="0 0 1"/>').replace("<origin", "<x"),
    "'ryp'; write 'rpy'": tree('a b revolute <origin ryp="0 0 1"/>'),
    "'Velocity'; write 'velocity'": tree('a b revolute <limit Velocity="1"/>'),
    "'limits'; write 'limit'": tree("a b revolute <limits/>"),
    "write 'collision'": tree("a b revolute").replace('"b"/></r', '"b"><colision/></link></r'),
    "leave nothing": tree(
        'a b revolute <limit upper="1"/><safety_controller soft_lower_limit="2"/>'
    ),
    "is empty": b"\n",
    "built-in arms: panda": "ur6",
    "broken XML at line 3": "\n<robot>\n<link></robot>",
    "root element is <sdf>": "<sdf/>",
    "DOCTYPE": '<!DOCTYPE r [<!ENTITY a "aa">]><robot name="&a;"/>',
    "64 levels": "<a>" * 100,
    "16 MiB": "<robot>" + " " * 2**24,
    "limit is 64": tree(*serial("b", "a", 65)),
    "make a cycle": tree("a b revolute", "b a revolute"),
    "one tree": tree("a b revolute", "c d revolute"),
    "mimic each other": tree(
        'a b revolute <mimic joint="c_j"/>', 'b c revolute <mimic joint="b_j"/>'
    ),
    "mimic tag.*b_j": tree('a b revolute <mimic joint="x"/>'),
    "floating.*base='c'": tree("a b revolute", "b c floating", "c d revolute"),
    "'hinge'; choose one of: revolute": tree("a b hinge"),
    "no joint moves": tree("a b fixed"),
    "zero axis": tree('a b revolute <axis xyz="0 0 0"/>'),
    "b_j.*point for decimals": tree('a b revolute <origin xyz="0 0 0,5"/>'),
    "finite": tree('a b revolute <origin rpy="0 nan 0"/>'),
    "2 different <origin>": tree('a b revolute <origin xyz="0 0 1"/><origin rpy="0 0 1"/>'),
    "lower must not be above": tree('a b revolute <limit lower="1" upper="-1"/>'),
}


@pytest.mark.parametrize("message", BAD_MODELS)
def test_a_bad_model_names_its_cause(message):
    with pytest.raises(rk.KinematicsError, match=message):
        rk.load(BAD_MODELS[message])


def test_a_damaged_urdf_gives_a_model_or_our_error():
    rng, text = random.Random(0), rk.to_urdf(rk.load("panda"))
    spans = [match.span() for match in re.finditer(r'(?<==")[^"]*|<\w+ [^<>]*/>', text)]
    words = ["", "0", "-1", "1e999", "1e11", "0 0 0", "nan", "fixed", "planar", "panda_link3", "<"]
    loaded = 0
    for _ in range(300):
        damaged = text
        for start, end in sorted(rng.sample(spans, 2), reverse=True):
            damaged = damaged[:start] + rng.choice(words) + damaged[end:]
        try:
            arm = rk.load(damaged)
        except rk.KinematicsError:
            continue
        loaded += 1
        assert np.isfinite(rk.jacobian(arm, np.zeros(arm.dof))).all()
    assert 20 < loaded < 280


def test_yaml_numbers_are_read_as_typed(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("a: &x [1e-3, -.5, 045, 090, 2]\nb: *x")
    assert read_yaml(path)["b"] == [0.001, -0.5, 45, 90, 2]


@pytest.mark.parametrize(
    "text",
    [
        "a: 1\na: 2",
        "[" * 100,
        "&a [*a]",
        "- &a0 [0]\n" + "".join(f"- &a{k + 1} [{f'*a{k},' * 9}]\n" for k in range(9)),
    ],
)
def test_ambiguous_or_explosive_yaml_is_refused(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(rk.KinematicsError, match="broken YAML"):
        read_yaml(tmp_path / "a.yaml")


def test_poses_and_origins_agree_with_scipy():
    for rpy in np.random.default_rng(0).uniform(-4, 4, (200, 3)):
        T, expected = rk.transform((1, 2, 3), rpy), Rotation.from_euler("xyz", rpy)
        assert_allclose(T[:3, :3], expected.as_matrix(), atol=1e-14)
        assert abs(to_pose(T)[1] @ expected.as_quat()) == pytest.approx(1, abs=1e-14)
        assert_allclose(from_pose(*to_pose(T)), T, atol=1e-14)
