"""A path that succeeds is clear at every instant."""

import numpy as np
import pytest
from support.arms import each_shared, many, random_arm, random_states, shared_arm
from support.mesh_arms import mesh_model
from support.quintics import followed

import robot_kinematics as rk
from robot_kinematics import IKStatus

pytest.importorskip("coal")

UR = rk.load("ur5e")
Q = np.array([0.3, -1.3, 1.6, -1.9, -1.5, 0.5])
HOME = rk.forward_kinematics(UR, Q)
PIN = {"pin": {"shape": "cylinder", "radius": 0.001, "length": 0.1, "xyz": [0, 0, 0.05]}}


def cell(arm, boxes, tool=PIN):
    return rk.load_collision_model(None, arm, obstacles={"boxes": boxes, "tool": tool})


def box(xyz, size):
    return {"size": list(size), "xyz": list(map(float, xyz))}


def timed_states(arm, path):
    timed = rk.time_path(arm, path, max_tool_speed=2, max_tool_turn_rate=9, max_acceleration=40)
    return followed(timed.t, timed.q, timed.qd, timed.qdd)[0]


@pytest.mark.parametrize("margin", [0, 1e-4, 0.002])
def test_a_pin_never_passes_through_a_sheet(margin):
    point = (HOME @ (0, 0, 0.09, 1))[:3]
    for place in np.linspace(0.1, 0.105, 11):
        collisions = cell(UR, {"sheet": box(point + (0, place, 0), (0.1, 0.001, 0.04))})
        goal = rk.transform((0, 0.2, 0)) @ HOME
        path = rk.solve_path(UR, goal, start=Q, collisions=collisions, collision_margin=margin)
        assert (path.status, path.pair) == (IKStatus.COLLISION, ("pin", "sheet"))
        assert "pin" in path.message and "sheet" in path.message
        assert place - 0.012 < 0.2 * path.fraction < place


def check_specks_on_the_way(arm, seed):
    """A speck where the tip of a long thin tool passes, at any instant, stops the path."""
    random = np.random.default_rng(seed)
    tool = {"bead": {"shape": "sphere", "radius": 1e-4, "xyz": [0.1, 0.2, 0.3]}}
    paths = 0
    for start, other in random_states(arm, 16, seed).reshape(2, 8, -1).swapaxes(0, 1):
        poses = rk.forward_kinematics(arm, np.linspace(start, start + 0.1 * (other - start), 5))
        if path := rk.solve_path(arm, poses, start=start):
            paths += 1
            at = rk.forward_kinematics(arm, random.choice(timed_states(arm, path)))
            speck = box((at @ (0.1, 0.2, 0.3, 1))[:3], [1e-4] * 3) | {"frame": arm.base}
            collisions = cell(arm, {"speck": speck}, tool)
            assert rk.solve_path(arm, poses, start=start, collisions=collisions).pair
    assert paths


@pytest.mark.parametrize("seed", range(4))
def test_a_speck_anywhere_on_the_timed_curve_is_met(seed):
    check_specks_on_the_way(random_arm(seed, 6 + seed % 2), seed)


@each_shared()
def test_no_point_of_a_tool_outruns_its_levers(name):
    arm = shared_arm(name)
    links = {k: type(v)(k) for k, v in arm.description.links.items()}  # without their meshes
    robot = type(arm.description)(name, links.values(), arm.description.joints.values())
    arm = arm.replace(description=robot)
    tool = {"bead": {"shape": "sphere", "radius": 1e-6, "xyz": [0.1, 0.2, 0.3]}}
    beaded, rng = arm.with_frame("bead", xyz=(0.1, 0.2, 0.3)), np.random.default_rng(0)
    collisions = cell(arm, {}, tool)
    for a, b in random_states(arm, 2 * many(8, 1)).reshape(-1, 2, arm.dof):
        stray = rng.choice([0.0, 0.05]) * rng.choice([-1, 1], arm.dof)
        point = rk.forward_kinematics(beaded, a + rng.random() * (b - a) + stray, "bead")
        speck = {**box(point[:3, 3], (1e-5,) * 3), "frame": arm.base}
        specked = collisions.with_obstacles({"boxes": {"speck": speck}, "tool": tool})
        assert collisions.is_clear(a, b) and not specked.is_clear(a, b, deviation=np.abs(stray))


@pytest.mark.parametrize("gap", [1e-4, 1e-3])
def test_a_tool_may_skim_a_wall_and_the_timed_curve_does_not_cut_into_it(gap):
    bead = {"bead": {"shape": "sphere", "radius": 0.001, "xyz": [0, 0, 0.1]}}
    centre = (HOME @ (0, 0, 0.1, 1))[:3] - (0.03, 0, 0)
    post = {"shape": "cylinder", "radius": 0.029 - gap, "length": 0.02, "xyz": centre.tolist()}
    collisions = cell(UR, {"post": post}, bead)
    turns = np.linspace(0, 6, 200)
    poses = [rk.transform((0.03 * np.cos(a) - 0.03, 0.03 * np.sin(a), 0)) @ HOME for a in turns]
    path = rk.solve_path(UR, poses, start=Q, collisions=collisions)
    assert path.success, path.message
    points = rk.forward_kinematics(UR, timed_states(UR, path)) @ (0, 0, 0.1, 1)
    assert np.linalg.norm(points[:, :2] - centre[:2], axis=1).min() > 0.03 - gap


def test_a_path_may_leave_from_the_very_edge_of_the_margin():
    collisions = cell(UR, {"table": box(HOME[:3, 3] - (0, 0, 0.2), (0.3, 0.3, 0.1))})
    near = collisions.nearest(Q, 0.1)
    distance = near.distances[near.names.index(("pin", "table"))]
    for margin in (distance - 1e-6, distance + 1e-6):
        options = {"start": Q, "collisions": collisions, "collision_margin": margin}
        assert rk.solve_path(UR, rk.transform((0, 0, 0.1)) @ HOME, **options).success


def test_without_a_margin_meshes_count_and_not_their_convex_pieces():
    collisions = mesh_model("panda", srdf=True)
    arm, q = collisions.arm, np.array([0, -0.4, 0, -2, 0, 1.6, 0.8])
    T = rk.forward_kinematics(arm, q)
    goal = rk.transform((0.05, 0, 0)) @ T
    free = rk.solve_path(arm, goal, start=q)
    for x in np.linspace(0.08, 0.12, 9):
        probe = collisions.with_obstacles({"boxes": {"b": box(T[:3, 3] + (x, 0, 0.1), [0.02] * 3)}})
        least = probe.clearance(free.samples).min()
        if abs(least) > 2e-4:
            assert rk.solve_path(arm, goal, start=q, collisions=probe).success == (least > 0)


def test_the_time_cap_holds_while_checking():
    collisions = cell(UR, {"table": box(HOME[:3, 3] - (0, 0, 0.15005), (0.1, 0.1, 0.1))})
    goal = rk.transform((0.02, 0, 0)) @ HOME
    assert rk.solve_path(UR, goal, start=Q, collisions=collisions).success
    path = rk.solve_path(UR, goal, start=Q, collisions=collisions, timeout=1e-9)
    assert (path.status, path.pair) == (IKStatus.TIMEOUT, None)
