"""Numba kernels. They run uncompiled where Numba is missing.

The machinery is in `jit`; every other file holds one algorithm. Import other kernels with relative
`from` lines: the disk cache follows those.
"""
