"""Objects that come, move and go; attaching; and named contacts."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.jogging import PANDA_READY

import robot_kinematics as rk
from robot_kinematics.collision.solids import CORNERS

pytest.importorskip("coal")

ARM = rk.load("panda", tip="panda_hand_tcp").replace(held={"panda_finger_joint1": 0.04})
DOWN = rk.transform((0.5, 0, 0.3), (np.pi, 0, 0))
FACES = [[0, 1, 3], [0, 3, 2], [4, 6, 7], [4, 7, 5], [0, 4, 5], [0, 5, 1]]
FACES += [[2, 3, 7], [2, 7, 6], [0, 2, 6], [0, 6, 4], [1, 5, 7], [1, 7, 3]]
TABLES = {
    "box": {"size": [0.3, 0.3, 0.1]},
    "cylinder": {"shape": "cylinder", "radius": 0.15, "length": 0.1},
    "mesh": {"shape": "mesh", "vertices": CORNERS * (0.15, 0.15, 0.05), "triangles": FACES},
    "parts": {"parts": [{"size": [0.15, 0.3, 0.1], "xyz": [x, 0, 0]} for x in (-0.075, 0.075)]},
}
PEG = {"size": [0.03, 0.03, 0.2], "xyz": [0.5, 0, 0.2099], "mass": 0.5}  # 0.1 mm into the table


def above(height):
    return rk.solve_ik(ARM, rk.transform((0, 0, height)) @ DOWN, PANDA_READY).q


@pytest.fixture(scope="module")
def bare():
    return rk.load_collision_model(None, ARM)


def gap(model, q, name):
    near = model.nearest(q, 1.0)
    return min(d for d, pair in zip(near.distances, near.names) if name in pair)


def test_an_object_is_added_moved_and_removed(bare):
    q, ball = above(0), {"shape": "sphere", "radius": 0.05, "xyz": [0.5, 0, 0.4]}
    added = bare.with_changes(add={"ball": ball})
    assert "ball" in added.colliding_pair(q) and not bare.in_collision(q)
    moved = added.with_changes(move={"ball": {"xyz": [0.5, 0.4, 0.4]}})
    same = bare.with_obstacles({"boxes": {"ball": {**ball, "xyz": [0.5, 0.4, 0.4]}}})
    assert gap(moved, q, "ball") == pytest.approx(gap(same, q, "ball")) and added.in_collision(q)
    assert moved.with_changes(remove="ball").pairs == bare.pairs


@pytest.mark.parametrize("table", TABLES)
def test_a_held_peg_may_touch_its_table_but_not_pass_through(bare, table):
    objects = {"table": {**TABLES[table], "xyz": [0.5, 0, 0.06]}, "peg": PEG}
    held = bare.with_changes(above(0), add=objects, attach="peg")
    assert set(held.colliding_pair(above(0))) == {"peg", "table"}
    assert gap(held, above(0.01), "table") == pytest.approx(0.0099, abs=2e-5)
    allowed = held.with_changes(allow=[("peg", "table")])
    for model in (allowed, pickle.loads(pickle.dumps(allowed))):
        assert not model.in_collision([above(0), above(-0.0015), above(0.005)], 0.02).any()
        assert set(model.colliding_pair(above(-0.003))) == {"peg", "table"}
    lift = rk.transform((0, 0, 0.1)) @ DOWN
    assert rk.solve_path(ARM, lift, start=above(0), collisions=allowed, collision_margin=0.02)
    assert not held.with_changes(allow=[("tool", "table", np.inf)]).in_collision(above(-0.05))
    assert allowed.with_changes(forbid=[("table", "peg")]).in_collision(above(0))


def test_an_object_is_let_go_where_the_tool_has_taken_it(bare):
    held = bare.with_changes(above(0), add={"peg": PEG}, attach="peg", allow=[("tool", "peg")])
    motion = rk.transform((0.1, 0, 0.05), (0, 0.2, 0.7))
    q = rk.solve_ik(ARM, motion @ DOWN, above(0)).q
    peg = held.with_changes(q, detach="peg").obstacles["boxes"]["peg"]
    expected = motion @ rk.transform(PEG["xyz"])
    assert_allclose(rk.transform(peg["xyz"], peg["rpy"]), expected, atol=1e-5)
    assert peg["mass"] == 0.5 and not held.with_changes(remove="peg").obstacles["allowed"]


def test_an_object_seen_from_the_wrist_stays_where_it_was_seen(bare):
    seen = {"size": [0.02] * 3, "xyz": [0, 0, 0.1], "frame": ARM.tip}
    cube = bare.with_changes(above(0), add={"cube": seen}).obstacles["boxes"]["cube"]
    assert_allclose(cube["xyz"], [0.5, 0, 0.2], atol=1e-5)
    assert "frame" not in cube


def test_a_mesh_file_may_lie_beside_the_scene(bare, tmp_path):
    lines = [f"v {x} {y} {z}" for x, y, z in CORNERS * (150, 150, 50)]
    lines += [f"f {a + 1} {b + 1} {c + 1}" for a, b, c in FACES]
    (tmp_path / "table.obj").write_text("\n".join(lines))
    entry = "{shape: mesh, file: table.obj, scale: 0.001, xyz: [0.5, 0, 0.06]}"
    (tmp_path / "cell.yaml").write_text(f"boxes: {{table: {entry}}}")
    box = bare.with_obstacles({"boxes": {"table": {**TABLES["box"], "xyz": [0.5, 0, 0.06]}}})
    mesh = bare.with_obstacles(tmp_path / "cell.yaml")
    assert gap(mesh, above(0), "table") == pytest.approx(gap(box, above(0), "table"), abs=1e-5)


def test_what_does_not_change_is_not_built_again(bare):
    first = bare.with_changes(above(0), add={"table": TABLES["mesh"], "peg": PEG}, attach="peg")
    second = first.with_changes(add={"post": {"size": [0.1] * 3, "xyz": [1, 1, 0]}})
    assert set(first._bodies) < set(second._bodies)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"attach": "peg"}, "give q"),
        ({"detach": "peg"}, "unknown attached object"),
        ({"remove": "pge"}, "unknown object 'pge'; choose one of: peg"),
        ({"atach": "peg"}, "unknown key"),
        ({"attach": {"peg": "panda_link0"}}, "does not move"),
        ({"allow": ["peg", "tool"]}, "list of pairs"),
        ({"allow": [("peg", "tabel")]}, "unknown body"),
        ({"allow": [("peg", "tool", 2)]}, "0 to 0.1 m"),
        ({"move": {"peg": {"rpy": [0, 0, 90]}}}, "degrees"),
        ({"add": {"a": {"size": [1, 1, 1], "mass": -1}}}, "mass"),
        ({"add": {"a": {**TABLES["mesh"], "triangles": [[0, 1, 8]]}}}, "three of its vertices"),
        ({"add": {"a": {**TABLES["mesh"], "scale": 1000}}}, "millimetres"),
        ({"add": {"a": {"shape": "mesh", "file": "gone.stl"}}}, "no file"),
        ({"add": {"a": {"parts": []}}}, "list of 1 to"),
    ],
)
def test_bad_changes(bare, changes, words):
    with pytest.raises(rk.KinematicsError, match=words):
        bare.with_changes(add={"peg": PEG}).with_changes(**changes)
