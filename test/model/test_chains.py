"""Where an arm ends, in files built as various makers build theirs."""

import json

import pytest
from support.arms import each_shared, shared_path
from support.shapes import part, robot

import robot_kinematics as rk
from robot_kinematics.model.chains import tip_candidates


def arm_with(*parts, count=5):
    """Joints a1_j, a2_j, ... that end in a roll about z, and then `parts`."""
    axes = ["0 0 1", *["0 1 0"] * (count - 2), "0 0 1"]
    names = ["base", *(f"a{k + 1}" for k in range(count))]
    joints = [part(b, a, "revolute", "0 0 0.1", axis) for a, b, axis in zip(names, names[1:], axes)]
    return robot(*joints, *parts)


def candidates(text):
    return tip_candidates(rk.load(text).description, None)


@pytest.mark.parametrize("prefix", ["desk/", "/", "left-", "camera_arm/"])
@pytest.mark.parametrize("tip", ["ee_gripper_link", "EndEffector", "pinch_point"])
def test_the_tip_is_past_the_bracket_that_holds_the_fingers(prefix, tip):
    text = arm_with(
        part(f"{prefix}bar", "a5", xyz="0 0 0.04"),
        part(f"{prefix}prop", f"{prefix}bar", "continuous"),
        part(f"{prefix}fingers_link", f"{prefix}bar", xyz="0 0 0.03"),
        part(f"{prefix}left_finger", f"{prefix}fingers_link", "prismatic"),
        part(prefix + tip, f"{prefix}fingers_link", xyz="0 0 0.03"),
    )
    assert candidates(text) == [prefix + tip]


BESIDE, ACROSS = "0.02 0 0.03", "0 1 0"


@pytest.mark.parametrize(
    ("parts", "tips"),
    [
        ([part("trigger", "a5", "revolute", BESIDE, ACROSS)], ["a5"]),
        (
            [part("grip-still", "a5"), part("grip-moving", "a5", "revolute", BESIDE, ACROSS)],
            ["grip-still"],
        ),
        ([part("rh_r1", "a5", "revolute", BESIDE, ACROSS)], ["a5", "rh_r1"]),
        ([part("a6", "a5", "revolute", BESIDE, ACROSS)], ["a6", "a5"]),
        ([part("a6", "a5", "prismatic", BESIDE, ACROSS, (0, 0.03))], ["a6", "a5"]),
        ([part("a6", "a5", "revolute", "0 0 0.03", ACROSS)], ["a6"]),
        ([part("wrist", "a5", "revolute", BESIDE, ACROSS)], ["wrist"]),
        ([part("a6", "a5", "revolute", BESIDE, ACROSS), part("tool0", "a6")], ["tool0"]),
        ([part("a6", "a5", "revolute", BESIDE, ACROSS), part("b", "a6", xyz="0 0.1 0")], ["b"]),
        ([part("ft_sensor", "a5"), part("pen", "ft_sensor"), part("camera", "a5")], ["pen"]),
        ([part("a_tcp", "a5", xyz=BESIDE), part("b_tcp", "a5")], ["b_tcp", "a_tcp"]),
    ],
)
def test_a_lone_jaw_is_no_arm_joint_and_doubt_is_kept(parts, tips):
    assert candidates(arm_with(*parts)) == tips


@each_shared(lambda entry: entry["name"] != "baxter")
def test_a_vendors_arm_leaves_no_doubt(name):
    assert len(candidates(shared_path(name))) == 1


def test_a_node_that_commands_asks_for_the_tip_and_for_radians():
    pytest.importorskip("rclpy")
    from robot_kinematics.ros.core.model_source import MODEL_PARAMETERS, arm_from_text

    class Settings(dict):
        def family(self, name):
            return {}

    settings = Settings({parameter.name: parameter.default for parameter in MODEL_PARAMETERS})
    text = arm_with(part("lever", "a5", "revolute", BESIDE, ACROSS))
    assert arm_from_text(settings, text).tip == "a5"
    with pytest.raises(rk.KinematicsError, match=r"tip to a5 \(5 joints\) or lever \(6 joints\)"):
        arm_from_text(settings, text, commands=True)
    assert arm_from_text(Settings(settings, tip="lever"), text, commands=True).dof == 6
    for slip in (('"-1" upper="1"', '"-170" upper="170"'), ('0.1"/>', '0.1" rpy="0 90 0"/>')):
        with pytest.raises(rk.KinematicsError, match="degrees"):
            arm_from_text(settings, arm_with().replace(*slip), commands=True)


def test_parameters_fitted_with_the_jaw_on_the_chain_still_open(tmp_path):
    arm = rk.load(
        arm_with(part("trigger", "a5", "revolute", BESIDE, ACROSS), count=4).replace("a5", "a4")
    )
    spacing = {"a1_j": 0.0, "a2_j": 0.1, "a3_j": 0.1, "a4_j": 0.1, "trigger_j": 0.0361}
    body = {"mass": 0.5, "centre": [0.01, 0, 0.05], "inertia": [1e-3, 0, 0, 1e-3, 0, 1e-3]}
    stored = {
        "format": "robot_kinematics identified parameters",
        "version": 1,
        "joints": spacing,
        "bodies": dict.fromkeys(spacing, body),
        "drives": {name: {"coulomb": 0.1} for name in spacing},
        "payload": {**body, "frame": "trigger"},
    }
    (path := tmp_path / "fit.yaml").write_text(json.dumps(stored))
    short, long = (rk.load_identified(arm.replace(tip=tip), path) for tip in ("a4", "trigger"))
    assert (short.tip, short.moving_mass) == (arm.tip, pytest.approx(3.0))
    q = [0.3, 0.5, -0.4, 1.0]
    assert rk.gravity_torques(short, q) == pytest.approx(rk.gravity_torques(long, [*q, 0])[:4])
