"""Compiling and its cache, each case in a process of its own."""

import os
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import robot_kinematics as rk
from robot_kinematics._kernels.jit.compiler import COMPILED

PACKAGE = Path(rk.__file__).parent
POSE = "import robot_kinematics as rk;"
POSE += "print(rk.forward_kinematics(rk.load('planar2'), [[0, 0]])[0, 0, 3])"
REQUIRE = "from robot_kinematics.compilation import require_compiled; require_compiled()"
needs_numba = pytest.mark.skipif(not COMPILED, reason="needs Numba")


def run(code, folder=PACKAGE.parent, check=True, before=None, **variables):
    environment = {**os.environ, "PYTHONPATH": str(folder), **variables}
    options = {"env": environment, "cwd": folder, "capture_output": True, "text": True}
    result = subprocess.run([sys.executable, "-c", code], preexec_fn=before, **options)
    assert not check or result.returncode == 0, result.stderr
    return result


def cache_in(folder):
    return {"NUMBA_CACHE_DIR": str(folder / "cache"), "NUMBA_DEBUG_CACHE": "1"}


def test_without_numba_the_library_says_so_once_and_a_controller_is_refused():
    result = run(f"import sys; sys.modules['numba'] = None; {POSE}; {POSE}; {REQUIRE}", check=False)
    assert result.stdout.split() == ["0.9", "0.9"]
    warning, *_, refusal = result.stderr.splitlines()
    assert result.stderr.count("not installed") == 2
    assert "pip install numba" in warning and "scripts/install" in refusal


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("raise ImportError('Numba needs NumPy 1.21 or less')", "needs NumPy 1.21"),
        ("import llvmlite_is_gone", "No module named 'llvmlite_is_gone'"),
        ("raise OSError('libllvmlite.so: no such file')", "OSError: libllvmlite.so"),
        ("import os; os.missing", "AttributeError"),
    ],
)
def test_a_broken_numba_is_reported_as_what_it_is(tmp_path, source, cause):
    (tmp_path / "numba.py").write_text(source)
    result = run(f"import sys; sys.path[:0] = [{str(tmp_path)!r}]; {POSE}; {REQUIRE}", check=False)
    assert result.stdout == "0.9\n"
    assert cause in result.stderr.splitlines()[-1] and "not installed" not in result.stderr


@needs_numba
def test_a_disabled_numba_is_named():
    assert "Unset NUMBA_DISABLE_JIT" in run(REQUIRE, check=False, NUMBA_DISABLE_JIT="1").stderr


@needs_numba
@pytest.mark.parametrize("first", ["", "import coverage;"])
def test_an_old_coverage_does_not_break_numba_and_stays_usable(tmp_path, first):
    (tmp_path / "coverage.py").write_text("import types; __version__ = '7.4.4'")
    code = f"import sys; sys.path[:0] = [{str(tmp_path)!r}]; {first} {REQUIRE};"
    assert run(code + "import coverage; print(coverage.__version__)").stdout == "7.4.4\n"


@needs_numba
def test_the_cache_follows_the_source_and_neither_its_place_nor_its_age(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / PACKAGE.name, copy_function=shutil.copy)
    with ThreadPoolExecutor() as pool:  # Of two processes at once, one compiles.
        said = list(pool.map(lambda _: run(POSE, **cache_in(tmp_path)).stdout, range(2)))
    assert all(text.endswith("0.9\n") for text in said)
    assert sum("data saved" in text for text in said) == 1
    warm = run(POSE, tmp_path, **cache_in(tmp_path)).stdout
    assert "data loaded" in warm and "saved" not in warm
    assert not list(copy.rglob("*.nbi"))  # so the install may be read-only
    callee = copy / "_kernels" / "linalg" / "vectors.py"
    callee.write_text(callee.read_text().replace("return a[0] + b[0], ", "return a[0] - b[0], "))
    assert run(POSE, tmp_path, **cache_in(tmp_path)).stdout.endswith("-0.9\n")


@needs_numba
def test_a_truncated_cache_is_mended(tmp_path):
    run(POSE, **cache_in(tmp_path))
    for pattern, share in (("*.nbi", 0), ("*.nbc", 0.5), ("*.py", 0.5)):
        files = list(tmp_path.rglob(pattern))
        assert files
        for file in files:
            os.truncate(file, int(file.stat().st_size * share))
        assert run(POSE, **cache_in(tmp_path)).stdout.endswith("0.9\n")
        assert "saved" not in run(POSE, **cache_in(tmp_path)).stdout


@needs_numba
@pytest.mark.parametrize("room", [10, 15_000])
def test_a_full_disk_only_costs_time(tmp_path, room):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    result = run(POSE, before=fill, PYTHONDONTWRITEBYTECODE="1", **cache_in(tmp_path))
    assert result.stdout.endswith("0.9\n") and "File too large" in result.stderr


@needs_numba
def test_an_unwritable_cache_only_costs_time_and_batches_use_vectors(tmp_path):
    (tmp_path / "file").touch()
    show = (
        "from robot_kinematics._kernels.rigid.poses import pose;"
        "print(*pose.batch.dispatcher.inspect_llvm().values())"
    )
    result = run(f"{POSE}; {show}", **cache_in(tmp_path / "file"))
    assert result.stdout.startswith("0.9\n")
    assert result.stdout.count("fmul contract <8 x double>") > 30
    assert "NUMBA_CACHE_DIR" in result.stderr


@needs_numba
def test_the_shortcuts_through_numba_and_numpy_hold_here():
    from robot_kinematics._kernels.jit import callees, ndarrays

    assert callees._passes_trial() and ndarrays.READS_FIELDS


WITHOUT_SHORTCUTS = """
import numpy as np, robot_kinematics as rk
from robot_kinematics._kernels.jit import compiler, callees, ndarrays
callees._Unplaced.set_env = None
ndarrays._DATA += 8
ndarrays.READS_FIELDS = ndarrays._laid_out_as_expected()
assert not ndarrays.READS_FIELDS and not callees._passes_trial()
arm, q = rk.load("planar2"), np.array([0.3, 0.4])
for given in (q, q, list(q), q.astype(">f8"), q.repeat(2)[::2], q[None]):
    print(rk.forward_kinematics(arm, given).ravel()[3])
"""


@needs_numba
def test_other_internals_of_numba_and_numpy_fall_back_to_the_public_way(tmp_path):
    printed = run(WITHOUT_SHORTCUTS, NUMBA_CACHE_DIR=str(tmp_path)).stdout.split()
    x = rk.forward_kinematics(rk.load("planar2"), [0.3, 0.4])[0, 3]
    assert list(map(float, printed)) == pytest.approx([x] * 6, abs=1e-14)


@needs_numba
def test_after_the_command_compile_nothing_is_left_to_compile():
    command = "from robot_kinematics.cli.main import main; exit(main(['compile']))"
    done, _, count = run(command).stdout.splitlines()[-1].split()[1:4]
    again = run(command, NUMBA_DEBUG_CACHE="1").stdout
    assert done == count and again.count("data loaded") == int(count) and "saved" not in again
