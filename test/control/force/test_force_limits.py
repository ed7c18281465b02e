"""The guarded move and the force limit, with MuJoCo as the world. The table is 10 N/mm."""

import numpy as np
import pytest
from support.contact_world import TIP, UR, World, table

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
