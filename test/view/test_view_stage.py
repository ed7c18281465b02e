"""The stage, with no browser."""

import contextlib
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.jogging import UR_READY
from support.two_arms import two_ur5e

import robot_kinematics as rk

pytest.importorskip("viser")

from robot_kinematics.model.group import ArmGroup
from robot_kinematics.view.server import Server
from robot_kinematics.view.stage import Source, Stage


def test_of_two_arms_the_handle_and_the_goal_are_in_the_first_ones_base():
    left, right = two_ur5e()
    pair, q = ArmGroup([left, right]), np.tile(UR_READY, 2)
    with contextlib.closing(Server(port=0)) as server:
        stage = Stage(server, Source(pair, "<robot/>"))
        stage.show(q, {})
        assert stage.base == left.base != pair.base
        assert_allclose(stage.goal.handle.position, rk.forward_kinematics(left, q[:6])[:3, 3])
        stage.goal.aim(rk.forward_kinematics(left, q[:6] + 0.1))
        deadline = time.monotonic() + 300
        while stage.goal.state is None and time.monotonic() < deadline:
            stage.show(q, {})
            time.sleep(0.03)
        assert_allclose(stage.goal.state, [*(q[:6] + 0.1), *q[6:]], atol=1e-4)
