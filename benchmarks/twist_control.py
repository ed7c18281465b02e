"""The twist controller beside plain DLS, pink and placo: accuracy, smoothness and time a step."""

import importlib.util
import time

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation
from support.jogging import PANDA_READY, RX, RY, RZ, STILL, UR_READY, X, Y, random_twists
from support.two_arms import two_ur5e

import robot_kinematics as rk

from .timing import print_table, verdict
from .twist_peers import available

PERIOD, ACCELERATION = 0.01, 4.0
ARMS = {"ur5e": UR_READY, "panda": PANDA_READY}
PATHS = {
    "10 squares of 10 cm": [(0.1 * axis, 1) for axis in (X, Y, -X, -Y)] * 10,
    "a minute of turning": [(0.5 * axis, 1) for axis in (RX, -RX, RY, -RY, RZ, -RZ)] * 10,
    "out of reach and back": [(0.1 * X, 6), (-0.1 * X, 2)],
}


def commands(arm, q0, path):
    """A twist and the pose that the twists add up to, for each period."""
    T, result = rk.forward_kinematics(arm, q0), []
    for twist, seconds in path:
        turn = Rotation.from_rotvec(twist[3:] * PERIOD).as_matrix()
        for _ in range(round(seconds / PERIOD)):
            T = T.copy()
            T[:3, :3], T[:3, 3] = turn @ T[:3, :3], T[:3, 3] + twist[:3] * PERIOD
            result.append((twist, T))
    return result


def quality(peer, arm, q0, path):
    given = commands(arm, q0, [*path, (STILL, 1)])
    controller, states = peer(arm, q0, PERIOD, ACCELERATION), [q0, q0]
    for twist, target in given:
        states.append(controller.step(states[-1], twist, target))
    points = rk.forward_kinematics(arm, states[2:])[:, :3, 3]
    wanted = np.array([target[:3, 3] for _, target in given])
    errors = np.linalg.norm(points - wanted, axis=1)
    line = np.unique(np.linspace(wanted[:-1], wanted[1:], 50).reshape(-1, 3).round(7), axis=0)
    off_path = cKDTree(line).query(points)[0].max()
    peak = np.abs(np.diff(states, 2, axis=0)).max() / PERIOD**2
    if np.ptp(wanted[:, 0]) > 0.5:  # No pose is right once the command has left the workspace.
        return "", 1e3 * off_path, "", peak
    return 1e3 * errors.max(), 1e3 * off_path, f"{1e3 * errors[-1]:.4f}", peak


def step_times(peers, arm, q0, path, rounds=15):
    """The best of several interleaved runs, in µs a step. Peers' targets are made beforehand."""
    given, best = commands(arm, q0, path), dict.fromkeys(peers, np.inf)
    for _ in range(rounds):
        for name, peer in peers.items():
            step, q = peer(arm, q0, PERIOD, ACCELERATION).step, q0
            start = time.perf_counter()
            for twist, target in given:
                q = step(q, twist, target)
            best[name] = min(best[name], (time.perf_counter() - start) / len(given) * 1e6)
    return best


def collision_times():
    """One arm must hold 500 Hz, and two 250 Hz."""
    one, two, table = rk.load("ur5e"), list(two_ur5e()), {"floor": 0.0}
    cells = [rk.load_collision_model(None, arms, obstacles=table) for arms in (one, two)]
    single = rk.TwistController(one, 0.002, collisions=cells[0])
    both = rk.MultiArmController(two, 0.004, collisions=cells[1])
    for name, controller, count in (("one UR5e", single, 1), ("two UR5e", both, 2)):
        q, times, met = np.tile(UR_READY, count), [], 0
        for twist, seconds in random_twists(one, 30, seed=3):
            for _ in range(round(seconds / controller.period)):
                start = time.thread_time()
                step = controller.step(q, twist if count == 1 else [twist, twist])
                times.append(1e6 * (time.thread_time() - start))
                q, met = step.q, met + (step.status is rk.TwistStatus.COLLISION)
        yield name, *np.percentile(times, [50, 99]), met


def main():
    peers, arms = available(), {name: rk.load(name) for name in ARMS}
    header = ["Arm", "Path", "Controller", "Most behind, mm", "Most off the path, mm"]
    header += ["Drift at the end, mm", "Peak joint acceleration, rad/s²"]
    rows = (
        (name, title, label, *quality(peer, arms[name], q0, path))
        for name, q0 in ARMS.items()
        for title, path in PATHS.items()
        for label, peer in peers.items()
    )
    print_table(f"Twists at 100 Hz; ours is limited to {ACCELERATION:g} rad/s²", header, rows)
    rows = []
    for name, q0 in ARMS.items():
        for title in ("10 squares of 10 cm", "out of reach and back"):
            best = step_times(peers, arms[name], q0, PATHS[title][:4])
            fastest = min(value for label, value in best.items() if label != "ours")
            rows.append((name, title, *best.values(), verdict(best["ours"], fastest, 1)))
    print_table("µs a step", ["Arm", "Path", *peers, "Against the fastest"], rows)
    if importlib.util.find_spec("coal"):
        header = ["Controller", "Median, µs", "99th percentile, µs", "Cycles that meet something"]
        print_table("A step with collisions, under random twists", header, collision_times())


if __name__ == "__main__":
    main()
