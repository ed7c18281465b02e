"""Moves against friction, rotors, loads and obstacles that the model lacks, in MuJoCo."""

import numpy as np
import pytest
from support.torque_loop import HOME, PANDA, PLANTS, UR5E, UR_HOME, Loop

import robot_kinematics as rk
from robot_kinematics import TorqueStatus as Status

each_arm = pytest.mark.parametrize(
    ("arm", "q"), [(UR5E, UR_HOME), (PANDA, HOME)], ids=["ur5e", "panda"]
)


def held(arm=PANDA, q=HOME, **options):
    loop = Loop(arm, q, **{"mode": "pd", "ramp_time": 0.2, **options})
    loop.run(0.4)
    return loop


def miss_while_watching_the_status(loop, goal, seconds):
    for _ in range(round(seconds / 0.05)):
        loop.run(0.05)
        miss = np.abs(loop.plant.q - goal).max()
        assert loop.status is not Status.HOLDING or miss < 0.006
    return miss


@each_arm
@pytest.mark.parametrize("plant", ["friction", "geared", "noisy"])
@pytest.mark.parametrize(("mode", "move"), [("pd", 0.2), ("pd", -0.02), ("feedforward", -0.5)])
def test_default_gains_arrive_through_friction(arm, q, plant, mode, move):
    friction = np.maximum(0.04 * arm.max_effort, 1.5)
    loop = held(arm, q, mode=mode, **{**PLANTS[plant], "friction": friction})
    loop.controller.follow([1.0], [q + move])
    assert miss_while_watching_the_status(loop, q + move, 4.5) < 0.005
    assert loop.status is Status.HOLDING
    assert np.ptp(loop.run(1), axis=0).max() < 1e-3  # It does not hunt.


@each_arm
@pytest.mark.parametrize("plant", [PLANTS["noisy"], {"rotors": 0.004}])
def test_a_slow_loop_on_unknown_drives_ends_near_and_says_how_near(arm, q, plant):
    loop = held(arm, q, period=0.01, **plant)
    loop.controller.follow([1.0], [q + 0.2])
    assert miss_while_watching_the_status(loop, q + 0.2, 6) < 0.1


def test_a_load_that_the_model_lacks_is_carried_to_the_goal():
    loop = held(true=PANDA.with_payload(1.0))
    loop.run(1)
    assert loop.status is Status.OFF_TARGET
    loop.controller.follow([1.0], [HOME + 0.2])
    assert miss_while_watching_the_status(loop, HOME + 0.2, 4) < 0.005


@pytest.mark.parametrize("move", [0.05, 0.2])
def test_a_joint_that_cannot_move_is_reported_and_not_forced(move):
    loop = held(friction=np.array([1, 1, 1, 1, 1, 100, 1]), rotors=0.006)
    loop.controller.follow([1.0], [HOME + move])
    loop.run(3)
    assert loop.status is Status.ABORTED
    assert np.abs(loop.tau - rk.gravity_torques(PANDA, loop.plant.q))[5] < 0.1


def test_an_arm_that_is_pushed_off_its_goal_says_so():
    loop = held(**PLANTS["geared"])
    loop.controller.follow([0.5], [HOME + 0.05])
    loop.run(2)
    assert loop.status is Status.HOLDING
    loop.run(0.15, np.eye(7)[6])
    loop.run(2)
    assert loop.plant.q[6] > HOME[6] + 0.06 and loop.status is Status.OFF_TARGET
