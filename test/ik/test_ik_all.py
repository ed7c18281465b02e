"""solve_ik_all: complete, exact and free of doubles, on vendor arms and random chains."""

import dataclasses
import gc
import itertools
import os
import subprocess
import sys
import weakref

import numpy as np
import pytest
from support.arms import each_shared, many, random_arm, random_states, shared_arm, sweep

import robot_kinematics as rk
from robot_kinematics._kernels.linalg import eigenvalues
from robot_kinematics.model import Description

PI = np.pi


def gaps(rows, q):
    """The largest joint difference of each row from q, whole turns aside."""
    return np.abs((rows - q + PI) % (2 * PI) - PI).max(axis=-1)


def assert_sound(arm, rows, target, frame=None, apart=1e-5):
    assert np.isfinite(rows).all()
    assert np.abs(rk.forward_kinematics(arm, rows, frame) - target).max(initial=0) < 1e-5
    assert all(gaps(a, b) > apart for a, b in itertools.combinations(rows, 2))


def on_a_continuum(arm, q, target):
    """There, members near the seed stand for the others."""
    return rk.singular_values(arm, q)[-1] < 1e-6 and rk.ik_branches(arm, target).singular.any()


def assert_complete(arm, count=200, within_limits=True):
    """Each state is among the solutions for its pose. Returns the counts."""
    states = random_states(arm, many(count, count // 5))
    spare = [arm.joint_names.index(name) for name in rk.ik_method(arm).spare_joints]
    counts = []
    for q, target in zip(states, rk.forward_kinematics(arm, states)):
        values = {arm.joint_names[k]: q[k] for k in spare} or None
        rows = rk.solve_ik_all(arm, target, within_limits, spare=values)
        assert_sound(arm, rows, target)
        assert gaps(rows, q).min() < 1e-4 or on_a_continuum(arm, q, target)
        assert not within_limits or ((arm.lower <= rows) & (rows <= arm.upper)).all()
        counts.append(len(rows))
    return np.array(counts)


def calibrated(arm, size):
    """The arm with every joint moved and turned by up to `size`."""
    rng, robot = np.random.default_rng(0), arm.description
    joints = [
        dataclasses.replace(j, origin=j.origin @ rk.transform(*rng.uniform(-size, size, (2, 3))))
        for j in robot.joints.values()
    ]
    return arm.replace(description=Description(robot.name, robot.links.values(), joints))


def dh(a, quarter_turns, d, kinds="RRRRRR"):
    alpha = np.array(quarter_turns) * PI / 2
    arm = rk.from_dh(
        a=a, alpha=alpha, d=d, theta=[0] * len(a), joint_types=kinds, convention="standard"
    )
    reach = [0.8 if kind == "P" else PI for kind in kinds]
    return arm.with_limits(lower=np.negative(reach), upper=reach)


@each_shared()
@sweep
def test_vendor_arms(name):
    assert_complete(shared_arm(name))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("dof", "sliders"), [(6, 0), (6, 0.2), (3, 0.2), (4, 0), (5, 0.2), (7, 0), (8, 0.1)]
)
@sweep
def test_random_chains(seed, dof, sliders):
    assert_complete(random_arm(seed, dof, sliders), 30)


@pytest.mark.parametrize("size", [1e-6, 1e-4, 2e-3])
@pytest.mark.parametrize("name", ["ur5e", "puma560", "scara"])
@sweep
def test_calibrated_geometry(name, size):
    assert_complete(calibrated(rk.load(name), size))


GEOMETRIES = {
    "stanford": ("spherical wrist",
        [0] * 6, [-1, 1, 0, -1, 1, 0], [0.4, 0.15, 0, 0, 0, 0.2], "RRPRRR"),
    "gantry": ("spherical wrist", [0] * 6, [1, 0.7, 1, -1, 1, 0], [0, 0, 0, 0.2, 0, 0.1], "RPPRRR"),
    "ball first": ("spherical wrist",
        [0, 0, 0.1, 0.4, 0.05, 0], [1, -1, 1, 0, 1, 0], [0.3, 0, 0.4, 0, 0, 0.1]),
    "skew shoulder": ("elimination",
        [0.1, 0.4, 0.1, 0, 0, 0], [0.8, 0.4, 1, -1, 1, 0], [0.3, 0.1, 0, 0.4, 0, 0.1]),
    "parallel first": ("three parallel axes",
        [0.4, 0.3, 0.1, 0, 0.05, 0], [0, 0, 1, 1, 1, 0], [0.3, 0, 0, 0.2, 0.1, 0.1]),
    "two pairs": ("elimination",
        [0.3, 0.1, 0.3, 0.1, 0.1, 0], [0, 1, 0, 1, 1, 0], [0.3, 0, 0, 0.1, 0.1, 0.1]),
    "slider second": ("SCARA", [0.4, 0, 0.3, 0], [0] * 4, [0.3, 0, 0, 0.1], "RPRR"),
    "slider last": ("SCARA", [0.4, 0.3, 0, 0], [0, 2, 0, 0], [0.3, 0, 0, 0.1], "RRRP"),
    "three links": ("planar", [0.4, 0.3, 0.2], [0] * 3, [0] * 3, "RRR"),
}  # fmt: skip


@pytest.mark.parametrize("name", GEOMETRIES)
def test_special_geometries(name):
    method, *table = GEOMETRIES[name]
    arm = dh(*table)
    assert rk.ik_method(arm).name == method
    assert_complete(arm, 100)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("ur5e", "three parallel axes"),
        ("puma560", "spherical wrist"),
        ("scara", "SCARA"),
        ("planar2", "planar"),
    ],
)
def test_built_in_arms_have_closed_forms(name, method):
    assert str(rk.ik_method(rk.load(name))) == f"closed form ({method})"
    assert_complete(rk.load(name))


