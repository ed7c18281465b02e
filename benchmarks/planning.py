"""Planning and shortening on MotionBenchMaker's problems, beside the planners that are installed.

`--check` has Pinocchio look at each timed path at every millimetre, which takes minutes.
"""

import importlib.util
import sys
import time

import numpy as np
from support.arms import random_states
from support.planning import (
    CHAINS,
    Referee,
    benchmark_model,
    problems,
    timed_millimetres,
    ur5e_states,
    urdf_of,
)
from support.two_arms import two_ur5e

import robot_kinematics as rk

from .planning_peers import ompl_planner, roboplan_planner, vamp_planner
from .timing import best_times, print_table, verdict

SLOW_PEERS_EVERY = 25  # of the problems
COLUMNS = ["solved", "median, us", "p95, us", "mean length, rad"]


def our_planner(name, model):
    def prepare(problem):
        cell = model.with_obstacles(problem.obstacles)
        if cell.in_collision([problem.start, problem.goal]).any():
            return None

        def call():
            path = rk.plan(model.arm, problem.start, problem.goal, collisions=cell)
            return path.q if path.success else None

        return call

    return prepare


def measure(call, repeats):
    """The least processor time in microseconds, and the path's length."""
    times = []
    for _ in range(repeats):
        began = time.thread_time()
        q = call()
        times.append(time.thread_time() - began)
    return 1e6 * min(times), np.nan if q is None else np.linalg.norm(
        np.diff(q, axis=0), axis=1
    ).sum()


def summary(results):
    times, lengths = np.transpose(results)
    solved = f"{np.isfinite(lengths).sum()} of {len(lengths)}"
    return [solved, *np.percentile(times, [50, 95]).tolist(), float(np.nanmean(lengths))]


def race(name, spheres, peers, every, repeats, target):
    """A row for each planner, over the problems whose ends are clear for all of them."""
    model = benchmark_model(name, spheres)
    makers = {"ours": our_planner} | {k: v for k, v in peers.items() if importlib.util.find_spec(k)}
    planners = {label: make(name, model) for label, make in makers.items()}
    results = {label: [] for label in planners}
    planners["ours"](problems(name)[1])()  # compiles
    for problem in problems(name)[::every]:
        calls = {label: prepare(problem) for label, prepare in planners.items()}
        for label, call in calls.items() if all(calls.values()) else ():
            results[label].append(measure(call, repeats))
    ours = summary(results.pop("ours"))
    yield [name, "ours", *ours, "", ""]
    for label, theirs in zip(results, map(summary, results.values())):
        yield [name, label, *theirs, *(verdict(ours[k], theirs[k], target) for k in (1, 2))]


def check(name):
    model = benchmark_model(name)
    referee, solved, states, contacts = Referee(urdf_of(name), model), 0, 0, 0
    for problem in problems(name):
        cell = model.with_obstacles(problem.obstacles)
        if path := rk.plan(model.arm, problem.start, problem.goal, collisions=cell):
            arm = model.arm.with_limits(max_jerk=(np.inf, 100.0)[solved % 2])
            timed = rk.time_path(arm, path, max_tool_speed=np.inf, max_tool_turn_rate=np.inf)
            samples = timed_millimetres(arm, timed)
            solved, states = solved + 1, states + len(samples)
            contacts += referee.among(problem.obstacles).contacts(samples)
    return [name, solved, states, contacts]


def scene_costs(name):
    model, some = benchmark_model(name), problems(name)[::100]
    cells = [model.with_obstacles(problem.obstacles) for problem in some]
    states = random_states(model.arm, 2000)
    calls = {
        "scene": lambda: [model.with_obstacles(problem.obstacles) for problem in some],
        "batch": lambda: [cell.in_collision(states) for cell in cells],
    }
    us = {key: 1e6 * seconds / len(some) for key, seconds in best_times(calls, 5).items()}
    return [name, us["scene"], us["batch"] / len(states)]


def random_problems(arms, cell, count=100):
    """Between random clear states."""
    free = ur5e_states(cell, 2 * count)

    def call(start, goal):
        path = rk.plan(arms, start, goal, collisions=cell, timeout=1.0)
        return path.q if path.success else None

    return summary([measure(lambda e=ends: call(*e), 2) for ends in zip(free[::2], free[1::2])])


def cubes(count, seed=0):
    """Round a UR5e. Their total surface is the same for any count."""
    rng = np.random.default_rng(seed)
    points = rng.uniform((-1, -1, 0), (1, 1, 1.2), (4 * count, 3))
    points = points[np.linalg.norm(points[:, :2], axis=1) > 0.45][:count]
    size = [0.5 / count**0.5] * 3
    poses = ({"xyz": p.tolist(), "rpy": (3 * p).tolist()} for p in points)
    return {f"cube{k}": {"size": size, **pose} for k, pose in enumerate(poses)}


def clutter(count):
    arm, boxes = rk.load("ur5e"), cubes(count)
    model = rk.load_collision_model(None, arm)
    build = best_times({0: lambda: model.with_obstacles({"boxes": boxes})}, 3)[0]
    return [
        f"UR5e, {count} cubes",
        1e3 * build,
        *random_problems(arm, model.with_obstacles({"boxes": boxes})),
    ]


def main():
    header = ["arm", "planner", *COLUMNS, "we are, median", "p95"]
    rows = [row for name in CHAINS for row in race(name, True, {"vamp": vamp_planner}, 1, 3, 2)]
    print_table("On the spheres", header, rows)
    print_table("On the meshes", header, [r for n in CHAINS for r in race(n, False, {}, 1, 3, 20)])
    peers = {"roboplan": roboplan_planner, "ompl": ompl_planner}
    rows = [row for name in CHAINS for row in race(name, False, peers, SLOW_PEERS_EVERY, 1, 20)]
    print_table(f"On the meshes, one problem in {SLOW_PEERS_EVERY}", header, rows)
    header = ["arm", "with_obstacles, us", "in_collision on a batch, us a state"]
    print_table("Scenes, on the meshes", header, map(scene_costs, CHAINS))
    rows, arms = [clutter(count) for count in (10, 50, 500)], list(two_ur5e())
    cell = rk.load_collision_model(None, arms, obstacles={"floor": -0.01})
    rows.append(["two UR5e, 1.3 m apart", "", *random_problems(arms, cell)])
    print_table("Between random states", ["scene", "with_obstacles, ms", *COLUMNS], rows)
    if "--check" in sys.argv:
        print_table(
            "Pinocchio's verdict", ["arm", "solved", "states", "contacts"], map(check, CHAINS)
        )


if __name__ == "__main__":
    main()
