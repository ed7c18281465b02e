"""Moves the arm from the page, by streaming targets to twist_controller while a button is held.

A plan is streamed too, and not sent as one goal. So the arm takes the path that was shown, and it
stops by the controller's own timeout if this process or its network dies.
"""

import time

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from ...errors import KinematicsError
from ...view.dead_man import DeadMan
from ...view.panel import Note, Panel
from ...view.playback import Playback
from ...view.stage import Stage
from ..core.arm_node import ArmNode
from ..core.messages import doubles, write_pose

_LONGEST_STEP = 0.1  # s of a plan in one update


class Commands:
    """Call `update` with each picture."""

    def __init__(self, node: ArmNode, controller: str, dead_man: DeadMan) -> None:
        self._node, self._dead_man = node, dead_man
        self._poses = node.advertise(PoseStamped, f"{controller}/target_pose")
        self._joints = node.advertise(JointState, f"{controller}/target_joints")
        self._services = {
            name: node.create_client(Trigger, f"{controller}/{name}")
            for name in ("pause", "resume")
        }
        self._playback: Playback | None = None
        self._moving, self._time = False, 0.0

    def add_buttons(self, panel: Panel) -> None:
        self.release()
        panel.hold_button("Hold to jog (or hold Space)", "jog")
        panel.hold_button("Hold to move along the plan", "move")
        panel.button("Stop", lambda: self._call("pause"), color="red")
        panel.button("Resume", lambda: self._call("resume"), color="gray")
        self._note = Note(panel.gui)

    def update(self, stage: Stage, obstacle: str) -> None:
        """`obstacle` says why the arm must not move, if it must not."""
        button, now = self._dead_man.held(), time.monotonic()
        elapsed, self._time = min(now - self._time, _LONGEST_STEP), now
        if not button:
            return self._stop()
        try:
            if obstacle:
                raise KinematicsError(f"Not moving: {obstacle}.")
            self._note.say("")
            self._jog(stage) if button == "jog" else self._move(stage, elapsed)
        except KinematicsError as error:
            self.release()  # A press that was refused must not start to act later.
            self._note.complain(error)

    def release(self) -> None:
        self._dead_man.end()
        self._stop()

    def _jog(self, stage: Stage) -> None:
        if stage.goal.pose is None:
            return self._stop()
        stage.goal.drop_plan()
        message = PoseStamped()
        message.header.frame_id = stage.base
        write_pose(stage.goal.pose, message.pose)
        self._poses.publish(message)
        self._moving = True

    def _move(self, stage: Stage, elapsed: float) -> None:
        arm, q, trajectory = self._node.arm, self._node.states.q, stage.goal.trajectory
        if trajectory is None:
            raise KinematicsError("There is no plan. Drag the handle, and plan.")
        if self._playback is None or self._playback.trajectory is not trajectory:
            self._playback = Playback(arm, trajectory)
        target = self._playback.target(q, elapsed)
        if self._playback.arrived(q):
            self.release()
            stage.goal.reset()
            return self._note.say("Arrived.")
        self._joints.publish(JointState(name=arm.joint_names, position=doubles(target)))
        self._moving = True

    def _stop(self) -> None:
        """Only what the page has started: another program may be moving the arm."""
        if self._moving:
            self._joints.publish(JointState())  # With no names, it ends the command.
        self._moving = False

    def _call(self, service: str) -> None:
        self.release()
        if self._services[service].service_is_ready():
            self._services[service].call_async(Trigger.Request())
            self._note.say("")
        else:
            self._note.complain(f"The controller's service {service} is not there.")
