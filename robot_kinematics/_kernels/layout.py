"""Where things are in `Arm.packed`, the one float array that kernels get as their model.

    header | a record for each body | one for each variable | one for each frame

A body is all that moves with one joint. Its frame is on that joint, which turns about or slides
along the frame's z. Parents come before children, and the first `CHAIN` bodies run from base to
tip. Body -1 is the base. A variable is an entry of q; mimic joints give it several bodies.
A frame is named by the offset of its record. Transforms are 12 numbers: x, y, z axes, then origin.
"""

# The header.
DOF = 0
BODIES = 1
CHAIN = 2
VARIABLES = 3  # offset of the first variable record
FRAMES = 4  # offset of the first frame record
FRAME_COUNT = 5
TIP = 6  # offset of the tip's frame record
LENGTH = 7  # Arm.length
GRAVITY = 8  # 3 numbers, in base axes
HEADER_SIZE = 11

# A body record. The joint's position is MULTIPLIER * q[VARIABLE] + OFFSET.
PARENT = 0
SLIDES = 1  # 1 for prismatic, 0 for revolute
VARIABLE = 2
MULTIPLIER = 3
OFFSET = 4
PLACEMENT = 5  # T_parent_body at joint position 0
MASS = 17
MOMENT = 18  # mass times centre of mass, in the body's frame
INERTIA = 21  # xx, xy, xz, yy, yz, zz about the body's origin
BODY_SIZE = 27

# A variable record. Unknown limits are infinite.
LOWER = 0
UPPER = 1
PERIODIC = 2  # 1 if adding 2 pi moves nothing
PRISMATIC = 3
ROTOR_INERTIA = 4  # this and the frictions include the shares of mimic joints
VISCOUS = 5
COULOMB = 6
STATIC = 7  # the friction at breakaway, never below COULOMB
STRIBECK_VELOCITY = 8
VARIABLE_SIZE = 9

# A frame record.
FRAME_BODY = 0
FRAME_PLACEMENT = 1  # T_body_frame
FRAME_SIZE = 13

BASE_AXES = -1  # in place of a frame, where a kernel takes the axes of its result

LARGEST = 1e12  # inputs must be smaller than this: beyond it an angle has no digits left
ROTATION_TOLERANCE = 1e-5  # how far R^T R may be from the identity
