"""MotionBenchMaker's problems, and Pinocchio's verdict on a path among obstacles."""

import functools
import itertools
import json
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
import pytest

import robot_kinematics as rk

from .arms import SHARED, random_states
from .quintics import followed

PROBLEMS = SHARED.parent / "planning"
CHAINS = {"panda": ("panda_link0", "panda_hand"), "ur5": ("base_link", "tool0")}


class Problem(NamedTuple):
    scene: str
    obstacles: dict[str, Any]
    start: np.ndarray
    goal: np.ndarray


def urdf_of(name, spheres=False):
    if not PROBLEMS.is_dir():
        pytest.skip(f"the planning problems are not in {PROBLEMS}")
    return PROBLEMS / name / f"{name}{'_spherized' * spheres}.urdf"


@functools.cache
def benchmark_model(name, spheres=False):
    arm, folder = rk.load(urdf_of(name, spheres), *CHAINS[name]), PROBLEMS / name
    # Four of the Panda's goals are beyond its soft limits, which `rk.load` obeys.
    joints = ElementTree.parse(urdf_of(name, spheres)).getroot()
    limits = [joints.find(f"joint[@name='{joint}']/limit") for joint in arm.joint_names]
    arm = arm.with_limits(
        **{end: [float(x.get(end)) for x in limits] for end in ("lower", "upper")}
    )
    return rk.load_collision_model(None, arm, [folder], srdf=folder / f"{name}.srdf")


@functools.cache
def problems(name):
    joints = benchmark_model(name, True).arm.joint_names
    return [
        Problem(
            entry["scene"],
            entry["obstacles"],
            *(
                np.array([entry[end][joint] for joint in joints], float)
                for end in ("start", "goal")
            ),
        )
        for entry in json.loads((PROBLEMS / name / "problems.json").read_text("utf-8"))
    ]


def ur5e_states(cell, count):
    """Clear states with each upper arm above the floor. Under it, there is no way to the rest."""
    states = random_states(cell.arm, 100 * count) / 2
    lifts = [k for k, name in enumerate(cell.arm.joint_names) if "shoulder_lift" in name]
    states[:, lifts] = -np.abs(states[:, lifts])
    return states[~cell.in_collision(states)][:count]


def along(q, step):
    """States on the lines between waypoints, at most `step` apart in the sum over the joints."""
    lines = itertools.pairwise(q)
    return np.vstack([np.linspace(a, b, int(np.abs(b - a).sum() / step) + 2) for a, b in lines])


def every_millimetre(arm, q):
    """States on the lines between waypoints, between which no link's frame moves over 1 mm."""
    return _resampled(arm, along(q, 0.02))


def timed_millimetres(arm, timed):
    """The same on a controller's quintics, by way of 12 chords for each."""
    states = followed(timed.t, timed.q, timed.qd, timed.qdd)[0].reshape(13, -1, arm.dof)
    return _resampled(arm, states.swapaxes(0, 1).reshape(-1, arm.dof))


def _resampled(arm, coarse):
    frames = [joint.child for joint in arm.body_joints] + [arm.tip]
    poses = np.array([rk.forward_kinematics(arm, coarse, frame) for frame in frames])
    steps = np.diff(poses, axis=1)
    moves = np.linalg.norm(steps[..., :3, 3], axis=-1)
    moves += 0.2 * np.linalg.norm(steps[..., :3, :3], axis=(-1, -2)) / np.sqrt(2)  # 0.2 m from it
    travel = np.append(0, np.cumsum(moves.max(axis=0)))
    marks = np.linspace(0, travel[-1], int(travel[-1] / 1e-3) + 2)
    return np.column_stack([np.interp(marks, travel, column) for column in coarse.T])


class Referee:
    """Pinocchio on a URDF's raw shapes, with the pairs of links that `model` checks."""

    def __init__(self, urdf, model):
        self.pin = pin = pytest.importorskip("pinocchio")
        self.model = pin.buildModelFromUrdf(str(urdf))
        self.links = pin.buildGeomFromUrdf(
            self.model, str(urdf), pin.COLLISION, package_dirs=[str(urdf.parent)]
        )
        names = [self.model.frames[shape.parentFrame].name for shape in self.links.geometryObjects]
        for (i, a), (j, b) in itertools.product(enumerate(names), repeat=2):
            if (a, b) in model.pairs:
                self.links.addCollisionPair(pin.CollisionPair(i, j))
        self.data = self.model.createData()
        self.among({})

    def among(self, obstacles):
        """Every moving shape is paired with each of these boxes and cylinders."""
        pin, coal = self.pin, pytest.importorskip("coal")
        self.shapes = self.links.copy()
        moving = [i for i, shape in enumerate(self.shapes.geometryObjects) if shape.parentJoint]
        for name, box in obstacles.get("boxes", {}).items():
            shape = (
                coal.Box(*box["size"])
                if "size" in box
                else coal.Cylinder(box["radius"], box["length"])
            )
            R = pin.rpy.rpyToMatrix(*map(float, box.get("rpy", (0, 0, 0))))
            pose = pin.SE3(R, np.array(box["xyz"], float))
            number = self.shapes.addGeometryObject(pin.GeometryObject(name, 0, pose, shape))
            for link in moving:
                self.shapes.addCollisionPair(pin.CollisionPair(link, number))
        self.results = self.shapes.createData()
        for request in self.results.collisionRequests:
            request.enable_contact, request.distance_upper_bound = False, 1e-3
        manager = pin.BroadPhaseManager_DynamicAABBTreeCollisionManager
        self.broad_phase = manager(self.model, self.shapes, self.results)
        return self

    def collides(self, q):
        return self.pin.computeCollisions(self.model, self.data, self.broad_phase, q, True)

    def contacts(self, states):
        return sum(map(self.collides, states))
