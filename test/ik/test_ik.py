import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.spatial.transform import Rotation
from support.arms import each_shared, many, random_arm, random_states, shared_arm, sweep

import robot_kinematics as rk
from robot_kinematics import IKStatus

UR, PANDA = rk.load("ur5e"), rk.load("panda")
Q = np.array([0.3, -1.3, 1.6, -1.9, -1.5, 0.5])
HOME = rk.forward_kinematics(UR, Q)


def offsets(arm, q, targets, frame=None):
    """Position and rotation vector of the frame in each target, by scipy."""
    T = np.linalg.inv(targets) @ rk.forward_kinematics(arm, q, frame)
    return T[..., :3, 3], Rotation.from_matrix(T[..., :3, :3]).as_rotvec()


def assert_honest(arm, result, targets):
    """Within limits, with true errors, and solved only if they are below 1e-5."""
    distance, angle = (np.linalg.norm(x, axis=-1) for x in offsets(arm, result.q, targets))
    assert (result.q >= arm.lower).all() and (result.q <= arm.upper).all()
    assert_allclose(result.position_error, distance, atol=1e-9)
    assert_allclose(result.orientation_error, angle, atol=1e-9)
    assert (np.maximum(distance, angle)[result.success] < 1e-5).all()


@each_shared()
@sweep
def test_solves_targets_anywhere_at_limits_and_at_right_angles(name):
    arm = shared_arm(name)
    states = random_states(arm, many(500))
    dice = np.random.default_rng(1).random(states.shape)
    pushed = np.where(dice < 0.2, states - 20, np.where(dice > 0.8, states + 20, states))
    square = np.where(dice < 0.6, np.round(states / (np.pi / 2)) * np.pi / 2, states)
    states = np.concatenate([states, pushed, square]).clip(arm.lower, arm.upper)
    targets = rk.forward_kinematics(arm, states)
    for seeds in (None, random_states(arm, len(states), seed=2)):
        result = rk.solve_ik(arm, targets, seeds)
        assert result.success.all()
        assert_honest(arm, result, targets)


@pytest.mark.parametrize("dof", [1, 2, 3, 5, 6, 7, 12, 30])
@sweep
def test_random_chains_with_sliders(dof):
    arm = random_arm(dof, dof)
    targets = rk.forward_kinematics(arm, random_states(arm, many(100)))
    for seed in (None, np.zeros(dof)):
        result = rk.solve_ik(arm, targets, seed)
        assert result.success.all()
        assert_honest(arm, result, targets)


def test_the_answer_is_the_same_alone_in_a_batch_and_from_threads():
    targets = rk.forward_kinematics(PANDA, random_states(PANDA, 2 * many(300)))
    for seed in (None, random_states(PANDA, 1, 1)[0]):
        batch = rk.solve_ik(PANDA, targets.reshape(2, -1, 4, 4), seed)
        with ThreadPoolExecutor(3) as pool:
            alone = pool.map(lambda T, seed=seed: rk.solve_ik(PANDA, T.tolist(), seed).q, targets)
        assert_array_equal(batch.q.reshape(-1, 7), list(alone))
    one = pickle.loads(pickle.dumps(batch[1, 1]))
    assert one.success is True and one.status is IKStatus.SOLVED and one.q.shape == (7,)
    assert rk.solve_ik(UR, HOME, [Q, Q + 0.1]).q.shape == (2, 6)
    assert rk.solve_ik(UR, np.empty((0, 4, 4))).q.shape == (0, 6)


@each_shared()
@pytest.mark.parametrize("spread", [0.05, 0.6])
@sweep
def test_the_answer_is_no_further_than_the_state_that_made_the_target(name, spread):
    arm = shared_arm(name)
    states = random_states(arm, many(300))
    units = np.array([arm.length if j.kind == "prismatic" else 1 for j in arm.joints])
    seeds = states + np.random.default_rng(1).uniform(-spread, spread, states.shape) * units
    q = rk.solve_ik(arm, rk.forward_kinematics(arm, states), seeds).q
    ours, known = (np.linalg.norm((x - seeds) / units, axis=1) for x in (q, states))
    assert (ours <= known + 1e-3).all()


