"""The guarded move and the force limit, with MuJoCo as the world. The table is 10 N/mm."""

import numpy as np
import pytest
from support.contact_world import DOWN, TIP, UR, World, table

import robot_kinematics as rk
from robot_kinematics import ForceStatus

LOWER = np.array([0, 0, -0.02, 0, 0, 0])


def guarded(world, twist=LOWER, **options):
    world.place(world.command)
    move = rk.GuardedMove(rk.TwistController(UR, world.period), twist, "ft_sensor", **options)
    world.run(10.0, move.step, lambda: move.done)
    assert move.done
    return move


def test_a_guarded_move_at_2_cm_a_second_peaks_under_20_newtons_and_says_where():
    world = World(table(gap=0.02))
    move, before = guarded(world), world.forces[:, 2].max()
    world.run(0.3)
    assert move.status is ForceStatus.CONTACT
    assert max(before, world.forces[:, 2].max()) < 20
    np.testing.assert_allclose(move.contact[:3, 3], TIP - (0, 0, 0.02), atol=1e-3)
    assert move.wrench[2] > 5
    assert guarded(world, -LOWER, distance=0.01).status is ForceStatus.NO_CONTACT
    assert world.tip[2] > TIP[2] - 0.012


@pytest.mark.parametrize(
    ("falsify", "status"),
    [(lambda reading: -reading, ForceStatus.WRONG_SIGN), (lambda _: None, ForceStatus.NO_READING)],
)
def test_a_guarded_move_ends_on_a_bad_sensor(falsify, status):
    world = World(table())
    if status is ForceStatus.WRONG_SIGN:
        world.rewire(falsify)
    world.falsify = falsify
    assert guarded(world).status is status
    assert world.forces[:, 2].max() < 20


class Limited:
    def __init__(self, world, max_force=20.0, **options):
        self.world, self.controller = world, rk.TwistController(UR, world.period)
        self.limit = rk.ForceLimit(self.controller, max_force, "ft_sensor", **options)

    def run(self, seconds, method, command):
        def law(q, wrench):
            fault = self.limit.update(q, wrench)
            return (
                self.controller.brake() if fault else getattr(self.controller, method)(q, command)
            )

        return self.world.run(seconds, law)


def below(depth):
    T = rk.forward_kinematics(UR, DOWN)
    T[2, 3] -= depth
    return T


@pytest.mark.parametrize("method", ["step", "step_to_pose", "step_joints", "step_to_joints"])
def test_every_kind_of_command_stops_pressing_at_the_limit(method):
    commands = {
        "step": LOWER,
        "step_to_pose": below(0.2),
        "step_joints": np.linalg.solve(rk.jacobian(UR, DOWN), LOWER),
        "step_to_joints": rk.solve_ik(UR, below(0.03), DOWN).q,
    }
    rig = Limited(World(table(gap=0.0)))
    steps = rig.run(3.0, method, commands[method])
    assert not rig.limit.fault and steps[-1].status is rk.TwistStatus.FORCE_LIMIT
    assert 15 < np.linalg.norm(rig.world.forces[-1]) < 21
    assert rig.world.forces[:, 2].max() < (25 if method in ("step", "step_joints") else 45)


def test_a_jog_slides_along_at_the_limit_and_its_reverse_frees_it():
    world = World(table(tilt=-0.1))
    rig = Limited(world)
    rig.run(1.5, "step", LOWER)
    rig.run(2.0, "step", LOWER + (0.02, 0, 0, 0, 0, 0))
    assert world.tip[0] - TIP[0] > 0.02  # of 0.04: the slope and the friction take the rest
    assert world.forces[:, 2].min() > 5 and np.linalg.norm(world.forces, axis=1).max() < 23
    height = world.tip[2]
    rig.run(0.5, "step", -LOWER)
    assert world.tip[2] - height > 0.008 and not world.forces[-1].any()
    assert not rig.limit.fault


def test_a_moment_is_limited_too():
    arm = UR.replace(tip="ft_sensor")
    controller = rk.TwistController(arm, 0.002)
    limit = rk.ForceLimit(controller, None, "ft_sensor", max_torque=1.0)
    assert limit.update(DOWN, [0, 0, 0, 0, 0, 1.0]) is None
    axis = rk.forward_kinematics(arm, DOWN)[:3, 2]
    assert np.abs(controller.step(DOWN, np.r_[0, 0, 0, -axis]).qd).max() < 1e-9
    assert controller.step(DOWN, np.r_[0, 0, 0, axis]).qd[5] > 1e-3


def test_a_negated_sensor_does_not_turn_the_limit_into_a_push():
    world = World(table())
    world.rewire(lambda reading: -reading)
    rig = Limited(world)
    assert not rig.run(1.5, "step", LOWER)[-1].qd.any()
    assert rig.limit.fault is ForceStatus.WRONG_SIGN and world.forces[:, 2].max() < 30
