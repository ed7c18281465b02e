"""The kernels' imports run one way, between files and between folders."""

import ast
from graphlib import TopologicalSorter
from itertools import pairwise
from pathlib import Path

import robot_kinematics as rk

KERNELS = Path(rk.__file__).parent / "_kernels"
LOWEST_FIRST = ["tolerances.py", "jit", "linalg", "rigid", "ik"]  # The rest lie above these.


def imported_files(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            target = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            modules = [target / alias.name for alias in node.names] if target.is_dir() else [target]
            yield from (file.with_suffix(".py") for file in modules if KERNELS in file.parents)


def test_no_circle_among_files_or_folders():
    files = {path: set(imported_files(path)) for path in KERNELS.rglob("*.py")}
    folders = {upper: {lower} for lower, upper in pairwise(LOWEST_FIRST)}
    for path, imported in files.items():
        own, *theirs = (file.relative_to(KERNELS).parts[0] for file in (path, *imported))
        below = folders.setdefault(own, set() if own in LOWEST_FIRST else {LOWEST_FIRST[-1]})
        below |= set(theirs) - {own}
    assert set(TopologicalSorter(files).static_order()) == set(files)
    order = list(TopologicalSorter(folders).static_order())
    assert order[: len(LOWEST_FIRST)] == LOWEST_FIRST
