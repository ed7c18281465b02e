"""The fits, on made-up measurements of arms whose true geometry is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.arms import each_shared, many, random_arm, random_states, shared_arm, sweep
from support.measurements import (
    T_TIP_CAMERA,
    T_TIP_MARKER,
    miscalibrated,
    noisy,
    pose_error,
    seen_by_camera,
)
from support.recordings import START

import robot_kinematics as rk

UR, HOME = rk.load("ur5e"), np.array(START["ur5e"])
POINT = np.array([0.02, -0.03, 0.15])
NOISE = np.array([1e-4, 3e-4])  # m and rad, along each axis
fk = rk.forward_kinematics


def origin(result, frame):
    return result.arm.description.parent_joint[frame].origin


def unseen_error(true, fitted):
    states = random_states(true, 200, seed=99)
    return pose_error(fk(true, states), fk(fitted, states))


def touches(arm, start, count=8, noise=1e-4, seed=0):
    tool = arm.with_frame("true", xyz=POINT, tip=True)
    states = rk.propose_calibration(tool, start, "tool", count)
    return states + np.random.default_rng(seed).normal(0, noise, states.shape)


@sweep
@each_shared()
def test_an_arm_millimetres_off_ends_at_the_noise_and_its_ik_is_complete(name):
    arm = shared_arm(name)
    true, states = miscalibrated(arm), random_states(arm, 60)
    poses = noisy(fk(true, states), *NOISE)
    assert unseen_error(true, arm)[0] > 0.001
    assert unseen_error(true, rk.calibrate(arm, states, poses[:, :3, 3]).arm)[0] < 3**0.5 * NOISE[0]
    result = rk.calibrate(arm, states, poses)
    assert (unseen_error(true, result.arm) < NOISE).all()
    assert_allclose(result.held_out_error, 3**0.5 * NOISE, rtol=0.25)
    assert not len(result.outliers)

    states = random_states(arm, many(200), seed=5)
    targets = fk(result.arm, states)
    assert rk.solve_ik(result.arm, targets).success.all()
    for state, rows in zip(states, rk.solve_ik_all(result.arm, targets, seed=states)):
        assert np.abs(rows - state).max(axis=1).min() < 1e-3


def test_a_calibration_keeps_the_spare_joint():
    arm = shared_arm("iiwa14")
    for seed in range(3):
        off = miscalibrated(arm, seed, 0.001, 0.001)
        assert rk.ik_method(off).spare_joints == rk.ik_method(arm).spare_joints


@pytest.mark.parametrize("dof", [1, 3, 9])
def test_exact_data_give_the_exact_arm(dof):
    arm = random_arm(dof, dof, prismatic=0.4)
    true, states = miscalibrated(arm, offset=0.05), random_states(arm, 40)
    assert (unseen_error(true, rk.calibrate(arm, states, fk(true, states)).arm) < 1e-7).all()


def test_what_the_data_cannot_determine_stays():
    states = random_states(UR, 60)
    right = rk.calibrate(UR, states, fk(UR, states)[:, :3, 3]).arm
    assert (unseen_error(UR, right) < 1e-9).all()
    # The tip lies on the last axis, so its points cannot show that joint's offset.
    offsets = np.array([0.01, -0.02, 0.015, 0.01, -0.01, 0.05])
    result = rk.calibrate(UR, states, fk(UR, states + offsets)[:, :3, 3], fit="offsets")
    found = [entry["offset"] for entry in result.parameters["report"]["joints"].values()]
    assert_allclose(found, [*offsets[:5], 0], atol=1e-6)
    assert_allclose(fk(result.arm, states), fk(UR, states + found), atol=1e-8)


def test_a_longer_tool_changes_the_tip_and_not_the_links():
    states = random_states(UR, 60)
    points = noisy(fk(UR, states) @ rk.transform((0, 0, 0.02)), *NOISE)[:, :3, 3]
    fitted = rk.calibrate(UR, states, points).arm
    assert pose_error(fk(UR, states, "wrist_3_link"), fk(fitted, states, "wrist_3_link"))[0] < 2e-4


@pytest.mark.parametrize("name", ["ur5e", "scara"])
@pytest.mark.parametrize("points", [True, False])
def test_a_tracker_anywhere_with_a_target_anywhere(name, points):
    arm = rk.load(name)
    states, tracker = random_states(arm, 160), rk.transform((3, -2, 1), (2.5, -1, 3))
    exact = tracker @ fk(miscalibrated(arm), states) @ T_TIP_MARKER
    seen = noisy(exact[:60], *NOISE)
    seen = seen[:, :3, 3] if points else seen
    with pytest.raises(rk.KinematicsError, match=r"off the model by .*--sensor"):
        rk.calibrate(arm, states[:60], seen)
    fitted = rk.calibrate(arm, states[:60], seen, sensor="tracker", marker="ball").arm
    predicted = np.linalg.inv(fk(fitted, states, "tracker")) @ fk(fitted, states, "ball")
    assert pose_error(exact[60:], predicted[60:])[0] < 3**0.5 * NOISE[0]
    first = arm.joints[0].name  # The tracker's pose explains all that the first origin could.
    assert (fitted.description.joints[first].origin == arm.description.joints[first].origin).all()


@pytest.mark.parametrize("size", [0.003, 0.3])
def test_outliers_are_found_and_left_out(size):
    true, states = miscalibrated(UR), random_states(UR, 50)
    points, wrong = noisy(fk(true, states), *NOISE)[:, :3, 3], np.arange(0, 50, 5)
    points[wrong] += size * np.random.default_rng(1).choice([-1, 1], (10, 3))
    result = rk.calibrate(UR, states, points)
    assert result.outliers.tolist() == wrong.tolist()
    assert unseen_error(true, result.arm)[0] < 3**0.5 * NOISE[0]


def test_the_uncertainty_and_the_held_out_error_are_the_true_ones():
    squares = []
    for seed in range(many(12, 4)):
        true, states = miscalibrated(UR, seed), random_states(UR, 25, seed)
        result = rk.calibrate(UR, states, noisy(fk(true, states), *NOISE, seed)[:, :3, 3])
        error = unseen_error(true, result.arm)[0]
        reported = result.uncertainty.position, result.held_out_error.position
        squares.append(np.square([error, np.hypot(error, 3**0.5 * NOISE[0]), *reported]))
    true, reported = np.sqrt(np.mean(squares, axis=0)).reshape(2, 2)
    assert_allclose(reported, true, rtol=0.25)


def test_a_repeated_pose_counts_once():
    states = random_states(UR, 20)
    points = noisy(fk(miscalibrated(UR), states), *NOISE)[:, :3, 3]
    points[3] += 0.01
    once, often = (rk.calibrate(UR, states.repeat(k, 0), points.repeat(k, 0)) for k in (1, 10))
    assert_allclose(
        [often.held_out_error, often.uncertainty], [once.held_out_error, once.uncertainty]
    )
    assert often.outliers.tolist() == list(range(30, 40)) and len(often.residuals) == 200


def changed(states, column, values):
    states = states.copy()
    states[:, column] = values
    return states


SPREAD = np.random.default_rng(0).uniform(-2, 2, (60, 6))


@pytest.mark.parametrize(
    ("states", "lack"),
    [
        (SPREAD[:3].repeat(20, 0), "at least 4 different poses, and has 3"),
        (SPREAD[:9], "at least 11 different poses, and has 9"),
        (changed(SPREAD, 3, 0.4), r"across the range of wrist_1_joint\."),
        (changed(SPREAD, 0, SPREAD[:, 0] / 100), r"across the range of shoulder_pan_joint\."),
        (changed(SPREAD, 2, -SPREAD[:, 1]), "shoulder_lift_joint, elbow_joint move independently"),
        (changed(SPREAD, 4, np.sign(SPREAD[:, 4])), "more different positions of wrist_2_joint"),
    ],
)
def test_poses_that_cannot_determine_the_geometry_are_refused(states, lack):
    with pytest.raises(rk.KinematicsError, match=lack):
        rk.calibrate(UR, states, fk(miscalibrated(UR), states)[:, :3, 3])


def test_mistaken_data_are_refused():
    states = random_states(UR, 40)
    points = fk(UR, states)[:, :3, 3]
    for q, seen, message in (
        (states, 1000 * points, "give metres"),
        (np.degrees(states), points, "radians"),
        (states, np.roll(points, 1, 0), "each row's joints belong"),
        (states, points + (0.15, 0, 0), "no calibration is this large: shoulder_pan_joint"),
        (states, points[1:], "a point or a pose for each state"),
        (states, changed(points, 1, np.nan), "finite"),
        (states, 2 * fk(UR, states), "last row"),
        (states[0], points[0], "a pose each"),
        (np.zeros((10_001, 6)), points, "1 to 10000 rows"),
    ):
        with pytest.raises(rk.KinematicsError, match=message):
            rk.calibrate(UR, q, seen)


def test_tool_point():
    states = touches(UR, HOME)
    states[2, 1] += 0.01  # This one missed the spot.
    result = rk.calibrate_tool(UR, states)
    assert result.arm.tip == "tcp" and result.outliers.tolist() == [2]
    error = pose_error(rk.transform(POINT), origin(result, "tcp"))
    assert error[0] < 3 * result.uncertainty.position < 5e-4 and error[1] < 1e-9
    again = rk.calibrate_tool(result.arm, touches(UR, HOME, noise=0))
    assert again.arm.frame_names == result.arm.frame_names
    assert_allclose(origin(again, "tcp")[:3, 3], POINT, atol=2e-5)


def test_touches_that_cannot_determine_the_tool_point_are_refused():
    spun = HOME + np.outer(np.linspace(-1, 1, 6), [0, 0, 0, 0, 0, 1])
    with pytest.raises(
        rk.KinematicsError, match=r"only about the z axis of tool0\. It lacks tilts"
    ):
        rk.calibrate_tool(UR, spun)
    with pytest.raises(rk.KinematicsError, match="hardly turned"):
        rk.calibrate_tool(UR, HOME + SPREAD[:8] / 100)
    with pytest.raises(rk.KinematicsError, match="touch the same spot"):
        rk.calibrate_tool(UR, SPREAD[:8])
    with pytest.raises(rk.KinematicsError, match="a link of the arm itself"):
        rk.calibrate_tool(UR, touches(UR, HOME), "wrist_3_link")


def test_a_scara_keeps_the_height_that_it_cannot_measure():
    arm, start = rk.load("scara"), [0.3, 1.2, 0.1, 0.0]
    states = touches(arm, start)
    with pytest.raises(rk.KinematicsError, match=r"only about the z axis .* Measure that by hand"):
        rk.calibrate_tool(arm, states)
    result = rk.calibrate_tool(arm.with_frame("tcp", xyz=(0, 0, 0.149)), states)
    assert_allclose(origin(result, "tcp")[:3, 3], [*POINT[:2], 0.149], atol=3e-4)
    assert_allclose(np.abs(result.parameters["report"]["frames"]["tcp"]["kept_along"]), [[0, 0, 1]])
    placed = arm.with_frame("camera", xyz=(0, 0, T_TIP_CAMERA[2, 3]))
    states = rk.propose_calibration(arm, start, "camera-wrist", distance=0.4)
    seen = noisy(seen_by_camera(arm, states, "wrist", start)[0], *NOISE)
    found = origin(rk.calibrate_camera(placed, states, seen), "camera")
    assert (pose_error(T_TIP_CAMERA, found) < 1e-3).all()


@pytest.mark.parametrize("mount", ["wrist", "beside"])
def test_camera(mount):
    states = rk.propose_calibration(UR, HOME, f"camera-{mount}")
    exact, true = seen_by_camera(UR, states, mount, HOME)
    squares = []
    for seed in range(10):
        seen = noisy(exact, 1e-3, 3e-3, seed)
        seen[:4] = seen[:4] @ rk.transform(rpy=(0, 0, np.pi))  # A chessboard, seen upside down.
        result = rk.calibrate_camera(UR, states, seen, mount)
        assert result.outliers.tolist() == [0, 1, 2, 3] and result.arm.tip == UR.tip
        squares.append(np.square([pose_error(true, origin(result, "camera")), result.uncertainty]))
    error, reported = np.sqrt(np.mean(squares, axis=0))
    assert (error < 1.5 * reported).all() and (error < (2e-3, 4e-3)).all()
    from_points = rk.calibrate_camera(UR, states, exact[:, :3, 3], mount)
    assert (pose_error(true, origin(from_points, "camera")) < 1e-7).all()
    with pytest.raises(rk.KinematicsError, match="far better"):
        rk.calibrate_camera(UR, states, np.linalg.inv(seen), mount)


def test_a_camera_that_the_model_has_is_moved_on_its_own_link():
    arm = UR.with_frame("lens", "wrist_2_link")
    true, states = (
        UR.with_frame("lens", "wrist_2_link", offset=T_TIP_CAMERA),
        HOME + SPREAD[:12] / 3,
    )
    seen = np.linalg.inv(fk(true, states, "lens")) @ rk.transform((0.5, 0.1, 0))
    result = rk.calibrate_camera(arm, states, seen, name="lens")
    assert_allclose(fk(result.arm, states, "lens"), fk(true, states, "lens"), atol=1e-8)
    with pytest.raises(rk.KinematicsError, match="the model has 'lens' on the arm"):
        rk.calibrate_camera(arm, states, seen, "beside", name="lens")


def test_a_wrist_camera_calibrates_its_own_arm():
    true, states = miscalibrated(UR), rk.propose_calibration(UR, HOME, ("camera-wrist", "geometry"))
    seen = noisy(seen_by_camera(true, states, "wrist", HOME)[0], *NOISE)
    result = rk.calibrate_camera(UR, states, seen, fit="geometry")
    assert result.error_before.position > 5 * result.held_out_error.position
    assert_allclose(result.held_out_error, 3**0.5 * NOISE, rtol=0.25)


def test_a_camera_that_turned_about_one_axis_is_refused():
    states = HOME + SPREAD[:15] / 3 * [0, 1, 1, 1, 0, 0]
    seen = noisy(seen_by_camera(UR, states, "beside", HOME)[0], *NOISE)
    with pytest.raises(rk.KinematicsError, match="only about the y axis of base_link"):
        rk.calibrate_camera(UR, states, seen, "beside")


@pytest.mark.parametrize("about", ["marker", "camera"])
def test_hand_eye_beats_opencv(about):
    cv2 = pytest.importorskip("cv2")
    states, errors = rk.propose_calibration(UR, HOME, "camera-wrist"), []
    for seed in range(many(20)):
        exact = seen_by_camera(UR, states, "wrist", HOME)[0]
        noise = noisy(np.tile(np.eye(4), (len(states), 1, 1)), 5e-4, 5e-3, seed)
        seen = exact @ noise if about == "marker" else noise @ exact
        parts = [
            list(p.copy()) for T in (fk(UR, states), seen) for p in (T[:, :3, :3], T[:, :3, 3:])
        ]
        found = [cv2.calibrateHandEye(*parts, method=method) for method in range(5)]
        poses = [origin(rk.calibrate_camera(UR, states, seen), "camera")]
        poses += [np.block([[R, t], [0, 0, 0, 1]]) for R, t in found]
        errors.append([pose_error(T_TIP_CAMERA, T) for T in poses])
    ours, *theirs = np.mean(errors, axis=0)
    assert (ours < np.min(theirs, axis=0)).all()


@pytest.mark.parametrize("fit", ["geometry", "offsets", "tool", "camera-wrist", "camera-beside"])
def test_proposed_poses_and_the_moves_between_them_are_clear(fit):
    pytest.importorskip("coal")
    cell = rk.load_collision_model(None, UR, obstacles={"floor": 0.0})
    states = rk.propose_calibration(UR, HOME, fit, 15, collisions=cell)
    assert states.shape == (15, 6) and np.abs(states - HOME).max() <= 1.5
    assert not cell.in_collision(np.linspace([HOME, *states[:-1]], states, 100)).any()
    T, at_start = fk(UR, states), fk(UR, HOME)
    if fit == "tool":
        assert np.abs(T - at_start)[:, :3, 3].max() < 2e-5
    if fit == "camera-wrist":
        x, y, z, _ = (np.linalg.inv(T) @ at_start @ (0, 0, 0.4, 1)).T
        assert np.degrees(np.arctan2(np.hypot(x, y), z)).max() < 10


def test_a_proposal_that_would_not_serve_is_refused():
    with pytest.raises(rk.KinematicsError, match=r"at least 11 different poses.* Raise count"):
        rk.propose_calibration(UR, HOME, count=6)
    with pytest.raises(rk.KinematicsError, match="cannot turn 'tool0' in place"):
        rk.propose_calibration(rk.load("planar2"), [0.3, 1.0], "tool")
