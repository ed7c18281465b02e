"""Numba kernels on plain arrays. They run uncompiled where Numba is missing.

The machinery is in `compiler`, `primitives`, `lowering`, `states` and `threads`; every other file
holds one algorithm. Import siblings as `from .name import ...`: the disk cache follows those lines.
"""
