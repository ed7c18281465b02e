"""Batches of states and proofs of lines, against coal on one state at a time."""

import numpy as np
import pytest
from support.arms import many, random_states, random_urdf
from support.planning import benchmark_model
from support.shapes import built_in, slider_model, write_boxes
from support.two_arms import two_ur5e

import robot_kinematics as rk

pytest.importorskip("coal")

CELL = {
    "floor": -0.2,
    "boxes": {
        "crate": {"size": [0.3, 0.2, 0.4], "xyz": [0.5, 0.3, 0.2], "rpy": [0.3, 0, 0.4]},
        "foil": {"size": [0.4, 0.001, 0.4], "xyz": [-0.4, -0.3, 0.6], "rpy": [0, 0.2, 1]},
        "drum": {"shape": "cylinder", "radius": 0.2, "length": 0.1, "xyz": [0, -0.6, 0.2]},
        "wire": {"shape": "capsule", "radius": 0.001, "length": 1, "xyz": [-0.3, 0.4, 0.5]},
        "bead": {"shape": "sphere", "radius": 0.003, "xyz": [0.3, -0.2, 0.5]},
    },
    "workspace": {"lower": [-2, -2, -0.1], "upper": [0.8, 2, 2]},
    "tool": {"pen": {"shape": "capsule", "radius": 0.01, "length": 0.1, "xyz": [0, 0, 0.06]}},
}
KINDS = ['box size="0.2 0.05 0.1"', 'sphere radius="0.07"', 'cylinder radius=".04" length=".3"']


def random_model(seed):
    """Skewed joints and sliders."""
    first, *parts = random_urdf(seed).split("<inertial>")
    text = first + "".join(
        f'<collision><origin xyz="0.05 0 0.02" rpy="{k} 1 2"/><geometry><{KINDS[k % 3]}/>'
        f"</geometry></collision><inertial>{part}"
        for k, part in enumerate(parts)
    )
    return rk.load_collision_model(text, rk.load(text), obstacles={"boxes": CELL["boxes"]})


MODELS = {
    "panda meshes": lambda: benchmark_model("panda").with_obstacles(CELL),
    "ur5 meshes": lambda: benchmark_model("ur5").with_obstacles(CELL),
    "ur5e": lambda: built_in("ur5e", CELL),
    "two arms": lambda: rk.load_collision_model(None, list(two_ur5e(True, 0.8))),
    **{f"random {seed}": lambda seed=seed: random_model(seed) for seed in range(3)},
}


@pytest.mark.parametrize("margin", [0.0, 0.03])
@pytest.mark.parametrize("name", MODELS)
def test_a_batch_agrees_with_single_states(name, margin):
    model = MODELS[name]()
    model.warm_up()
    states = random_states(model.arm, many(1500, 30))
    singly = [model.in_collision(q, margin) for q in states]
    assert 0 < sum(singly) < len(states)
    assert model.in_collision(states, margin).tolist() == singly


@pytest.mark.parametrize("margin", [0.0, 0.02])
@pytest.mark.parametrize("name", MODELS)
def test_lines_are_proved_up_to_their_first_contact_and_no_further(name, margin):
    model = MODELS[name]()
    states = random_states(model.arm, 1000, seed=1)
    hits = np.array([model.in_collision(q, margin) for q in states[: many(1000, 100)]])
    free, blocked = states[: len(hits)][~hits], states[: len(hits)][hits]
    proved = []
    for a, b in list(zip(free, blocked))[: many(20, 2)]:
        line = np.linspace(a, b, 1000)
        first = next(k for k, q in enumerate(line) if model.in_collision(q, margin))
        assert not model.is_clear(a, line[first:], margin).any()
        assert not model.is_clear(line[first:], a, margin).any()
        before = line[: max(first - 1, 1)]
        proved.append(model.is_clear(a, before[-1], margin))
        if not proved[-1]:  # It must graze something.
            nears = [model.nearest(q, margin + 0.01) for q in before]
            gaps = np.concatenate([n.distances - n.max_margins.clip(0, margin) for n in nears])
            assert gaps.min() < 1e-4
    assert any(proved)


def test_a_wire_cannot_slip_between_samples():
    wire = {"shape": "capsule", "radius": 1e-4, "length": 0.02, "xyz": [0.7, 0, 0.0]}
    text = """<robot name="r"><link name="base"/><link name="blade"><collision>
      <origin xyz="0.5 0 0"/><geometry><box size="0.5 0.0002 0.01"/></geometry></collision></link>
      <joint name="j" type="continuous"><parent link="base"/><child link="blade"/>
      <axis xyz="0 0 1"/></joint></robot>"""
    model = rk.load_collision_model(text, rk.load(text), obstacles={"boxes": {"wire": wire}})
    starts, ends = np.random.default_rng(0).uniform(0.01, 3, (2, many(200, 5), 1))
    assert not model.is_clear(-starts, ends).any()
    assert model.is_clear(starts, ends).all()


def test_a_line_slides_along_a_wall_and_its_deviation_counts():
    model = slider_model('<box size="1 1 0.1"/>')
    a, b = [-0.9, -0.3, 0.0602], [0.9, 0.2, 0.0602]  # 0.2 mm above it
    assert model.is_clear(a, b) is True
    assert model.is_clear(a, b, deviation=[[0, 0, 1e-4], [0, 0, 3e-4]]).tolist() == [True, False]
    assert not model.is_clear(a, b, margin=3e-4)


def test_triangles_decide_where_convex_pieces_cannot(tmp_path):
    """A groove 3 mm deep is inside the one hull that covers the mesh."""
    slab, ribs = (
        ((0.4, 0.2, 0.05), (0, 0, -0.025)),
        [((0.4, 0.05, 0.003), (0, y, 0.0015)) for y in (-0.075, 0.075)],
    )
    write_boxes(tmp_path / "groove.obj", slab, *ribs)
    model = slider_model(f'<mesh filename="{tmp_path / "groove.obj"}"/>')
    a, b = [-0.1, 0, 0.0105], [0.1, 0.01, 0.0105]
    assert model.nearest(a, 0.01).distances[0] < 0
    assert model.is_clear(a, b) and not model.is_clear(a, [0.1, 0.06, 0.0105])
    assert not model.is_clear([0, 0, -0.025], [0.01, 0, -0.025])  # buried, and touching no face
    assert len(rk.plan(model.arm, [0, 0.5, -0.3], b, collisions=model).q) > 2


@pytest.mark.parametrize("bad", [{"end": [0, np.nan, 0]}, {"end": [0, 0]}, {"margin": -1}])
def test_bad_lines_are_refused(bad):
    with pytest.raises(rk.KinematicsError, match=next(iter(bad))):
        slider_model('<sphere radius="0.1"/>').is_clear(
            **{"start": [1, 1, 1], "end": [1, 0, 1], **bad}
        )
