"""`time_path` beside toppra along curves, and beside Ruckig from state to state."""

import numpy as np
from scipy.interpolate import CubicSpline

import robot_kinematics as rk

from .timing import best_times, print_table, verdict

FREE = {"max_tool_speed": np.inf, "max_tool_turn_rate": np.inf}
ARMS = {
    "ur5e": rk.load("ur5e").with_limits(max_acceleration=8),
    "panda": rk.load("panda").with_limits(max_acceleration=[15, 7.5, 10, 12.5, 15, 20, 20]),
}
JERKS = {"ur5e": [40.0] * 6, "panda": [7500, 3750, 5000, 6250, 7500, 10000, 10000]}


def states(arm, count, random):
    middle, half = (arm.lower + arm.upper) / 2, np.minimum((arm.upper - arm.lower) / 2, np.pi)
    return middle + half * random.uniform(-0.6, 0.6, (count, arm.dof))


def curves(arm, kind, count=10):
    """Each as a spline for toppra, and as its samples 0.02 rad apart for us."""
    random = np.random.default_rng(0)
    while count:
        points = states(arm, 4, random)
        if kind == "a straight tool move":
            T = rk.forward_kinematics(arm, points[0])
            path = rk.solve_path(arm, rk.transform(random.normal(0, 0.2, 3)) @ T, start=points[0])
            if not path or path.singular_value.min() < 0.05:
                continue
            points = path.samples
        along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
        spline = CubicSpline(along, points)
        steepest = np.abs(spline(np.linspace(0, along[-1], 500), 1)).max()
        samples = spline(np.linspace(0, along[-1], int(1.01 * steepest * along[-1] / 0.02) + 2))
        if (samples >= arm.lower).all() and (samples <= arm.upper).all():
            count -= 1
            yield along, points, samples


def beside_toppra(name, kind):
    import toppra

    arm, cases = ARMS[name], list(curves(ARMS[name], kind))
    limits = [
        toppra.constraint.JointVelocityConstraint(arm.max_velocity.copy()),
        toppra.constraint.JointAccelerationConstraint(arm.max_acceleration.copy()),
    ]

    def theirs():
        paths = (toppra.SplineInterpolator(along, points) for along, points, _ in cases)
        solvers = (
            toppra.algorithm.TOPPRA(limits, path, parametrizer="ParametrizeConstAccel")
            for path in paths
        )
        return [solver.compute_trajectory() for solver in solvers]

    def ours():
        return [rk.time_path(arm, samples, **FREE) for *_, samples in cases]

    seconds = best_times({"ours": ours, "theirs": theirs}, rounds=5)
    longer = np.array([a.duration / b.duration - 1 for a, b in zip(ours(), theirs())])
    return [
        f"{name}, {kind}",
        *(1e3 * seconds[side] / len(cases) for side in ("ours", "theirs")),
        verdict(seconds["ours"], seconds["theirs"], 10),
        f"{longer.mean():+.1%}",
        f"{longer.max():+.1%}",
    ]


def beside_ruckig(name, size):
    import ruckig

    arm, random = ARMS[name].with_limits(max_jerk=JERKS[name]), np.random.default_rng(0)
    solver, given, result = (
        kind(arm.dof) for kind in (ruckig.Ruckig, ruckig.InputParameter, ruckig.Trajectory)
    )
    for limit in ("max_velocity", "max_acceleration", "max_jerk"):
        setattr(given, limit, getattr(arm, limit).tolist())
    longer = []
    for _ in range(200):
        start, far = states(arm, 2, random)
        ends = np.array([start, start + size * (far - start)])
        given.current_position, given.target_position = ends.tolist()
        solver.calculate(given, result)
        longer.append(rk.time_path(arm, ends, **FREE).duration / result.duration - 1)
    seconds = best_times(
        {
            "ours": lambda: rk.time_path(arm, ends, **FREE),
            "theirs": lambda: solver.calculate(given, result),
        },
        rounds=5,
    )
    times = (1e6 * seconds[side] for side in ("ours", "theirs"))
    return [
        f"{name}, x {size:g}",
        *times,
        f"{np.mean(longer):+.1%}",
        f"{max(longer):+.1%}",
    ]


def main():
    kinds = ("a spline through 4 states", "a straight tool move")
    print_table(
        "Timing a path, with no jerk limit",
        ["path", "ours, ms", "toppra, ms", "speed", "our motion is longer by", "at most"],
        (beside_toppra(name, kind) for name in ARMS for kind in kinds),
    )
    print_table(
        "From state to state, with a jerk limit",
        ["move", "ours, µs", "Ruckig, µs", "our motion is longer by", "at most"],
        (beside_ruckig(name, size) for name in ARMS for size in (1, 0.1, 0.01)),
    )


if __name__ == "__main__":
    main()
