"""What the twist law keeps from one cycle to the next.

Inside the law, lengths count in arm lengths, a slider's too. So a twist, a joint velocity x and a
Jacobian have no unit but 1/s. Joint positions and poses are in radians and metres. Poses and twists
are in the model's base.
"""

from typing import Annotated

from ..jit.primitives import Pointer, Transform, Vector
from ..jit.records import Record
from ..rigid.model import Model, Pair

#: The commands. BLIND is a zero twist with no readings. A tool can also be CARRIED by the first.
NO_COMMAND, TWIST, POSE, JOG, JOINT_TARGET, BLIND, CARRIED = range(7)

#: A step returns status + STATUSES * cause, where the cause is a joint, an axis or a contact.
OK, IDLE, TOOL_SPEED_LIMIT, VELOCITY_LIMIT, ACCELERATION_LIMIT, JOINT_LIMIT = range(6)
SINGULARITY, UNREACHABLE, COLLISION, NOT_FOLLOWING, MOVED, FORCE_LIMIT = range(6, 12)
STATUSES = 16
BAD_INPUT = -1

#: The tiers of a tool's axes, by falling priority.
LOCKED, LINEAR, ANGULAR, FREE = range(4)


class Joint(Record):
    lower: float  # the position limits, less their margin
    upper: float
    unit: float  # a radian, or the arm's length
    max_velocity: float  # in units
    max_acceleration: float
    continuous: bool
    heading: float  # its last velocity that was not near 0
    since_turn: float  # s since that changed
    has_posture: bool
    posture: float
    arm: int  # the first that has it
    rests: bool  # whether it is given no position, while others are
    sampled: bool  # whether it was given one in the last such cycle


class Plan(Record):
    """The joints' motion. The output is its mean over the last `window` cycles."""

    dof: int
    period: float
    overrun: float  # s that the last velocity held for, beyond its period
    joints: Pointer[Joint]
    q: Pointer[float]
    x: Pointer[float]
    ahead: Pointer[float]  # q, twice its braking distance further on
    window: int
    oldest: int  # the row of `history` that is written next
    history: Pointer[float]  # window x dof, of x
    output: Pointer[float]
    output_qd: Pointer[float]
    chatter: float  # recent reversals that came quickly after one another
    moves: bool  # whether the output does


class Stream(Record):
    """The estimate of a vector that is sampled now and then. See streams.py."""

    size: int
    samples: int  # since it began
    waited: float  # s since the cycle that saw the last
    age: float  # s since it was taken
    interval: float  # s, on average
    offset: Pointer[float]  # the estimate less the last sample
    velocity: Pointer[float]
    acceleration: Pointer[float]
    held_back: Pointer[float]  # the part of the corrections to `offset` that is not yet passed on
    held_rate: Pointer[float]  # and to `velocity`
    innovation: Pointer[float]  # the last one
    gain: float  # 1 - m


class Screw(Record):
    """The twist that one body's joint gives the tool, at a unit velocity."""

    body: int
    joint: int
    linear: Vector
    angular: Vector


class Tool(Record):
    """The end of one arm. `tip`, `base`, `twist_axes`, `pivot` and `task_axes` are frames."""

    tip: int
    base: int
    twist_axes: int
    pivot: int
    task_axes: int  # those of the tiers
    tiers: Annotated[Pointer[int], 6]
    ranks: Annotated[Pointer[int], 3]  # how many directions of each tier the arm can control
    body_count: int
    screws: Pointer[Screw]  # from the base to the tip
    rests: bool  # whether it is given no pose, while other tools are

    pose: Transform  # the tip's, on the plan
    point: Vector  # the controlled point: the pivot if the tool carries it, else the tip
    axes: Transform  # the pose of `task_axes`
    controlled: Annotated[Pointer[float], 36]  # rows: the directions that P projects on
    target: Transform
    command: int  # what made the target: TWIST, POSE, CARRIED or NO_COMMAND
    asked: Pair  # this cycle's twist or pose error, in all six directions
    command_axes: Transform  # the pose of `twist_axes`
    twist: Pair  # the last commanded twist that was not zero, at `point`
    blocked: Pair  # the target's lead into a boundary
    sample: Transform  # the last commanded pose
    position: Stream
    orientation: Stream
    joints: Stream  # of positions for the joints whose `arm` is this one
    grip: Transform  # T_first_tip, while the tools are locked together


class Task(Record):
    """The least-squares problem of one cycle. It has six rows for each tool, or one for each joint.

    A term of its cost is (direction . (J x - w))^2 / compliance.
    """

    size: int
    dof: int
    error: Pointer[float]  # e
    velocity: Pointer[float]  # V
    J: Pointer[float]  # size x dof
    regular: Pointer[float]  # J, with its least singular values raised
    rank: int  # how many singular values follow, the largest first
    sigma: Pointer[float]  # a little below 0 just past a singularity
    U: Pointer[float]  # each row a left singular vector
    V: Pointer[float]  # each row a right one
    slopes: Pointer[float]  # each row d sigma / dq
    terms: int
    directions: Pointer[float]  # terms x size
    compliances: Pointer[float]
    weighted: Pointer[float]  # terms x dof: direction^T J / compliance
    factor: Pointer[float]  # dof x dof: the Cholesky factor of the cost's Hessian


class Stall(Record):
    """An arm that does not follow. See stall.py."""

    phase: int
    joint: int  # the one that fell behind
    goal: Pointer[float]  # where the output returns to
    twist: Pointer[float]  # the command at the time, if that was a twist


class Law(Record):
    """The settings, and all that is kept."""

    model: Model
    plan: Plan
    task: Task
    tool_count: int
    tools: Pointer[Tool]
    max_linear_speed: float  # in arm lengths a second
    max_angular_speed: float
    threshold: float  # the singular value below which a direction is being lost
    has_posture: bool
    locked: bool  # whether the tools keep their relative poses
    gripped: bool  # whether `Tool.grip` is set

    command: int  # the last one's kind
    knows_rates: bool  # whether it came with its velocity
    horizon: float  # s; the last cycle's
    time_left: float  # s until the arm must be at rest, once the twist is zero
    joint_sample: Pointer[float]  # the last commanded joint positions
    waypoints: Pointer[float]  # 2 x dof. See waypoints.py.
    stuck: bool  # whether the straight way to the poses is barred
    retreats: bool
    refuge: Pointer[float]  # the state that it retreats to
    was_active: bool  # whether the last command was more than a zero twist
    stall: Stall
    bound_count: int  # of the first tool's twist V, in m/s and rad/s: direction . V <= speed
    bound_directions: Annotated[Pointer[float], 24]
    bound_speeds: Annotated[Pointer[float], 4]
