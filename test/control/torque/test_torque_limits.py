"""The limits that bind a torque controller's trajectories and guiding, in MuJoCo."""

import numpy as np
import pytest
from support.torque_loop import HOME, PANDA, PLANTS, Loop

import robot_kinematics as rk
from robot_kinematics import TorqueStatus as Status


@pytest.mark.parametrize(
    ("arm", "limits", "message"),
    [
        (PANDA, {"max_linear_speed": 0.1}, "the tip beyond its max_linear_speed"),
        (PANDA, {"max_angular_speed": 0.1}, "the tip beyond its max_angular_speed"),
        (PANDA.with_limits(upper=HOME + 0.32), {"limit_margin": 0.05}, "position of"),
        (PANDA.with_limits(max_velocity=0.4), {}, "max_velocity"),
        (PANDA.with_limits(max_acceleration=1.5), {}, "max_acceleration"),
        (PANDA.with_limits(max_jerk=3), {}, "max_jerk"),
    ],
)
def test_each_limit_refuses_a_trajectory_and_ends_one_that_runs(arm, limits, message):
    loop = Loop(mode="feedforward", ramp_time=0.1, period=0.004)
    loop.run(0.2)
    loop.controller.follow([1.0], [HOME + 0.3])
    loop.run(0.1)
    loop.controller.set_model(arm, arm, blend=False)
    loop.controller.set_limits(**limits)
    assert np.abs(loop.run(0.5) - HOME).max() < 0.03 and loop.status is Status.ABORTED
    with pytest.raises(rk.KinematicsError, match=message):
        loop.controller.follow([1.0], [HOME + 0.3])


def test_a_trajectory_ends_if_a_new_payload_is_too_heavy_for_the_rest_of_it():
    upright, out = np.array([0, 0, 0, -0.2, 0, 0.3, 0]), np.array([0, 1.5, 0, -0.2, 0, 0.3, 0])
    loop = Loop(q=upright, mode="feedforward", ramp_time=0.1, period=0.004)
    loop.run(0.2)
    loop.controller.follow([4.0], [out])
    loop.run(0.1)
    loop.controller.set_payload(7.0)
    loop.swap(PANDA.with_payload(7.0))
    loop.run(1)
    assert loop.status is Status.ABORTED and loop.plant.q[1] < 0.1


def test_a_guided_joint_meets_a_spring_at_its_limit():
    arm = PANDA.with_limits(upper=HOME + 0.3)
    loop = Loop(arm, true=PANDA, period=0.004).settled()
    stiffness = 15**2 / np.linalg.inv(rk.mass_matrix(arm, HOME))[0, 0]
    assert 0.25 < loop.run(3, 2 * np.eye(7)[0])[:, 0].max() - HOME[0] < 0.3 + 2 / stiffness
    assert loop.run(1)[-1, 0] < arm.upper[0]


def test_a_guided_tip_keeps_to_its_speed_limit():
    loop = Loop(period=0.004, **PLANTS["geared"]).settled()
    loop.controller.set_limits(max_linear_speed=0.1)
    tips = loop.tips(loop.run(1, 6 * np.eye(7)[0]))
    speeds = np.linalg.norm(np.diff(tips, axis=0), axis=1) / loop.period
    assert 0.07 < speeds[-1] <= speeds.max() < 0.11
