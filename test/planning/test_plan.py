"""`rk.plan`, with each path sampled afterwards by coal or Pinocchio."""

import functools
import itertools
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from support.planning import (
    CHAINS,
    Referee,
    along,
    benchmark_model,
    every_millimetre,
    problems,
    ur5e_states,
    urdf_of,
)
from support.shapes import READY, built_in, part, robot, slider_model
from support.two_arms import two_ur5e

import robot_kinematics as rk
from robot_kinematics._kernels.jit.compiler import COMPILED
from robot_kinematics.planning import attempts, request

pytest.importorskip("coal")
pytestmark = pytest.mark.skipif(not COMPILED, reason="a search takes minutes without Numba")

Status = rk.PlanStatus
WALL = {"floor": -0.01, "boxes": {"wall": {"size": [0.6, 0.04, 0.55], "xyz": [0.65, 0, 0.275]}}}
DOWN = (np.pi, 0, 0)
LEFT, RIGHT = rk.transform((0.5, 0.35, 0.2), DOWN), rk.transform((0.5, -0.35, 0.2), DOWN)


@functools.cache
def beside_a_wall(name="ur5e"):
    """The arm, its cell, and a state on the wall's left."""
    cell = built_in(name, WALL)
    seed = READY if name == "ur5e" else [0, 0, 0, -2, 0, 2, 0.8]
    return (
        cell.arm,
        cell,
        rk.solve_ik(cell.arm, LEFT, seed, collisions=cell, collision_margin=0.03).q,
    )


def assert_clear(path, start, margin=0.0):
    assert path.success and path and path.status == Status.SOLVED, path
    assert np.array_equal(path.q[0], start)
    assert (path.arm.lower <= path.q).all() and (path.q <= path.arm.upper).all()
    assert not any(path.collisions.in_collision(q, margin) for q in along(path.q, 0.004))


@pytest.mark.parametrize("name", CHAINS)
def test_every_benchmark_problem_is_solved_on_the_meshes(name):
    model = benchmark_model(name)
    referee = Referee(urdf_of(name), model)
    for number, problem in enumerate(problems(name)):
        cell = model.with_obstacles(problem.obstacles)
        path = rk.plan(model.arm, problem.start, problem.goal, collisions=cell)
        assert path.success, (number, path)
        np.testing.assert_allclose(path.q[[0, -1]], [problem.start, problem.goal], atol=1e-6)
        if number % 100 == 0:  # The benchmark checks them all.
            assert not referee.among(problem.obstacles).contacts(
                every_millimetre(model.arm, path.q)
            )
            assert len(path.q) == 2 or referee.contacts(along(path.q[[0, -1]], 0.01))


def test_a_free_straight_move_is_taken():
    arm, cell, start = beside_a_wall()
    goal = start + 0.2
    for collisions in (cell, None):
        assert np.array_equal(
            rk.plan(arm, list(start), goal, collisions=collisions).q, [start, goal]
        )
    assert rk.plan(arm, start, start, collisions=cell).length == 0


def test_the_way_round_a_ball_is_nearly_the_shortest():
    model = slider_model('<sphere radius="0.29"/>')
    path = rk.plan(model.arm, [-0.6, 0, 0], [0.6, 0, 0], collisions=model)
    assert_clear(path, [-0.6, 0, 0])
    shortest = 2 * np.sqrt(0.6**2 - 0.3**2) + 0.3 * np.pi / 3
    assert shortest < np.linalg.norm(np.diff(path.q, axis=0), axis=1).sum() < 1.15 * shortest


@pytest.mark.parametrize("margin", [0.0, 0.02])
@pytest.mark.parametrize("name", ["ur5e", "panda"])
def test_a_pose_is_reached_and_the_same_way_each_time(name, margin):
    arm, cell, start = beside_a_wall(name)
    call = functools.partial(rk.plan, arm, start, RIGHT, collisions=cell, collision_margin=margin)
    path = call()
    assert_clear(path, start, margin)
    np.testing.assert_allclose(rk.forward_kinematics(arm, path.q[-1]), RIGHT, atol=2e-5)
    with ThreadPoolExecutor(3) as pool:
        assert all(
            np.array_equal(job.result().q, path.q) for job in [pool.submit(call) for _ in range(6)]
        )
    assert np.array_equal(pickle.loads(pickle.dumps(path)).q, path.q)


def test_another_branch_is_taken_if_the_nearest_collides():
    arm, _, start = beside_a_wall()
    nearest = rk.solve_ik(arm, RIGHT, start).q
    elbow = rk.forward_kinematics(arm, nearest, arm.joints[2].child)[:3, 3]
    cell = built_in("ur5e", {"boxes": {"lamp": {"size": [0.05] * 3, "xyz": elbow}}})
    path = rk.plan(arm, start, RIGHT, collisions=cell)
    assert cell.in_collision(nearest)
    assert_clear(path, start)
    np.testing.assert_allclose(rk.forward_kinematics(arm, path.q[-1]), RIGHT, atol=2e-5)


