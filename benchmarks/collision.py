"""Collision checks beside Pinocchio's, and the twist controller among obstacles.

`--full` runs ten simulated minutes of random twists on each arm in place of half of one.
"""

import json
import subprocess
import sys
import time

import numpy as np
from support.arms import random_states
from support.jogging import PANDA_READY, UR_READY, random_twists
from support.mesh_arms import FILES, Pinocchio, mesh_model, paths

import robot_kinematics as rk
from robot_kinematics.ros.environment import isolate

from .timing import best_times, print_table, verdict

STATES = 100_000
CELL = {
    "floor": 0.0,
    "boxes": {
        "crate": {"size": [0.3, 0.3, 0.25], "xyz": [0.55, -0.35, 0.125]},
        "post": {"shape": "cylinder", "radius": 0.03, "length": 1.2, "xyz": [0.1, 0.55, 0.6]},
    },
    "workspace": {"lower": [-0.7, -0.7, 0.0], "upper": [0.75, 0.7, 0.9]},
    "tool": {"probe": {"shape": "cylinder", "radius": 0.01, "length": 0.1, "xyz": [0, 0, 0.05]}},
}


def compare(name, srdf):
    model = mesh_model(name, srdf)
    peer, states = Pinocchio(paths(name)[0], model.pairs), random_states(model.arm, STATES)
    theirs, ours = peer.in_collision(states), model.in_collision(states)
    label, extra = name + (", SRDF" if srdf else ""), ours & ~theirs
    # Pinocchio sees only surfaces, so it passes a shape that lies wholly inside another.
    buried = sum(map(peer.buried, peer.padded(states[extra])))
    more = f"{extra.sum()} ({extra.sum() / theirs.sum():.2%})"
    agreement = [label, len(model.pairs), theirs.sum(), (theirs & ~ours).sum(), more, buried]

    some, padded = list(states[:1000]), list(peer.padded(states[:1000]))
    calls = {
        "peer": lambda: [peer.check(q) for q in padded],
        "ours": lambda: [model.in_collision(q) for q in some],
        "batch": lambda: model.in_collision(states[:1000]),
    }
    us = {key: seconds * 1e3 for key, seconds in best_times(calls, rounds=5).items()}
    calls = {
        "peer": lambda: [peer.distance(q) for q in padded[:20]],
        "ours": lambda: [model.clearance(q) for q in some[:20]],
        "near": lambda: [model.nearest(q, 0.1) for q in some[:20]],
    }
    far = {key: seconds * 1e6 / 20 for key, seconds in best_times(calls, rounds=2).items()}
    speed = [label, us["peer"], us["ours"], verdict(us["ours"], us["peer"], 2), us["batch"]]
    return agreement, [*speed, far["peer"], far["ours"], far["near"]]


def jog(name, seconds, seed=0, period=0.002):
    """Random twists at 500 Hz. Pinocchio judges the links, and our clearance the obstacles."""
    model = mesh_model(name, obstacles=CELL)
    controller = rk.TwistController(model.arm, period=period, collisions=model)
    states, costs, stopped = [PANDA_READY if name == "panda" else UR_READY], [], 0
    for twist, duration in random_twists(model.arm, seconds, seed):
        for _ in range(round(duration / period)):
            start = time.thread_time()
            step = controller.step(states[-1], twist)
            costs.append(time.thread_time() - start)
            states.append(step.q)
            stopped += step.status is rk.TwistStatus.COLLISION
    states = np.array(states)
    touching = model.in_collision(states)
    touching |= Pinocchio(paths(name)[0], model.pairs).in_collision(states)
    least = model.clearance(states[::50]).min()
    cost = np.percentile(costs, (50, 99, 100)) * 1e6
    return [
        name,
        len(costs) * period,
        f"{stopped / len(costs):.0%}",
        touching.sum(),
        least * 1e3,
        *cost,
    ]


def node_rate(name, seconds=5):
    """The twist_controller process at 500 Hz, pushed down onto the floor and along it."""
    import rclpy
    from geometry_msgs.msg import Twist
    from std_msgs.msg import Float64MultiArray
    from support.graph import Graph

    from robot_kinematics.ros.core.qos import sensor

    from .nodes import cpu_seconds

    rclpy.init()
    graph, topic = Graph(f"/{name}"), "simulated_arm/position_commands"
    try:
        shared = {"log": subprocess.DEVNULL, "model": str(paths(name)[0])}
        start = (PANDA_READY if name == "panda" else UR_READY).tolist()
        graph.spawn("simulated_arm", initial_positions=start, rate=100.0, **shared)
        settings = {"rate": 500.0, "command_topic": topic, "obstacles": json.dumps(CELL)}
        process = graph.spawn("twist_controller", **settings, **shared)
        sent, push = graph.collect(Float64MultiArray, topic, sensor(1000)), Twist()
        push.linear.y, push.linear.z = 0.05, -0.2
        publisher = graph.publisher(Twist, "twist_controller/cmd_vel")
        graph.node.create_timer(0.03, lambda: publisher.publish(push))
        graph.wait(lambda: len(sent) > 100, "commands")
        count, used, began = len(sent), cpu_seconds(process), time.monotonic()
        graph.wait(lambda: time.monotonic() > began + seconds, "the end")
        count, used = len(sent) - count, cpu_seconds(process) - used
        return [name, count / (time.monotonic() - began), used / count * 1e6]
    finally:
        graph.close()
        rclpy.shutdown()


def main():
    rows = [compare(name, srdf) for name in FILES for srdf in (False, True)]
    print_table(
        f"Collisions in {STATES:,} random states",
        ["Arm", "Pairs", "Pinocchio finds", "We miss", "We add", "Of those, truly inside"],
        [row[0] for row in rows],
    )
    header = ["Arm", "Pinocchio's check", "in_collision", "Faster by", "In a batch"]
    header += ["Pinocchio's distance", "clearance", "nearest, 0.1 m"]
    print_table("Collision queries, microseconds a state", header, [row[1] for row in rows])
    header = ["Arm", "Seconds", "Held by an obstacle", "States that touch", "Least gap, mm"]
    header += ["Step, median us", "p99", "Worst"]
    seconds = 600 if "--full" in sys.argv else 30
    print_table("Random twists in a cell at 500 Hz", header, [jog(name, seconds) for name in FILES])
    isolate()
    header = ["Arm", "Commands a second", "CPU a cycle, us (2000 available)"]
    print_table("The node in that cell, asked for 500 Hz", header, map(node_rate, FILES))


if __name__ == "__main__":
    main()
