"""Timings beside the peers. Run one as `python -m benchmarks.NAME`, or all with no name."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))  # for `arms` and `graph`
