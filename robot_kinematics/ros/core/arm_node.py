"""A node that knows an arm: its model, its joint states and its frames."""

import time
from collections.abc import Container
from typing import Any, ClassVar

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from ...arrays import Array
from ...errors import KinematicsError, unknown_name
from ...kinematics import forward_kinematics
from ...model import Arm
from ...model.group import members_of
from .base_node import BaseNode, Port
from .joint_states import JointStates
from .model_source import MODEL_PARAMETERS, arm_from_parameters, arm_from_text
from .parameters import Parameter
from .qos import LATCHED, sensor
from .tf_frames import TfFrames

SILENCE = 1.0  # s without a joint's state before the node says so
_MOUNT_SILENCE = 3.0  # s; a lift's driver may be a slow one
_REMINDER = 10.0  # s between two lines about the same lack
_HELD_STEP = 1e-3  # rad or m that a joint off the chain moves before the model follows
_HELD_PERIOD = 0.05  # s between two such rebuilds


class ModelNode(BaseNode):
    """Has `arm` and `urdf` while `ready`. A subclass calls `start()` last in its constructor."""

    PARAMETERS: ClassVar[tuple[Parameter, ...]] = MODEL_PARAMETERS
    PORTS: ClassVar[tuple[Port, ...]] = (
        Port("in", "robot_description", "std_msgs/String", "The URDF, unless a parameter has it."),
    )

    arm: Arm
    commands = False  #: whether it moves the arm, and so must not guess at the chain

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.ready = False
        self.urdf: str | bytes = ""
        self._no_model = (
            f"a URDF on {self.resolve_topic_name('robot_description')}; start "
            "robot_state_publisher, or set the parameter model"
        )
        self._said = ("", 0.0)

    def start(self) -> None:
        if given := arm_from_parameters(self.settings, self.commands):
            self._use(*given)
        else:
            self.subscribe(String, "robot_description", self._on_description, LATCHED)
        self.every(0.5, self._say_what_is_lacking, wall=True)

    def before_model(self, arm: Arm) -> None:
        """A description came for `arm`. Raise to keep the model in use."""

    def on_model(self) -> None:
        """`arm` is new, maybe not for the first time. Compile here. Raise to refuse the model."""

    def waiting_for(self) -> str:
        """What the node lacks and how to supply it, or nothing. Subclasses add to it."""
        if not self.ready:
            return self._no_model
        if self.sim_time and self.now() == 0:
            return "sim time on /clock; start the simulator, or set use_sim_time to false"
        return ""

    def require_model(self) -> Arm:
        if not self.ready:
            raise KinematicsError(f"waiting for {self._no_model}")
        return self.arm

    def _on_description(self, message: String) -> None:
        if message.data == self.urdf:
            return
        try:
            arm = arm_from_text(self.settings, message.data, self.commands)
            self.before_model(arm)
        except KinematicsError as error:  # A model that works is kept.
            self._no_model = f"a usable robot_description: {error}"
            raise
        self._use(arm, message.data)

    def _use(self, arm: Arm, urdf: str | bytes) -> None:
        self.ready, self.starting = False, not self.urdf
        self.arm, self.urdf = arm, urdf
        self.get_logger().info(
            f"{arm.name}: {arm.base} -> {arm.tip}, joints {', '.join(arm.joint_names)}"
        )
        try:
            self._adopt()
        except KinematicsError as error:
            self._no_model = f"a usable model: {error}"
        else:
            self.ready = True
        finally:
            self.starting = False

    def _adopt(self) -> None:
        self.on_model()

    def _say_what_is_lacking(self) -> None:
        lack, (said, when) = self.waiting_for(), self._said
        if lack and (lack != said or time.monotonic() - when > _REMINDER):
            self.get_logger().warning(f"waiting for {lack:.2000}")
            self._said = lack, time.monotonic()
        elif said and not lack:
            self.get_logger().info("running")
            self._said = "", 0.0