def test_the_best_of_several_goals_is_taken():
    arm, cell, start = beside_a_wall()
    inside, far = rk.transform((0.5, 0, 0.2), DOWN), rk.transform((3, 0, 0))
    near = rk.transform((0.45, 0.4, 0.3), DOWN)
    assert rk.plan(arm, start, [far, inside, RIGHT, near], collisions=cell).goal == 3
    assert rk.plan(arm, start, np.array([far, RIGHT, inside]), collisions=cell).goal == 1
    assert rk.plan(arm, start, [RIGHT, start + 0.1, start + 0.2], collisions=cell).goal == 1
    model = slider_model('<sphere radius="0.05"/>')  # A short way round beats a long straight one.
    assert rk.plan(model.arm, [-0.1, 0, 0], [[-1, 1, 1], [0.1, 0, 0]], collisions=model).goal == 1


def test_tolerances_and_locks_are_those_of_solve_ik():
    arm, cell, start = beside_a_wall("panda")
    joint = arm.joint_names[4]
    path = rk.plan(arm, start, RIGHT[:3, 3], collisions=cell, position_only=True, locked=[joint])
    assert_clear(path, start)
    np.testing.assert_allclose(
        rk.forward_kinematics(arm, path.q[-1])[:3, 3], RIGHT[:3, 3], atol=1e-5
    )
    assert (path.q[:, 4] == start[4]).all()
    spun = rk.transform(LEFT[:3, 3], (np.pi, 0, 1))
    assert rk.plan(arm, start, spun, collisions=cell, free_roll="z").length < 1e-3
    with pytest.raises(rk.KinematicsError, match="locked"):
        rk.plan(arm, start, start + 0.1, collisions=cell, locked=[joint])


@pytest.mark.parametrize("upright", [True, 0.02])
@pytest.mark.parametrize("name", ["ur5e", "panda"])
def test_the_tool_stays_upright(name, upright):
    arm, cell, start = beside_a_wall(name)
    for goal, free in ((RIGHT, False), (RIGHT[:3, 3], True)):
        path = rk.plan(arm, start, goal, collisions=cell, upright=upright, position_only=free)
        assert_clear(path, start)
        cosines = -rk.forward_kinematics(arm, along(path.q, 0.004))[:, 2, 2]
        assert np.arccos(cosines.min()) < (0.1 if upright is True else upright) + 1e-5
    tipped = rk.transform(RIGHT[:3, 3], (np.pi, 0.5, 0))
    assert (
        rk.plan(arm, start, tipped, collisions=cell, upright=upright).status == Status.NOT_UPRIGHT
    )


@pytest.mark.parametrize("name", ["ur5e", "panda"])
def test_a_path_ends_with_a_straight_approach(name):
    arm, cell, start = beside_a_wall(name)
    path = rk.plan(arm, start, RIGHT, collisions=cell, approach=0.12)
    assert_clear(path, start)
    poses = rk.forward_kinematics(arm, along(path.q[path.approach_start :], 0.004))
    expected = np.tile(RIGHT, (len(poses), 1, 1))
    expected[:, 2, 3] = poses[:, 2, 3]
    np.testing.assert_allclose(poses, expected, atol=2e-4)
    np.testing.assert_allclose(poses[[0, -1], 2, 3], [0.32, 0.2], atol=1e-4)
    through = rk.plan(arm, start, RIGHT, collisions=cell, approach=[0, 0.35, 0])
    assert through.status == Status.NO_APPROACH and "approach" in through.message


def test_a_start_inside_the_margin_leaves_it_first():
    model = slider_model('<box size="1 1 0.1"/>')
    start, goal = [-0.4, 0, 0.063], [0.4, 0, 0.12]  # 3 mm above the box
    path = rk.plan(model.arm, start, goal, collisions=model, collision_margin=0.05)
    assert_clear(path, start, 0.0027)
    assert not model.in_collision(along(path.q[1:], 0.002), 0.05).any()
    assert np.linalg.norm(path.q[1] - start) < 0.05
    back = rk.plan(model.arm, goal, start, collisions=model, collision_margin=0.05)
    assert back.status == Status.GOAL_COLLIDES and "within 0.05 m" in back.message


def test_a_start_in_a_slot_narrower_than_the_margin_leaves_it():
    jaws = {f"jaw {y}": {"size": [0.5, 0.1, 0.5], "xyz": [0.5, y, 0.5]} for y in (-0.07, 0.07)}
    model = slider_model('<sphere radius="0.01"/>', obstacles={"boxes": jaws})
    path = rk.plan(
        model.arm, [0.5, 0, 0.5], [0.5, 0.5, 0.5], collisions=model, collision_margin=0.03
    )
    assert_clear(path, [0.5, 0, 0.5], 0.0089)


