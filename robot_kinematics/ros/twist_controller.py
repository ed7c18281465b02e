"""Jogs an arm by twists, poses or joint velocities, within its limits and clear of obstacles."""

import sys
import time
from typing import Any

import numpy as np
from std_srvs.srv import Trigger

from ..control.twist.status import TwistStatus
from ..control.twist.teleoperation import Command, Teleoperation
from ..errors import KinematicsError
from ..model import Arm
from .core.arm_node import ArmNode
from .core.base_node import Port
from .core.collision_checking import CollisionChecking
from .core.parameters import Parameter
from .core.running import LONGEST_STOP, run
from .io.joint_output import OUTPUT_PARAMETERS, OUTPUT_PORTS, JointOutput
from .io.twist_inputs import INPUT_PARAMETERS, INPUT_PORTS, TwistInputs
from .io.twist_settings import LAW_PARAMETERS, controller_from
from .io.twist_status import STATUS_PORTS, StatusPublisher

_SHOWN = 1.0  # s for which a refusal or a fault stays in the status


class TwistControllerNode(ArmNode):
    """It publishes only while it moves the arm and just after, so other programs can take turns."""

    NAME = "twist_controller"
    PARAMETERS = (
        Parameter("rate", 100.0, "Commands a second.", 10, 2000),
        Parameter("state_timeout", 0.2, "Brake if joint states are older, s.", 0.01, 2, live=True),
        *INPUT_PARAMETERS,
        *OUTPUT_PARAMETERS,
        *LAW_PARAMETERS,
        *CollisionChecking.PARAMETERS,
    )
    PORTS = (
        *INPUT_PORTS,
        *OUTPUT_PORTS,
        *STATUS_PORTS,
        Port("service", "~/pause", "std_srvs/Trigger", "Brake, and ignore commands."),
        Port(
            "service", "~/resume", "std_srvs/Trigger", "Accept new ones, from the measured joints."
        ),
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._session: Teleoperation | None = None
        self._paused = False
        self._fault = ("", "", ""), -np.inf
        self.collisions = CollisionChecking(self)
        self._output = JointOutput(self)
        self._status = StatusPublisher(self)
        self._inputs = TwistInputs(self, self._accept)
        self.serve(Trigger, "~/pause", lambda _, response: self._set_paused(True, response))
        self.serve(Trigger, "~/resume", lambda _, response: self._set_paused(False, response))
        self.start()
        self.every(1 / self.settings["rate"], self._cycle)
        self.every(0.05, lambda: self._status.say(*self._describe()), wall=True)

    def before_model(self, arm: Arm) -> None:
        self.on_shutdown()

    def on_model(self) -> None:
        self._session = None
        controller = controller_from(self.settings, self.arm)
        self._check_pivot()
        self.collisions.load(self.arm)
        self._session = Teleoperation(controller, self._output.kind == "velocity")
        self.get_logger().info(
            f"{self._output.kind} commands go to {self._output.topic}; speed limits "
            f"{controller.max_velocity.round(3)}, "
            f"acceleration limits {controller.max_acceleration.round(3)}"
        )

    def on_settings(self, changes: dict[str, Any]) -> None:
        if not self._session:  # A setting may have been why the model was refused.
            self.collisions.on_settings(changes)
            if self.urdf:
                self._use(self.arm, self.urdf)
            return
        self._check_pivot()
        if changes.get("twist_frame") and not self._inputs.is_modelled(changes["twist_frame"]):
            self.frame_pose(changes["twist_frame"])
        controller = None
        if any(parameter.name in changes for parameter in LAW_PARAMETERS):
            controller = controller_from(self.settings, self.arm)
        if changes.keys() & {"check_collisions", "obstacles", "collision_margin"}:
            self.on_shutdown()  # Loading may take longer than an arm can go unattended.
        self.collisions.on_settings(changes)
        if controller:
            self._session.replace(controller)

    def on_shutdown(self) -> None:
        """Brake, here and now: sim time may have stopped, and no new command may come between."""
        session, deadline = self._session, time.monotonic() + LONGEST_STOP
        if session and session.sending:
            session.command(None)
            now, period = self.now(), session.controller.period
            while session.sending and time.monotonic() < deadline:
                if step := session.cycle(now, None):
                    self._output.send(step.q, step.qd)
                time.sleep(period)
                now += period

    def waiting_for(self) -> str:
        if lack := super().waiting_for():
            return lack
        if self.collisions.problem:
            return f"collision geometry: {self.collisions.problem}"
        return self.waiting_for_states(self.settings["state_timeout"]) or self._output.problem()

    def _check_pivot(self) -> None:
        if (pivot := self.settings["pivot_frame"]) and not self._inputs.is_modelled(pivot):
            self.arm.frame_record(pivot)
            raise KinematicsError(f"pivot_frame {pivot} moves with a joint that is off the chain")

    def _accept(self, command: Command | None) -> None:
        if self._session and not self._paused:
            self._session.command(command)

    def _set_paused(self, paused: bool, response: Any) -> None:
        if self._session and paused != self._paused:
            self._session.command(None)
            self._session.forget()
        self._paused = paused
        response.success, response.message = True, "paused" if paused else "accepting commands"

    def _cycle(self) -> None:
        session, now = self._session, self.now()
        if not session:
            return
        q = None
        if session.last or session.commanded(now):
            usable = self.state_age() <= self.settings["state_timeout"]
            if usable and not session.sending and session.commanded(now):
                usable = not self.waiting_for()
                if usable:
                    self._output.begin()
            q = self.states.q if usable else None
        try:
            if q is not None:
                session.set_collisions(self.collisions.model, self.collisions.margin)
            step = session.cycle(now, q)
        except Exception:
            self.on_shutdown()
            raise
        if step:
            self._output.send(step.q, step.qd)
        if session.fault:
            self._fault = self._describe_fault(session), now

    def _describe_fault(self, session: Teleoperation) -> tuple[str, str, str]:
        assert session.fault
        fault, topic = session.fault, self._output.topic
        advice = "end the command to go on"
        if not self._output.heard:
            advice = f"nothing listens on {topic}: set command_topic, and activate its controller"
        elif fault.status is TwistStatus.NOT_FOLLOWING:
            advice = f"check for a protective stop or an inactive controller, then {advice}"
        return fault.status.name, fault.cause, f"{fault.message}; {advice}"

    def _describe(self) -> tuple[str, str, str]:
        """The status, its cause and a sentence."""
        session, now = self._session, self.now()
        if (lack := self.waiting_for()) or not session:
            return "WAITING", "", f"waiting for {lack:.2000}"
        if self._paused:
            return "PAUSED", "", "paused; call the service resume"
        step, commanded = session.last, session.commanded(now)
        if session.fault or (not commanded and 0 <= now - self._fault[1] < _SHOWN):
            return self._fault[0]
        refusal, when = self._inputs.refusal
        if refusal and not commanded and 0 <= now - when < _SHOWN:
            return "REFUSED", "", f"refused: {refusal}"
        if step and (commanded or step.qd.any()):
            return step.status.name, step.cause, step.message if commanded else "braking"
        return "IDLE", "", "at rest, with no command"


def main() -> int:
    return run(TwistControllerNode)


if __name__ == "__main__":
    sys.exit(main())
