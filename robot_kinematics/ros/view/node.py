"""Shows the live arm, its scene and what the twist controller does, and says when that is old."""

import math
import time
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, WrenchStamped
from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import Parameter
from trajectory_msgs.msg import JointTrajectory

from ...arrays import Array, checked
from ...loaders.files import folders
from ...model.group import members_of
from ...spatial import invert
from ...view import picture
from ...view.panel import Note
from ...view.server import Server
from ...view.stage import PERIOD, Source, Stage
from ..core.arm_node import ArmNode
from ..core.collision_checking import CollisionChecking
from ..core.messages import read_pose
from ..core.model_source import GROUP_PARAMETERS, xacro_args
from ..core.qos import LATCHED, RELIABLE
from ..core.shared_scene import SharedScene
from .commands import Commands

_STALE = 0.5  # s after which joint states, a target or a wrench are old
_SILENCE = 2.0  # s without a status before the controller counts as gone
_HELD_STEP = 0.01  # rad or m that a joint off the chain moves before the collision model follows


class ViewNode(ArmNode):
    """`notice` shows until there is a model. `controller` is the twist controller's full name."""

    NAME = "view"
    PARAMETERS = (
        *GROUP_PARAMETERS,
        *(p for p in CollisionChecking.PARAMETERS if p.name in ("srdf", "collision_margin")),
    )

    def __init__(
        self, server: Server, notice: Note, controller: str, commanding: bool, **options: Any
    ) -> None:
        super().__init__(**options)
        self.controller, self._server, self._notice = controller, server, notice
        self.choices: list[str] = []  #: controllers that the user must choose from
        self.stage: Stage | None = None
        self._commands = Commands(self, controller, server.dead_man) if commanding else None
        self._status, self._heard = DiagnosticStatus(), -math.inf
        self._messages: dict[str, tuple[Any, float]] = {}
        self._costly: list[Any] = []
        self._path = JointTrajectory()
        self._drawn_path: Any = None
        self._scene_others: dict[str, float] | None = None
        self._scene = SharedScene(self, self._on_scene, listen_only=True)
        self.subscribe(JointTrajectory, f"{controller}/planned_path", self._on_path, LATCHED)
        self.start()
        self.every(PERIOD, self._update, wall=True)

    def follow_controller(self) -> None:
        """Call once the node has the controller's parameters. Until then, it cannot command."""
        self.subscribe(DiagnosticStatus, f"{self.controller}/status", self._on_status, LATCHED)
        self.subscribe(ParameterEvent, "/parameter_events", self._on_parameters, RELIABLE)

    def on_settings(self, changes: dict[str, Any]) -> None:
        if self.stage:
            self.stage.set_margin(self.settings["collision_margin"])

    def on_model(self) -> None:
        settings, commands = self.settings, self._commands
        places, srdf = folders(settings["package_dirs"]), settings["srdf"] or None
        margin = settings["collision_margin"]
        source = Source(self.arm, self.urdf, places, srdf, xacro_args(settings), margin)
        self.stage = Stage(self._server, source, commands.add_buttons if commands else None)
        self._notice, self._scene_others, self._drawn_path = self.stage.status, None, None

    def on_shutdown(self) -> None:
        if self._commands:
            self._commands.release()

    def _on_scene(self) -> None:
        self._scene_others = None

    def _on_parameters(self, event: ParameterEvent) -> None:
        for changed in event.changed_parameters if event.node == self.controller else ():
            if changed.name == "collision_margin":
                self.set_parameters([Parameter.from_parameter_msg(changed)])

    def _on_path(self, message: JointTrajectory) -> None:
        self._path = message

    def _on_status(self, message: DiagnosticStatus) -> None:
        self._status, self._heard = message, time.monotonic()

    def _update(self) -> None:
        self._server.beat()
        self._listen(self._server.watched)
        stale = self.waiting_for() or self.waiting_for_states(_STALE)
        if stale:
            more = "" if self._values().get("status") == "WAITING" else self._sentence()
            self._notice.say(f"Waiting for {stale}\n{more}", "stale")
        else:
            fine = self._answering() and self._status.level == DiagnosticStatus.OK
            self._notice.say(self._sentence(), "" if fine else "problem")
        if not (self.ready and (stage := self.stage)):
            return self.on_shutdown()
        q = self.states.q.copy() if self.states.complete else None
        if self._commands:
            self._commands.update(stage, "the joint states are old" if stale else self._obstacle())
        self._follow_scene(stage)
        stage.show(q, self.states.others)
        if q is not None and self._server.watched:
            self._draw(stage, q)

    def _answering(self) -> bool:
        return time.monotonic() - self._heard < _SILENCE

    def _values(self) -> dict[str, str]:
        return {pair.key: pair.value for pair in self._status.values}

    def _sentence(self) -> str:
        if self.choices:
            return f"Choose a controller with --node: {', '.join(self.choices)}"
        if not self._answering():
            return f"No status from {self.controller}."
        return f"{self._values().get('status', '')}: {self._status.message}"

    def _obstacle(self) -> str:
        """Why the page must not command the arm now, or nothing."""
        values, arm = self._values(), self.arm
        if not (self._answering() and self._server.watched):
            return f"{self.controller} is not answering"
        if values.get("status") in ("PAUSED", "WAITING"):
            return f"the controller is {values['status'].lower()}"
        chain = [values.get(key) for key in ("base", "tip", "joints")]
        if chain != [arm.base, arm.tip, ", ".join(arm.joint_names)]:
            return (
                f"the controller moves another chain than the view shows, {chain[0]} to {chain[1]}"
            )
        return ""

    def _follow_scene(self, stage: Stage) -> None:
        others, before = self.states.others, self._scene_others
        if before is None or any(abs(x - before.get(k, 0)) > _HELD_STEP for k, x in others.items()):
            self._scene_others = dict(others)
            stage.set_scene(self._scene.scene(self.arm), self._scene_others)

    def _listen(self, wanted: bool) -> None:
        """The controller works for these topics only while they are read, so only with a page."""
        while self._costly and not wanted:
            self.destroy_subscription(self._costly.pop())
        if wanted and not self._costly:
            for kind, topic in ((PoseStamped, "target"), (WrenchStamped, "wrench")):

                def keep(message: Any, topic: str = topic) -> None:
                    self._messages[topic] = message, time.monotonic()

                self._costly.append(
                    self.subscribe(kind, f"{self.controller}/display/{topic}", keep)
                )

    def _fresh(self, topic: str) -> Any:
        message, when = self._messages.get(topic, (None, -math.inf))
        return message if time.monotonic() - when < _STALE else None

    def _draw(self, stage: Stage, q: Array) -> None:
        arm, poses = members_of(self.arm)[0], stage.figure.poses
        T_base_tip = invert(poses[arm.base]) @ poses[arm.tip]
        items: list[picture.Item] = []
        if (target := self._fresh("target")) and self._values().get("status") != "IDLE":
            items += picture.frame(arm, "target", read_pose(target.pose))
        if message := self._fresh("wrench"):
            parts = message.wrench.force, message.wrench.torque
            wrench = checked("the wrench", [(p.x, p.y, p.z) for p in parts], (2, 3))
            items += picture.wrench_arrows(
                arm, q[: arm.dof], (wrench @ T_base_tip[:3, :3].T).ravel()
            )
        stage.overlay.show("controller", items)
        path = self._path if self._answering() else None
        if path is not self._drawn_path:
            self._drawn_path, lines = path, []
            if (
                path
                and len(path.points) > 1
                and list(path.joint_names) == list(self.arm.joint_names)
            ):
                states = np.array([point.positions for point in path.points])
                lines = [picture.tool_path(self.arm, states, picture.GREEN)]
            stage.overlay.show("controller's path", lines)