class ArmNode(ModelNode):
    """Also has `states`, which is new with each model, and poses of any known frame."""

    PARAMETERS: ClassVar[tuple[Parameter, ...]] = (
        Parameter("joint_states_topic", "joint_states", "Where the driver publishes."),
        Parameter("extra_joint_states_topics", (), "More, as of a gripper or a lift.", items=str),
    )
    PORTS: ClassVar[tuple[Port, ...]] = (
        Port("in", "joint_states", "sensor_msgs/JointState", "In any order, whole or in parts."),
        Port("in", "/tf, /tf_static", "tf2_msgs/TFMessage", "Frames that the URDF lacks."),
    )

    states: JointStates
    remembers = False  #: whether it keeps a history of joint states, for `frame_pose_at`
    _current: Arm
    _current_of: Arm
    _rebuilt: float

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.tf = TfFrames(self)
        self._latest = 0.0
        # Deep enough for several publishers' parts, shallow enough that a flood cannot lag.
        topic = self.settings["joint_states_topic"]
        self._joint_states = self.subscribe(JointState, topic, self._on_joint_state, sensor(5))
        for extra in set(self.settings["extra_joint_states_topics"]) - {topic}:
            self.subscribe(JointState, extra, self._on_joint_state, sensor(5))

    def on_state(self) -> None:
        """A joint of the chain was heard, and every one has been."""

    def stamp(self) -> Any:
        """The stamp of the latest joint state, for what is derived from it."""
        return self.states.stamp or self.get_clock().now().to_msg()

    def state_age(self) -> float:
        """Seconds since the least recent joint was heard. Infinite after sim time jumps back."""
        return self.states.age(self._checked_now())

    def waiting_for(self) -> str:
        return super().waiting_for() or self.waiting_for_states(SILENCE)

    def waiting_for_states(self, longest: float) -> str:
        """Which joints were not heard in the last `longest` seconds, or nothing."""
        missing = self.states.missing(self._checked_now() - longest)
        if not missing:
            return ""
        lack = f"positions of {', '.join(missing)} on {self._joint_states.topic_name}"
        if not self.states.complete and self.states.last_names:
            return f"{lack}, which has {', '.join(self.states.last_names[:30])}; check the names"
        if self.states.frozen:
            return f"new {lack}: its driver repeats one reading, with the same stamp"
        return f"{lack}; is the driver running?"

    def silent_mounts(self) -> list[str]:
        """The joints under the base, such as a lift's, that have not been heard lately."""
        heard, since = self.states.others_heard, self.now() - _MOUNT_SILENCE
        return [name for name in self._under_base if heard.get(name, since) <= since]

    def waiting_for_mounts(self, known: Container[str] = ()) -> str:
        """The `silent_mounts` that are not `known` some other way, in words, or nothing."""
        if unheard := [name for name in self.silent_mounts() if name not in known]:
            return (
                f"positions of {', '.join(unheard)}, on which the arm stands; if they have a topic "
                "of their own, add it to extra_joint_states_topics"
            )
        return ""

    def state_publishers(self) -> str:
        """The topics of joint states, each with the nodes that publish on it."""
        topics = (self._joint_states.topic_name, *self.settings["extra_joint_states_topics"])
        found = {
            topic: sorted(p.node_name for p in self.get_publishers_info_by_topic(topic))
            for topic in topics
        }
        return "; ".join(
            f"{topic} has {', '.join(names)}" for topic, names in found.items() if names
        )

    def current_arm(self) -> Arm:
        """`arm`, with the joints off the chain (a torso, a gripper) where they were last heard."""
        held, heard = self._current.held, self.states.others
        moved = any(abs(heard[name] - held.get(name, 0.0)) > _HELD_STEP for name in heard)
        if self._current_of is not self.arm or (
            moved and time.monotonic() - self._rebuilt > _HELD_PERIOD
        ):
            self._current = self.arm.replace(held=heard) if heard else self.arm
            self._current_of, self._rebuilt = self.arm, time.monotonic()
        return self._current

    def frame_pose(
        self, frame: str, q: Array | None = None, others: dict[str, float] | None = None
    ) -> Array:
        """T_base_frame of a link, an added frame or a TF frame, at `q` or the measured joints.

        `others` stands in for the measured joints off the chain.
        """
        others = self.states.others if others is None else others
        arm, robot = self.arm, self.arm.description
        if frame not in robot.links:
            link, T_link_frame = self._locate(frame)
            return self.frame_pose(link, q, others) @ T_link_frame
        movers = self.movers(frame)
        if q is None:
            if not movers.isdisjoint(arm.joint_names) and self.state_age() > SILENCE:
                raise KinematicsError(f"frame {frame!r} needs {self.waiting_for_states(SILENCE)}")
            q = self.states.q if self.states.complete else self._zero
        off_chain = movers.difference(arm.joint_names)
        if not off_chain:
            return forward_kinematics(arm, q, frame)
        for name in sorted(off_chain.difference(others)):
            raise KinematicsError(f"frame {frame!r} moves with {name}, which has no joint state")
        return robot.pose(frame, arm.base, {**others, **dict(zip(arm.joint_names, q))})

    def frame_pose_at(self, frame: str, stamp: float) -> Array:
        """`frame_pose` as it was at a message's `stamp`, in seconds. 0 means now."""
        if frame not in self.arm.description.links:
            link, T_link_frame = self._locate(frame, stamp)
            return self.frame_pose_at(link, stamp) @ T_link_frame
        T = self.frame_pose(frame)  # It raises if a joint is unheard.
        if not (stamp and self.remembers and self.movers(frame)):
            return T
        then = {name: self.states.position_at(name, stamp) for name in self.movers(frame)}
        q = np.array([then.pop(name, 0.0) for name in self.arm.joint_names])
        return self.frame_pose(frame, q, then)

    def is_modelled(self, frame: str) -> bool:
        """Whether the chain's joints alone place `frame`."""
        return frame in self.arm.frame_records and self.movers(frame).issubset(self.arm.joint_names)

    def ros_time(self) -> float:
        """Seconds on the clock of stamps."""
        return self.get_clock().now().nanoseconds * 1e-9

    def movers(self, link: str) -> set[str]:
        """The independent joints, on the chain or off it, between the base and `link`."""
        if link not in self._movers:
            robot = self.arm.description
            between = set(robot.path_to(link)) ^ set(robot.path_to(self.arm.base))
            self._movers[link] = {robot.drivers[j.name].joint for j in between if j.moves}
        return self._movers[link]

    def _locate(self, frame: str, stamp: float = 0.0) -> tuple[str, Array]:
        robot = self.arm.description
        found = self.tf.locate(frame.lstrip("/"), robot.links, robot.root, stamp)
        if found is None:
            raise unknown_name("frame (in neither the model nor TF)", frame, self.arm.frame_names)
        return found

    def _adopt(self) -> None:
        self.states = JointStates(self.arm)
        self.states.clock = self.ros_time if self.remembers else None
        self._current = self._current_of = self.arm
        self._rebuilt = 0.0
        robot = self.arm.description
        mounts = [joint for arm in members_of(self.arm) for joint in robot.path_to(arm.base)]
        drivers = [robot.drivers[joint.name] for joint in mounts if joint.moves]
        self._under_base = sorted({driver.joint for driver in drivers if driver.multiplier})
        self._movers: dict[str, set[str]] = {}
        self._zero = self.arm.lower.clip(0, 0)
        forward_kinematics(self.arm, self._zero)
        super()._adopt()

    def _checked_now(self) -> float:
        now = self.now()
        if now < self._latest:
            self.states.clear()
        self._latest = now
        return now

    def _on_joint_state(self, message: JointState) -> None:
        if self.ready and self.states.update(message, self._checked_now()) and self.states.complete:
            self.on_state()
