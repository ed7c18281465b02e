"""Workspaces, singularities, model checks and sizing, against what can be worked out by hand."""

import dataclasses
import re

import numpy as np
import pytest
from numpy import pi
from numpy.testing import assert_allclose
from support.arms import each_shared, needs_numba, random_states, shared_arm, sweep

import robot_kinematics as rk
from robot_kinematics.analysis.checks import check_model
from robot_kinematics.analysis.dexterity import cut, measure
from robot_kinematics.analysis.mobility import mobility, scaled_jacobian, task_manipulability
from robot_kinematics.analysis.singularities import lost_directions
from robot_kinematics.analysis.sizing import trajectory_loads, workspace_loads
from robot_kinematics.analysis.workspace import extent, sample_workspace
from robot_kinematics.joint_space import joint_ranges
from robot_kinematics.model import Description, Inertia

G = 9.81


def planar(*lengths, **more):
    return rk.from_dh(lengths, 0, 0, convention="standard", **more)


def elbow_arm():
    """A spherical wrist, with the tip 0.1 m beyond it, on links of 0.5 and 0.3 m."""
    alpha = np.array([1, 0, 1, -1, 1, 0]) * pi / 2
    return rk.from_dh([0, 0.5, 0, 0, 0, 0], alpha, [0, 0, 0, 0.3, 0, 0.1], convention="standard")


def test_two_links_give_l1_l2_sin_q2():
    arm = planar(0.5, 0.3)
    q = random_states(arm, 50)
    expected = 0.5 * 0.3 * np.sin(q[:, 1])
    assert_allclose(np.linalg.det(rk.jacobian(arm, q)[:, :2]), expected, atol=1e-14)
    assert_allclose(task_manipulability(arm, q, mobility(arm)), abs(expected), atol=1e-12)


@needs_numba
def test_two_links_reach_an_annulus():
    space = sample_workspace(planar(0.5, 0.3), 200_000)
    sizes = measure(space)
    assert sizes.reachable == pytest.approx(pi * (0.8**2 - 0.2**2), rel=0.03)
    assert sizes.dexterous == 0
    assert space.extent.reach == pytest.approx(0.8, abs=1e-6)
    assert np.nanmax(space.manipulability) == pytest.approx(0.15, rel=1e-4)
    layer = cut(space, 2).manipulability
    centres = space.origin[:2] + space.cell * np.indices(layer.shape).transpose(1, 2, 0)
    depth = 0.3 - abs(np.linalg.norm(centres, axis=2) - 0.5)
    assert (layer[depth > 1e-4] >= 0).all() and np.isnan(layer[depth < -1e-4]).all()


@needs_numba
def test_three_links_are_dexterous_in_a_narrower_annulus():
    sizes = measure(sample_workspace(planar(0.5, 0.3, 0.1), 100_000))
    assert sizes.reachable == pytest.approx(pi * (0.9**2 - 0.1**2), rel=0.03)
    assert sizes.dexterous == pytest.approx(pi * (0.7**2 - 0.3**2), rel=0.05)


@needs_numba
def test_six_joints_are_dexterous_in_a_shell():
    sizes = measure(sample_workspace(elbow_arm(), 200_000))
    assert sizes.reachable == pytest.approx(4 / 3 * pi * (0.9**3 - 0.1**3), rel=0.03)
    assert sizes.dexterous == pytest.approx(4 / 3 * pi * (0.7**3 - 0.3**3), abs=0.09)


def test_a_surface_or_a_curve_has_no_volume():
    pan_tilt = rk.from_dh([0, 0.4], [pi / 2, 0], 0, convention="standard")
    for arm in (pan_tilt, planar(0.4)):
        assert measure(sample_workspace(arm, 1000)) is None


@each_shared()
@sweep
def test_the_extent_holds_every_sample(name):
    arm = shared_arm(name)
    box, points = extent(arm), rk.forward_kinematics(arm, random_states(arm, 20_000, 5))[:, :3, 3]
    assert (box.lower - 1e-4 <= points).all() and (points <= box.upper + 1e-4).all()
    assert box.reach >= np.linalg.norm(points, axis=1).max() - 1e-4


