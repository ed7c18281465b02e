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
MAX_LAG = 6  # s
WINDOW = 7  # how many velocities are averaged to bound jerk
TWIST_AXES = 8  # a frame record, or BASE_AXES
PIVOT = 9  # a frame record
TASK_AXES = 10  # the frame that free and locked axes belong to
RANK = 11  # how many directions are controlled
TIER_RANKS = 12  # 3 numbers: how many of those each tier has
TIERS = 15  # 6 numbers: the tier of each axis
LOCKED, LINEAR, ANGULAR, FREE = range(4)  # the tiers, by falling priority

# State that a reset clears.
STARTED = 21
TARGET = 22  # T_base_tip that the twists add up to
HAS_TARGET = 34
APPROACH = 35  # 6 numbers: the direction of the last twist outside a singularity
SPEED = 41  # the commanded speed, which fades slowly
TIME_LEFT = 42  # s until the arm must be at rest, once the twist is zero
REST_TIME = 43  # s since the output last moved
NOISE = 44  # the largest recent change between two readings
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
HEARD = 106  # whether READING is set
WARY = 107  # s left in which the arm may be sagging from the readings that the output was set to
PATIENCE = 108  # s that it gets to settle then
JITTER = 109  # the largest recent change of a reading that undid the one before
WAS_ACTIVE = 110  # whether the last command was not zero
HEADER = 112
FOLLOWING, BRAKING, RETURNING, WAITING = range(4)

# Planes, in radians or metres.
LOWER, UPPER, VELOCITY, ACCELERATION, UNIT, TOLERANCE, WRAPS = range(7)
Q, QD = 7, 8  # the plan, whose average is the output
OUTPUT, OUTPUT_QD = 9, 10
READING = 11  # with whole turns added where it wrapped
TURNS = 12  # what was added
LOW, HIGH = 13, 14  # the range of recent outputs, where a lagging arm may be
GOAL = 15  # where the output returns to after a stall
SAG = 16  # the reading less the output, as the arm last settled
CHANGE = 17  # the last change of the reading that was not 0
LOOSE = 18  # dimensionless: the recent loose motion at a singularity
PLANES = 19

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
