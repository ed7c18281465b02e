"""What kernels accept as input. The public functions explain a refusal by the same bounds."""

LARGEST = 1e12  # inputs must be smaller than this: beyond it an angle has no digits left
ROTATION_TOLERANCE = 1e-5  # how far R^T R may be from the identity
