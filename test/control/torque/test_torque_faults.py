"""False readings, gaps, and torques that are not applied, with MuJoCo as the plant."""

import numpy as np
import pytest
from support.torque_loop import HOME, PANDA, PLANTS, UR5E, UR_HOME, Loop

import robot_kinematics as rk
from robot_kinematics import TorqueStatus as Status
from robot_kinematics.control.torque.controller import MODES

ARMS = [(UR5E, UR_HOME), (PANDA, HOME)]
each_arm = pytest.mark.parametrize(("arm", "q"), ARMS, ids=["ur5e", "panda"])


def at_rest(mode):
    return Status.GUIDING if mode == "gravity" else Status.HOLDING


@each_arm
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("plant", ["ideal", "noisy"])
@pytest.mark.parametrize(
    ("told", "move", "seconds", "pause"),
    [(True, 0.5, 0.3, 0), (False, 0.5, 2, 0), (False, 0.2, 0.5, 0), (False, 0.03, 0.1, 0.3)],
)
def test_after_a_move_under_position_control_it_holds_where_the_arm_is(
    arm, q, mode, plant, told, move, seconds, pause
):
    loop = Loop(arm, q, mode=mode, period=0.004, ramp_time=0.1, **PLANTS[plant])
    loop.run(0.5)
    loop.controller.active = not told
    loop.move(move * np.resize([1, -1, 0.5], arm.dof), seconds)
    loop.run(pause + 0.012, clamped=True)
    assert (loop.status is Status.INACTIVE) == told
    loop.controller.active = True
    assert loop.drift(1.2) < 0.005 and loop.status is at_rest(mode)


@pytest.mark.parametrize("told", [True, False])
def test_a_trajectory_that_was_not_applied_is_abandoned(told):
    loop = Loop(mode="pd", period=0.004, **PLANTS["geared"]).settled()
    loop.controller.follow([1.0], [HOME + 0.15])
    loop.controller.active = not told
    loop.run(1.5, clamped=True)
    loop.controller.active = True
    assert loop.drift(1) < 0.005 and loop.status is Status.ABORTED


@pytest.mark.parametrize("plant", PLANTS)
@pytest.mark.parametrize("stretch", [0.01, 0.05])
def test_a_push_is_not_taken_for_another_controller(plant, stretch):
    loop = Loop(UR5E, UR_HOME, mode="pd", period=0.004, **PLANTS[plant]).settled()
    push = 15**2 * rk.mass_matrix(UR5E, UR_HOME) @ [0, stretch, stretch, 0, 0, 0]
    loop.run(1.5, push)
    assert loop.drift(2, push=push) < 0.002
    loop.run(1.5)
    left = 15**2 * rk.mass_matrix(UR5E, UR_HOME) @ (loop.plant.q - UR_HOME)
    creeping = 30 * 0.015 * rk.mass_matrix(UR5E, UR_HOME).diagonal()  # at what counts as rest
    assert (np.abs(left) <= loop.plant.model.dof_frictionloss + creeping).all()  # It sprang back.