@each_shared(lambda entry: shared_arm(entry["name"]).dof <= 6)
@sweep
def test_the_answer_is_the_nearest_of_all_solutions(name):
    arm = shared_arm(name)
    states, others, steps = (random_states(arm, many(200), seed) for seed in range(3))
    targets = rk.forward_kinematics(arm, states)
    isolated = rk.singular_values(arm, states, dimensionless=True)[:, -1] > 1e-5  # no continuum
    for seeds in (others, states + steps / 20):
        nearest = np.array([rows[0] for rows in rk.solve_ik_all(arm, targets, seed=seeds)])
        batch = rk.solve_ik(arm, targets, seeds).q
        assert_array_equal(batch[:20], [rk.solve_ik(arm, *x).q for x in zip(targets[:20], seeds)])
        ours, known = (np.linalg.norm(q - seeds, axis=1) for q in (batch, nearest))
        assert (ours <= known + 1e-5)[isolated].all()


@pytest.mark.parametrize("seed", [1, 2])
def test_the_nearest_solution_may_be_on_a_limit(seed):
    arm = random_arm(seed, 6, prismatic=0)  # One turn a joint, so each limit is also the other.
    states = random_states(arm, many(400))
    states[:, ::2] = np.copysign(np.pi, states[:, ::2])
    seeds = states * np.random.default_rng(0).uniform(0.6, 1, states.shape)
    q = rk.solve_ik(arm, rk.forward_kinematics(arm, states), seeds).q
    ours, known = (np.linalg.norm(x - seeds, axis=1) for x in (q, states))
    assert (ours <= known + 1e-5).all()


def test_whole_turns_of_a_distant_seed_carry_over_to_a_redundant_arms_answer():
    arm = PANDA.with_limits(lower=-np.inf, upper=np.inf)
    targets = rk.forward_kinematics(arm, random_states(PANDA, many(100)))
    turns = 2 * np.pi * np.array([1e6, 0, -40, 0, 3, 0, 1e4])
    plain, wound = (rk.solve_ik(arm, targets, 0.3 + seed) for seed in (0 * turns, turns))
    assert wound.success.all()
    distances = [np.linalg.norm(q - 0.3, axis=1) for q in (plain.q, wound.q - turns)]
    assert_allclose(*distances, atol=1e-4)


@pytest.mark.parametrize("joint", [2, 4], ids=["elbow", "wrist"])
def test_beside_a_singularity_only_a_nearer_answer_may_leave_the_seeds_branch(joint):
    random = np.random.default_rng(0)
    states = random_states(UR, many(1000)) / 2
    states[:, joint] = random.uniform(-0.05, 0.05, len(states))
    seeds = states + random.uniform(-0.1, 0.1, states.shape)
    q = rk.solve_ik(UR, rk.forward_kinematics(UR, states), seeds).q
    ours, known = (np.linalg.norm(x - seeds, axis=1) for x in (q, states))
    assert ((ours <= known + 1e-5) | (q[:, joint] * seeds[:, joint] > 0)).all()


def test_a_redundant_arm_ends_at_a_minimum_that_scipy_confirms():
    for state, seed in zip(random_states(PANDA, 5), random_states(PANDA, 5, 1)):
        target = rk.forward_kinematics(PANDA, state)
        q = rk.solve_ik(PANDA, target, seed).q
        held = {"type": "eq", "fun": lambda x, T=target: np.concatenate(offsets(PANDA, x, T))}
        bounds = list(zip(PANDA.lower, PANDA.upper))
        best = minimize(
            lambda x, s=seed: np.linalg.norm(x - s), q, bounds=bounds, constraints=held, tol=1e-9
        )
        assert np.linalg.norm(q - seed) < best.fun + 1e-4


def test_a_planar_arm_with_four_joints_has_one_to_spare():
    arm = rk.from_dh([0.3] * 4, 0, 0, convention="standard")
    state, seed = np.array([0.2, 0.9, 0.8, 0.7]), np.array([1.0, 0.1, 1.5, -0.3])
    target = rk.forward_kinematics(arm, state)
    q = rk.solve_ik(arm, target, seed).q
    self_motion = np.linalg.svd(rk.jacobian(arm, q))[2][-1]
    assert abs(self_motion @ (q - seed)) < 2e-3
    path = rk.solve_path(arm, rk.transform((0.05, 0, 0)) @ target, start=state)
    assert path.success and not path.warnings


def test_a_seed_that_solves_is_kept_even_at_a_singularity_or_many_turns_out():
    for q in (np.zeros(6), [0.3, -1, 1, 2, 0, -4]):
        assert_array_equal(rk.solve_ik(UR, rk.forward_kinematics(UR, q), q).q, q)
    free = UR.with_limits(lower=-np.inf, upper=np.inf)
    turns = 2 * np.pi * np.array([5, 0, 0, -3, 0, 40])
    assert_allclose(rk.solve_ik(free, HOME, Q + turns + 0.3).q, Q + turns, atol=1e-7)


