"""The two rules at a boundary, and the way back from a pose out of reach."""

import numpy as np
import pytest
from support.arms import each_shared, needs_shared, random_states, shared_arm, sweep
from support.hands import displaced, lead
from support.jogging import (
    PANDA_READY,
    PLANTS,
    RY,
    STILL,
    UR_READY,
    Jog,
    X,
    Y,
    Z,
    reversals,
    turn_between,
)
from support.widowx import SLEEP, widowx

import robot_kinematics as rk

S = rk.TwistStatus


def over_a_table(gap, faults, name="ur5e", start=UR_READY):
    """The arm starts `gap` above the table, whose margin is 0.02."""
    pytest.importorskip("coal")
    arm = rk.load(name)
    x, y, z = rk.forward_kinematics(arm, start)[:3, 3]

    def model(top):
        table = {"size": [0.4, 1, 0.1], "xyz": [x, y, top - 0.05]}
        return rk.load_collision_model(None, arm, obstacles={"boxes": {"table": table}})

    near = model(z - 0.2).nearest(start, 0.3)
    below = min(d for d, pair in zip(near.distances, near.names) if "table" in pair)
    cell = model(z - 0.2 + below - gap)
    return Jog(arm, start, faults, collisions=cell), cell


def gaps(cell, states):
    found = (cell.nearest(q, 0.1) for q in states[::5])
    return [min(d for d, p in zip(n.distances, n.names) if "table" in p) for n in found]


@PLANTS
@pytest.mark.parametrize("arm", [("ur5e", UR_READY), ("panda", PANDA_READY)])
def test_a_hand_inside_a_tables_margin_slides_the_tool_along_it(faults, arm):
    jog, cell = over_a_table(0.04, faults, *arm)
    start = jog.pose()
    _, leaning = lead(jog, start, -0.03 * Z, 0.5)
    assert jog.last.status is S.COLLISION
    states, _ = lead(jog, leaning, 0.2 * Y, 2)
    assert (jog.position() - start[:3, 3])[:2] == pytest.approx([0, 0.2], abs=1e-3)
    assert min(gaps(cell, states)) > 0.02 and max(gaps(cell, states)) < 0.025
    assert np.linalg.norm(turn_between(start, jog.pose(states)), axis=1).max() < 0.02
    assert reversals(states, jog.dt, 0.02) <= 2 and np.ptp(states[-20:], axis=0).max() < 1e-4


@PLANTS
def test_a_hand_past_a_joint_limit_slides_the_tool_along_it(faults):
    arm = rk.load("ur5e").with_limits(upper={"shoulder_pan_joint": 0.02})
    jog = Jog(arm, UR_READY, faults)
    start = jog.pose()
    _, leaning = lead(jog, start, 0.02 * Y, 0.5)
    lead(jog, leaning, -0.2 * Z, 2)
    assert jog.last[2:] == (S.JOINT_LIMIT, "shoulder_pan_joint")
    assert jog.position()[2] - start[2, 3] == pytest.approx(-0.2, abs=1e-3)
    jog.assert_within_limits()


def test_a_pose_keeps_its_position_when_its_orientation_is_out_of_reach():
    jog = Jog(rk.load("ur5e").with_limits(lower={"wrist_1_joint": -2.1}), UR_READY)
    start = jog.pose()
    _, turned = lead(jog, start, -0.8 * RY, 1)
    assert jog.last.status is S.JOINT_LIMIT and abs(turn_between(start, jog.pose())[1]) < 0.3
    _, goal = lead(jog, turned, 0.1 * Y, 1)
    assert jog.position() == pytest.approx(goal[:3, 3], abs=1e-4)


@PLANTS
@pytest.mark.parametrize(("gap", "down"), [(0.023, 0.002), (0.023, 0), (0.01, 0.002), (0.01, 0)])
def test_a_twist_slides_along_a_table(faults, gap, down):
    jog, cell = over_a_table(gap, faults)
    start, before = jog.position(), gaps(cell, [jog.q])[0]
    states = np.vstack([jog.run(0.1 * Y - down * Z, 2), jog.run(STILL, 0.5)])
    assert jog.position()[1] - start[1] == pytest.approx(0.2, abs=0.005)
    assert np.abs(jog.position(states) - start)[:, 0].max() < 1e-4
    assert min(gaps(cell, states)) > min(before, 0.023) - 1e-4


@PLANTS
def test_a_widowx_is_jogged_up_from_its_sleep_pose(faults):
    pytest.importorskip("coal")
    cell = widowx()
    jog = Jog(cell.arm, SLEEP, faults, collisions=cell)
    assert cell.in_collision(SLEEP, 0.02) and not cell.in_collision(SLEEP)
    start = jog.position()
    jog.run(0.05 * Z, 2)
    assert jog.position() - start == pytest.approx([0, 0, 0.1], abs=0.003)