def test_joint_ranges_keep_one_turn_within_limits():
    arm = planar(1, 1, 1, lower=[-7, 4, -np.inf], upper=[7, np.inf, -5])
    assert_allclose(joint_ranges(arm), [[-pi, 4, -5 - 2 * pi], [pi, 4 + 2 * pi, -5]])


@pytest.mark.parametrize(
    ("fixed", "kinds"),
    [
        ({}, set()),
        ({4: 0}, {"wrist"}),
        ({2: pi / 2}, {"elbow"}),
        ({2: -pi / 2}, {"elbow"}),
        ({}, {"shoulder"}),
        ({2: pi / 2, 4: 0}, {"elbow", "wrist"}),
        ({1: pi / 2, 2: pi / 2, 4: 0}, {"shoulder", "elbow", "wrist"}),
    ],
)
def test_singularities_are_named(fixed, kinds):
    arm, rng = elbow_arm(), np.random.default_rng(0)
    for _ in range(10):
        q = np.array([rng.uniform(-3, 3), 0.4, 0.2, rng.uniform(-1, 1), 1.2, rng.uniform(-3, 3)])
        q[list(fixed)] = list(fixed.values())
        if kinds == {"shoulder"}:  # Put the wrist's centre on the first axis.
            q[2] = rng.uniform(-0.8, 0.8)
            q[1] = np.arctan2(0.5 + 0.3 * np.sin(q[2]), -0.3 * np.cos(q[2]))
        lost = lost_directions(arm, q, 1e-6)
        assert sorted(entry.kind for entry in lost) == sorted(kinds)
        for entry in lost:
            assert_allclose(entry.direction @ scaled_jacobian(arm, q), 0, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "q", "kind", "joint"),
    [
        ("ur5e", [0.3, -1, 1.4, -2, 0, 0], "wrist", 4),
        ("ur5e", [0.3, -1, 0, -2, 1, 0], "elbow", 2),
        ("iiwa14", [0.3, 0.8, 0.2, 0, 0.3, 1, 0], "elbow", 3),
        ("iiwa14", [0.3, 0, pi / 2, -1.2, 0.3, 1, 0], "shoulder", 1),
        ("iiwa14", [0.3, 0.8, 0.2, -1.2, pi / 2, 0, 0], "wrist", 5),
        ("abb_irb5400", [0.3, 0.2, 0.1, 0.5, 0, 0], "wrist", 4),
        ("epson_gx8", [0.3, 0, -0.1, 0.5], "elbow", 1),
    ],
)
def test_vendor_arms_have_the_textbook_singularities(name, q, kind, joint):
    arm = shared_arm(name)
    (lost,) = lost_directions(arm, q, 1e-3)
    assert (lost.kind, lost.joint) == (kind, arm.joint_names[joint])


def test_a_ur_at_zero_is_singular_twice_over():
    lost = lost_directions(rk.load("ur5e"), np.zeros(6))
    assert {(entry.kind, entry.joint) for entry in lost} == {
        ("elbow", "elbow_joint"),
        ("wrist", "wrist_2_joint"),
    }


def test_a_stretched_planar_arm_loses_the_radial_direction_and_no_other():
    (lost,) = lost_directions(planar(0.5, 0.3), [0.4, 0])
    assert lost.kind == "elbow"
    assert_allclose(lost.direction, [np.cos(0.4), np.sin(0.4), 0, 0, 0, 0], atol=1e-5)


def edited(pattern, replacement):
    text = rk.to_urdf(rk.load("ur5e"))
    assert re.search(pattern, text)
    return rk.load(re.sub(pattern, replacement, text))


def with_tensor(moments):
    arm = rk.load("ur5e")
    links = dict(arm.description.links)
    inertia = Inertia(2.0, np.zeros(3), np.diag(moments))
    links["forearm_link"] = dataclasses.replace(links["forearm_link"], inertia=inertia)
    return arm.replace(
        description=Description("r", links.values(), arm.description.joints.values())
    )