def test_a_failure_names_its_cause_and_gives_the_closest_state():
    planar = rk.load("planar2")
    for radius in (1.001, 1.5, 100):
        far = rk.solve_ik(planar, [0, radius * planar.length, 0], position_only=True)
        assert far.status is IKStatus.OUT_OF_REACH and not far
        assert far.position_error == pytest.approx((radius - 1) * planar.length, abs=1e-5)
    for seed in (None, Q):
        inside = rk.solve_ik(UR, rk.transform((0, 0, 0.5)), seed)  # the wrist's offset bars this
        assert inside.status is IKStatus.OUT_OF_REACH
        assert_honest(UR, inside, rk.transform((0, 0, 0.5)))
        tight = UR.with_limits(lower=Q - 0.3, upper=Q + 0.3)
        beyond = rk.forward_kinematics(UR, Q + [0, 0, 0, 0, 0, 0.4])
        barred = rk.solve_ik(tight, beyond, seed)
        assert barred.status is IKStatus.JOINT_LIMITS and barred.orientation_error < 0.1
        assert_honest(tight, barred, beyond)
    assert rk.solve_ik(UR, beyond, Q, max_joint_change=0.41).success
    short = rk.solve_ik(UR, beyond, Q, max_joint_change=0.39)
    assert short.status is IKStatus.TOO_FAR and np.abs(short.q - Q).max() <= 0.39 + 1e-12
    assert rk.solve_ik(tight, beyond, timeout=1e-9).status is IKStatus.TIMEOUT
    for targets in (beyond, [beyond] * 2):
        late = rk.solve_ik(tight, targets, tight.lower, timeout=1e-9)
        assert np.all(late.status == IKStatus.TIMEOUT)


def test_a_local_minimum_at_the_edge_of_the_workspace_is_not_taken_for_out_of_reach():
    arm = shared_arm(
        "gen3_7dof"
    )  # Its links are offset sideways, so its reach varies with joint 3.
    states = random_states(arm, many(3000))
    states[:, 3] = np.linspace(-0.02, 0.02, len(states))
    targets = rk.forward_kinematics(arm, states)
    assert rk.solve_ik(arm, targets, random_states(arm, len(states), 1)).success.all()


def test_a_limit_cannot_force_more_than_the_largest_change():
    arm = UR.with_limits(upper={"wrist_3_joint": Q[5]})
    assert (
        rk.solve_ik(arm, HOME, Q + [0, 0, 0, 0, 0, 0.2], max_joint_change=0.1).status.name
        == "TOO_FAR"
    )


@pytest.mark.parametrize("name", ["ur5e", "panda", "scara"])
def test_random_poses_are_never_claimed_wrongly(name):
    arm, random = rk.load(name), np.random.default_rng(0)
    points, angles = random.uniform(-1, 1, (2, many(200), 3))
    targets = np.array([rk.transform(p * 0.7 * arm.length, 3 * a) for p, a in zip(points, angles)])
    result = rk.solve_ik(arm, targets)
    assert not result.success.all()
    assert_honest(arm, result, targets)
    assert_array_equal(rk.solve_ik(arm, targets, np.zeros(arm.dof)).status, result.status)


@pytest.mark.parametrize("dof", [5, 6, 7])
def test_partial_targets(dof):
    arm, random = random_arm(3, dof, prismatic=0), np.random.default_rng(0)
    poses = rk.forward_kinematics(arm, random_states(arm, many(100)))
    for seed in (None, np.zeros(dof)):
        q = rk.solve_ik(arm, poses[:, :3, 3], seed, position_only=True).q
        assert_allclose(rk.forward_kinematics(arm, q)[:, :3, 3], poses[:, :3, 3], atol=1e-5)
        for k, axis in enumerate("xyz"):
            rolled = poses @ rk.transform(rpy=np.eye(3)[k] * 3)
            result = rk.solve_ik(arm, rolled, seed, free_roll=axis)
            assert result.success.all() and result.orientation_error.max() < 1e-5
            reached = rk.forward_kinematics(arm, result.q)
            assert_allclose(reached[..., [k, 3]], poses[..., [k, 3]], atol=1e-5)
        for room in ([0.02, 0, 0.01, 0.3, 0.2, 0], [0, np.inf, 0, 0.1, 1.0, 2.0]):
            moves = random.uniform(-0.9, 0.9, (len(poses), 6)) * np.minimum(room, 3)
            T_target_tip = rk.transform_from_rotation(
                rk.rotation_from_vector(moves[:, 3:]), moves[:, :3]
            )
            targets = poses @ np.linalg.inv(T_target_tip)
            result = rk.solve_ik(arm, targets, seed, tolerance=room)
            assert result.success.all()
            assert (
                np.abs(np.hstack(offsets(arm, result.q, targets))) <= np.maximum(room, 1e-5)
            ).all()


