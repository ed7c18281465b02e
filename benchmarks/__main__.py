"""Runs every benchmark, one after the other, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

failed = []
for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    if path.stem == "twist_ablation":  # It times nothing, and runs the tests for each term.
        continue
    if "\ndef main(" in path.read_text(encoding="utf-8"):
        print(f"\n## {path.stem}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{path.stem}"]).returncode:
            failed.append(path.stem)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
