"""Each feature through the nodes, at its usual size and at ten times that.

twist_controller moves a simulated UR5e at 250 Hz throughout, so 4 ms between two commands is no
stall. Name any of streams, arms, admittance and scenes to time only those.
"""

import contextlib
import itertools
import json
import subprocess
import time

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.action import ActionClient
from std_msgs.msg import Bool, Float64MultiArray
from std_srvs.srv import SetBool, Trigger
from support.graph import Graph
from support.lockstep import joint_chunk, joints, pose, pose_chunk, twist
from support.two_arms import arms_parameters

from robot_kinematics.ros.core.qos import LATCHED, sensor
from robot_kinematics.ros.environment import isolate, use_interfaces

from .features import ARM, HOME, PEG, cell_of, chosen, goals_in, row_of_arms, swing
from .nodes import cpu_seconds
from .timing import print_table

REPEATS, SECONDS, TOPIC = 9, 3.0, "simulated_arm/position_commands"
PATIENT = {"state_timeout": 2.0, "command_timeout": 2.0, "pose_timeout": 2.0, "wrench_timeout": 1.0}
NAMES, _numbers = list(ARM.joint_names), itertools.count()


class Rig(Graph):
    """`sent` has the time at which each command left the controller."""

    def __init__(self, arms=1, driver=None, **settings):
        super().__init__(f"/rig{next(_numbers)}")
        named = {f"arm{k}": arm for k, arm in enumerate(row_of_arms(arms))}
        model = arms_parameters(named) if arms > 1 else {"model": "ur5e"}
        self.start("simulated_arm", initial_positions=HOME.tolist() * arms, **model, **driver or {})
        settings |= {"command_topic": TOPIC, "rate": 250.0, **model, **PATIENT}
        self.controller, self.sent = self.start("twist_controller", **settings), []
        self.node.create_subscription(Float64MultiArray, TOPIC, self._note, sensor(1000), raw=True)
        self._statuses = self.collect(DiagnosticStatus, "twist_controller/status", LATCHED)
        self.rest()

    def start(self, name, **parameters):
        return self.spawn(name, "", subprocess.DEVNULL, **parameters)

    def _note(self, _, info):
        self.sent.append(1e-9 * info["source_timestamp"])

    def rest(self):
        self.wait(lambda: self.next(self._statuses).values[0].value == "IDLE", "rest", 120)

    @contextlib.contextmanager
    def streaming(self, rate, **topics):
        """Each topic's messages in turn, over and over. `__` in its name is a slash."""
        pairs = [
            (
                self.publisher(type(each[0]), f"twist_controller/{name.replace('__', '/')}"),
                itertools.cycle(each),
            )
            for name, each in topics.items()
        ]
        timer = self.node.create_timer(1 / rate, lambda: [p.publish(next(m)) for p, m in pairs])
        self.next(self.sent, "motion")
        yield
        self.node.destroy_timer(timer)
        self.rest()

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end)

    def load(self):
        """The controller's % of a core, and the median of each 0.1 s's longest gap, ms."""
        self.spin(0.5)
        first, used, began = len(self.sent), cpu_seconds(self.controller), time.monotonic()
        self.spin(SECONDS)
        share = 100 * (cpu_seconds(self.controller) - used) / (time.monotonic() - began)
        parts = np.array_split(np.diff(self.sent[first:]), round(10 * SECONDS))
        return share, 1e3 * np.median([part.max() for part in parts])

    def requests(self, ask):
        """The medians of the time that `ask(k)` takes and of the longest gap meanwhile, ms."""
        results = []
        for k in range(REPEATS + 1):
            first, began = len(self.sent) - 1, time.perf_counter()
            ask(k)
            took = time.perf_counter() - began
            self.spin(0.1)
            results.append((took, np.diff(self.sent[max(first, 0) :]).max(initial=0)))
        return 1e3 * np.median(results[1:], axis=0)

    def succeed(self, kind, service, **fields):
        answer = self.call(kind, service, kind.Request(**fields))
        assert answer.success, answer.message


