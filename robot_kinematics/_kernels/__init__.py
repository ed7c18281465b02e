"""Numba kernels. Where Numba is missing, the same source runs as plain Python.

Imports run one way: jit < linalg < rigid < ik < branches, and rigid < collision, twist. The
machinery is in `jit`; every other file holds one algorithm. Import other kernels with relative
`from` lines: the disk cache follows those.
"""
