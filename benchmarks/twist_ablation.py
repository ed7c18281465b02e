"""Takes each term out of the twist law in turn, and names the first test that fails without it.

A copy of the package has `without if absent(k) else term` in place of each, so it compiles once.
"""

import argparse
import ast
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.twist_terms import LAW, TERMS

from .timing import print_table

TESTS = Path(__file__).resolve().parents[1] / "test" / "control" / "twist"
SWITCH = """
import os, llvmlite.binding, numba
chosen = int(os.environ["ABSENT_TERM"])
function = numba.cfunc("int64(int64)")(lambda k: k == chosen)
llvmlite.binding.add_symbol("absent", function.address)
absent = numba.types.ExternalFunction("absent", numba.int64(numba.int64))
"""


class Switches(ast.NodeTransformer):
    def __init__(self, file):
        self.terms = [(k, term) for k, term in enumerate(TERMS) if term.file == file]

    def visit(self, node):
        is_read = isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", 0), ast.Store)
        text, node = is_read and ast.unparse(node), self.generic_visit(node)
        for k, term in self.terms:
            if text == term.expression:
                choice = ast.parse(f"({term.without}) if absent({k}) else 0").body[0].value
                choice.orelse, node = node, choice
        return node


def copy_with_switches(folder):
    shutil.copytree(LAW.parents[1], folder / "robot_kinematics")
    law = folder / LAW.relative_to(LAW.parents[2])
    for path in list(law.glob("*.py")):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        for node in tree.body:
            if isinstance(node, ast.FunctionDef):
                Switches(path.stem).visit(node)
        path.write_text(f"from .switch import absent\n{ast.unparse(tree)}", encoding="utf-8")
    (law / "switch.py").write_text(SWITCH, encoding="utf-8")


def first_failure(folder, k):
    """The test's name, or None."""
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", "-pno:cacheprovider", TESTS]
    command += ["-k", "not list_of_terms"]  # That one reads the source, which is rewritten.
    environment = os.environ | {"ABSENT_TERM": str(k), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if run.returncode not in (0, 1):
        sys.exit(run.stdout + run.stderr)
    return re.search(r"^FAILED \S+::(\w+)", run.stdout, re.M)[1] if run.returncode else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only terms that match this")
    pattern = parser.parse_args().pattern
    chosen = [k for k, term in enumerate(TERMS) if re.search(pattern, " ".join(term))]
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        copy_with_switches(folder := Path(name))
        if failure := first_failure(folder, -1):
            sys.exit(f"{failure} fails with the whole law")
        failures = list(pool.map(lambda k: first_failure(folder, k), chosen))
    rows = [(*TERMS[k], failure or "NONE") for k, failure in zip(chosen, failures)]
    print_table("The law without one term", ["File", "Term", "Without", "What fails"], rows)
    sys.exit(None in failures)


if __name__ == "__main__":
    main()
