"""The stage, with no browser."""

import contextlib
import time
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull
from support.jogging import UR_READY
from support.two_arms import two_ur5e

import robot_kinematics as rk

pytest.importorskip("viser")

from robot_kinematics.collision.solids import CORNERS
from robot_kinematics.model import Shape
from robot_kinematics.model.group import ArmGroup
from robot_kinematics.view.canvas import Figure
from robot_kinematics.view.server import Server
from robot_kinematics.view.solids import Solid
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


def test_only_the_solids_that_have_changed_are_sent_again():
    def box(x):
        return Solid("base_link", Shape("box", (1, 1, 1), rk.transform((x, 0, 0))), "#000000")

    scene = Mock()
    scene.add_box.side_effect = nodes = [Mock(), Mock(), Mock()]
    figure = Figure(scene, rk.load("ur5e"))
    figure.fill("scene", [box(1), box(2)])
    figure.fill("scene", [box(3), box(1)])
    assert [call.kwargs["position"][0] for call in scene.add_box.call_args_list] == [1, 2, 3]
    assert [node.remove.called for node in nodes] == [False, True, False]


def test_a_mesh_is_sent_with_each_vertex_once():
    scene, triangles = Mock(), CORNERS[ConvexHull(CORNERS).simplices]
    mesh = Solid("base_link", Shape("mesh", (1, 1, 1)), "#000000", 1.0, triangles)
    Figure(scene, rk.load("ur5e")).fill("visuals", [mesh])
    _, vertices, faces = scene.add_mesh_simple.call_args.args
    assert len(vertices) == 8 and np.array_equal(vertices[faces], triangles)
