"""A joint off the chain with no known position may be anywhere in its range."""

import pickle

import numpy as np
import pytest
from support.arms import random_states
from support.shapes import built_in, part, robot, write_boxes

import robot_kinematics as rk

pytest.importorskip("coal")

BAR = ('box size="0.02 0.02 0.1"', "0 0 0.05")
GANTRY = [
    part("x", "base", "prismatic", axis="1 0 0", limits=(-0.3, 0.3)),
    part("y", "x", "prismatic", axis="0 1 0", limits=(-0.3, 0.3)),
    part("hand", "y", "prismatic", limits=(-0.3, 0.3), shape=('sphere radius="0.02"', "0 0 0")),
]
FOLLOWS = '<mimic joint="a_j" multiplier="-1.5" offset="0.2"/>'
FINGERS = {
    "slide": [part("a", "hand", "prismatic", axis="1 0 0", limits=(0.02, 0.08), shape=BAR)],
    "jaw": [part("a", "hand", "revolute", axis="0 1 0", limits=(-0.2, 1.9), shape=BAR)],
    "wheel": [part("a", "hand", "continuous", axis="0 1 0", shape=BAR)],
    "ball": [part("a", "hand", "revolute", shape=('sphere radius="0.03"', "0.1 0 0"))],
    "linkage": [
        part("a", "hand", "revolute", axis="0 1 0"),
        part("b", "a", "revolute", "0 0 0.08", "0 1 0", shape=BAR, more=FOLLOWS),
    ],
    "three joints": [
        part("a", "hand", "revolute", axis="1 0 0"),
        part("b", "a", "revolute", "0 0 0.05", "0 1 0"),
        part("c", "b", "continuous", "0 0 0.05", "1 0 0", shape=BAR),
    ],
}


@pytest.mark.parametrize("kind", FINGERS)
def test_the_sweep_encloses_every_position_and_little_more(kind):
    arm = rk.load(robot(*GANTRY, *FINGERS[kind]), "base", "hand")
    pin = {"boxes": {"pin": {"shape": "sphere", "radius": 0.01}}}
    known = rk.load_collision_model(None, arm, obstacles=pin)
    swept, states = known.with_unknown_joints(), random_states(arm, 40)
    joints = [arm.description.joints[name] for name in swept.unknown]
    rng, least = np.random.default_rng(0), np.inf
    for _ in range(150):
        held = {j.name: np.clip(rng.uniform(-4, 4), j.lower, j.upper) for j in joints}
        least = np.minimum(least, known.with_held(held).clearance(states))
    excess = (least - swept.clearance(states))[least > 0]
    assert excess.min() > -1e-5 and np.median(excess) < 0.02


def test_a_finger_is_wide_until_it_is_given():
    wall = {"boxes": {"wall": {"size": [0.01, 0.01, 0.01], "xyz": [0.088, 0.05, 0.83]}}}
    known, q = built_in("panda", wall), [0, 0, 0, 0, 0, 0, np.pi / 4]
    swept = pickle.loads(pickle.dumps(known.with_unknown_joints()))

    def hits(model):
        return [pair[0] for pair in model.nearest(q, 0).names if "wall" in pair]

    assert hits(swept) == ["panda_rightfinger (position unknown)"]
    assert hits(swept.with_obstacles(wall)) == hits(swept)
    closed = swept.with_held({"panda_finger_joint1": 0.0})
    assert not hits(closed) and not closed.unknown and closed.pairs == known.pairs
    assert hits(closed.with_held({})) == hits(swept)
    states = random_states(known.arm, 300)
    assert (swept.in_collision(states) & ~known.in_collision(states)).mean() < 0.03


def test_a_jaw_whose_sweep_covers_its_wrist_does_not_block_the_arm():
    arm = rk.load(
        robot(
            part("forearm", "base", "revolute", shape=('box size="0.1 0.1 0.2"', "0 0 0.1")),
            part("palm", "forearm", "revolute", "0 0 0.21", shape=('sphere radius=".01"', "0 0 0")),
            part("jaw", "palm", "continuous", "0 0 0.02", "0 1 0", shape=BAR),
        )
    )
    model = rk.load_collision_model(None, arm).with_unknown_joints()
    assert model.unknown == {"jaw_j"} and not model.in_collision(random_states(arm, 20)).any()


def test_a_sweep_meets_the_triangles_of_a_concave_mesh(tmp_path):
    write_boxes(
        tmp_path / "step.obj", ((0.2, 0.2, 0.1), (0, 0, 0)), ((0.01, 0.01, 0.006), (0, 0, 0.05))
    )
    step = part("step", "base", shape=(f'mesh filename="{tmp_path}/step.obj"', "0 0 0"))
    arm = rk.load(robot(*GANTRY, *FINGERS["jaw"], step), "base", "hand")
    model, states = (
        rk.load_collision_model(None, arm).with_unknown_joints(),
        random_states(arm, 300),
    )
    assert np.array_equal(model.in_collision(states), model.clearance(states) <= 0)


def test_another_limb_is_an_obstacle_as_large_as_its_reach():
    limb = part("other", "base", "revolute", "0.3 0 0", "0 1 0", (-1.6, 1.6), BAR)
    arm = rk.load(robot(*GANTRY, limb), "base", "hand")
    model = rk.load_collision_model(None, arm).with_unknown_joints()
    assert model.clearance([0, 0, 0]) == pytest.approx(0.18, abs=0.003)
    assert model.unknown_limbs_at([0, 0, 0]) == []
    assert model.unknown_limbs_at([0.22, 0, 0.02]) == ["other_j"]
    assert not model.with_held({"other_j": 0}).in_collision([0.22, 0, 0.02])
    lifted = rk.load_collision_model(None, arm.replace(base="x")).with_unknown_joints()
    assert lifted.unknown == {"other_j"}
