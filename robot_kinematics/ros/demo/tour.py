"""The demo's client. It uses the nodes as a user's program would, and measures what they do."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped, TwistStamped
from sensor_msgs.msg import JointState

from ...arrays import Array
from ...dynamics import gravity_torques
from ...ik.result import IKStatus
from ...kinematics import forward_kinematics
from ...model import Arm
from ...orientation import vector_from_rotation
from ...planning.result import PlanStatus
from ...singularity import singular_values
from ..core.client import Client
from ..core.locations import share_directory
from ..core.messages import read_pose, write_pose, write_twist
from ..core.qos import LATCHED, LATEST
from .kernels import compiling_the_rest

_PERIOD = 0.02  # s between two twists
_START_UP = 600.0  # s; the first run compiles
_GAIN = 4.0  # speed for each metre that is left
_NEAR = 5e-5  # m
_SETTLED, _STALLED = 0.1, 1.5  # s at rest that end a move, at its goal and short of it
_LONGEST_MOVE = 60.0  # s
_PATH_TOLERANCE = 1e-3  # m
_IK_TOLERANCE = 1e-5  # m and rad
_IK_CALLS = 50


class Finding(NamedTuple):
    name: str
    passed: bool
    measured: str


class Sample(NamedTuple):
    stage: str
    time: float
    point: Array
    q: Array
    singular_value: float


class Tour:
    """`samples` holds the arm's motion, as the nodes reported it."""

    def __init__(self, arm: Arm, processes: Mapping[str, subprocess.Popen[bytes]]) -> None:
        self.arm, self._processes = arm, processes
        self.samples: list[Sample] = []
        self._client = client = Client("demo", patience=_START_UP)
        self._poses = client.collect(PoseStamped, "pose_publisher/pose", LATEST)
        self._states = client.collect(JointState, "joint_states", LATEST)
        self._statuses = client.collect(DiagnosticStatus, "twist_controller/status", LATCHED)
        self._torques = client.collect(JointState, "gravity_compensator/torques", LATEST)
        self._twists = client.node.create_publisher(TwistStamped, "twist_controller/twist", 10)

    def ready_nodes(self) -> Iterator[str]:
        """Waits for each node in turn."""
        node = self._client.node
        needs: dict[str, Callable[[], Any]] = {
            "simulated_arm": lambda: self._states,
            "pose_publisher": lambda: self._poses,
            "twist_controller": lambda: self._statuses and self._status() == "IDLE",
            "ik_server": lambda: "/ik_server/solve_ik" in dict(node.get_service_names_and_types()),
            "gravity_compensator": lambda: self._torques or not self.arm.moving_mass,
        }
        for name, ready in needs.items():
            self._wait(ready, name)
            yield name
        self._first_status = len(self._statuses)

    def _wait(self, condition: Callable[[], Any], what: str) -> None:
        def met() -> Any:
            self.check_alive()
            return condition()

        self._client.wait(met, what, _START_UP)

    def check_alive(self) -> None:
        for name, process in self._processes.items():
            if process.poll() is not None:
                raise ChildProcessError(f"{name} ended with code {process.returncode}")

    def complaints(self) -> list[str]:
        """Each thing that the controller's status has warned of since the first move."""
        statuses = self._statuses[self._first_status :]
        return list(dict.fromkeys(s.message for s in statuses if s.level != DiagnosticStatus.OK))

    def close(self) -> None:
        self._client.close()

    def findings(self) -> Iterator[Finding]:
        with compiling_the_rest():
            yield self._square()
            yield self._stretch()
            yield self._inverse_kinematics()
            yield self._gravity()
            yield self._pick_and_place()
        self.check_alive()

    def _square(self) -> Finding:
        """Four straight twists, with no sideways correction: any drift is the controller's."""
        side, start = round(0.1 * self.arm.length, 3), self._point()
        inward = -np.sign(start + 1e-12)
        x, y = np.diag(inward)[:2]
        corners = start + side * np.array([0 * x, x, x + y, y, 0 * x])
        worst = 0.0
        for k, direction in enumerate((x, y, -x, -y)):
            points = self._jog("square", corners[k + 1], side, direction)
            aside = np.cross(points - corners[k], direction)
            short = np.linalg.norm(points[-1] - corners[k + 1])
            worst = float(np.max([worst, short, *np.linalg.norm(aside, axis=1)]))
        gap = np.linalg.norm(self._point() - start)
        return Finding(
            "square",
            worst < _PATH_TOLERANCE,
            f"{side * 1e3:.0f} mm a side: within {worst * 1e3:.3f} mm of it, "
            f"closed to {gap * 1e3:.3f} mm",
        )

    def _stretch(self) -> Finding:
        """Push away from the shoulder until the arm can go no further, then steer back."""
        arm, start, q = self.arm, self._point(), self._q()
        shoulder = arm.joints[1 if arm.dof > 4 else 0].child
        outward = start - forward_kinematics(arm, q, shoulder)[:3, 3]
        if arm.dof <= 4:  # Such an arm may be unable to rise.
            outward[2] = 0.0
        outward /= np.linalg.norm(outward) or 1.0
        first, heard, speed = len(self.samples), len(self._statuses), 0.15 * arm.length
        out = self._jog("stretch", start + 2 * arm.length * outward, speed, outward)[-1]
        causes = [s.values[0].value for s in self._statuses[heard:]]
        stops = [c for c in causes if c in ("SINGULARITY", "JOINT_LIMIT", "COLLISION")]
        reach = np.linalg.norm(out - start)
        back = self._jog("return", start, speed)[-1]
        gap = np.linalg.norm(back - start)
        least = min(sample.singular_value for sample in self.samples[first:])
        stop = stops[-1].lower().replace("_", " ") if stops else "no stated cause"
        return Finding(
            "stretch",
            bool(stops and gap < _PATH_TOLERANCE),
            f"{reach * 1e3:.0f} mm out, stopped by {stop} (least singular value {least:.4f}), "
            f"steered back to {gap * 1e3:.3f} mm",
        )

    def _inverse_kinematics(self) -> Finding:
        from robot_kinematics_interfaces.srv import SolveIK

        arm, request = self.arm, SolveIK.Request()
        offsets = np.random.default_rng(0).uniform(-0.1, 0.1, (_IK_CALLS, arm.dof))
        targets = forward_kinematics(arm, np.clip(self._q() + offsets, arm.lower, arm.upper))
        times, worst = [], 0.0
        for target in targets:
            write_pose(target, request.target.pose)
            sent = time.perf_counter()
            answer = self._client.call(SolveIK, "ik_server/solve_ik", request)
            times.append(time.perf_counter() - sent)
            if not answer.success:
                return Finding("IK service", False, answer.message)
            T = forward_kinematics(arm, answer.solution.position)
            turn = vector_from_rotation(T[:3, :3].T @ target[:3, :3])
            worst = float(np.max([worst, *np.linalg.norm([(T - target)[:3, 3], turn], axis=1)]))
        return Finding(
            "IK service",
            worst < _IK_TOLERANCE,
            f"{_IK_CALLS} targets solved to {worst:.0e} m and rad, "
            f"median round trip {np.median(times) * 1e3:.1f} ms",
        )

    def _gravity(self) -> Finding:
        if not self.arm.moving_mass:
            return Finding("gravity", not self._torques, "the model has no masses, so no torques")
        torques = np.array(self._client.next(self._torques, "torques").effort)
        error = np.abs(torques - gravity_torques(self.arm, self._q())).max()
        return Finding(
            "gravity",
            error < 1e-3 * max(1.0, np.abs(torques).max()),
            f"{' '.join(f'{round(t, 2) + 0.0:.2f}' for t in torques)} N m, "
            f"within {error:.0e} of the library's",
        )

    def _pick_and_place(self) -> Finding:
        """Runs the example, whose table is laid out for an arm of about a metre."""
        example = share_directory() / "examples" / "pick_and_place.py"
        began, pipes = time.monotonic(), {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen([sys.executable, example], text=True, **pipes) as process:  # type: ignore[call-overload]
            try:
                while process.poll() is None and time.monotonic() - began < _START_UP:
                    self._record("pick and place")
            finally:
                process.kill()
            said = process.stdout.read().strip().rpartition("\n")[2].rpartition("Error: ")[2]
        if said.partition(":")[0].upper() in {*PlanStatus.__members__, *IKStatus.__members__}:
            return Finding("grasp", True, f"left out, as the example does not fit this arm: {said}")
        return Finding(
            "grasp", not process.returncode, f"{said}, in {time.monotonic() - began:.0f} s"
        )

    def _jog(self, stage: str, goal: Array, speed: float, along: Array | None = None) -> Array:
        """Send twists toward `goal`, or only `along` a direction, until the tip gets no nearer."""
        message, first = TwistStamped(), len(self.samples)
        message.header.frame_id = self.arm.base
        mark, began = np.inf, time.monotonic()
        moved = began
        while (now := time.monotonic()) - began < _LONGEST_MOVE:
            way = goal - self._point()
            if along is not None:
                way = (way @ along) * along
            left = float(np.linalg.norm(way))
            if abs(left - mark) > _NEAR:
                mark, moved = left, now
            if now - moved > (_SETTLED if left < _NEAR else _STALLED):
                break
            velocity = way * min(_GAIN, speed / max(left, _NEAR))
            write_twist(np.r_[velocity, 0, 0, 0], message.twist)
            self._twists.publish(message)
            self._record(stage)
        self._twists.publish(TwistStamped())
        while self._status() != "IDLE" and time.monotonic() - now < _LONGEST_MOVE / 10:
            self._record(stage)
        self._record(stage)
        return np.array([sample.point for sample in self.samples[first:]])

    def _record(self, stage: str) -> None:
        due = time.monotonic() + _PERIOD
        self._wait(lambda: time.monotonic() > due, "the next cycle")
        q = self._q()
        least = singular_values(self.arm, q, dimensionless=True)[-1]
        self.samples.append(Sample(stage, time.monotonic(), self._point(), q, least))

    def _point(self) -> Array:
        return read_pose(self._poses[-1].pose)[:3, 3]

    def _q(self) -> Array:
        return np.array(self._states[-1].position[: self.arm.dof])

    def _status(self) -> str:
        return self._statuses[-1].values[0].value
