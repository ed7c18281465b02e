"""False readings, gaps, and torques that are not applied, with MuJoCo as the plant."""

import numpy as np
import pytest
from support.torque_loop import HOME, PANDA, PLANTS, UR5E, UR_HOME, Loop

import robot_kinematics as rk
from robot_kinematics import TorqueStatus as Status
from robot_kinematics.control.torque.controller import MODES

ARMS = [(UR5E, UR_HOME), (PANDA, HOME)]
UNTOLD_MOVES = [(0.5, 2, 0), (0.2, 0.5, 0), (0.03, 0.1, 0.3)]
each_arm = pytest.mark.parametrize(("arm", "q"), ARMS, ids=["ur5e", "panda"])


def at_rest(mode):
    resting = {"gravity": {Status.GUIDING}, "impedance": {Status.COMPLIANT, Status.SOFTENED}}
    return resting.get(mode, {Status.HOLDING})


@each_arm
@pytest.mark.parametrize("plant", ["ideal", "noisy"])
@pytest.mark.parametrize(
    ("mode", "told", "move", "seconds", "pause"),
    [(mode, True, 0.5, 0.3, 0) for mode in MODES]
    # Untold, a spring cannot tell another controller from the hand that it is meant to yield to.
    + [(mode, False, *move) for mode in MODES if mode != "impedance" for move in UNTOLD_MOVES],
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
    assert loop.drift(1.2) < 0.005 and loop.status in at_rest(mode)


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
    loop.run(2, push)
    assert loop.drift(2, push=push) < 0.002
    loop.run(1.5)
    left = 15**2 * rk.mass_matrix(UR5E, UR_HOME) @ (loop.plant.q - UR_HOME)
    creeping = 30 * 0.015 * rk.mass_matrix(UR5E, UR_HOME).diagonal()  # at what counts as rest
    assert (np.abs(left) <= loop.plant.model.dof_frictionloss + creeping).all()  # It sprang back.


def zeros(q, qd):
    return 0 * q, 0 * qd


def elsewhere(q, qd):
    return q + 0.8, 0 * qd


@each_arm
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("false", [zeros, elsewhere])
@pytest.mark.parametrize(("every", "burst", "plant"), [(50, 1, "ideal"), (100, 5, "noisy")])
def test_false_readings_with_the_first_among_them_do_not_drop_the_arm(
    arm, q, mode, false, every, burst, plant
):
    loop = Loop(arm, q, mode=mode, **PLANTS[plant])
    loop.falsify = lambda *state: false(*state) if len(loop.sent) % every < burst else state
    assert loop.drift(2) < 0.01  # The first commands can only be made for the false pose.
    assert burst > 1 or loop.status in at_rest(mode)


def test_zeros_from_a_driver_that_restarts_are_never_believed():
    loop = Loop(UR5E, UR_HOME, mode="pd", period=0.004, **PLANTS["geared"]).settled()
    loop.run(0.5, blind=True)
    loop.falsify = zeros
    assert loop.drift(3) < 1e-3 and loop.status is Status.BLIND
    loop.falsify = lambda *state: state
    assert loop.drift(1) < 1e-3 and loop.status is Status.HOLDING


@pytest.mark.parametrize("seed", range(24))
def test_no_mixture_of_faults_moves_the_arm_from_where_it_was_last_put(seed):
    """The tip may be 5 cm from where it was, or from the path that it was sent along."""
    random = np.random.default_rng(seed)
    arm, q = ARMS[seed % 2]
    plant = PLANTS[random.choice(["geared", "noisy"])]
    options = {"mode": MODES[seed % 3], "firmware": bool(random.integers(2)), "ramp_time": 0.2}
    payload = (2.0, (0, 0, 0.05)) if random.integers(2) else (0.0,)
    loop = Loop(arm, q, arm.with_payload(*payload), period=0.004, **options, **plant)
    controller, rate = loop.controller, random.choice([0, 0.02, 0.1])
    controller.set_payload(*payload)

    def driver(*state):
        return random.choice([zeros, elsewhere])(*state) if random.random() < rate else state

    def gap():
        return loop.drift(random.uniform(0.02, 0.5), blind=True)

    def restart():
        loop.falsify = zeros
        drift = gap() + loop.drift(random.uniform(0.02, 0.3))
        loop.falsify = driver
        return drift

    def position_control():
        controller.active = bool(random.integers(2))
        loop.move(random.uniform(-0.2, 0.2, arm.dof), random.uniform(0.5, 1))
        loop.run(0.4, clamped=True)
        controller.active = True
        return 0.0

    def drop():
        loop.swap(arm)
        drift = loop.drift(random.uniform(0.1, 1))
        controller.set_payload(0.0)
        return drift

    def new_mode():
        controller.set_mode(random.choice(MODES))
        return 0.0

    def broken_trajectory():
        if controller.mode == "gravity" or loop.status is not Status.HOLDING:
            return 0.0
        start, change = loop.plant.q, random.uniform(-0.15, 0.15, arm.dof)
        controller.follow([1.0], [start + change])
        tips = loop.tips(loop.run(random.uniform(0.2, 1.0)))
        line = loop.tips(start + np.linspace(0, 1, 50)[:, None] * change)
        return np.linalg.norm(tips[:, None] - line, axis=2).min(axis=1).max() + gap()

    loop.falsify = driver
    assert loop.drift(0.8) < 0.05
    faults = [gap, restart, position_control, drop, new_mode, broken_trajectory]
    for fault in random.choice(faults, 6):
        assert fault() + loop.drift(random.uniform(0.3, 1)) < 0.05, fault.__name__
    loop.falsify = lambda *state: state
    loop.run(1.5)
    assert loop.drift(1) < 0.005 and loop.status is not Status.BLIND
