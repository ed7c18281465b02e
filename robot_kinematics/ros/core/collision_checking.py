"""Collision checking as the nodes share it: its parameters, the scene, and the model of both."""

import contextlib
import math
import time
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from ...arrays import Array
from ...collision import CollisionModel, load_collision_model
from ...collision.changes import body_names, changed_scene
from ...collision.contacts import check_names, read_contacts
from ...collision.obstacles import read_obstacles, surroundings
from ...collision.shapes import MAX_SHAPES, large_meshes
from ...errors import KinematicsError
from ...loaders.files import folders
from ...loaders.yaml_files import parse_yaml
from ...model import Arm
from .arm_node import ArmNode
from .background import Background, Task
from .base_node import Port
from .model_source import xacro_args
from .parameters import Parameter
from .shared_scene import SharedScene

Scene = Mapping[str, Any]


class CollisionChecking:
    """A node lists `PARAMETERS`, and calls `load` from `on_model` and `on_settings` from its own.

    While `problem` is not empty, nothing can be checked and the node must refuse to act. After a
    change of the scene, the new model is built on another thread; `behind` is for how long so far.
    A large mesh keeps the interpreter busy even there. So while `holding`, the node must bring the
    arm to rest, and the build waits until it is not `in_motion`.
    """

    PARAMETERS: ClassVar[tuple[Parameter, ...]] = (
        Parameter(
            "check_collisions",
            True,
            "Keep the arm out of itself and the obstacles, if it has collision geometry.",
            live=True,
        ),
        Parameter("collision_margin", 0.02, "The distance to keep, m.", 0.001, 1, live=True),
        Parameter(
            "srdf",
            "",
            "An SRDF file, maybe xacro, or its text, for disabled pairs and named states.",
        ),
        Parameter(
            "obstacles",
            "",
            "A YAML file or text with any of floor, boxes, workspace, tool and allowed.",
            live=True,
        ),
    )
    PORTS = (
        Port(
            "service",
            "~/change_scene",
            "robot_kinematics_interfaces/ChangeScene",
            "Add, move, remove, attach or allow, for all nodes.",
        ),
        *SharedScene.PORTS,
    )

    def __init__(self, node: ArmNode, in_motion: Callable[[], bool] = bool) -> None:
        self.holding, self._in_motion, self._meshes = 0, in_motion, set[str]()
        self.problem = ""
        self.background = Background(node)
        self._node = node
        self._arm: Arm | None = None
        self._followed: Arm | None = None
        self._model: CollisionModel | None = None
        self._obstacles = self._read_obstacles()
        self._offered: Scene | None = None  # those, once they have proved good
        self._version = self._built = 0  # of the scene, and of the one in the model
        self._since, self._building = math.inf, False
        self._bad: KinematicsError | None = None  # what is wrong with the parameter's obstacles
        self._turns: list[object] = []
        self.shared = SharedScene(node, self._on_change)
        with contextlib.suppress(ImportError):
            from robot_kinematics_interfaces.srv import ChangeScene

            self.background.serve(ChangeScene, "~/change_scene", self._serve)

    @property
    def margin(self) -> float:
        return self._node.settings["collision_margin"]

    @property
    def behind(self) -> float:
        return max(time.monotonic() - self._since, 1e-9) if self._built < self._version else 0.0

    @property
    def model(self) -> CollisionModel | None:
        """None if nothing is checked. It is a new object after any change.

        Joints off the chain, such as a gripper's, stand where the node last heard them. One that
        was never heard may be anywhere in its range.
        """
        if self._model is not None and self._node.ready:
            arm, heard = self._node.current_arm(), self._node.states.others
            if arm is not self._followed or heard.keys() != self._model.arm.held.keys():
                self._followed = arm
                if heard != self._model.arm.held:
                    self._model = self._model.with_held(heard)
        return self._model

    def waiting_for(self, q: Array) -> str:
        """Why an arm that stands at `q` must not move at all, or nothing.

        A limb that was never heard, such as a second arm, is an obstacle as large as its reach.
        From inside that, no direction is known to be safe.
        """
        model = self.model
        if not self.shared.complete():
            return "the scene that the other nodes have"
        if self.problem or model is None:
            return self.problem and f"collision geometry: {self.problem}"
        if joints := model.unknown_limbs_at(q):
            return (
                f"positions of {', '.join(joints[:30])}, which could put their links where this "
                "arm is; publish them as joint states"
            )
        return ""

    def load(self, arm: Arm) -> None:
        """Load the geometry of a new arm, and compile."""
        self._arm, self._model, self._offered, self._bad = arm, None, None, None
        try:
            self._check(arm, self._obstacles)
            self.shared.offer(arm, self._obstacles)
            self._offered = self._obstacles
        except KinematicsError as error:
            self._bad = error
        self._version += 1
        self.catch_up()
        if self._model is not None:
            self._node.get_logger().info(f"checking {len(self._model.pairs)} pairs for collisions")
        elif not self._node.settings["check_collisions"]:
            self._node.get_logger().warning("collisions are NOT checked: check_collisions is false")
        elif not self.problem:
            self._node.get_logger().warning("collisions are NOT checked: the model has no geometry")

    def on_settings(self, changes: Mapping[str, Any]) -> None:
        """Take up changed parameters. Bad obstacles raise, and the earlier ones stay."""
        arm, usable = self._arm, self._model is not None
        if "obstacles" in changes:
            obstacles = self._read_obstacles()
            if arm is not None:
                self._check(arm, obstacles)
                self.shared.change(arm, self._offered or {}, obstacles)
                self._offered = obstacles
            self._obstacles = obstacles
        if arm and ("check_collisions" in changes or ("obstacles" in changes and not usable)):
            self.load(arm)
        elif "obstacles" in changes:
            self.catch_up()

    def own_tools(self) -> set[str]:
        """The tool shapes that the parameter gives, which are part of the arm."""
        return set(map(str, self._obstacles.get("tool") or ()))

    def catch_up(self) -> None:
        """Build the model of the latest scene here and now, for a node that has no loop to keep."""
        if self.behind:
            self._adopt(self._builder()(), self._version)
            self._meshes = _large_meshes(self.shared.scene(self._node.arm))

    def current(self) -> Task[None]:
        """Wait until the model holds every change that has come so far."""
        while not self.shared.complete():
            yield None
        version = self._version
        while self._built < version:
            yield None

    def change(self, changes: Callable[[Scene], Any]) -> Task[None]:
        """Apply `changes(scene)` for all nodes, in turn."""
        node, turn = self._node, object()
        arm = node.require_model()
        self._turns.append(turn)
        try:
            while self._turns[0] is not turn or not self.shared.complete():
                yield None
            before = self.shared.scene(arm)
            after = changed_scene(arm, before, changes(before), node.frame_pose)
            yield from self._build(after, lambda: self._check(arm, after, before))
            self.shared.change(arm, before, after)
        finally:
            self._turns.remove(turn)

    def _serve(self, request: Any, response: Any) -> Task[None]:
        text, changes = request.changes.encode(), {}
        if text.strip():
            changes = yield lambda: parse_yaml(text, "the changes")
        yield from self.change(lambda _: changes)
        yield from self.current()
        scene = self.shared.scene(self._node.arm)
        response.obstacles, response.attached = (list(scene.get(k, ())) for k in ("boxes", "tool"))
        response.success, response.message = True, self.problem

    def _check(self, arm: Arm, scene: Scene, known: Scene | None = None) -> None:
        """Raise unless each object can be built, other than those that are in `known` already."""
        new = dict(scene)
        for kind in ("boxes", "tool") if known else ():
            old = (known or {}).get(kind, {})
            if len(scene[kind]) <= MAX_SHAPES:
                new[kind] = {k: x for k, x in scene[kind].items() if x is not old.get(k)}
        surroundings(arm, new, folders(self._node.settings["package_dirs"]))
        check_names(read_contacts("allowed", scene.get("allowed")), body_names(arm, scene))

    def _on_change(self) -> None:
        if self._arm is not None:
            self._since = self._since if self.behind else time.monotonic()
            self._version += 1
            if not self._building:
                self.background.start(self._follow())

    def _follow(self) -> Task[None]:
        self._building = True
        try:
            yield None  # More changes may be on their way, or a `catch_up`.
            while self.behind:
                version, begun = self._version, time.monotonic()
                built = yield from self._build(self.shared.scene(self._node.arm), self._builder())
                if version > self._built:
                    self._adopt(built, version)
                    self._since = begun
        finally:
            self._building = False

    def _build(self, scene: Scene, work: Callable[[], Any]) -> Task[Any]:
        meshes = _large_meshes(scene)
        self.holding += (slow := not meshes <= self._meshes)
        try:
            while slow and self._in_motion():
                yield None
            built = yield work
            self._meshes = meshes
            return built
        finally:
            self.holding -= slow

    def _adopt(self, built: CollisionModel | Exception | None, version: int) -> None:
        self._built, self._followed, self.problem = version, None, ""
        if not isinstance(built := self._bad or built, Exception):
            self._model = built
        elif self._node.settings["check_collisions"]:
            self.problem = (
                f"cannot check collisions: {built}. To go on without checking, set the parameter "
                "check_collisions to false"
            )
            self._node.get_logger().error(self.problem)

    def _builder(self) -> Callable[[], CollisionModel | Exception | None]:
        """A function that touches nothing of the node's, and so can run on any thread."""
        arm, earlier, settings = self._arm, self._model, self._node.settings.copy()
        assert arm is not None
        scene, arguments = self.shared.scene(arm), xacro_args(self._node.settings)
        shaped = any(link.shapes for link in arm.description.links.values())

        def build() -> CollisionModel | Exception | None:
            if not settings["check_collisions"] or not (shaped or scene):
                return None
            try:
                if earlier is None:
                    places, srdf = settings["package_dirs"], settings["srdf"] or None
                    model = load_collision_model(
                        None, arm, places, srdf=srdf, obstacles=scene, xacro_args=arguments
                    ).with_unknown_joints()
                else:
                    model = earlier.with_obstacles(scene)
                model.warm_up()
                model.nearest(np.zeros(arm.dof), 0.0)
            except Exception as error:
                return error
            return model

        return build

    def _read_obstacles(self) -> Scene:
        text = self._node.settings["obstacles"].strip()
        if text.endswith((".yaml", ".yml")) or not set(text) & set(":{"):
            return read_obstacles(text or None)
        return read_obstacles(parse_yaml(text.encode(), "the parameter obstacles"))


def _large_meshes(scene: Scene) -> set[str]:
    return large_meshes([x for kind in ("boxes", "tool") for x in scene.get(kind, {}).values()])