@PLANTS
def test_an_arm_folded_inside_its_margins_unfolds(faults):
    pytest.importorskip("coal")
    cell = rk.load_collision_model(None, rk.load("ur5e"))
    folded = np.array([0, -2.0, 2.74, -2.3, -1.57, 0])
    jog = Jog(cell.arm, folded, faults, collisions=cell, collision_margin=0.1)
    assert cell.in_collision(folded, 0.1) and not cell.in_collision(folded)
    start = jog.position()
    jog.run(0.05 * Z, 2)
    assert jog.position() - start == pytest.approx([0, 0, 0.1], abs=0.003)


@pytest.mark.parametrize("twist", [0.1 * Y, 0.1 * Z, 0.4 * RY, -0.4 * RY])
def test_at_the_workspaces_edge_no_axis_moves_that_was_not_commanded(twist):
    jog = Jog("ur5e", UR_READY)
    jog.run(0.15 * X, 6)
    start = jog.pose()
    poses = jog.pose(jog.run(twist, 3))
    motion = np.hstack([poses[:, :3, 3] - start[:3, 3], turn_between(start, poses)])
    assert np.abs(motion[:, twist == 0]).max() < 0.002


@PLANTS
@pytest.mark.parametrize("way", [(0.8, 0.2, 0.3), (0.7, 0.6, -0.2), (0.5, 0.1, 0.8)])
def test_a_slanted_push_does_not_wander_along_the_workspaces_edge(faults, way):
    jog, way = Jog("ur5e", UR_READY, faults), np.array(way) / np.linalg.norm(way)
    path = jog.position(jog.run(np.r_[0.15 * way, 0, 0, 0], 15))
    assert jog.last.status is S.SINGULARITY
    assert np.linalg.norm(np.cross(path - path[0], way), axis=1).max() < 0.01


@PLANTS
@pytest.mark.parametrize("yaw", [0.4, 0.7, -0.5])
def test_a_push_straight_at_a_slanted_wall_stops_there(faults, yaw):
    pytest.importorskip("coal")
    arm, way = rk.load("ur5e"), np.array([np.cos(yaw), np.sin(yaw), 0])
    start = rk.forward_kinematics(arm, UR_READY)[:3, 3]
    wall = {"size": [0.1, 1, 1], "xyz": start + 0.2 * way, "rpy": [0, 0, yaw]}
    cell = rk.load_collision_model(None, arm, obstacles={"boxes": {"wall": wall}})
    jog = Jog(arm, UR_READY, faults, collisions=cell)
    path = jog.position(jog.run(np.r_[0.1 * way, 0, 0, 0], 6))
    assert jog.last.status is S.COLLISION
    assert np.linalg.norm(np.cross(path - path[0], way), axis=1).max() < 0.01


@PLANTS
def test_a_twist_that_leans_on_a_gentle_slope_slides_up_it(faults):
    pytest.importorskip("coal")
    arm = rk.load("ur5e")
    start = rk.forward_kinematics(arm, UR_READY)[:3, 3]
    slope = {"size": [0.4, 1, 0.1], "xyz": start - [0, 0, 0.08], "rpy": [0.1, 0, 0]}
    cell = rk.load_collision_model(None, arm, obstacles={"boxes": {"slope": slope}})
    jog = Jog(arm, UR_READY, faults, collisions=cell)
    jog.run(0.1 * Y - 0.02 * Z, 3)
    assert jog.position()[1] - start[1] > 0.25 and not cell.in_collision(jog.commands, 0.02).any()


@needs_shared
@PLANTS
def test_a_slow_push_across_a_straight_wrist_keeps_its_line(faults):
    jog = Jog(shared_arm("abb_irb2400"), np.zeros(6), faults)
    start = jog.position()
    path = jog.position(np.vstack([jog.run(0.02 * Y, 4), jog.run(STILL, 1)])) - start
    assert np.abs(path[:, [0, 2]]).max() < 0.002 and np.abs(path[-1, [0, 2]]).max() < 1e-6
    assert path[-1, 1] > 0.069


@PLANTS
@pytest.mark.parametrize("streamed", [False, True])
def test_a_panda_comes_back_from_out_of_reach_with_its_elbow_unflipped(faults, streamed):
    jog, way = Jog("panda", PANDA_READY, faults), np.array([-0.09, -0.25, 0.37, 0, 0, 0])
    home = jog.pose()
    if streamed:
        lead(jog, lead(jog, home, way, 3)[1], -way, 3)
    else:
        jog.run(displaced(home, way[None])[0], 4, "step_to_pose")
    jog.run(home, 5, "step_to_pose")
    assert jog.pose() == pytest.approx(home, abs=1e-6) and not jog.last.qd.any()
    assert np.array(jog.commands)[:, 3].max() < -0.46  # where the elbow is straight
    jog.assert_within_limits()