@pytest.mark.parametrize(
    "name", ["ur5e", "puma560", "abb_irb2400", "fanuc_lrmate200id", "mycobot280"]
)
def test_sets_agree_with_eaik(name):
    HPRobot = pytest.importorskip("eaik.IK_HP").HPRobot
    arm = shared_arm(name)
    frames = rk.forward_kinematics(arm, np.zeros(6))
    origins = [rk.forward_kinematics(arm, np.zeros(6), j.child)[:3, 3] for j in arm.joints]
    steps = np.diff([np.zeros(3), *origins, frames[:3, 3]], axis=0)
    judge = HPRobot(rk.jacobian(arm, np.zeros(6))[3:].T, steps)
    for q in random_states(arm, 300):
        target = rk.forward_kinematics(arm, q)
        if on_a_continuum(arm, q, target):
            continue
        turned = target.copy()
        turned[:3, :3] = target[:3, :3] @ frames[:3, :3].T
        theirs = judge.IK(turned).Q
        theirs = theirs[np.abs(rk.forward_kinematics(arm, theirs) - target).max((1, 2)) < 1e-6]
        ours = rk.solve_ik_all(arm, target, within_limits=False)
        assert len(ours) == len(theirs)
        assert gaps(ours[:, None], theirs).min(axis=0).max() < 1e-3


def test_sixteen_solutions():
    arm = shared_arm("fanuc_crx10ia_l")
    assert assert_complete(arm, 300, False).max() <= 16
    target = rk.forward_kinematics(arm, [0.49, 0.64, 4.36, -2.84, -0.0, 1.62])
    rows = rk.solve_ik_all(arm, target, False)
    assert_sound(arm, rows, target)
    assert len(rows) == 16


@pytest.mark.parametrize("seed", [1, 2])
def test_a_double_root_is_found_after_rounding_has_split_it(seed):
    arm = random_arm(seed, 6, 0)
    ends = random_states(arm, many(400, 8)).reshape(2, -1, 6)

    def side(q):
        return np.linalg.det(rk.jacobian(arm, q))[:, None] > 0

    low, high = ends[:, (side(ends[0]) != side(ends[1]))[:, 0]]
    for _ in range(50):  # Bisect to where the Jacobian is singular.
        middle = (low + high) / 2
        same = side(middle) == side(low)
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    found = rk.solve_ik_all(arm, rk.forward_kinematics(arm, low).round(7), seed=low)
    assert max(gaps(rows, q).min() for rows, q in zip(found, low)) < 0.05


def test_planar_elbow_up_and_down():
    arm = dh([1, 1], [0, 0], [0, 0], "RR")
    rows = rk.solve_ik_all(arm, [1, 1, 0], position_only=True)
    np.testing.assert_allclose(rows, [[0, PI / 2], [PI / 2, -PI / 2]], atol=1e-12)
    assert rk.solve_ik_all(arm, [1, 1, 0.1], position_only=True).shape == (0, 2)
    assert len(rk.solve_ik_all(arm, rk.forward_kinematics(arm, rows[1]))) == 1
    stretched = rk.ik_branches(arm, [2, 0, 0], position_only=True, seed=[1, 1])
    np.testing.assert_allclose(stretched.q, [[0, 0]], atol=1e-5)
    assert stretched.singular.all()
    folded = rk.ik_branches(arm, [0, 0, 0], position_only=True, seed=[0.7, 3])
    np.testing.assert_allclose(folded.q, [[0.7, PI]], atol=1e-5)