def test_a_failure_says_why():
    arm, cell, start = beside_a_wall()
    buried = rk.transform((0.6, 0, 0.3), DOWN)
    inside = rk.solve_ik(arm, buried, start).q
    for first, goal, status in (
        (inside, start, Status.START_COLLIDES),
        (start, inside, Status.GOAL_COLLIDES),
        (start, buried, Status.GOAL_COLLIDES),
        (start, rk.transform((3, 0, 0)), Status.OUT_OF_REACH),
        (start, start + 20 * np.eye(6)[2], Status.JOINT_LIMITS),
    ):
        path = rk.plan(arm, first, goal, collisions=cell)
        assert path.status == status and not path and path.q.shape == (0, 6) and path.goal is None
        if "COLLIDES" in status.name:
            assert "wall" in path.pair and f"{path.pair[0]} hits wall" in path.message


def test_a_hopeless_search_lets_other_threads_run_and_ends():
    model = slider_model('<box size="3 3 0.001"/>')
    call = functools.partial(rk.plan, model.arm, [0, 0, 0.5], collisions=model)
    assert call([0, 0, 0.4]).success
    assert call([[0, 0, -0.5], [0, 1, -0.5]], timeout=0.05).status == Status.TIMEOUT
    paths, turns = [], 0
    thread = threading.Thread(target=lambda: paths.append(call([0, 0, -0.5], timeout=0.5)))
    thread.start()
    while thread.is_alive():
        thread.join(0.001)
        turns += 1
    assert paths[0].status == Status.TIMEOUT and "0.5 s" in paths[0].message and turns > 10


def test_compiling_does_not_use_up_the_time(monkeypatch):
    arm, cell, start = beside_a_wall()
    expected, first_rounds = rk.plan(arm, start, RIGHT, collisions=cell), attempts.rounds
    late = SimpleNamespace(dispatcher=None)

    def slow_rounds(*arguments):
        monkeypatch.setattr(request, "ENTRIES", [*request.ENTRIES, late])
        monkeypatch.setattr(request, "now", lambda clock=request.now: clock() + 60)
        return first_rounds(*arguments)

    monkeypatch.setattr(attempts, "rounds", slow_rounds)
    assert len(expected.q) > 2
    assert np.array_equal(rk.plan(arm, start, RIGHT, collisions=cell).q, expected.q)


def test_a_continuous_joint_turns_the_short_way():
    text = robot(part("a", "base", "continuous", shape=('box size="0.4 0.02 0.02"', "0.3 0 0")))
    model = rk.load_collision_model(text, rk.load(text))
    for collisions in (model, None):
        path = rk.plan(model.arm, [3.0], [-3.0], collisions=collisions)
        np.testing.assert_allclose(path.q, [[3.0], [2 * np.pi - 3.0]])


@pytest.mark.parametrize("torso", [False, True])
def test_two_arms_are_planned_together(torso):
    arms = list(two_ur5e(torso, 0.9))
    cell = rk.load_collision_model(None, arms, obstacles={"floor": -0.01})
    free = ur5e_states(cell, 400)
    crossing = [ends for ends in itertools.pairwise(free) if not cell.is_clear(*ends)][:5]
    assert crossing
    for start, goal in crossing:
        path = rk.plan(arms, start, goal, collisions=cell)
        assert_clear(path, start)
        assert np.array_equal(path.q[-1], goal)

    def poses(q):
        named = dict(zip(cell.arm.joint_names, q))
        return [rk.forward_kinematics(arm, [named[j] for j in arm.joint_names]) for arm in arms]

    path = rk.plan(arms, free[0], poses(free[1]), collisions=cell)
    assert_clear(path, free[0])
    np.testing.assert_allclose(poses(path.q[-1]), poses(free[1]), atol=2e-5)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"start": [0, 0]}, "start has shape"),
        ({"start": [np.nan] * 6}, "finite"),
        ({"start": [9] * 6}, "beyond its limits"),
        ({"goal": [np.inf] * 6}, "finite"),
        ({"goal": [0.4, 0, 0.3]}, "position_only"),
        ({"goal": []}, "joint positions"),
        ({"goal": "home"}, "numbers"),
        ({"goal": None}, "finite"),
        ({"goal": np.ones((4, 4))}, "goal"),
        ({"goal": np.zeros((1001, 6))}, "limit"),
        ({"timeout": 0}, "timeout"),
        ({"collision_margin": np.nan}, "collision_margin"),
        ({"collision_margin": np.inf}, "collision_margin"),
        ({"upright": 3}, "upright"),
        ({"approach": [1, 2]}, "approach"),
        ({"frame": "nowhere"}, "frame"),
        ({"free_roll": "w"}, "free_roll"),
        ({"arm": "ur5e"}, "rk.load"),
        ({"collisions": "cell"}, "collisions"),
    ],
)
def test_bad_input_is_refused(change, words):
    arm, cell, start = beside_a_wall()
    with pytest.raises(rk.KinematicsError, match=words):
        rk.plan(**{"arm": arm, "start": start, "goal": start, "collisions": cell, **change})
