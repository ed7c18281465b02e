"""The parameters and topics with which gravity_compensator commands."""

from ...control.torque.controller import MODES
from ..core.base_node import Port
from ..core.limits import LIMIT_PARAMETERS
from ..core.parameters import Parameter
from .impedance_inputs import ImpedanceInputs

_EACH = "one number, or one a joint from base to tip"

TORQUE_PARAMETERS = (
    Parameter("effort_topic", "", "An effort controller's `commands`. Empty: command nothing."),
    Parameter("effort_joints", (), "That controller's `joints`. Required with it.", items=str),
    Parameter(
        "firmware_cancels_gravity",
        None,
        "Required with it: true if the arm floats at zero torque, false if it falls.",
        items=bool,
    ),
    Parameter("mode", "gravity", "What is commanded.", choices=MODES, live=True),
    Parameter("stiffness", (), f"N m/rad: {_EACH}. Empty: from inertia.", 0, 1e7, live=True),
    Parameter("damping", (), "N m s/rad, likewise. Set it first.", 0, 1e6, live=True),
    Parameter("friction_feedforward", False, "Feed the model's friction forward too."),
    Parameter("rotor_inertia", (), f"kg m², geared: {_EACH}. Empty: the model's.", 0, 1e6),
    Parameter("max_effort", (), f"N m: {_EACH}. Empty: the URDF's.", 0, 1e7),
    Parameter("max_torque_rate", (), "N m/s, likewise. Empty: ten limits a second.", 0, 1e9),
    Parameter("max_error", 0.25, "The most that the spring stretches, rad.", 0.01, 3),
    Parameter("max_guiding_speed", 1.5, "A guided arm is caught above this, rad/s.", 0.01, 10),
    Parameter("effort_timeout", 0.1, "Joint states are stale after this, s.", 0.005, 0.5),
    *LIMIT_PARAMETERS,
    *ImpedanceInputs.PARAMETERS,
)
TORQUE_PORTS = (
    Port("out", "<effort_topic>", "std_msgs/Float64MultiArray", "Only if that is set."),
    Port(
        "out",
        "~/status",
        "std_msgs/String",
        "With it: `WAITING`, `CONFLICT` or a `TorqueStatus` name, on a change.",
    ),
    Port(
        "in",
        "~/joint_trajectory",
        "trajectory_msgs/JointTrajectory",
        "With it, in the modes `pd` and `feedforward`. An empty one brakes.",
    ),
    *ImpedanceInputs.PORTS,
)
