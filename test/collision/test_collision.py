"""Collision models against Pinocchio on real meshes, and against geometry worked out by hand."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from support.arms import random_states, random_urdf
from support.mesh_arms import FILES, Pinocchio, mesh_model, paths
from support.shapes import READY, built_in, slider, slider_model, write_boxes

import robot_kinematics as rk
from robot_kinematics.collision.meshes import mesh_pieces

pytest.importorskip("coal")

CELL = {
    "floor": 0.0,
    "boxes": {"crate": {"size": [0.3, 0.2, 0.4], "xyz": [0.5, 0.3, 0.2], "rpy": [0, 0, 0.4]}},
    "workspace": {"lower": [-0.6, -0.6, 0.0], "upper": [0.7, 0.6, 0.9]},
    "tool": {"pen": {"shape": "capsule", "radius": 0.01, "length": 0.1, "xyz": [0, 0, 0.06]}},
}


FORK = (
    ((0.5, 0.1, 0.1), (0, 0, 0)),
    ((0.1, 0.1, 0.4), (-0.2, 0, 0.25)),
    ((0.1, 0.1, 0.4), (0.2, 0, 0.25)),
)


@pytest.mark.parametrize("srdf", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_meshes_agree_with_pinocchio(name, srdf):
    model = mesh_model(name, srdf)
    peer, states = Pinocchio(paths(name)[0], model.pairs), random_states(model.arm, 2000, seed=7)
    ours, theirs = model.in_collision(states), peer.in_collision(states)
    assert theirs.sum() > 50 and not (theirs & ~ours).any()
    assert all(map(peer.buried, peer.padded(states[ours & ~theirs])))
    assert np.array_equal(model.clearance(states[:300]) <= 0, ours[:300])
    free = states[~ours][:15]
    expected = [peer.distance(q) for q in peer.padded(free)]
    np.testing.assert_allclose(model.clearance(free), expected, atol=2e-5)
    assert all(model.nearest(q, 1).distances[0] <= d + 1e-5 for q, d in zip(free, expected))


def test_srdf_and_adjacent_pairs_are_skipped():
    pairs, fewer = (set(mesh_model("panda", srdf).pairs) for srdf in (False, True))
    assert ("panda_link5", "panda_link7") in pairs - fewer
    assert ("panda_link0", "panda_hand") in fewer
    assert not {("panda_link3", "panda_link4"), ("panda_link7", "panda_hand")} & pairs


@pytest.mark.parametrize("seed", range(3))
def test_primitives_on_random_chains_agree_with_pinocchio(seed, tmp_path):
    kinds = ['box size="0.2 0.05 0.1"', 'sphere radius="0.07"', 'cylinder radius=".04" length=".3"']
    parts = random_urdf(seed).split("<inertial>")
    text = parts[0] + "".join(
        f'<collision><origin xyz="0.05 0 0.02" rpy="{k} 1 2"/><geometry><{kinds[k % 3]}/>'
        f"</geometry></collision><inertial>{part}"
        for k, part in enumerate(parts[1:])
    )
    (path := tmp_path / "arm.urdf").write_text(text)
    model = rk.load_collision_model(path, rk.load(path, "base", "tip"))
    peer, states = Pinocchio(path, model.pairs), random_states(model.arm, 100)
    assert np.array_equal(model.in_collision(states), peer.in_collision(states))
    expected = [peer.distance(q) for q in states]
    np.testing.assert_allclose(model.clearance(states), expected, atol=1e-4)


def test_a_concave_mesh_is_neither_filled_nor_hollow(tmp_path):
    triangles = write_boxes(tmp_path / "parts" / "fork.obj", *FORK)
    model = slider_model('<mesh filename="package://parts/fork.obj"/>', package_dirs=tmp_path)
    assert model.clearance([0, 0, 0.3]) == pytest.approx(0.14, abs=1e-6)
    assert model.nearest([0, 0, 0.3], 1).distances[0] == pytest.approx(0.14, abs=0.005)
    assert list(model.in_collision([[0, 0, 0.3], [0.2, 0, 0.3], [0.145, 0, 0.3]])) == [0, 1, 1]
    weights = np.random.default_rng(0).dirichlet([1] * 3, 50)
    points = (weights @ triangles).reshape(-1, 3)
    hulls = [ConvexHull(p.vertices) for p in mesh_pieces(tmp_path / "parts/fork.obj", (1, 1, 1))]
    outside = [(points @ h.equations[:, :3].T + h.equations[:, 3]).max(axis=1) for h in hulls]
    assert np.min(outside, axis=0).max() < 1e-7


def test_mesh_scale_mirror_origin_and_addresses(tmp_path):
    path = tmp_path / "my parts" / "cube.obj"
    write_boxes(path, ((100, 100, 100), (100, 0, 0)))
    for address in (path, f"file://{path}", path.as_uri(), "my parts/cube.obj"):
        mesh = f'<mesh filename="{address}" scale="-0.001 0.002 0.001"/>'
        model = slider_model(mesh, '<origin xyz="0 0 0.5"/>', package_dirs=[tmp_path])
        assert model.clearance([0.2, 0, 0.5]) == pytest.approx(0.24, abs=1e-6)
        assert model.clearance([-0.1, 0.3, 0.5]) == pytest.approx(0.19, abs=1e-6)


@pytest.mark.parametrize("top", [0.0, 0.1])
def test_a_finely_faceted_cone_or_cylinder(top, tmp_path):
    angles = np.linspace(0, 2 * np.pi, 900, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    hull = ConvexHull(np.vstack([0.1 * ring, top * ring + (0, 0, 0.2)]))
    lines = [f"v {x} {y} {z}" for x, y, z in hull.points]
    lines += [f"f {a} {b} {c}" for a, b, c in hull.simplices + 1]
    (tmp_path / "part.obj").write_text("\n".join(lines) + "\n")
    model = slider_model(f'<mesh filename="{tmp_path}/part.obj"/>')
    states = [[0, 0, 0.3], [0, 0, -0.1], [0.02, 0.03, -0.1], [0, 0.2, 0], [-0.2, 0, 0]]
    assert model.clearance(states) == pytest.approx(0.09, abs=1e-4)


def test_a_flat_mesh_counts(tmp_path):
    (tmp_path / "sheet.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    model = slider_model(f'<mesh filename="{tmp_path}/sheet.obj"/>')
    assert model.clearance([0.2, 0.2, 0.1]) == pytest.approx(0.09, abs=1e-4)
    assert model.in_collision([0.2, 0.2, 0.005])


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("package://nowhere/a.stl", "package 'nowhere'"),
        ("absent.stl", "absent.stl"),
        ("https://example.invalid/a.stl", "not a local file"),
        ("broken.stl", "cannot read the mesh"),
    ],
)
def test_geometry_that_cannot_be_loaded_is_named(address, words, tmp_path):
    (tmp_path / "broken.stl").write_text("not a mesh")
    with pytest.raises(rk.KinematicsError, match=f"link 'part'.*{words}"):
        slider_model(f'<mesh filename="{address}"/>', package_dirs=[tmp_path])


def test_obstacles_by_hand():
    model = slider_model('<sphere radius="0.1"/>', '<origin xyz="5 5 5"/>')
    floor = model.with_obstacles({"floor": -0.2})
    assert floor.clearance([[0, 0, 0], [0, 0, -0.3]]) == pytest.approx([0.19, -0.11])
    assert floor.closest_pair([0, 0, 0]) == ("ball", "floor")
    assert floor.in_collision([0, 0, 0], 0.2) and not floor.in_collision([0, 0, 0], 0.18)
    fence = floor.with_obstacles({"workspace": {"lower": [-1, -1, -1], "upper": [0.3, 1, 1]}})
    assert fence.clearance([0.2, 0, -0.5]) == pytest.approx(0.1)
    assert fence.in_collision([0.4, 0, 0])
    assert fence.closest_pair([0.4, 0, 0]) == ("ball", "workspace x max")
    tool = {"rod": {"shape": "cylinder", "radius": 0.01, "length": 0.2, "xyz": [0, 0, -0.1]}}
    crate = {"crate": {"size": [1, 1, 0.2], "xyz": [0, 0, -0.5]}}
    loaded = model.with_obstacles({"tool": tool, "boxes": crate})
    assert loaded.clearance([0, 0, 0]) == pytest.approx(0.2, abs=1e-6)
    assert loaded.closest_pair([0, 0, 0]) == ("rod", "crate")
    assert model.clearance([0, 0, 0]) > 8


def test_the_floor_is_level_under_a_tilted_base():
    text = slider('<sphere radius="0.1"/>', '<origin xyz="5 5 5"/>').replace(
        '<link name="base"/>',
        '<link name="base"/><link name="world"/><joint name="m" type="fixed"><parent link="world"/>'
        '<child link="base"/><origin xyz="0 0 1" rpy="0 1.5707963267949 0"/></joint>',
    )
    model = rk.load_collision_model(None, rk.load(text, "base", "ball"), obstacles={"floor": 0})
    assert model.clearance([0.3, 0.2, 0.7]) == pytest.approx(0.69)


def test_an_obstacle_around_the_whole_arm_is_not_skipped():
    model = built_in("ur5e", {"boxes": {"block": {"size": [5, 5, 5]}}})
    assert model.in_collision(random_states(model.arm, 20)).all()


def test_gradients_match_differences_in_and_out_of_contact():
    model, step, errors, deep = built_in("ur5e", CELL), 1e-4, [], 0
    for q in random_states(model.arm, 12):
        way = np.random.default_rng(1).normal(size=6)
        near = model.nearest(q, 0.1)
        ends = [model.nearest(q + sign * step * way, 0.11) for sign in (1, -1)]
        ahead, behind = (dict(zip(end.pairs, end.distances)) for end in ends)
        rates = [(ahead[pair] - behind[pair]) / (2 * step) for pair in near.pairs]
        errors += list(np.abs(near.gradients @ way - rates))
        deep += np.sum(near.distances < 0)
        assert near.names == [model.pairs[pair] for pair in near.pairs]
        assert np.all(np.diff(near.distances) >= 0)
    assert deep > 10 and max(errors) < 0.02


def test_margins_agree_with_nearest_and_spare_the_wrist():
    model = built_in("ur5e", {"floor": 0})
    assert model.clearance(READY) < 0.02 and not model.in_collision(READY, 0.02)
    model = model.with_obstacles(CELL)
    for q in random_states(model.arm, 40):
        near = model.nearest(q, 0.03)
        assert model.in_collision(q, 0.03) == (near.distances <= near.max_margins).any()


def test_held_joints_move_their_shapes():
    wall = {"boxes": {"wall": {"size": [0.01, 0.01, 0.01], "xyz": [0.088, 0.05, 0.83]}}}
    model, q = built_in("panda", wall), [0, 0, 0, 0, 0, 0, np.pi / 4]
    opened = model.with_held({"panda_finger_joint1": 0.04})
    assert not any("wall" in pair for pair in model.nearest(q, 0).names)
    assert ("panda_rightfinger", "wall") in opened.nearest(q, 0).names


def test_batches_threads_and_pickles_agree():
    model = built_in("ur5e", CELL)
    states = random_states(model.arm, 24)
    expected = [model.clearance(list(q)) for q in states]
    assert model.in_collision(states.reshape(4, 6, 6)).ravel().tolist() == [
        d <= 0 for d in expected
    ]
    assert model.in_collision(np.empty((0, 6))).shape == (0,)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(pickle.loads(pickle.dumps(model)).clearance, [states] * 4):
            np.testing.assert_allclose(result, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("obstacles", "words"),
    [
        ({"flor": 0}, "choose one of: floor"),
        ({"floor": None}, "no value"),
        ({"floor": True}, "in metres"),
        ({"floor": float("nan")}, "finite"),
        ({"boxes": [1]}, "must map names"),
        ({"boxes": {"a": {"xyz": [0, 0, 0]}}}, "needs size"),
        ({"boxes": {"a": {"size": [1, 1, 0]}}}, "above 0"),
        ({"boxes": {"a": {"size": [1, 1, 1], "frame": "tool0"}}}, "moves with the arm"),
        ({"tool": {"a": {"shape": "cone"}}}, "unknown shape"),
        ({"workspace": {"lower": [0, 0, 1], "upper": [1, 1, 0]}}, "must be below"),
        ("absent.yaml", "cannot read"),
        ({"floor": -20}, "floor is 20 m .* millimetres"),
        ({"boxes": {"a": {"size": [40, 40, 40]}}}, "box 'a' .* millimetres"),
        ({"boxes": {"a": {"size": [500, 500, 2]}}}, "millimetres"),
        ({"boxes": {"a": {"size": [0.1, 0.1, 0.1], "xyz": [400, 0, 0]}}}, "millimetres"),
        ({"tool": {"a": {"shape": "sphere", "radius": 5}}}, "tool 'a' .* millimetres"),
        ({"tool": {"a": {"size": [0.1, 0.1, 0.1], "xyz": [0, 0, 75]}}}, "millimetres"),
        ({"workspace": {"lower": [-700, -700, 5], "upper": [800, 700, 900]}}, "millimetres"),
        ({"boxes": {"a": {"size": [1, 1, 1], "rpy": [0, 0, 90]}}}, "rpy .* degrees"),
    ],
)
def test_bad_obstacles_are_refused(obstacles, words):
    with pytest.raises(rk.KinematicsError, match=words):
        built_in("planar2", obstacles)


def test_a_large_cell_is_not_taken_for_millimetres():
    ground = {"size": [200, 200, 0.1], "xyz": [0, 0, -1]}
    above = {"lower": [-100, -100, 0.05], "upper": [100, 100, 100]}
    assert not built_in("ur5e", {"boxes": {"g": ground}, "workspace": above}).in_collision(READY)
    gantry = rk.load(slider('<sphere radius="1"/>').replace('1"/></j', '30"/></j'), "base", "ball")
    hall = {"lower": [0, 0, 0], "upper": [30, 30, 15]}
    ship = {"size": [60, 12, 12], "xyz": [30, 20, 6]}
    model = rk.load_collision_model(
        None, gantry, obstacles={"workspace": hall, "boxes": {"s": ship}}
    )
    assert model.colliding_pair([20, 20, 5]) == ("ball", "s")


def test_bad_input_is_refused():
    model = built_in("planar2")
    for query in (model.in_collision, model.clearance, lambda q: model.nearest(q, 0.1)):
        for q in ([0.0], [0.0, np.nan], [[0, 0], [np.inf, 0]], "x"):
            with pytest.raises(rk.KinematicsError):
                query(q)
    with pytest.raises(rk.KinematicsError, match="margin"):
        model.in_collision([0, 0], np.nan)
    with pytest.raises(rk.KinematicsError, match="no collision geometry"):
        rk.load_collision_model(None, rk.load(random_urdf(0), "base", "tip"))
    with pytest.raises(rk.KinematicsError, match="same description"):
        rk.load_collision_model("panda", model.arm)
    with pytest.raises(rk.KinematicsError, match="link in the SRDF"):
        built_in("planar2", srdf='<robot><disable_collisions link1="a" link2="b"/></robot>')


def test_a_shape_that_would_crash_coal_is_refused():
    with pytest.raises(rk.KinematicsError, match="over 10000 m"):
        built_in("ur5e", {"boxes": {"pole": {"size": [1.2, 0.8, 9e8], "xyz": [0.9, 0, 0.2]}}})


def test_flat_shapes_that_overlap_have_a_finite_clearance():
    flat = '<cylinder radius="0.2" length="0"/>'
    text = slider('<box size="0.2 0.2 0"/>').replace('<sphere radius="0.01"/>', flat)
    model = rk.load_collision_model(text, rk.load(text, "base", "ball"))
    for q in ([0, 0, 0], [0.05, 0.02, 0]):
        assert model.in_collision(q) and -0.01 < model.clearance(q) <= 0
        assert np.isfinite(model.nearest(q, 0.1).gradients).all()
