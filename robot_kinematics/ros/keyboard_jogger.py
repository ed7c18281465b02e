"""Jogs an arm from a terminal, through twist_controller."""

import os
import re
import select
import shutil
import signal
import sys
import termios
import time
import tty
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import JointState

from .core.base_node import BaseNode, Port
from .core.discovery import in_namespace, join, twist_controllers
from .core.messages import write_twist
from .core.parameters import Parameter
from .core.running import run

HELP = """Hold a key to move. Any key that is not listed stops the arm.
  w s  ±x    a d  ±y    r f  ±z        Tab  the base's axes or the tool's
  u o  ±rx   i k  ±ry   j l  ±rz       + -  faster, slower
  1-9  choose a joint   , .  jog it    q    quit
"""
_MOVES = "wsadrfuoikjl"  # for each axis, forward and back
_KEY = re.compile(r"\x1b[\[O][0-9;]*.?|.", re.DOTALL)  # An arrow key must not pass for a letter.
_HOLD = 0.15  # s that a key acts for; a terminal reports repeats, but not the release
_SILENCE = 2.0  # s without a status before the controller counts as gone


class KeyboardJogger(BaseNode):
    """Run it with `ros2 run`, as a launch file gives a node no keyboard."""

    NAME = "keyboard_jogger"
    PARAMETERS = (
        Parameter(
            "controller",
            "",
            "The node to command. Empty: twist_controller, or else the namespace's only one.",
        ),
        Parameter("jog_linear_speed", 0.05, "At the start, m/s.", 1e-4, 1),
        Parameter("jog_angular_speed", 0.25, "The same for turns and joints, rad/s.", 1e-3, 3),
    )
    PORTS = (
        Port("out", "twist_controller/twist", "geometry_msgs/TwistStamped", "While a key is held."),
        Port("out", "twist_controller/joint_velocities", "sensor_msgs/JointState", "The same."),
        Port("in", "twist_controller/status", "diagnostic_msgs/DiagnosticStatus", "Shown below."),
    )

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._command(self.settings["controller"] or "twist_controller")
        self._search = self.every(_SILENCE, self._find_controller, wall=True)
        self._choices: list[str] = []
        self._key, self._pressed = "", 0.0
        self._scale, self._in_tool, self._joint = 1.0, False, 0
        self._base, self._tip, self._joints = "", "", [""]
        self._status, self._heard, self._shown = "", -_SILENCE, ""
        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # Keys typed while starting must not act.
        print(HELP, flush=True)
        self.every(0.02, self._poll, wall=True)

    def on_shutdown(self) -> None:
        self._stop()
        print()

    def _command(self, controller: str) -> None:
        self._controller = controller
        self._twists = self.advertise(TwistStamped, f"{controller}/twist")
        self._jogs = self.advertise(JointState, f"{controller}/joint_velocities")
        self._statuses = self.subscribe(DiagnosticStatus, f"{controller}/status", self._on_status)

    def _find_controller(self) -> None:
        """Turn to a renamed one. The choice is made once, so the keys never pass to another arm."""
        here = [
            name for name in twist_controllers(self) if in_namespace(name, self.get_namespace())
        ]
        if (
            self.settings["controller"]
            or self._status
            or join(self.get_namespace(), self._controller) in here
        ):
            self._search.cancel()
        elif len(here) == 1:
            self._search.cancel()
            self.destroy_publisher(self._twists)
            self.destroy_publisher(self._jogs)
            self.destroy_subscription(self._statuses)
            self._command(here[0])
            print(f"\rCommanding {here[0]}\x1b[K")
        else:
            self._choices = here

    def _on_status(self, message: DiagnosticStatus) -> None:
        values = {pair.key: pair.value for pair in message.values}
        self._base, self._tip = values.get("base", ""), values.get("tip", "")
        self._joints = values.get("joints", "").split(", ")
        self._status, self._heard = message.message, time.monotonic()

    def _poll(self) -> None:
        if select.select([sys.stdin], [], [], 0)[0]:
            typed = os.read(sys.stdin.fileno(), 4096).decode(errors="replace") or "q"
            for key in _KEY.findall(typed):
                self._press(key.lower())
        if self._key and time.monotonic() - self._pressed > _HOLD:
            self._stop()
        if self._key and self._tip:
            self._send()
        self._show()

    def _press(self, key: str) -> None:
        if len(key) == 1 and key in _MOVES + ",.":
            self._key, self._pressed = key, time.monotonic()
            return
        self._stop()
        if key == "q":
            signal.raise_signal(signal.SIGINT)
        elif key == "\t":
            self._in_tool = not self._in_tool
        elif key in ("+", "=", "-"):
            self._scale = min(max(self._scale * (0.5 if key == "-" else 2), 1 / 64), 4)
        elif key in list("123456789")[: len(self._joints)]:
            self._joint = int(key) - 1

    def _speeds(self) -> tuple[float, float]:
        linear, angular = self.settings["jog_linear_speed"], self.settings["jog_angular_speed"]
        return linear * self._scale, angular * self._scale

    def _joint_name(self) -> str:
        return self._joints[min(self._joint, len(self._joints) - 1)]

    def _send(self) -> None:
        linear, angular = self._speeds()
        if self._key in ",.":
            velocity = angular if self._key == "." else -angular
            self._jogs.publish(JointState(name=[self._joint_name()], velocity=[velocity]))
            return
        axis, back = divmod(_MOVES.index(self._key), 2)
        twist, message = np.zeros(6), TwistStamped()
        twist[axis] = (linear if axis < 3 else angular) * (-1 if back else 1)
        message.header.frame_id = self._tip if self._in_tool else self._base
        write_twist(twist, message.twist)
        self._twists.publish(message)

    def _stop(self) -> None:
        if self._key:
            self._twists.publish(TwistStamped())
        self._key = ""

    def _show(self) -> None:
        status = self._status
        if time.monotonic() - self._heard > _SILENCE:
            status = f"waiting for {self._controller}"
            if self._choices and not self._search.is_canceled():
                status = f"add -p controller:= one of {', '.join(self._choices)}"
        axes, (linear, angular) = "tool" if self._in_tool else "base", self._speeds()
        line = f"{axes} axes, {linear:.3g} m/s, {angular:.3g} rad/s, {self._joint_name()}: {status}"
        line = "".join(filter(str.isprintable, line))[: shutil.get_terminal_size().columns - 1]
        if line != self._shown:
            print(f"\r{line}\x1b[K", end="", flush=True)
            self._shown = line


def main() -> int:
    if not sys.stdin.isatty():
        print("keyboard_jogger needs a terminal; start it with ros2 run", file=sys.stderr)
        return 2
    saved = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin)
    try:
        return run(KeyboardJogger)
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, saved)


if __name__ == "__main__":
    sys.exit(main())