def streams(scale):
    rate, ahead = 50 * scale, np.arange(1, 50 * scale + 1) * 0.02
    poses, states = swing(np.arange(round(2.1 * rate)) / rate)
    targets, chunks = list(map(pose, poses)), [swing(t + ahead) for t in np.arange(21) / 10]
    leader = [joints(NAMES, q) for q in states]
    of_poses = [pose_chunk(ahead, T) for T, _ in chunks]
    of_joints = [joint_chunk(NAMES, ahead, q) for _, q in chunks]
    with contextlib.closing(Rig()) as rig:
        for size, often, topics in (
            ("50 Hz", rate, {"target_pose": targets}),
            ("50 Hz", rate, {"target_joints": leader}),
            ("50 Hz", rate, {"relative_pose": targets, "clutch": [Bool(data=True)]}),
            ("50 points, 10 Hz", 10, {"pose_chunk": of_poses}),
            ("50 points, 10 Hz", 10, {"joint_chunk": of_joints}),
        ):
            with rig.streaming(often, **topics):
                yield " and ".join(topics), size, *rig.load()


def arms(scale):
    targets = list(map(pose, swing(np.arange(105) / 50)[0]))
    topics = [f"arm{k}__target_pose" for k in range(scale)] if scale > 1 else ["target_pose"]
    with contextlib.closing(Rig(scale)) as rig, rig.streaming(50, **dict.fromkeys(topics, targets)):
        yield "target_pose for each arm", "1 arm", *rig.load()


def admittance(scale):
    driver = {"rate": 100.0 * scale}
    with contextlib.closing(Rig(1, driver, wrench_topic="simulated_arm/wrench")) as rig:
        rig.wait(lambda: rig.call(Trigger, "twist_controller/tare", Trigger.Request()).success)
        rig.spin(0.5)
        rig.succeed(SetBool, "twist_controller/admittance", data=True)
        rig.set_parameters("simulated_arm", push=[0.0, 0.0, 4.0])
        yield "admittance", "readings at 100 Hz", *rig.load()


def scenes(scale):
    from robot_kinematics_interfaces.action import Move
    from robot_kinematics_interfaces.srv import ChangeScene, Plan

    cell, size = cell_of(40 * scale), "40 obstacles"
    boxes, goals = cell.obstacles["boxes"], [joints(NAMES, q) for q in goals_in(cell)]
    with contextlib.closing(Rig()) as rig:

        def change(**changes):
            rig.succeed(ChangeScene, "twist_controller/change_scene", changes=json.dumps(changes))

        def add_all(k):
            change(add={name: box | {"rpy": [0, 0, k / 10]} for name, box in boxes.items()})

        def move_one(k):
            change(move={"peg": {"xyz": [0, -1.2, 0.5 + k / 100]}})

        def plan(k):
            rig.succeed(Plan, "ik_server/plan", joints=goals[k])

        rig.start("ik_server", model="ur5e")
        rig.wait(lambda: rig.call(Plan, "ik_server/plan", Plan.Request(joints=goals[0])).success)
        change(add={"peg": PEG})
        with rig.streaming(20, twist=[twist([0, 0, z, 0, 0, 0]) for z in (0.002, 0.001)]):
            yield "change_scene, all", size, *rig.requests(add_all)
            yield "change_scene, move one", size, *rig.requests(move_one)
            yield "ik_server/plan", size, *rig.requests(plan)
        client, results = ActionClient(rig.node, Move, "twist_controller/move"), []
        rig.wait(client.server_is_ready)
        for goal in goals[:5]:
            rig.spin(0.3)
            rig.sent.clear()
            stages, began = [], time.perf_counter()
            sent = client.send_goal_async(Move.Goal(joints=goal), stages.append)
            rig.wait(lambda s=stages: s and s[-1].feedback.fraction, "the move", 20)
            feedback = stages[-1].feedback
            moved = feedback.remaining * feedback.fraction / (1 - feedback.fraction)
            waited = time.perf_counter() - began - moved
            rig.spin(0.1)
            results.append((waited, np.diff(rig.sent).max()))
            sent.result().cancel_goal_async()
            rig.rest()
        client.destroy()
        yield "move, until it sets off", size, *1e3 * np.median(results, axis=0)


def rows(*groups):
    for group in groups:
        if chosen(group.__name__):
            for usual, large in zip(list(group(1)), list(group(10))):
                yield [*usual[:3], large[2], usual[3], large[3]]


def main():
    isolate()
    use_interfaces()
    rclpy.init()
    more = ["At ten times", "Longest gap, ms", "At ten times"]
    header = ["Input", "Usual size", "CPU, %", *more]
    print_table("Topics", header, rows(streams, arms, admittance))
    print_table("Services and the action", ["Request", "Usual size", "ms", *more], rows(scenes))
    rclpy.shutdown()


if __name__ == "__main__":
    main()
