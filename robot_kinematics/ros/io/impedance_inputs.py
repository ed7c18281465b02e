"""The settings and the targets of gravity_compensator's mode `impedance`."""

from collections.abc import Callable

from ...control.torque.controller import TorqueController
from ...control.twist.commands import Command
from ...errors import KinematicsError
from ..core.arm_node import ArmNode
from ..core.parameters import Parameter
from .twist_inputs import INPUT_PARAMETERS, INPUT_PORTS, TwistInputs


class ImpedanceInputs:
    """It takes what twist_controller takes, on topics of the same names."""

    PARAMETERS = (
        Parameter(
            "impedance.stiffness",
            (500.0,),
            "At the tip: one number, two (N/m, N m/rad) or six.",
            0,
            1e7,
            live=True,
        ),
        Parameter("impedance.frame", "", "The axes of those. Empty: the base.", live=True),
        Parameter("impedance.damping_ratio", 1.0, "1 does not overshoot.", 0.05, 10, live=True),
        Parameter("impedance.posture", (), "For spare joints. Empty: as it began.", live=True),
        *INPUT_PARAMETERS,
    )
    PORTS = INPUT_PORTS

    def __init__(self, node: ArmNode, controller: Callable[[], TorqueController | None]) -> None:
        self._settings, self._controller = node.settings, controller
        TwistInputs(node, self._accept)

    def tune(self, controller: TorqueController) -> None:
        keys = "stiffness", "frame", "damping_ratio", "posture"
        stiffness, frame, ratio, posture = (self._settings[f"impedance.{key}"] for key in keys)
        controller.impedance.set(stiffness, frame or None, ratio, posture or None)

    def _accept(self, command: Command | None) -> None:
        if controller := self._controller():
            controller.impedance.command(
                command and command.apply, command.timeout if command else 0
            )
        elif command:
            raise KinematicsError("a target came while the arm is not ours to move; give it anew")
