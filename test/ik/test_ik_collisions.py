import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.arms import random_states

import robot_kinematics as rk
from robot_kinematics import IKStatus
from robot_kinematics._kernels.jit.compiler import COMPILED

pytest.importorskip("coal")

UR = rk.load("ur5e")
Q = np.array([0.3, -1.3, 1.6, -1.9, -1.5, 0.5])
HOME = rk.forward_kinematics(UR, Q)


def box_at(xyz, size=0.06):
    return {"boxes": {"crate": {"size": [size] * 3, "xyz": list(map(float, xyz))}}}


@pytest.fixture(scope="module")
def shapes():
    return rk.load_collision_model("ur5e", UR)


@pytest.mark.parametrize("name", ["ur5e", "panda"])
def test_a_target_that_has_a_clear_state_gets_one(name):
    arm = rk.load(name)
    collisions = rk.load_collision_model(name, arm, obstacles={"floor": 0.0})
    states = random_states(arm, 300 if COMPILED else 100)
    states = states[~collisions.in_collision(states, 0.02)]
    targets = rk.forward_kinematics(arm, states)
    for seeds in (None, random_states(arm, len(states), 1)):
        plain = rk.solve_ik(arm, targets, seeds)
        hits = collisions.in_collision(plain.q, 0.01)
        result = rk.solve_ik(arm, targets, seeds, collisions=collisions, collision_margin=0.01)
        assert result.success.all()
        assert not collisions.in_collision(result.q, 0.01).any()
        assert_allclose(rk.forward_kinematics(arm, result.q), targets, atol=1e-5)
        assert_allclose(result.q[~hits], plain.q[~hits])
        assert hits.any()  # Some answers had to change.


def test_names_the_pair_at_fault(shapes):
    blocked = shapes.with_obstacles(box_at(HOME[:3, 3]))
    one = rk.solve_ik(UR, HOME, Q, collisions=blocked)
    assert "crate" in one.pair and one.pair in blocked.nearest(one.q, 0.0).names
    assert rk.solve_ik(UR, HOME, Q, collisions=shapes).pair is rk.solve_ik(UR, HOME, Q).pair is None
    targets = [[HOME, rk.forward_kinematics(UR, Q + 1.0)], [rk.transform((3, 0, 0)), HOME]]
    batch = rk.solve_ik(UR, targets, Q, collisions=blocked)
    assert batch.pair.tolist() == [[one.pair, None], [None, one.pair]]
    assert batch[1, 1].pair == batch[..., 0][0].pair == one.pair and batch[0][1].pair is None


def test_names_the_pair_inside_the_margin(shapes):
    near = shapes.with_obstacles(box_at(HOME[:3, 3] + 0.08 * HOME[:3, 2]))
    assert rk.solve_ik(UR, HOME, Q, collisions=near).success
    assert "crate" in rk.solve_ik(UR, HOME, Q, collisions=near, collision_margin=0.06).pair


def test_says_when_a_collision_is_the_cause(shapes):
    blocked = shapes.with_obstacles(box_at(HOME[:3, 3]))
    assert rk.solve_ik(UR, HOME, Q, collisions=blocked).status is IKStatus.COLLISION
    away = rk.transform((3, 0, 0))
    assert rk.solve_ik(UR, away, Q, collisions=blocked).status is IKStatus.OUT_OF_REACH
    assert rk.solve_path(UR, [HOME], Q, collisions=blocked).status is IKStatus.COLLISION
    assert len(rk.solve_path(UR, [HOME], start=Q, collisions=blocked).samples) == 0
    with pytest.raises(rk.KinematicsError, match="this arm"):
        rk.solve_ik(rk.load("panda"), HOME, collisions=blocked)


def test_a_path_stops_before_a_box_between_its_poses(shapes):
    goal = rk.transform((0, -0.6, 0)) @ HOME
    collisions = shapes.with_obstacles(box_at(HOME[:3, 3] - (0, 0.3, 0)))
    path = rk.solve_path(UR, goal, start=Q, collisions=collisions, collision_margin=0.02)
    assert path.status is IKStatus.COLLISION and "crate" in path.message
    assert 0 < path.fraction < 0.5 and collisions.clearance(path.samples).min() > 0


def test_a_path_changes_branch_to_pass_an_obstacle(shapes):
    poses = [HOME, rk.transform((0, -0.4, 0)) @ HOME]
    elbow = rk.forward_kinematics(UR, rk.solve_path(UR, poses, Q).q[-1], "forearm_link")
    collisions = shapes.with_obstacles(box_at(elbow[:3, 3], 0.02))
    assert not rk.solve_path(UR, poses, start=Q, collisions=collisions).success
    path = rk.solve_path(UR, poses, Q, collisions=collisions)
    assert path.success and not collisions.in_collision(path.samples).any()


def test_a_path_may_leave_the_margin_but_not_go_deeper(shapes):
    under = HOME[:3, 3] - (0, 0, 0.045)
    options = {"collisions": shapes.with_obstacles(box_at(under)), "collision_margin": 0.03}
    assert options["collisions"].in_collision(Q, 0.03)
    assert rk.solve_path(UR, rk.transform((0, 0, 0.1)) @ HOME, start=Q, **options).success
    assert not rk.solve_path(UR, rk.transform((0, 0, -0.005)) @ HOME, start=Q, **options).success
