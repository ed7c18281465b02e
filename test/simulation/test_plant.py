import numpy as np
import pytest
from support.arms import needs_shared, shared_arm

import robot_kinematics as rk
from robot_kinematics.simulation.plant import Plant

ARM = rk.load("planar2")


def run(plant, steps, dt=0.01):
    readings = []
    for _ in range(steps):
        plant.advance(dt)
        readings.append(plant.measure()[0])
    return np.array(readings)


def test_lag_is_a_time_constant_and_sag_an_offset_from_each_command():
    plant = Plant(ARM, [0, 0], lag=0.1, sag=0.01)
    assert not run(plant, 5).any()
    plant.command_position([1.01, 0.01])
    assert run(plant, 10)[-1] == pytest.approx([1 - np.exp(-1), 0])


def test_a_velocity_holds_until_a_halt_drops_it():
    plant = Plant(ARM, [0, 0])
    plant.command_velocity([1, -2])
    assert run(plant, 50)[-1] == pytest.approx([0.5, -1])
    assert plant.measure()[1] == pytest.approx([1, -2])
    plant.halted = True
    run(plant, 1)
    plant.halted = False
    assert run(plant, 5)[-1] == pytest.approx([0.5, -1])


def test_readings_can_be_slow_late_and_noisy():
    slow, late = Plant(ARM, [0, 0], publish_period=1 / 30), Plant(ARM, [0, 0], delay=0.05)
    for plant in (slow, late):
        plant.command_velocity([1, 1])
    assert np.count_nonzero(np.diff(run(slow, 100)[:, 0])) == 30
    assert run(late, 100)[-1] == pytest.approx([0.95, 0.95])
    assert run(Plant(ARM, [0, 0], noise=0.01), 2000).std() == pytest.approx(0.01, rel=0.05)


@needs_shared
def test_only_continuous_joints_wrap():
    plant = Plant(shared_arm("jaco2_j2n6s300"), np.full(6, 4.0), wrap=True)
    assert plant.measure()[0][:3] == pytest.approx([4 - 2 * np.pi, 4, 4])


def test_bad_numbers_are_refused():
    with pytest.raises(rk.KinematicsError, match="lag"):
        Plant(ARM, [0, 0], lag=-1)
    with pytest.raises(rk.KinematicsError, match="position command"):
        Plant(ARM, [0, 0]).command_position([0, np.nan])
