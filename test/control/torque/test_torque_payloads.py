"""Payloads that are not as declared, in MuJoCo: on a UR5e of bare links, unless a test says so."""

import numpy as np
import pytest
from support.torque_loop import HOME, PANDA, PLANTS, Loop

import robot_kinematics as rk
from robot_kinematics import TorqueStatus as Status

ARM = rk.load("ur5e")
Q = np.array([0.3, -1.0, 1.2, -1.5, -1.0, 0.2])
PART = (2.0, (0.1, 0.0, 0.08))
GRIPPER = (0.8, (0.0, 0.0, 0.05), (1e-3, 1e-3, 1e-3))


def carrying(payload=PART, arm=ARM, **options):
    loop = Loop(
        arm, Q if arm is ARM else HOME, arm.with_payload(*payload), ramp_time=0.3, **options
    )
    loop.controller.set_payload(*payload)
    loop.run(0.8)
    return loop


def assert_rests(loop, status, tip):
    assert loop.drift(1.5) < tip
    assert np.abs(loop.plant.qd).max() < 0.01 and loop.status is status


@pytest.mark.parametrize("firmware", [False, True])
@pytest.mark.parametrize("period", [0.002, 0.01])
def test_declaring_a_payload_that_is_not_there_hardly_moves_the_tip(period, firmware):
    loop = Loop(ARM, Q, period=period, firmware=firmware).settled()
    loop.controller.set_payload(*PART)
    assert np.abs(loop.run(0.5) - Q).max() < 0.02
    assert_rests(loop, Status.WRONG_PAYLOAD, 0.001)
    loop.controller.set_payload(0.0)
    assert_rests(loop, Status.GUIDING, 1e-3)


@pytest.mark.parametrize("mode", ["gravity", "pd"])
@pytest.mark.parametrize("period", [0.002, 0.01])
@pytest.mark.parametrize("told", [False, True])
def test_an_arm_that_drops_its_payload_comes_to_rest(mode, period, told):
    loop = carrying(mode=mode, period=period)
    loop.swap(ARM)
    if told:  # at once, but the blend would still carry it
        loop.controller.set_payload(0.0)
    well = Status.GUIDING if mode == "gravity" else Status.HOLDING
    assert_rests(loop, well if told else Status.WRONG_PAYLOAD, 0.01)


@pytest.mark.parametrize("mode", ["gravity", "pd"])
@pytest.mark.parametrize("period", [0.002, 0.004, 0.01])
def test_a_flung_wrist_is_stopped_in_the_time_that_it_was_driven(mode, period):
    loop = carrying(mode=mode, period=period)
    loop.swap(ARM)
    acceleration = rk.forward_dynamics(ARM, Q, 0 * Q, loop.tau)[5]
    unloading = (np.abs(loop.tau - rk.gravity_torques(ARM, Q)) / (10 * ARM.max_effort)).max()
    driven = 2 * period + unloading / 2  # until an answer acts, and the rate limit lets it through
    assert np.abs(loop.run(1.0) - Q).max() < acceleration * driven**2


def test_a_wrist_that_is_flung_very_fast_is_not_taken_for_a_false_reading():
    loop = carrying((4.0, (0.15, 0.1, 0.08)), mode="pd", period=0.005)
    loop.swap(ARM)
    loop.run(0.01)
    assert abs(loop.plant.qd[5]) > 200
    for _ in range(200):
        loop.run(0.005)
        assert loop.status is Status.WRONG_PAYLOAD
    assert np.abs(loop.plant.qd).max() < 0.01


def test_a_drop_ends_a_trajectory():
    loop = carrying(mode="feedforward")
    loop.controller.follow([2.0], [Q + 0.5])
    loop.run(0.7)
    loop.swap(ARM)
    assert_rests(loop, Status.WRONG_PAYLOAD, 0.05)


def test_a_light_part_that_is_let_go_does_not_float_a_guided_arm_away():
    loop = carrying((0.2, (0, 0, 0.05)))
    loop.swap(ARM)
    assert_rests(loop, Status.WRONG_PAYLOAD, 0.02)


def test_the_gripper_is_still_carried_when_its_part_is_dropped():
    loop = carrying(GRIPPER, mode="pd")
    loop.swap(ARM.with_payload(*PART))
    loop.controller.set_payload(*PART)
    loop.run(2)
    assert loop.status is Status.HOLDING
    loop.swap(ARM.with_payload(*GRIPPER))
    assert_rests(loop, Status.WRONG_PAYLOAD, 0.02)
    assert loop.controller.loaded.moving_mass == pytest.approx(ARM.moving_mass + GRIPPER[0])


