"""Takes MoveIt's CollisionObject and AttachedCollisionObject into the shared scene."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from rclpy.qos import QoSProfile

from ...arrays import Array, checked
from ...collision.shapes import MAX_SHAPES, MAX_TRIANGLES, origin_of
from ...errors import KinematicsError
from ...spatial import invert, to_rpy, transform, z_onto
from ..core.arm_node import ArmNode
from ..core.background import Task
from ..core.base_node import Port
from ..core.collision_checking import CollisionChecking, Scene
from ..core.messages import read_pose

_ADD, _REMOVE, _APPEND, _MOVE = range(4)
_BOX, _SPHERE, _CYLINDER, _CONE = range(1, 5)
_SIDES = 24  # of the pyramid around a cone
_WAITING = 4 * MAX_SHAPES


class MoveItScene:
    """Only one node listens, so that each message counts once, and in order."""

    PORTS = (
        Port("in", "collision_object", "moveit_msgs/CollisionObject", "If moveit_msgs is there."),
        Port("in", "attached_collision_object", "moveit_msgs/AttachedCollisionObject", "Likewise."),
    )

    def __init__(self, node: ArmNode, checking: CollisionChecking) -> None:
        self._node, self._checking = node, checking
        self._waiting: deque[Callable[[Scene], Any]] = deque()
        try:
            from moveit_msgs.msg import AttachedCollisionObject, CollisionObject
        except ImportError:
            return
        for kind, port, read in zip(
            (CollisionObject, AttachedCollisionObject), self.PORTS, (self.world, self.attached)
        ):  # Reliable, as MoveIt's own: an obstacle is sent only once.
            node.subscribe(kind, port.name, partial(self._take, read), QoSProfile(depth=_WAITING))

    def world(self, message: Any, scene: Scene) -> dict[str, Any]:
        """The changes that a CollisionObject asks for."""
        name, boxes, operation = message.id, scene.get("boxes", {}), _operation(message)
        if operation == _REMOVE:
            return {"remove": [each for each in boxes if name in ("", each)]}
        if operation == _MOVE:
            return {"move": {name: self._placed(message, _pose(message.pose))}}
        return {"add": {name: self._object(message, boxes.get(name))}}

    def attached(self, message: Any, scene: Scene) -> dict[str, Any]:
        """The changes that an AttachedCollisionObject asks for."""
        body, link, tool = message.object, message.link_name, scene.get("tool", {})
        name, operation = body.id, _operation(body)
        if operation == _REMOVE:
            loose = tool.keys() - self._checking.own_tools()
            on_link = [each for each in sorted(loose) if link in ("", tool[each]["frame"])]
            return {"detach": [name] if name else on_link}
        if operation == _MOVE:
            raise KinematicsError(f"{name!r} cannot be moved while attached; attach it anew")
        known = tool.get(name) or scene.get("boxes", {}).get(name)
        shaped = body.primitives or body.meshes or body.planes
        fields = known if known and not shaped else self._object(body, known)
        if message.weight:
            fields = {**fields, "mass": message.weight}
        elif known and "mass" in known:
            fields = {**fields, "mass": known["mass"]}
        links = [each for each in message.touch_links if each in self._node.arm.frame_names]
        contacts = [row for row in scene.get("allowed", ()) if name in row[:2]]
        return {
            "remove": [name] if known else [],
            "add": {name: fields},
            "attach": {name: link},
            "allow": contacts
            + [[name, each, math.inf] for each in links if self._apart(each, link)],
        }

    def _apart(self, first: str, second: str) -> bool:
        """Links that move as one are never checked, and need no contact that would outlast this."""
        arm = self._node.arm
        bodies = (arm.packed.frames[arm.frame_record(x or None)].body for x in (first, second))
        return len(set(bodies)) > 1

    def _take(self, read: Callable[[Any, Scene], Any], message: Any) -> None:
        if len(self._waiting) >= _WAITING:
            raise KinematicsError(f"{_WAITING} collision objects are waiting; send them slower")
        self._waiting.append(partial(read, message))
        if len(self._waiting) == 1:
            self._checking.background.start(self._apply())

    def _apply(self) -> Task[None]:
        while self._waiting:
            while not self._node.ready:
                yield None
            try:
                yield from self._checking.change(self._waiting[0])
            except Exception as error:
                self._node.report(error, self)
            self._waiting.popleft()

    def _placed(self, message: Any, T: Array) -> dict[str, Any]:
        return {**_origin(T), "frame": message.header.frame_id or self._node.arm.description.root}

    def _object(self, message: Any, known: Any) -> dict[str, Any]:
        name, T = message.id, _pose(message.pose)
        shapes = [
            (fields, T_object_shape @ T_shape_part)
            for read, given, poses in (
                (_primitive, message.primitives, message.primitive_poses),
                (_mesh, message.meshes, message.mesh_poses),
                (_plane, message.planes, message.plane_poses),
            )
            for (fields, T_shape_part), T_object_shape in zip(
                map(read, given), [*map(_pose, poses), *[np.eye(4)] * len(given)]
            )
        ]
        if not name or not shapes:
            raise KinematicsError(f"the collision object {name!r} needs an id and a shape")
        if known and _operation(message) == _APPEND:
            root, locate = self._node.arm.description.root, self._node.frame_pose
            there = locate(known.get("frame") or root) @ origin_of(name, known)
            T = invert(there) @ locate(message.header.frame_id or root) @ T
            own = {k: x for k, x in known.items() if k in ("xyz", "rpy", "frame", "mass", "centre")}
            parts = known.get("parts") or [{k: x for k, x in known.items() if k not in own}]
            return {**own, "parts": parts + [{**x, **_origin(T @ at)} for x, at in shapes]}
        if len(shapes) == 1 and np.array_equal(T, np.eye(4)):  # MoveIt then takes the shape's pose.
            T, shapes = shapes[0][1], [(shapes[0][0], T)]
        middles = [at[:3] @ (*np.mean(x.get("vertices", [[0, 0, 0]]), 0), 1) for x, at in shapes]
        parts = [{**fields, **_origin(at)} for fields, at in shapes]
        return {"parts": parts, "centre": np.mean(middles, 0).tolist(), **self._placed(message, T)}


def _operation(message: Any) -> int:
    operation = message.operation[0] if isinstance(message.operation, bytes) else message.operation
    if operation > _MOVE:
        raise KinematicsError(f"the collision object {message.id!r} has no such operation")
    return operation


def _pose(pose: Any) -> Array:
    """A quaternion of zeros, as from a ROS 1 bridge, stands for no rotation."""
    p, r = pose.position, pose.orientation
    return read_pose(pose) if r.x or r.y or r.z or r.w else transform((p.x, p.y, p.z))


def _origin(T: Array) -> dict[str, Any]:
    return {"xyz": T[:3, 3].tolist(), "rpy": list(to_rpy(T))}


def _primitive(shape: Any) -> tuple[dict[str, Any], Array]:
    counts = {_BOX: 3, _SPHERE: 1, _CYLINDER: 2, _CONE: 2}
    if shape.type not in counts:
        raise KinematicsError("a primitive must be a box, a sphere, a cylinder or a cone")
    count = counts[shape.type]
    size = checked("a primitive's dimensions", shape.dimensions[:count], (count,)).tolist()
    fields: dict[str, Any] = {"shape": "cylinder", "length": size[0], "radius": size[-1]}
    if shape.type == _BOX:
        fields = {"size": size}
    elif shape.type == _SPHERE:
        fields = {"shape": "sphere", "radius": size[0]}
    elif shape.type == _CONE:
        half, radius = size[0] / 2, size[1] / math.cos(math.pi / _SIDES)
        angles = [math.tau * k / _SIDES for k in range(_SIDES)]
        ring = [[radius * math.cos(a), radius * math.sin(a), -half] for a in angles]
        edges = [(k, (k + 1) % _SIDES) for k in range(_SIDES)]
        faces = [face for a, b in edges for face in ([a, b, _SIDES], [b, a, _SIDES + 1])]
        vertices = [*ring, [0, 0, half], [0, 0, -half]]
        fields = {"shape": "mesh", "vertices": vertices, "triangles": faces}
    return fields, np.eye(4)


def _mesh(mesh: Any) -> tuple[dict[str, Any], Array]:
    if not 0 < len(mesh.triangles) <= MAX_TRIANGLES or not mesh.vertices:
        raise KinematicsError(f"a mesh needs vertices, and 1 to {MAX_TRIANGLES} triangles")
    vertices = [[point.x, point.y, point.z] for point in mesh.vertices]
    triangles = [[int(k) for k in triangle.vertex_indices] for triangle in mesh.triangles]
    return {"shape": "mesh", "vertices": vertices, "triangles": triangles}, np.eye(4)


def _plane(plane: Any) -> tuple[dict[str, Any], Array]:
    """Solid on the side away from its frame's origin; through that origin, behind its normal."""
    *normal, offset = checked("a plane's coefficients", plane.coef, (4,))
    if not (length := math.copysign(math.hypot(*normal), offset or 1.0)):
        raise KinematicsError("a plane needs a normal")
    up = np.array(normal) / length
    return {"shape": "plane"}, transform(-up * offset / length) @ z_onto(up)