@pytest.mark.parametrize(
    "arm", [rk.load("puma560"), random_arm(0, 3, 0), random_arm(1, 2)], ids=str
)
def test_position_only(arm):
    for q in random_states(arm, many(30, 5)):
        point = rk.forward_kinematics(arm, q)[:3, 3]
        rows = rk.solve_ik_all(arm, point, position_only=True, seed=q)
        assert np.abs(rk.forward_kinematics(arm, rows)[:, :3, 3] - point).max() < 1e-5
        np.testing.assert_allclose(rows[0], q, atol=1e-5)


@pytest.mark.parametrize("decimals", [16, 7, 6])
def test_a_straight_wrist_gives_the_member_nearest_the_seed(decimals):
    arm = rk.load("puma560")
    q = np.array([0.3, -0.4, 0.5, 0.6, 0.0, 0.2])
    target = rk.forward_kinematics(arm, q).round(decimals)
    found = rk.ik_branches(arm, target, False, seed=q + [0, 0, 0, 0.5, 0, -0.3])
    assert_sound(arm, found.q, target, apart=0.1)
    assert found.singular.tolist() == [True] + [False] * 6
    np.testing.assert_allclose(found.q[0], q + [0, 0, 0, 0.4, 0, -0.4], atol=0.01)


def test_a_continuum_is_met_within_limits():
    arm = rk.load("puma560")
    arm = arm.with_limits(lower={arm.joint_names[3]: 1.0})
    target = rk.forward_kinematics(arm, [0.3, -0.4, 0.5, 1.2, 0.0, 0.2])
    np.testing.assert_allclose(
        rk.solve_ik_all(arm, target)[0], [0.3, -0.4, 0.5, 1, 0, 0.4], atol=0.02
    )


@each_shared(lambda entry: entry["name"] not in ("panda", "fr3", "iiwa14", "gen3_7dof", "baxter"))
@sweep
def test_round_angles_and_limits(name):
    """Such states are singular or degenerate far more often than random ones."""
    arm = shared_arm(name)
    states = np.random.default_rng(0).integers(-2, 3, (many(40, 2), arm.dof)) * PI / 2
    for q in np.clip(states, arm.lower, arm.upper):
        target = rk.forward_kinematics(arm, q)
        found, least = rk.ik_branches(arm, target), rk.singular_values(arm, q)[-1]
        assert_sound(arm, found.q, target)
        assert least < 1e-4 or gaps(found.q, q).min() < 1e-4
        assert least > 1e-8 or found.singular.any()
        assert np.abs(rk.solve_ik_all(arm, target, seed=q)[0] - q).max() < 1e-3
        assert len(rk.solve_ik_all(arm, target.round(6)))


def test_rows_are_nearest_first_with_the_nearest_turns():
    arm = rk.load("ur5e")
    for q, seed in zip(random_states(arm, 50), random_states(arm, 50, 1)):
        target = rk.forward_kinematics(arm, q)
        rows, every = (rk.solve_ik_all(arm, target, seed=seed, turns=t) for t in (False, True))
        assert (np.diff(np.linalg.norm(rows - seed, axis=1)) >= 0).all()
        np.testing.assert_allclose(rows[0], every[0], atol=1e-12)
        assert len(np.unique(every.round(6), axis=0)) == len(every) == 32 * len(rows)
        assert np.abs(every - q).max(axis=1).min() < 1e-6
        assert ((arm.lower <= every) & (every <= arm.upper)).all()


def test_spare_joint():
    arm = rk.load("panda")
    assert rk.ik_method(arm).spare_joints == arm.joint_names[6:]
    states = random_states(arm, many(200, 10))
    targets = rk.forward_kinematics(arm, states)
    assert rk.ik_branches(arm, targets).counts.all()
    for q, target, rows in zip(states[:20], targets, rk.solve_ik_all(arm, targets, seed=states)):
        np.testing.assert_allclose(rows[0], q, atol=1e-6)
        assert_sound(arm, rows, target)
    q, target = states[0], targets[0]
    assert set(rk.solve_ik_all(arm, target, spare=[q[6], q[6] + 0.01])[:, 6]) == {q[6], q[6] + 0.01}
    rows = rk.solve_ik_all(arm, target, spare={arm.joint_names[0]: q[0]})
    assert (rows[:, 0] == q[0]).all() and gaps(rows, q).min() < 1e-6


