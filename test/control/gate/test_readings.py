"""True readings are told from false ones, and a speed is found for each."""

import math

import numpy as np
import pytest
from support.jogging import UR_READY

import robot_kinematics as rk
from robot_kinematics.control.gate.readings import Readings, Trust
from robot_kinematics.control.gate.velocities import Velocities

ARM = rk.load("ur5e")


@pytest.mark.parametrize("rate", [10, 30, 1000])
def test_an_arm_at_full_speed_is_trusted_though_its_readings_come_in_bursts(rate):
    readings = Readings(ARM, 0.5)
    for stamp in 1 + np.arange(2 * rate) / rate:
        verdict = readings.take(ARM.max_velocity * stamp, math.ceil(5 * stamp) / 5, stamp=stamp)
        assert verdict is not Trust.FALSE
    assert verdict is Trust.TRUSTED


@pytest.mark.parametrize("false", [np.zeros(6), UR_READY + 1])
@pytest.mark.parametrize("every", [3, 50])
def test_the_majority_wins_though_the_first_reading_is_false(false, every):
    readings = Readings(ARM, 0.1, agreement=0.05)
    for k in range(200):
        if readings.take(UR_READY if k % every else false, 0.002 * k) is Trust.TRUSTED:
            assert np.array_equal(readings.q, UR_READY)
    assert readings.trusted(0.4) and readings.in_conflict(0.4) and not readings.trusted(0.6)


@pytest.mark.parametrize("reported", [0.0, math.nan])
@pytest.mark.parametrize("reported_before", [False, True])
def test_a_speed_that_is_missing_or_falsely_zero_is_taken_by_differences(reported, reported_before):
    velocities = Velocities(ARM)
    for k in range(10):
        for joint in range(6):
            speed = 0.5 if reported_before and k == 0 else reported
            velocities.take(
                joint, (3.13 + 0.005 * k + np.pi) % (2 * np.pi) - np.pi, speed, 0.01 * k
            )
    assert velocities.qd == pytest.approx(0.5)


def test_a_true_zero_is_not_replaced_by_noise():
    velocities, random = Velocities(ARM), np.random.default_rng(0)
    for k in range(100):
        for joint in range(6):
            velocities.take(joint, random.normal(0, 1e-3), 0.1 * (k == 0), 0.01 * k)
    assert not velocities.qd.any()