def test_a_payload_that_is_declared_early_is_carried_once_it_is_there():
    loop = Loop(ARM, Q, mode="pd").settled()
    loop.controller.set_payload(*PART)
    assert_rests(loop, Status.WRONG_PAYLOAD, 0.005)
    loop.swap(ARM.with_payload(*PART))
    assert_rests(loop, Status.HOLDING, 0.02)


@pytest.mark.parametrize("true", [(0.7, PART[1]), (2.0, (0, 0.1, 0.08)), (3.0, PART[1])])
def test_a_payload_of_another_mass_or_centre_swings_less_and_less(true):
    loop = Loop(ARM, Q, ARM.with_payload(*true), period=0.01)
    loop.controller.set_payload(*PART)
    assert loop.drift(5) < 0.25
    early, _, late = (np.ptp(loop.run(5), axis=0).max() for _ in range(3))
    assert late < max(early / 2, 1e-3)


@pytest.mark.parametrize("mode", ["gravity", "pd"])
def test_hands_and_friction_do_not_put_a_true_payload_in_doubt(mode):
    loop, random = carrying(mode=mode, period=0.004), np.random.default_rng(0)
    loop.plant.model.dof_frictionloss[:] = 3, 3, 2, 0.5, 0.5, 0.5
    loop.plant.model.dof_armature[:] = 0.1
    loaded = loop.controller.loaded
    for force in [(0, 0, 20), (0, 0, -20), *random.uniform(-30, 30, (6, 3))]:
        for sign in (1, -1):
            loop.run(0.25, sign * rk.jacobian(ARM, loop.plant.q)[:3].T @ force)
            assert loop.controller.loaded is loaded


@pytest.mark.parametrize("plant", [*PLANTS.values(), {"friction": 0.03, "creep": True}])
@pytest.mark.parametrize("arm", [ARM, PANDA], ids=["ur5e", "panda"])
@pytest.mark.parametrize(("payload", "period"), [(PART, 0.002), ((2.0, (0, 0, 0.05)), 0.01)])
def test_a_guided_arm_that_lets_go_is_caught_within_5_cm(arm, plant, payload, period):
    loop = carrying(payload, arm, period=period, **plant)
    assert loop.status is Status.GUIDING
    loop.swap(arm)
    assert loop.drift(2.5) < 0.05 and loop.status is Status.WRONG_PAYLOAD
    loop.controller.set_payload(0.0)
    assert loop.drift(1.2) < 0.01 and loop.status in (Status.HOLDING, Status.GUIDING)


@pytest.mark.parametrize(("declared", "left"), [(3.0, 1.0), (0.9, 0.0), (5.0, 0.0)])
def test_so_is_one_that_lets_go_of_a_part_of_it_or_of_what_barely_beats_friction(declared, left):
    loop = carrying((declared, (0, 0, 0.05)), period=0.004, **PLANTS["noisy"])
    loop.swap(ARM.with_payload(left, (0, 0, 0.05)) if left else ARM)
    assert loop.drift(8) < 0.05 and loop.status is Status.WRONG_PAYLOAD


@pytest.mark.parametrize("plant", PLANTS)
@pytest.mark.parametrize("speed", [0.03, 0.1])
def test_a_hand_can_lift_a_true_payload_and_a_drop_is_still_caught_afterwards(plant, speed):
    loop = carrying((2.0, (0, 0, 0.05)), period=0.004, **PLANTS[plant])
    start = loop.tips(loop.plant.q)
    wanted = start.copy()

    def hand():
        """500 N/m and 20 N s/m, toward a point that rises by 15 cm."""
        wanted[2] = min(wanted[2] + speed * loop.period, start[2] + 0.15)
        J = rk.jacobian(ARM, loop.plant.q)[:3]
        return J.T @ (500 * (wanted - loop.tips(loop.plant.q)) - 20 * J @ loop.plant.qd)

    loop.statuses.clear()
    loop.run(0.15 / speed + 0.3, hand)
    assert loop.statuses == {Status.GUIDING} and loop.tips(loop.plant.q)[2] > start[2] + 0.1
    loop.run(2)
    assert loop.status is Status.GUIDING
    loop.swap(ARM)
    assert loop.drift(2) < 0.05
