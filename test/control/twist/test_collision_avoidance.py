"""The twist controller and IK among obstacles, judged by the true shapes."""

import numpy as np
import pytest
from support.arms import many, random_states
from support.jogging import PANDA_READY, UR_READY, Jog, X, Z, random_twists

import robot_kinematics as rk
from robot_kinematics._kernels.jit.compiler import COMPILED

pytest.importorskip("coal")

CELL = {"floor": 0.0, "boxes": {"crate": {"size": [0.3, 0.3, 0.25], "xyz": [0.55, -0.35, 0.125]}}}


def jog_among(obstacles, name="ur5e", start=UR_READY, **settings):
    model = rk.load_collision_model(name, rk.load(name), obstacles=obstacles)
    return Jog(model.arm, start, collisions=model, **settings), model


@pytest.mark.skipif(not COMPILED, reason="without Numba, meeting the obstacles takes minutes")
@pytest.mark.parametrize(("name", "start"), [("ur5e", UR_READY), ("panda", PANDA_READY)])
def test_random_twists_never_touch(name, start):
    jog, model = jog_among(CELL, name, start)
    for twist, duration in random_twists(jog.arm, 60, seed=3):
        jog.run(twist, duration)
    assert "COLLISION" in jog.statuses and not model.in_collision(jog.commands).any()
    jog.assert_within_limits()


@pytest.mark.skipif(not COMPILED, reason="without Numba, meeting the obstacles takes minutes")
def test_a_quick_link_that_swings_on_a_curve_keeps_half_the_margin():
    jog, model = jog_among(CELL, "panda", PANDA_READY, max_linear_speed=1.0)
    for twist, duration in random_twists(jog.arm, 30, seed=3):
        jog.run(twist, duration)
    assert not model.in_collision(jog.commands, 0.01).any()


@pytest.mark.parametrize("depth", [-0.01, 0.02])
def test_it_leaves_the_margin_or_an_overlap_and_goes_no_deeper(depth):
    height = rk.forward_kinematics(rk.load("ur5e"), UR_READY)[2, 3]
    top = {
        "size": [0.3, 0.3, 0.1],
        "xyz": [*Jog("ur5e", UR_READY).position()[:2], height - 0.05 + depth],
    }
    jog, model = jog_among({"boxes": {"top": top}})
    before = model.clearance(jog.q)
    assert model.clearance(jog.run(-0.2 * Z, 0.5)).min() > before - 1e-4
    assert "wrist_3_link and top" in jog.last.message
    jog.run(0.2 * Z, 1.0)
    assert jog.last.status is rk.TwistStatus.OK and jog.position()[2] > height + 0.1


def test_the_tool_stays_in_its_box():
    tip = Jog("ur5e", UR_READY).position()
    jog, _ = jog_among({"workspace": {"lower": tip - 0.1, "upper": tip + 0.1}})
    assert jog.position(jog.run(0.25 * X, 2.0))[:, 0].max() == pytest.approx(
        tip[0] + 0.08, abs=0.004
    )
    assert jog.last.cause == "tool0 and workspace x max"


def test_ik_finds_a_free_branch_or_blames_the_collision():
    arm = rk.load("ur5e")
    model, states = (
        rk.load_collision_model(None, arm, obstacles=CELL),
        random_states(arm, many(300, 20)),
    )
    targets = rk.forward_kinematics(arm, states[~model.in_collision(states, 0.02)])
    result = rk.solve_ik(arm, targets, UR_READY, collisions=model)
    assert np.all(result.success) and not model.in_collision(result.q).any()
    buried = rk.solve_ik(arm, rk.transform([0.55, -0.35, 0.1]), collisions=model)
    assert buried.status is rk.IKStatus.COLLISION
