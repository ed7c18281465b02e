"""Shares out joint commands among the controllers that drive a robot: one, or one for each part."""

from ...arrays import Array
from ...control.gate.gate import Access
from ...control.gate.law import Setpoint
from ...errors import KinematicsError
from ..core.arm_node import ArmNode
from ..core.base_node import Port
from ..core.parameters import Parameter
from .joint_output import OWN_TOPICS, JointOutput

_ARRAY = "std_msgs/Float64MultiArray"
_USUAL_RATE, _FASTEST = 100.0, 1000.0  # Hz

OUTPUT_PARAMETERS = (
    Parameter(
        "rate",
        0.0,
        "Commands a second. 0: for positions the controller's own rate, up to 1000; else 100.",
        0,
        2000,
    ),
    Parameter("output", "position", "What the controller takes.", choices=tuple(OWN_TOPICS)),
    Parameter("command_topic", "", "The controller's topic. Empty: a dry run, on a private one."),
    Parameter(
        "command_joints",
        (),
        "The controller's joints, in its order; any off the chain are held where they are. "
        "Empty: its `joints` parameter, or else base to tip.",
        items=str,
    ),
    Parameter(
        "controllers.<name>.topic", "", "For several controllers, each one's `command_topic`."
    ),
    Parameter(
        "controllers.<name>.joints",
        (),
        "And its `command_joints`. If it does not tell, those that only the arm `<name>` has.",
        items=str,
    ),
)
OUTPUT_PORTS = (
    Port("out", "~/position_commands", _ARRAY, "In a dry run, what would be sent."),
    Port("out", "~/velocity_commands", _ARRAY, "The same, for `output: velocity`."),
    Port("out", "~/joint_trajectory", "trajectory_msgs/JointTrajectory", "For `trajectory`."),
)


class JointOutputs:
    """`problem()` must be empty before `begin()`, and `begin()` comes before each motion.

    The law counts on all joints moving together, so what stops one controller stops them all.
    """

    def __init__(self, node: ArmNode) -> None:
        self._node, settings = node, node.settings
        if 0 < settings["rate"] < 10:
            raise KinematicsError(f"parameter rate must be 0, or from 10; got {settings['rate']}")
        named = settings.family("controllers")
        if named and (settings["command_topic"] or settings["command_joints"]):
            raise KinematicsError("give controllers, or command_topic and command_joints, not both")
        named = named or {"": {key: settings[f"command_{key}"] for key in ("topic", "joints")}}
        self._parts = parts = [JointOutput(node, name, **named[name]) for name in sorted(named)]
        self.receivers = [part.receiver for part in parts if part.receiver]
        topics = {part.topic for part in parts}
        if len(self.receivers) not in (0, len(parts)) or len(topics) < len(parts):
            raise KinematicsError(
                "give each of the controllers a topic of its own, or none for a dry run"
            )
        self.kind: str = settings["output"]
        self.topic, self.dry_run = ", ".join(sorted(topics)), not self.receivers

    @property
    def rate(self) -> float:
        """A position controller that gets fewer commands than it has cycles makes a staircase."""
        theirs = max((each.rate for each in self.receivers if self.kind == "position"), default=0.0)
        return self._node.settings["rate"] or min(max(theirs or _USUAL_RATE, 10.0), _FASTEST)

    def access(self) -> Access:
        each = [part.access() for part in self._parts]
        if len(each) == 1:
            return each[0]
        found = [access.refusal for access in each if access.refusal]
        worst = max(found, key=lambda refusal: (refusal.at_once, refusal.latches), default=None)
        return Access(worst, all(a.active for a in each), all(a.reported for a in each))

    def problem(self) -> str:
        """Why nothing can be sent, or nothing."""
        for part in self._parts:
            if mismatch := part.mismatch():
                return mismatch
        node, names = self._node, [name for part in self._parts for name in part.joints()]
        chain = node.arm.joint_names
        if not set(chain) <= set(names) or len(set(names)) < len(names):
            whose = "controller's" if len(self._parts) == 1 else "controllers'"
            return (
                f"the {whose} joints, {', '.join(names)}, to hold each of {', '.join(chain)} once"
            )
        unheard = [name for name in names if name not in (*chain, *node.states.others)]
        return f"positions of {', '.join(unheard)}, which the controller holds" if unheard else ""

    def begin(self, q: Array) -> None:
        """A motion starts from `q`."""
        for part in self._parts:
            part.begin(q, 1 / self.rate)

    def send(self, step: Setpoint) -> None:
        for part in self._parts:
            part.send(step)