def test_locked_joints_and_other_frames():
    states = random_states(PANDA, many(50))
    targets, name = rk.forward_kinematics(PANDA, states), PANDA.joint_names[2]
    seeds = np.where(np.arange(7) == 2, states, 0)
    result = rk.solve_ik(PANDA, targets, seeds, locked=[name])
    assert result.success.all()
    assert_array_equal(result.q[:, 2], states[:, 2])
    fixed = rk.solve_ik(PANDA, targets[0], locked={name: states[0, 2]})
    assert fixed.success and fixed.q[2] == states[0, 2]
    elbow = rk.forward_kinematics(UR, Q, "forearm_link")
    assert_allclose(rk.solve_ik(UR, elbow, [2] * 6, frame="forearm_link").q[2:], [1.6, 2, 2, 2])
    arm = UR.with_frame("pen", xyz=(0, 0.1, 0.2), rpy=(1, 0, 0))
    target = rk.forward_kinematics(arm, Q, "pen")
    assert_allclose(rk.solve_ik(arm, target, Q + 0.4, frame="pen").q, Q, atol=1e-7)


@pytest.mark.parametrize("arm", [UR, PANDA], ids=["ur5e", "panda"])
def test_preferences_beat_the_state_that_made_the_target(arm):
    states = random_states(arm, many(40))
    targets = rk.forward_kinematics(arm, states)

    def room(q):
        return (np.minimum(q - arm.lower, arm.upper - q) / (arm.upper - arm.lower)).min(1)

    for prefer, measure in (
        ("manipulability", lambda q: rk.manipulability(arm, q)),
        ("limits", room),
    ):
        for seeds in (None, states):
            result = rk.solve_ik(arm, targets, seeds, prefer=prefer)
            assert result.success.all()
            assert_honest(arm, result, targets)
            assert (measure(result.q) >= 0.99 * measure(states)).all()
            assert measure(result.q).mean() > 1.05 * measure(states).mean()
        near = rk.solve_ik(arm, targets, states, prefer=prefer, max_joint_change=0.2)
        assert near.success.all() and np.abs(near.q - states).max() <= 0.2 + 1e-12


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"T_base_tip": np.eye(3)}, "position_only"),
        ({"T_base_tip": np.eye(4).ravel()}, "4x4"),
        ({"T_base_tip": np.vstack([HOME, HOME])}, "4x4"),
        ({"T_base_tip": np.empty((0, 4))}, "4x4"),
        ({"T_base_tip": "home"}, "numbers"),
        ({"T_base_tip": HOME.T}, "transposed"),
        ({"T_base_tip": HOME * np.nan, "seed": Q}, "nan"),
        ({"T_base_tip": [HOME, np.diag([1, 1, -1, 1])]}, r"\[1\] is not a rotation"),
        ({"seed": []}, "6 values"),
        ({"seed": Q[:5]}, "elbow_joint"),
        ({"seed": [*Q, *Q]}, "6 values"),
        ({"seed": Q * np.inf}, "seed"),
        ({"T_base_tip": [HOME] * 2, "seed": [Q] * 3}, "differ in size"),
        ({"frame": "hand"}, "tool0"),
        ({"frame": "base_link"}, "no joint moves"),
        ({"free_roll": True}, "x, y, z"),
        ({"tolerance": [1, 2, 3]}, "2 or 6"),
        ({"tolerance": [np.nan, 0]}, "0 or more"),
        ({"locked": ["elbow_joint"]}, "give a seed"),
        ({"locked": 3, "seed": Q}, "elbow_joint"),
        ({"locked": {"elbow_joint": 9}}, "limits"),
        ({"max_joint_change": 1}, "give a seed"),
        ({"max_joint_change": -1, "seed": Q}, "0 or more"),
        ({"prefer": "best"}, "manipulability"),
        ({"timeout": 0}, "above 0"),
        ({"collisions": True}, "load_collision_model"),
    ],
)
def test_bad_input(arguments, words):
    with pytest.raises(rk.KinematicsError, match=words):
        rk.solve_ik(UR, **{"T_base_tip": HOME, **arguments})


@pytest.mark.parametrize("excess", [1e-3, 0.05])
def test_a_target_just_past_a_limit_blames_the_limit(excess):
    arm = rk.load("scara")
    q = np.where([joint.kind == "prismatic" for joint in arm.joints], arm.upper + excess, 0.5)
    assert rk.solve_ik(arm, rk.forward_kinematics(arm, q)).status is IKStatus.JOINT_LIMITS
