"""Moves arms by twists, poses or joint commands, within their limits and clear of obstacles."""

import sys
import time
from typing import Any

from std_srvs.srv import Trigger

from ..arrays import Array
from ..compilation import require_compiled
from ..control.gate.gate import Access, Gate, Phase
from ..control.gate.readings import Readings
from ..control.gate.refusals import Refusal
from ..control.twist.commands import Command
from ..control.twist.teleoperation import Teleoperation
from ..errors import KinematicsError
from ..model import Arm
from .core.arm_node import ArmNode
from .core.base_node import Port
from .core.collision_checking import CollisionChecking
from .core.model_source import GROUP_PARAMETERS
from .core.parameters import Parameter
from .core.running import LONGEST_STOP, put_off_garbage, run
from .io.force_control import FORCE_PARAMETERS, FORCE_PORTS, ForceControl
from .io.joint_outputs import OUTPUT_PARAMETERS, OUTPUT_PORTS, JointOutputs
from .io.move_action import MOVE_PORTS, PAUSED, MoveAction
from .io.plan_requests import PLAN_PARAMETERS
from .io.twist_arms import ARMS_PORTS, ArmInputs
from .io.twist_inputs import INPUT_PARAMETERS, INPUT_PORTS
from .io.twist_settings import LAW_PARAMETERS, controller_from
from .io.twist_status import STATUS_PORTS, StatusPublisher
from .io.twist_tracking import TRACKING_PARAMETERS, TRACKING_PORTS, Tracking

_NOT_READY = Refusal("WAITING", "", "not ready", latches=False)


