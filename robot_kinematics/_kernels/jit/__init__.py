"""Compiles and caches kernels, and runs them on batches."""
