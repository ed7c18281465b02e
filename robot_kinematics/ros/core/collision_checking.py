"""Collision checking as the nodes share it: its parameters, and the model that they give."""

from collections.abc import Mapping
from typing import Any, ClassVar

from ...arrays import Array
from ...collision import CollisionModel, load_collision_model
from ...collision.obstacles import read_obstacles, surroundings
from ...errors import KinematicsError
from ...loaders.yaml_files import parse_yaml
from ...model import Arm
from .arm_node import ArmNode
from .model_source import xacro_args
from .parameters import Parameter


class CollisionChecking:
    """A node lists `PARAMETERS`, and calls `load` from `on_model` and `on_settings` from its own.

    While `problem` is not empty, nothing can be checked and the node must refuse to act.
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
            "srdf", "", "An SRDF file, maybe xacro, or its text. Its disabled pairs are skipped."
        ),
        Parameter(
            "obstacles",
            "",
            "A YAML file or text with any of floor, boxes, workspace and tool.",
            live=True,
        ),
    )

    def __init__(self, node: ArmNode) -> None:
        self.problem = ""
        self._node = node
        self._arm: Arm | None = None
        self._followed: Arm | None = None
        self._model: CollisionModel | None = None
        self._obstacles = self._read_obstacles()

    @property
    def margin(self) -> float:
        return self._node.settings["collision_margin"]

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
        self._arm, self._model, self.problem = arm, None, ""
        try:
            self._model = self._build(arm, self._obstacles)
        except KinematicsError as error:
            self.problem = (
                f"cannot check collisions: {error}. To go on without checking, set the parameter "
                "check_collisions to false"
            )
        if self.problem:
            self._node.get_logger().error(self.problem)
        elif self._model is not None:
            self._node.get_logger().info(f"checking {len(self._model.pairs)} pairs for collisions")
        elif self._node.settings["check_collisions"]:
            self._node.get_logger().warning("collisions are NOT checked: the model has no geometry")
        else:
            self._node.get_logger().warning("collisions are NOT checked: check_collisions is false")

    def on_settings(self, changes: Mapping[str, Any]) -> None:
        """Take up changed parameters. Bad obstacles raise, and the earlier ones stay."""
        obstacles = self._read_obstacles() if "obstacles" in changes else self._obstacles
        if self._arm is not None and "obstacles" in changes:
            if self._model is not None and "check_collisions" not in changes:
                self._model, self._obstacles = self._model.with_obstacles(obstacles), obstacles
                return
            surroundings(self._arm, obstacles)
        self._obstacles = obstacles
        if self._arm is not None and not changes.keys().isdisjoint(
            ("obstacles", "check_collisions")
        ):
            self.load(self._arm)

    def _read_obstacles(self) -> Mapping[str, Any]:
        text = self._node.settings["obstacles"].strip()
        if text.endswith((".yaml", ".yml")) or not set(text) & set(":{"):
            return read_obstacles(text or None)
        return read_obstacles(parse_yaml(text.encode(), "the parameter obstacles"))

    def _build(self, arm: Arm, obstacles: Mapping[str, Any]) -> CollisionModel | None:
        settings = self._node.settings
        shaped = any(link.shapes for link in arm.description.links.values())
        if not settings["check_collisions"] or not (shaped or obstacles):
            return None
        model = load_collision_model(
            None,
            arm,
            settings["package_dirs"],
            srdf=settings["srdf"] or None,
            obstacles=obstacles,
            xacro_args=xacro_args(settings),
        ).with_unknown_joints()
        model.warm_up()
        return model