class TwistControllerNode(ArmNode):
    """It publishes only while it moves the arm and just after, so other programs can take turns."""

    NAME = "twist_controller"
    commands = remembers = True
    PARAMETERS = (
        Parameter("state_timeout", 0.2, "Brake if joint states are older, s.", 0.01, 2, live=True),
        *GROUP_PARAMETERS,
        *INPUT_PARAMETERS,
        *TRACKING_PARAMETERS,
        *OUTPUT_PARAMETERS,
        *LAW_PARAMETERS,
        *FORCE_PARAMETERS,
        *PLAN_PARAMETERS,
        *CollisionChecking.PARAMETERS,
    )
    PORTS = (
        *INPUT_PORTS,
        *ARMS_PORTS,
        *TRACKING_PORTS,
        *OUTPUT_PORTS,
        *STATUS_PORTS,
        *FORCE_PORTS,
        *MOVE_PORTS,
        *CollisionChecking.PORTS,
        Port("service", "~/pause", "std_srvs/Trigger", "Brake, and ignore commands."),
        Port(
            "service", "~/resume", "std_srvs/Trigger", "Accept new ones, from the measured joints."
        ),
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.session: Teleoperation | None = None
        self._paused = False
        self.collisions = CollisionChecking(
            self, lambda: bool(self.session and self.session.gate.sending)
        )
        self._output = JointOutputs(self)
        self._status = StatusPublisher(self, self._output)
        self.inputs = ArmInputs(self, self._accept, lambda: self.session)
        self._tracking = Tracking(self, [self.inputs.whole, *self.inputs.each])
        self._force = ForceControl(self, lambda: self._paused)
        self.moves = MoveAction(self, lambda: self._paused, self._force.guard)
        self.serve(Trigger, "~/pause", lambda _, response: self._set_paused(True, response))
        self.serve(Trigger, "~/resume", lambda _, response: self._set_paused(False, response))
        self._rate = self._output.rate
        self.start()
        self._timer = self.every(1 / self._rate, self._cycle)
        self.every(0.05, self._report, wall=True)

    def before_model(self, arm: Arm) -> None:
        self.on_shutdown()

    def on_model(self) -> None:
        self.session = None
        require_compiled()
        controller, output = controller_from(self.settings, self.arm, self._rate), self._output
        self._check_pivot()
        self.collisions.load(self.arm)
        self.moves.planning.load()
        self.states.readings = readings = Readings(self.arm, self.settings["state_timeout"])
        self.states.skip_repeats = True
        gate = Gate(self.arm, readings, output.kind == "velocity", output.dry_run)
        session = Teleoperation(controller, gate, self._begin)
        self._force.attach(session)
        self.session = session
        self.get_logger().info(
            f"{output.kind} commands go to {output.topic}; speed limits "
            f"{controller.max_velocity.round(3)}, "
            f"acceleration limits {controller.max_acceleration.round(3)}"
        )

    def on_settings(self, changes: dict[str, Any]) -> None:
        if not self.session:  # A setting may have been why the model was refused.
            self.collisions.on_settings(changes)
            if self.urdf:
                self._use(self.arm, self.urdf)
            return
        self._check_pivot()
        if changes.get("twist_frame") and not self.is_modelled(changes["twist_frame"]):
            self.frame_pose(changes["twist_frame"])
        controller = None
        if any(parameter.name in changes for parameter in LAW_PARAMETERS):
            controller = controller_from(self.settings, self.arm, self._rate)
        if changes.keys() & {"check_collisions", "obstacles", "collision_margin"}:
            self.on_shutdown()  # Loading may take longer than an arm can go unattended.
        self.collisions.on_settings(changes)
        self._force.on_settings(changes)
        self.session.gate.watch.readings.timeout = self.settings["state_timeout"]
        if controller:
            self.session.replace(controller)

    def on_shutdown(self) -> None:
        """Brake, here and now: sim time may have stopped, and no new command may come between."""
        session, deadline = self.session, time.monotonic() + LONGEST_STOP
        self.moves.stop("stopped", "the node is shutting down, or has a new model or obstacles")
        if session:
            session.stop()
            for steps in session.gate.brake(session):
                for step in steps:
                    self._output.send(step)
                if time.monotonic() > deadline:
                    break
                time.sleep(session.controller.period)

    def stopping(self) -> bool:
        self._paused = True  # The node spins on only to send a move's result.
        return self.moves.busy

    def waiting_for(self) -> str:
        lack = super().waiting_for()
        if not self.session or lack:
            return lack
        readings = self.session.gate.watch.readings
        if lack := self.waiting_for_states(readings.timeout):
            return lack
        if readings.placeholder:
            return (
                "joint states that are not all exactly zero, as a driver's are before it connects. "
                "If the arm has really gone there, call the service resume"
            )
        if not readings.trusted(self.now()):
            return "the joint states to agree for a while"
        if self.collisions.model is not None and (lack := self.waiting_for_mounts()):
            return lack
        return self.collisions.waiting_for(readings.q) or self._output.problem()

    def _check_pivot(self) -> None:
        if (pivot := self.settings["pivot_frame"]) and not self.is_modelled(pivot):
            self.arm.frame_record(pivot)
            raise KinematicsError(f"pivot_frame {pivot} moves with a joint that is off the chain")

    def _begin(self, q: Array) -> None:
        self.inputs.configure()
        self._output.begin(q)

    def _accept(self, command: Command | None) -> None:
        if self.session and not self._paused:
            self.session.command(command)

    def _set_paused(self, paused: bool, response: Any) -> None:
        if self.session and paused != self._paused:
            self.moves.stop(*PAUSED)
            self.session.stop()
        if self.session and not paused and self.session.gate.watch.readings.placeholder:
            self.session.gate.watch.readings.clear()
        for receiver in self._output.receivers:
            receiver.rivals.claiming = not paused
        self._paused = paused
        response.success, response.message = True, "paused" if paused else "accepting commands"

    def _cycle(self) -> None:
        session, now = self.session, self.now()
        if not session:
            return
        try:
            steps = session.cycle(now, self._access(session, now))
        except Exception:
            self.on_shutdown()
            raise
        for step in steps:
            self._output.send(step)
        if session.gate.fault:
            self._status.fault = session.gate.fault, now
        self._tracking.publish(session, now)

    def _access(self, session: Teleoperation, now: float) -> Access:
        """A move starts only if nothing is lacking, and goes on while the states are fresh."""
        access, moving = self._output.access(), session.gate.phase is Phase.MOVING
        if access.refusal or not (moving or session.commanded(now)):
            return access
        if moving:
            mounts = self.collisions.model is not None and self.waiting_for_mounts()
            lacking = self.state_age() > self.settings["state_timeout"]
            lacking = lacking or bool(mounts or self.collisions.problem)
        else:
            settled = not self.states.frozen and self._rate == self._output.rate
            lacking = not settled or bool(self.waiting_for())
        if lacking or self.collisions.holding:
            return access._replace(refusal=_NOT_READY)
        session.set_collisions(self.collisions.model, self.collisions.margin)
        return access

    def _report(self) -> None:
        session, rate = self.session, self._output.rate
        if session and rate != self._rate and session.gate.phase is not Phase.MOVING:
            self._rate, self._timer.timer_period_ns = rate, round(1e9 / rate)
            session.replace(controller_from(self.settings, self.arm, rate))
            self.get_logger().info(f"sending {rate:g} commands a second")
        put_off_garbage(bool(session and session.gate.sending))
        self._status.report(session, self._paused, self.inputs.refusal)


def main() -> int:
    return run(TwistControllerNode)


if __name__ == "__main__":
    sys.exit(main())
