"""Where things are in a twist controller's `memory`, the one float array that it keeps.

    settings | state | planes of one number a joint | one for each velocity being averaged

Inside the law, lengths count in arm lengths, so a twist and a Jacobian have no dimension.
"""

from ..jit.compiler import inline
from ..jit.primitives import Pointer, at

# Settings.
JOINTS = 0
PERIOD = 1
MAX_LINEAR = 2  # arm lengths a second
MAX_ANGULAR = 3
THRESHOLD = 4  # the singular value below which a direction is being lost
LONGEST_STOP = 5  # s; no joint goes faster than it can stop from in this time
WINDOW = 7  # how many velocities are averaged to bound jerk
TWIST_AXES = 8  # a frame record, or BASE_AXES
PIVOT = 9  # a frame record
TASK_AXES = 10  # the frame that free and locked axes belong to
RANK = 11  # how many directions are controlled
TIER_RANKS = 12  # 3 numbers: how many of those each tier has
TIERS = 15  # 6 numbers: the tier of each axis
LOCKED, LINEAR, ANGULAR, FREE = range(4)  # the tiers, by falling priority

# State that a reset clears.
TARGET = 22  # T_base_tip that the twists add up to
HAS_TARGET = 34
APPROACH = 35  # 6 numbers: the direction of the last twist outside a singularity
SPEED = 41  # the commanded speed, which fades slowly
TIME_LEFT = 42  # s until the arm must be at rest, once the twist is zero
RESTS = 43  # whether the output stood still in the last cycle
STALL = 45  # a phase below
STALLED_JOINT = 46
STALLED_COMMAND = 47  # 6 numbers: the twist at that time
SLOT = 53  # the oldest of the averaged velocities
OVERRUN = 54  # s that the last velocity held for, beyond its period
BLOCKED = 55  # 6 numbers: the direction of the last command that met a limit or an obstacle
BLOCKED_BY = 61  # the status then
CEILING = 62  # the joint speed that this command may have, after repeated blocks
WAS_SINGULAR = 63  # whether the next is set
LEFT_VECTORS = 64  # 36 numbers: the last cycle's U^T, which the next SVD starts from
WAS_BLOCKED = 100  # in the last cycle
OWED = 101  # 3 numbers: the turn that the target has put off at a singularity
KICK = 104  # rad left of the kick out of an exact singularity, with its sign
UNREST = 105  # how often the loose motion has turned round, fading over a second

# State that outlasts a move by something else.
WAS_ACTIVE = 110  # whether the last command was not zero
HEADER = 112
FOLLOWING, BRAKING, RETURNING, WAITING = range(4)

# Planes, in radians or metres.
LOWER, UPPER, VELOCITY, ACCELERATION, UNIT = range(5)
Q, QD = 5, 6  # the plan, whose average is the output
OUTPUT, OUTPUT_QD = 7, 8
GOAL = 9  # where the output returns to after a stall
LOOSE = 10  # dimensionless: the recent loose motion at a singularity
PLANES = 11

# Commands.
TWIST, POSE, JOG, BLIND = range(4)  # BLIND is a twist with no readings

# A step returns status + STATUSES * cause, where the cause is a joint, an axis or an obstacle row.
OK, IDLE, TOOL_SPEED_LIMIT, VELOCITY_LIMIT, ACCELERATION_LIMIT, JOINT_LIMIT = range(6)
SINGULARITY, UNREACHABLE, COLLISION, NOT_FOLLOWING, MOVED = range(6, 11)
STATUSES = 16
SAME_ROW = 2**20  # in place of a row: the bodies that the last collision status named
BAD_INPUT = -1


@inline
def plane(memory: Pointer, index: int) -> Pointer:
    return at(memory, HEADER + index * int(memory[JOINTS]))