@pytest.mark.parametrize(
    ("make", "level", "words"),
    [
        (lambda: planar(500, 300), "error", "millimetres"),
        (lambda: edited(r'mass value="([\d.]+)', r"\g<0>e3"), "error", "grams"),
        (lambda: planar(1, 1, lower=-170, upper=170), "error", "joint1, joint2: .*degrees"),
        (lambda: planar(1, 1, max_velocity=180), "warning", "velocity limit is over"),
        (lambda: edited(r'rpy="1.570796\d+ 0 0"', 'rpy="90 0 0"'), "error", "180 radians"),
        (lambda: edited(r"1.570796\d+", "1.57"), "warning", "rounded pi"),
        (lambda: edited(r'lower="\S+" upper="\S+"', ""), "warning", "no position limits"),
        (lambda: edited(r'velocity="\S+"', ""), "warning", "no velocity limit"),
        (lambda: edited(r'effort="\S+"', ""), "warning", "no effort limit"),
        (lambda: edited(r'effort="\S+"', 'effort="5"'), "warning", "to hold the weight"),
        (lambda: with_tensor([0.1, 0.1, -0.01]), "error", "forearm_link: a negative"),
        (lambda: with_tensor([0.1, 0.1, 0.3]), "error", "forearm_link: one principal"),
        (lambda: with_tensor([1e4, 1e4, 1e4]), "error", "kg m"),
        (lambda: planar(0, 1), "warning", "joint1 and joint2: both make the same"),
        (lambda: planar(1, 1, masses=[1, 0], centres=np.zeros((2, 3))), "warning", "joint2: moves"),
    ],
)
def test_faults_are_found(make, level, words):
    assert [f.level for f in check_model(make()) if re.search(words, f.message)] == [level]


@each_shared()
def test_vendor_models_raise_no_false_alarm(name):
    errors = [finding for finding in check_model(shared_arm(name)) if finding.level == "error"]
    assert [finding.topic for finding in errors] == (["inertia"] if name == "xarm6" else [])


def pendulum():
    """2 kg at 0.5 m, turning in a vertical plane."""
    return planar(0.5, base=rk.transform(rpy=[pi / 2, 0, 0])).with_payload(2.0)


def test_a_pendulum_over_its_workspace():
    loads, weight, inertia = workspace_loads(pendulum(), 3.0, 4.0), 2 * G * 0.5, 0.5
    assert_allclose(loads.holding_torque, weight, 1e-6)
    assert_allclose(loads.peak_torque, weight + 4 * inertia, 1e-6)
    assert_allclose(loads.peak_power, 3 * (weight + 4 * inertia), 1e-6)
    assert_allclose(loads.rms_torque**2, weight**2 / 2 + (4 * inertia) ** 2 / 3, 0.01)
    assert_allclose(np.sin(loads.worst_states), 0, atol=1e-2)


def test_no_sample_beats_the_peak():
    arm, rng = rk.load("panda").with_payload(3.0, [0, 0.05, 0.1]), np.random.default_rng(3)
    loads, q = workspace_loads(arm, 1.0, 2.0), random_states(arm, 200_000, 3)
    qd, qdd = rng.choice([-1.0, 1.0], q.shape), rng.choice([-2.0, 2.0], q.shape)
    assert (abs(rk.inverse_dynamics(arm, q, qd, qdd)).max(0) <= loads.peak_torque).all()


def test_a_pendulum_along_an_unevenly_sampled_turn():
    t = np.linspace(0, 1, 2001)[:, None] ** 2 * pi
    loads, weight = trajectory_loads(pendulum(), t[:, 0], 2 * t, 0 * t + 2, 0 * t), 2 * G * 0.5
    assert_allclose([loads.peak_torque, loads.rms_torque], [[weight], [weight / 2**0.5]], 1e-5)
    assert_allclose([loads.rms_speed, loads.peak_power], [[2], [2 * weight]], 1e-5)
