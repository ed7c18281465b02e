"""From `ros2 launch` to a twist_controller that is ready to jog, beside a running simulated arm.

It needs a sourced workspace that scripts/install has set up. Arguments go to arm.launch.py.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from robot_kinematics.ros.core.processes import start_node, stop_nodes
from robot_kinematics.ros.environment import isolate

from .timing import print_table

RUNS = 5


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cpu_by_program(launch):
    tasks = Path(f"/proc/{launch.pid}/task").glob("*/children")
    children = [pid for task in tasks for pid in task.read_text().split()]
    used = {Path(f"/proc/{pid}/comm").read_text()[:5]: cpu_seconds(pid) for pid in children}
    return cpu_seconds(launch.pid), used.pop("twist"), sum(used.values())


def launch_once(client, statuses):
    statuses.clear()
    command = ["ros2", "launch", "-n", "robot_kinematics", "arm.launch.py", "config:=demo"]
    start = time.monotonic()
    launch = subprocess.Popen([*command, *sys.argv[1:]], stdout=subprocess.DEVNULL)
    try:
        client.wait(
            lambda: statuses and statuses[-1].values[0].value == "IDLE", "a ready controller"
        )
        return time.monotonic() - start, *cpu_by_program(launch)
    finally:
        client.wait(lambda: len(client.node.get_node_names()) >= 6, "all nodes")
        launch.send_signal(signal.SIGINT)
        launch.wait()
        client.wait(lambda: not client.node.count_publishers("twist_controller/status"), "its end")


def main():
    if shutil.which("ros2") is None:
        print("Skipped: this needs ros2 launch.")
        return
    import rclpy
    from diagnostic_msgs.msg import DiagnosticStatus

    from robot_kinematics.ros.core.client import Client
    from robot_kinematics.ros.core.qos import LATCHED

    isolate()
    arm = start_node("simulated_arm", {"model": "ur5e", "rate": 100.0}, log=subprocess.DEVNULL)
    rclpy.init(args=[])
    try:
        client = Client("stopwatch", patience=300)
        statuses = client.collect(DiagnosticStatus, "twist_controller/status", LATCHED)
        client.wait(lambda: client.node.count_publishers("joint_states"), "the simulated arm")
        rows = [(str(run + 1), *launch_once(client, statuses)) for run in range(RUNS)]
    finally:
        stop_nodes([arm])
    headers = ["Run", "Ready after", "CPU: launch", "CPU: twist_controller", "CPU: other nodes"]
    print_table("Launch, seconds", headers, rows)


if __name__ == "__main__":
    main()
