"""Each feature as a function and as a command, at its usual size and at ten times that.

`feature_nodes` has the topics and services. Give words to time only the rows that have one.
"""

import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import yaml
from support.arms import random_states
from support.jogging import UR_READY
from support.measurements import miscalibrated, noisy, write_measurements
from support.planning import ur5e_states
from support.two_arms import mounted_ur5e

import robot_kinematics as rk

from .commands import wall_time
from .planning import cubes
from .timing import best_times, print_table

ARM, HOME = rk.load("ur5e"), np.array(UR_READY)
BARE, START = rk.load_collision_model(None, ARM), rk.forward_kinematics(ARM, HOME)
SEED = 7
PEG = {"size": [0.02] * 3, "xyz": [0.0, -1.2, 0.5]}


def cell_of(count):
    """A model with that many cubes, none of them near `HOME`."""
    boxes = cubes(500, SEED)
    near = BARE.with_obstacles({"boxes": boxes}).nearest(HOME, 0.15).names
    clear = [name for name in boxes if not any(name in pair for pair in near)]
    more = (f"{name}b" for name in clear)
    names = list(itertools.islice(itertools.chain(clear, more), count))
    size = {"size": [0.4 / count**0.5] * 3}
    return BARE.with_obstacles({"boxes": {n: boxes[n.rstrip("b")] | size for n in names}})


def goals_in(cell, count=10):
    """Clear states that no straight line from `HOME` reaches."""
    states = ur5e_states(cell, 100 * count)
    states = states[~cell.in_collision(states, 0.03) & ~cell.is_clear(HOME, states)]
    return states[:count]


def row_of_arms(count):
    return mounted_ur5e({f"arm{k}_": (1.4 * k, 0) for k in range(count)})


def swing(times):
    """Poses of the tool, and joints, that leave `HOME` and come back."""
    wave = 0.05 * (1 - np.cos(3 * np.asarray(times)))[..., None]
    return rk.transform(wave * (0, 1, 0)) @ START, HOME + wave


def scenes(scale):
    cell = cell_of(40 * scale)
    goals, nudges = itertools.cycle(goals_in(cell)), itertools.count(0.5, 1e-5)
    boxes, held = cell.obstacles["boxes"], cell.with_changes(add={"peg": PEG})

    def plan_ten():
        for _ in range(10):
            assert rk.plan(ARM, HOME, next(goals), collisions=cell, collision_margin=0.02)

    def move():
        held.with_changes(move={"peg": {"xyz": [0, -1.2, next(nudges)]}})

    yield "plan, ten goals", "40 obstacles", plan_ten
    yield "with_obstacles", "40 obstacles", partial(BARE.with_obstacles, {"boxes": boxes})
    yield "with_changes, move one", "40 obstacles", move
    yield "with_changes, attach one", "40 obstacles", partial(held.with_changes, HOME, attach="peg")
    yield "with_held", "40 obstacles", partial(held.with_held, {})
    yield "step_to_pose", "40 obstacles", stream(rk.TwistController(ARM, 0.004, collisions=cell))


def stream(controller, arms=0):
    q, poses = np.tile(HOME, arms or 1), itertools.cycle(swing(np.arange(524) * 0.004)[0])

    def step():
        q[:] = controller.step_to_pose(q, [next(poses)] * arms if arms else next(poses)).q

    return step


def motions(scale):
    waypoints = random_states(ARM, 5 * scale) / 4
    yield "time_path", "5 waypoints", partial(rk.time_path, ARM, waypoints)
    jerky = ARM.with_limits(max_jerk=100.0)
    yield "time_path, with a jerk limit", "5 waypoints", partial(rk.time_path, jerky, waypoints)
    times = np.arange(1, 50 * scale + 1) * 0.02
    for kind, values in zip(("poses", "joints"), swing(times)):
        chunks = rk.Chunks()
        chunks.add(times, values, 0.0)
        yield f"Chunks.add, {kind}", "50 points", partial(chunks.add, times, values, 0.0)
        yield f"Chunks.at, {kind}", "50 points", partial(chunks.at, 0.51)
    arms = row_of_arms(scale)
    several = rk.MultiArmController(arms, 0.004, collisions=rk.load_collision_model(None, arms))
    yield "MultiArmController.step_to_pose", "1 arm", stream(several, scale)
    if scale == 1:
        yield "Clutch.target", "", partial(rk.Clutch().target, START, START)
        follower = rk.TwistController(ARM, 0.004)
        yield "step_to_joints", "", partial(follower.step_to_joints, HOME, HOME + 0.1)


def batches(scale):
    q = random_states(ARM, 1000 * scale)
    yield "transform", "1,000 poses", partial(rk.transform, q[:, :3], q[:, 3:])
    frames = partial(rk.forward_kinematics, ARM, frame=ARM.frame_names)
    yield "forward_kinematics, all frames", "1,000 states", partial(frames, q)
    if scale == 1:
        yield "forward_kinematics, all frames of one state", "", partial(frames, HOME)


def commands(folder, scale):
    def command(*words):
        return partial(wall_time, ["-m", "robot_kinematics.cli.main", *map(str, words)], 2)

    cell, scene = cell_of(40 * scale), folder / f"{scale}.yaml"
    scene.write_text(yaml.safe_dump(cell.obstacles))
    ends = "--q", *HOME.round(4), "--goal", *goals_in(cell)[0].round(4)
    timed = "--obstacles", scene, "--csv", folder / "plan.csv"
    yield "plan --csv", "40 obstacles", command("plan", "ur5e", *ends, *timed)
    q = random_states(ARM, 60 * scale)
    poses = noisy(rk.forward_kinematics(miscalibrated(ARM, SEED), q), 1e-4, 3e-4)
    data = write_measurements(folder / f"{scale}.csv", ARM, q, poses)
    yield "calibrate", "60 poses", command("calibrate", "ur5e", data, "--fit", "geometry")
    wanted = "--fit", "geometry", "--count", 20 * scale, "--start", *HOME.round(4)
    yield "calibrate --propose", "20 poses", command("calibrate", "ur5e", "--propose", *wanted)


def chosen(name):
    return any(word in name for word in sys.argv[1:] or [""])


def rows(cases, measure):
    """`cases(scale)` gives (name, usual size, call), and `measure` a number for each call."""
    larger = {name: call for name, _, call in cases(10)}
    for name, size, call in cases(1):
        if chosen(name):
            usual, *large = measure([call, larger[name]] if size else [call])
            yield [name, size, usual, *(large or [""]), f"{large[0] / usual:.1f}x" if large else ""]


def microseconds(calls):
    return [1e6 * seconds for seconds in best_times(dict(enumerate(calls)), 5).values()]


def main():
    header = ["Feature", "Usual size", "At that", "At ten times", "Growth"]
    groups = (rows(cases, microseconds) for cases in (scenes, motions, batches))
    print_table("Functions, µs", header, itertools.chain(*groups))
    with tempfile.TemporaryDirectory() as folder:
        timed = rows(partial(commands, Path(folder)), lambda calls: [call() for call in calls])
        print_table("Commands, s", header, timed)


if __name__ == "__main__":
    main()
