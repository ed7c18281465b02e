"""What the view works out, with no browser."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.jogging import UR_READY
from support.lab import UR, Lab

import robot_kinematics as rk
from robot_kinematics.control.twist.commands import Command
from robot_kinematics.view import answers, solids
from robot_kinematics.view.playback import LEAD, Playback

Q = np.array(UR_READY)
URDF = """<robot name="r"><material name="red"><color rgba="1 0 0 0.5"/></material>
  <link name="a"><visual><geometry><box size="1 2 3"/></geometry>
    <material name="red"/></visual></link>
  <link name="b"><visual><geometry><mesh filename="b.dae" scale="2 2 2"/></geometry></visual>
    <collision><geometry><sphere radius="0.1"/></geometry></collision></link>
  <joint name="j" type="continuous"><parent link="a"/><child link="b"/><origin xyz="1 0 0"/></joint>
</robot>"""


def visuals(folder):
    (folder / "r.urdf").write_text(URDF)
    return solids.visuals(rk.load(folder / "r.urdf").description, URDF, [])


def test_visuals_have_their_materials_and_a_meshs_own_colours(tmp_path):
    collada = pytest.importorskip("collada")
    file, corners = collada.Collada(), np.eye(3)
    effect = collada.material.Effect("e", [], "phong", diffuse=(0, 0, 1, 1))
    material = collada.material.Material("m", "m", effect)
    source = collada.source.FloatSource("v", corners.ravel(), ("X", "Y", "Z"))
    geometry, inputs = (
        collada.geometry.Geometry(file, "g", "g", [source]),
        collada.source.InputList(),
    )
    inputs.addInput(0, "VERTEX", "#v")
    geometry.primitives.append(geometry.createTriangleSet(np.arange(3), inputs, "symbol"))
    bound = collada.scene.GeometryNode(
        geometry, [collada.scene.MaterialNode("symbol", material, [])]
    )
    file.scene = collada.scene.Scene("s", [collada.scene.Node("n", [bound])])
    file.effects, file.materials = [effect], [material]
    file.geometries, file.scenes = [geometry], [file.scene]
    file.write(str(tmp_path / "b.dae"))
    (box, mesh), problems = visuals(tmp_path)
    assert (box.shape.size, box.colour, box.opacity) == ((1, 2, 3), "#ff0000", 0.5)
    assert mesh.colour == "#0000ff" and not problems
    assert_allclose(mesh.triangles, [2 * corners])


def test_a_missing_mesh_is_named_and_its_collision_shape_shows(tmp_path):
    found = visuals(tmp_path)
    assert [solid.shape.kind for solid in found.solids] == ["box", "sphere"]
    assert "b.dae" in found.problems[0]


@pytest.mark.parametrize("name", rk.built_in_arms())
def test_every_arm_has_something_to_show_in_the_right_place(name):
    arm = rk.load(name)
    q = np.random.default_rng(0).uniform(-1, 1, arm.dof)
    assert solids.visuals(arm.description, "<robot/>", []).solids
    for link, T in solids.link_poses(arm.description, dict(zip(arm.joint_names, q))).items():
        assert_allclose(T, rk.forward_kinematics(arm, q, link), atol=1e-12)


def test_the_scene_is_drawn_where_it_was_given():
    pytest.importorskip("coal")
    rod = {"shape": "cylinder", "radius": 0.02, "length": 0.1, "xyz": [0, 0, 0.05]}
    scene = {"boxes": {"b": {"size": [0.1, 0.2, 0.3], "xyz": [0.5, 0, 0]}}, "tool": {"rod": rod}}
    tool, box, floor = solids.scene_objects(UR, {**scene, "floor": -0.1}, [])
    assert (tool.link, tool.shape.size, box.shape.size) == (UR.tip, (0.02, 0.1), (0.1, 0.2, 0.3))
    assert_allclose(tool.shape.origin, rk.transform((0, 0, 0.05)), atol=1e-12)
    assert_allclose(box.shape.origin, rk.transform((0.5, 0, 0)), atol=1e-12)
    assert floor.shape.origin[2, 3] == pytest.approx(-0.1, abs=0.005)


@pytest.mark.parametrize("name", rk.built_in_arms())
def test_the_first_branch_is_the_one_the_arm_is_on(name):
    arm = rk.load(name)
    q = np.linspace(0.1, -0.9, arm.dof).clip(arm.lower + 0.01, arm.upper - 0.01)
    T, free = rk.forward_kinematics(arm, q), arm.dof < 6
    found = answers.branches(answers.Cell(arm), T, q, free)
    assert_allclose(found[0], q, atol=1e-3)
    assert abs(rk.forward_kinematics(arm, found)[:, :3, 3] - T[:3, 3]).max() < 2e-5
    with pytest.raises(rk.KinematicsError, match="out of reach"):
        answers.branches(answers.Cell(arm), rk.transform((9, 0, 0)), q, free)


def test_the_nearest_limit():
    q = np.array([0, 0, np.pi - np.radians(5), 0, 0, 0])
    assert answers.nearest_limit(UR, q) == "elbow_joint is 5° from its upper limit."


def test_playback_keeps_to_the_path_and_waits_for_a_slow_arm():
    corners = Q + np.array([[0] * 6, [0.5, 0, 0, 0, 0, 0], [0.5, -0.4, 0, 0.6, 0, 0]])
    playback, lab = Playback(UR, rk.time_path(UR, corners)), Lab(lag=0.05)
    line = playback.trajectory.at(np.linspace(0, playback.trajectory.duration, 3000))[0]
    for _ in range(100):
        target = playback.target(Q, 0.1)
    assert LEAD <= abs(target - Q).max() < 1.2 * LEAD
    for _ in range(600):
        target = playback.target(lab.plant.q, 0.03)
        lab.session.command(Command(lambda c, q, to=target: c.step_to_joints(q, to), lab.now, 0.1))
        lab.run(0.03)
        assert abs(line - lab.plant.q).max(axis=1).min() < LEAD / 4
    assert playback.arrived(lab.plant.q)
    with pytest.raises(rk.KinematicsError, match="not on the planned path"):
        playback.target(Q, 0.03)


@pytest.mark.parametrize("height", [0.3, 0.42, 0.5])
def test_a_plan_that_skims_the_controllers_margin_is_followed_to_its_end(height):
    pytest.importorskip("coal")
    wall = {"size": [0.34, 0.05, height], "xyz": [0.55, 0, height / 2]}
    model = rk.load_collision_model(None, UR, obstacles={"boxes": {"wall": wall}})
    poses = [rk.transform((0.45, y, 0.2), (np.pi, 0, 0)) for y in (0.36, -0.36)]
    start, goal = rk.solve_ik(UR, poses, Q).q
    playback = Playback(UR, answers.route(answers.Cell(UR, model, 0.02), start, goal)[0])
    lab = Lab(q=start, lag=0.03)
    lab.session.set_collisions(model, 0.02)
    while not playback.arrived(lab.plant.q):
        target = playback.target(lab.plant.q, 0.03)
        lab.session.command(Command(lambda c, q, to=target: c.step_to_joints(q, to), lab.now, 0.1))
        lab.run(0.03)
        assert not model.in_collision(lab.plant.q, 0.01)
        assert lab.now < 100 + 3 * playback.trajectory.duration
