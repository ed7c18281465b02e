# What counts as a solution, and which one to choose. Every field may be left as it is.

# The link or added frame to place. Empty means the tip.
string frame
# Any orientation will do.
bool position_only
# "x", "y" or "z": only that axis of the frame must point as the target's does.
string free_roll
# The error allowed along and about the target's x, y and z, in m and rad: six numbers, or
# (position, orientation). 0 is exact and inf is free.
float64[] tolerance
# Joints that stay where the seed has them.
string[] locked
# How far from the seed a joint may end: one number, or one for each joint. Not for paths.
float64[] max_joint_change
# "nearest" the seed (the default), the best "manipulability", or furthest from the "limits".
# Not for paths.
string prefer
# Seconds for the whole request. 0 means the server's max_request_time, which is also the most.
float64 timeout
# Allow answers that collide.
bool ignore_collisions