@each_shared()
@sweep
def test_every_arm_comes_back_from_any_overreach(name):
    arm, rng = shared_arm(name), np.random.default_rng(0)
    states = 0.5 * (random_states(arm, 20, 1) + random_states(arm, 20, 2))
    best = np.argsort(-rk.singular_values(arm, states, dimensionless=True)[:, -1])
    for k, q0 in enumerate(states[best[:4]]):
        jog, way = Jog(arm, q0, max_linear_speed=0.5 * arm.length), rng.normal(size=3)
        home, way = jog.pose(), np.r_[way / np.linalg.norm(way) * arm.length, 0, 0, 0]
        if k % 2:
            lead(jog, lead(jog, home, way, 3)[1], -way, 3)
        else:
            jog.run(displaced(home, way[None])[0], 5, "step_to_pose")
        jog.run(home, 12, "step_to_pose")
        assert jog.pose() == pytest.approx(home, abs=1e-3), k
        jog.assert_within_limits()


def test_the_way_back_from_out_of_reach_keeps_a_locked_axis():
    jog = Jog("ur5e", UR_READY, locked=["z"])
    home = jog.pose()
    jog.run(displaced(home, (X + Y)[None])[0], 5, "step_to_pose")
    path = jog.position(jog.run(home, 6, "step_to_pose"))
    assert np.abs(path[:, 2] - home[2, 3]).max() < 0.002
    assert jog.pose() == pytest.approx(home, abs=1e-4)


@pytest.mark.parametrize("seconds", [1.5, 2, 2.5, 3])
def test_a_pose_out_of_reach_that_ends_at_the_edge_does_not_flip_the_elbow(seconds):
    jog = Jog("ur5e", UR_READY)
    jog.run(rk.transform((2, 0.5, 1)) @ jog.pose(), seconds, "step_to_pose")
    assert jog.run(np.zeros(6), 1.5)[:, 2].min() > 0 and jog.last.status is S.IDLE


def test_a_tool_that_is_led_out_of_two_opposite_boundaries_still_slides_between_them():
    jog = Jog("ur5e", UR_READY)
    jog.controller.limit_motion([X, -X], [-0.01, -0.01])
    jog.run(0.1 * Y, 1)
    assert jog.position() - jog.position(UR_READY) == pytest.approx([0, 0.1, 0], abs=0.003)


@pytest.mark.parametrize("rounding", [0, 1e-12])
def test_a_tool_that_was_led_out_of_a_boundary_does_not_spring_back(rounding):
    jog = Jog("ur5e", UR_READY)
    jog.controller.limit_motion([X], [-0.01])
    jog.run(0.002 * Y + rounding, 1)
    jog.controller.limit_motion()
    jog.run(0.002 * Y + rounding, 1)
    assert jog.position()[0] - jog.position(UR_READY)[0] == pytest.approx(-0.01, abs=1e-3)


def test_a_joint_target_is_approached_as_nearly_as_limits_and_obstacles_allow():
    jog, cell = over_a_table(0.05, None)
    goal = UR_READY + np.array([0.2, 0.3, 0, 0, 0, 7.0])
    states = jog.run(goal, 9, "step_to_joints")
    assert jog.q[5] == pytest.approx(jog.arm.upper[5] - 0.01, abs=1e-3)
    assert jog.q[0] == pytest.approx(0.2, abs=1e-3) and min(gaps(cell, states)) > 0.02
    jog.assert_within_limits()


@pytest.mark.parametrize("acceleration", [1, 2, 4, 20])
def test_a_rush_at_a_pose_out_of_reach_does_not_flip_the_elbow(acceleration):
    caps = {"max_linear_speed": 2.0, "max_angular_speed": 4.0}
    jog = Jog("ur5e", UR_READY, max_acceleration=acceleration, **caps)
    states = jog.run(displaced(jog.pose(), (X + 0.3 * Z)[None])[0], 4, "step_to_pose")
    assert states[:, 2].min() > 0 and jog.last.status is S.SINGULARITY


def test_an_edge_that_is_met_head_on_is_seen_in_time_to_keep_the_elbow_bent():
    caps = {"max_linear_speed": 2.0, "max_angular_speed": 4.0}
    jog = Jog("ur5e", [0, -1.2, 2.2, -2, -1.57, 0], **caps)
    states = jog.run(displaced(jog.pose(), 1.5 * Z[None])[0], 6, "step_to_pose")
    assert states[:, 2].min() > 0.01
