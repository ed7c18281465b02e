"""The Panda and UR5 meshes of example-robot-data, and Pinocchio's verdicts on them."""

import functools
import itertools
import sys
from pathlib import Path

import numpy as np
import pytest

import robot_kinematics as rk

FILES = {
    "panda": ("panda_description/urdf/panda.urdf", "panda_description/srdf/panda.srdf"),
    "ur5": ("ur_description/urdf/ur5_robot.urdf", "ur_description/srdf/ur5.srdf"),
}


def share():
    for folder in sys.path:
        for found in Path(folder).glob("cmeel.prefix/share/example-robot-data"):
            return found.parent
    pytest.skip("the example-robot-data package is not installed")


def paths(name):
    return [share() / "example-robot-data" / "robots" / file for file in FILES[name]]


def mesh_model(name, srdf=False, obstacles=None):
    pytest.importorskip("coal")
    urdf, pairs = paths(name)
    options = {"srdf": pairs if srdf else None, "obstacles": obstacles}
    return rk.load_collision_model(urdf, rk.load(urdf), package_dirs=[share()], **options)


class Pinocchio:
    """Checks the raw meshes of the given pairs of links."""

    def __init__(self, urdf, pairs):
        self.pin = pin = pytest.importorskip("pinocchio")
        self.model = pin.buildModelFromUrdf(str(urdf))
        self.shapes = pin.buildGeomFromUrdf(
            self.model, str(urdf), pin.COLLISION, package_dirs=[str(share())]
        )
        links = [self.model.frames[shape.parentFrame].name for shape in self.shapes.geometryObjects]
        for (i, a), (j, b) in itertools.product(enumerate(links), repeat=2):
            if (a, b) in pairs:
                self.shapes.addCollisionPair(pin.CollisionPair(i, j))
        self.data, self.results = self.model.createData(), self.shapes.createData()

    def padded(self, states):
        """With the fingers closed."""
        return np.pad(states, ((0, 0), (0, self.model.nq - states.shape[1])))

    def check(self, q):
        return self.pin.computeCollisions(self.model, self.data, self.shapes, self.results, q, True)

    def in_collision(self, states):
        return np.array([self.check(q) for q in self.padded(states)])

    def distance(self, q):
        nearest = self.pin.computeDistances(self.model, self.data, self.shapes, self.results, q)
        return self.results.distanceResults[nearest].min_distance

    def buried(self, q):
        """Whether the centre of a box lies inside a mesh that it is paired with, by solid angle."""
        self.pin.updateGeometryPlacements(self.model, self.data, self.shapes, self.results, q)
        objects, poses = self.shapes.geometryObjects, self.results.oMg
        for pair in self.shapes.collisionPairs:
            for outer, inner in itertools.permutations((pair.first, pair.second)):
                if outer in self.triangles and not hasattr(objects[inner].geometry, "vertices"):
                    centre = poses[outer].actInv(poses[inner].translation)
                    rays = (self.triangles[outer] - centre).swapaxes(0, 1)
                    a, b, c = rays / np.linalg.norm(rays, axis=2, keepdims=True)
                    spans = (a * np.cross(b, c)).sum(1), 1 + (a * b + b * c + c * a).sum(1)
                    if abs(np.arctan2(*spans).sum()) > np.pi:
                        return True
        return False

    @functools.cached_property
    def triangles(self):
        meshes = enumerate(shape.geometry for shape in self.shapes.geometryObjects)
        return {
            k: m.vertices()[[[m.tri_indices(i)[j] for j in range(3)] for i in range(m.num_tris)]]
            for k, m in meshes
            if hasattr(m, "vertices")
        }