def test_other_frames():
    arm = rk.load("ur5e").with_frame("camera", xyz=(0.1, 0, 0.05), rpy=(0.3, 0.2, 0))
    q = random_states(arm, 1)[0]
    for frame, used in (("camera", 6), (arm.joints[3].child, 4)):
        target = rk.forward_kinematics(arm, q, frame)
        rows = rk.solve_ik_all(arm, target, frame=frame, seed=[0.5] * 6)
        assert_sound(arm, rows, target, frame)
        assert gaps(rows[:, :used], q[:used]).min() < 1e-6 and (rows[:, used:] == 0.5).all()


@pytest.mark.parametrize("arm", [rk.load("ur5e"), rk.load("panda"), random_arm(0, 6, 0)], ids=str)
def test_a_batch_is_its_single_calls(arm):
    targets = rk.forward_kinematics(arm, random_states(arm, many(2500)))
    targets[7, :3, 3] = 50
    targets[8] = rk.forward_kinematics(arm, np.zeros(arm.dof))
    batch = rk.solve_ik_all(arm, targets)
    assert batch[7].shape == (0, arm.dof)
    for i in [*range(10), -1]:
        np.testing.assert_array_equal(batch[i], rk.solve_ik_all(arm, targets[i].tolist()))
    assert rk.ik_branches(arm, targets[:6].reshape(2, 3, 4, 4)).counts.shape == (2, 3)
    assert rk.solve_ik_all(arm, targets[:0]) == []


@pytest.mark.parametrize("name", ["ur5e", "panda"])
@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        (np.eye(3), {}, "4x4"),
        ("pose", {}, "must be numbers"),
        (np.diag([1, 1, np.nan, 1]), {}, r"T_base_tip\[2, 2\] is nan"),
        ([np.eye(4), np.diag([1, 1, np.inf, 1])], {}, r"T_base_tip\[1, 2, 2\]"),
        (np.diag([1, 1, -1, 1]), {}, "3x3"),
        (rk.transform((1, 2, 3)).T, {}, "transposed"),
        (np.eye(4), {"seed": [0, 0]}, "seed has shape"),
        (np.eye(4), {"frame": "nose"}, "unknown frame"),
        (np.eye(4), {"frame": ["nose"]}, "unknown frame"),
        (np.eye(4), {"spare": {"nose": 0}}, "unknown joint"),
        (np.eye(4), {"spare": 100}, "spare"),
        (np.eye(4), {"spare": []}, "spare"),
    ],
)
def test_bad_input(name, target, options, words):
    with pytest.raises(rk.KinematicsError, match=words):
        rk.solve_ik_all(rk.load(name), target, **options)


def test_more_bad_input():
    arm = rk.load("ur5e")
    with pytest.raises(rk.KinematicsError, match=r"seed\[0\] is nan"):
        rk.solve_ik_all(arm, np.eye(4), seed=[np.nan] * 6)
    with pytest.raises(rk.KinematicsError, match="no joint moves"):
        rk.solve_ik_all(arm, np.eye(4), frame=arm.base)
    with pytest.raises(rk.KinematicsError, match="variants"):
        rk.solve_ik_all(arm.with_limits(lower=-1e6, upper=1e6), np.eye(4), turns=True)


def test_the_cache_lets_an_arm_go():
    arm = random_arm(0, 2)
    rk.solve_ik_all(arm, np.eye(4))
    alive = weakref.ref(arm)
    del arm
    gc.collect()
    assert alive() is None


def test_eigenvalues_agree_with_lapack():
    H = np.random.default_rng(0).normal(size=(12, 12))
    real, imaginary = np.empty((2, 12))
    assert eigenvalues.eigenvalues(H.ravel().copy(), 12, real, imaginary)
    expected = np.sort_complex(np.linalg.eigvals(H))
    np.testing.assert_allclose(np.sort_complex(real + 1j * imaginary), expected, atol=1e-10)


def test_without_numba():
    script = """
import numpy as np, robot_kinematics as rk
general = rk.from_dh(a=[.1, .4, .1, .2, .1, 0], alpha=[1, .5, 1, 2, 1, 0], d=[.2] * 6,
                     theta=[0] * 6, convention="standard")
for arm in rk.load("puma560"), general:
    q = np.linspace(0.2, 0.9, 6)
    rows = rk.solve_ik_all(arm, rk.forward_kinematics(arm, q))
    assert np.abs(rows - q).max(axis=1).min() < 1e-6
"""
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
