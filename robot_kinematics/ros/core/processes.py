"""Starts nodes as child processes and sees that they end."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

PARENT_VARIABLE = "ROBOT_KINEMATICS_PARENT"  # A node with this set stops when that process ends.
_GRACE = 8.0  # s between SIGINT and SIGKILL


def start_node(
    name: str,
    parameters: Mapping[str, Any],
    ros_arguments: Iterable[str] = (),
    log: IO[Any] | None = None,
) -> subprocess.Popen[bytes]:
    """Run one of this package's nodes. Ctrl-C in the terminal does not reach it."""
    command = [sys.executable, "-m", f"robot_kinematics.ros.{name}", "--ros-args", *ros_arguments]
    for key, value in parameters.items():
        command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
    search = [str(Path(__file__).parents[3]), *filter(None, [os.environ.get("PYTHONPATH")])]
    extra = {"PYTHONPATH": os.pathsep.join(search), PARENT_VARIABLE: str(os.getpid())}
    return subprocess.Popen(
        command,
        env={**os.environ, **extra},
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
    )


def stop_nodes(processes: Iterable[subprocess.Popen[bytes]]) -> None:
    """Ask each to stop, wait, and kill any that will not."""
    processes = list(processes)
    for process in processes:
        process.send_signal(signal.SIGINT)
    for process in processes:
        try:
            process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
