"""Inverse kinematics beside its peers: single calls, success rates, batches, options and paths.

A target is the pose of a seeded random state. An answer counts if it is within limits and within
1e-5 m and 1e-5 rad by Pinocchio. Failures count in the time.
"""

import argparse
import time
import tracemalloc

import numpy as np
from support.arms import INDEX, random_states, shared_arm, shared_path

import robot_kinematics as rk
from robot_kinematics.joint_space import sampling_range
from robot_kinematics.ready_pose import ready_pose

from .ik_peers import Judge, peers
from .timing import best_times, print_table, verdict

NEARBY = 0.1  # rad on each joint, at most


def call_times(solvers, targets, seeds, rounds=3):
    """{name: (microseconds for each target, answers)}. A target's time is its best of `rounds`."""
    times = {name: np.full(len(targets), np.inf) for name in solvers}
    answers, clock = {}, time.perf_counter_ns
    for _ in range(rounds):
        for name, (convert, solve) in solvers.items():
            taken, answers[name] = [], []
            for target, seed in zip(list(map(convert, targets)), list(seeds)):
                start = clock()
                q = solve(target, seed)
                taken.append(clock() - start)
                answers[name].append(q)
            times[name] = np.minimum(times[name], np.array(taken) / 1e3)
    return {name: (times[name], np.array(answers[name])) for name in solvers}


def single_calls(names, count):
    far, near = [], []
    for name in names:
        arm = shared_arm(name)
        judge, states = Judge(shared_path(name), arm), random_states(arm, count, seed=1)
        targets, (lower, upper) = judge.poses(states), sampling_range(arm)
        seeded = np.asarray, lambda T, seed, arm=arm: rk.solve_ik(arm, T, seed).q
        unseeded = np.asarray, lambda T, seed, arm=arm: rk.solve_ik(arm, T).q
        noise = np.random.default_rng(2).uniform(-NEARBY, NEARBY, states.shape)
        middle, nearby = (
            np.tile((lower + upper) / 2, (count, 1)),
            (states + noise).clip(lower, upper),
        )
        for rows, ours, seeds, goal in (
            (far, {"any": unseeded, "nearest": seeded}, middle, 5),
            (near, {"nearest": seeded}, nearby, 3),
        ):
            results = call_times({**ours, **peers(arm)}, targets, seeds)
            cells = {
                solver: f"{t.mean():.1f} / {np.percentile(t, 99):.0f} "
                f"({judge.right(targets, q).mean():.1%})"
                for solver, (t, q) in results.items()
            }
            peer = min((t.mean() for key, (t, _) in results.items() if key not in ours), default=0)
            ratios = [verdict(results[key][0].mean(), peer, goal) if peer else "" for key in ours]
            rows.append(
                [name, *(cells.get(key, "") for key in (*ours, "ik_LM", "cartan")), *ratios]
            )
    units = "µs, mean / p99 (solved)"
    header = ["arm", "no seed: any", "seeded: nearest", "ik_LM", "cartan", "any", "nearest"]
    print_table(f"IK from mid-range, {units}", header, far)
    print_table(
        f"IK from a nearby seed, {units}", ["arm", "ours", "ik_LM", "cartan", "ratio"], near
    )


def hard_states(arm, count):
    """States anywhere, with joints at their limits, and at singularities."""
    states, (lower, upper) = random_states(arm, count, seed=3), sampling_range(arm)
    dice = np.random.default_rng(4).random(states.shape)
    at_limits = np.where(dice < 0.2, lower, np.where(dice > 0.8, upper, states))
    singular = states.copy()
    for _ in range(8):  # Newton's method on the least singular value, which falls linearly to 0.
        probes = singular[:, None] + 1e-8 * np.eye(arm.dof + 1, arm.dof)
        values = rk.singular_values(arm, probes, dimensionless=True)[..., -1]
        least, slope = values[:, -1:], (values[:, :-1] - values[:, -1:]) / 1e-8
        step = least * slope / ((slope**2).sum(1, keepdims=True) + 1e-6)
        singular = (singular - step.clip(-1, 1) * (least > 1e-7)).clip(lower, upper)
    return states, at_limits, singular


def success_rates(names, count):
    rows = []
    for name in names:
        arm = shared_arm(name)
        judge, cells, false = Judge(shared_path(name), arm), [], 0
        for states in hard_states(arm, count):
            targets = rk.forward_kinematics(arm, states)
            result = rk.solve_ik(arm, targets)
            right = judge.right(targets, result.q)
            false += int((result.success & ~right).sum())
            cells.append(f"{(result.success & right).mean():.2%}")
        share = (rk.singular_values(arm, states, dimensionless=True)[:, -1] < 1e-6).mean()
        rows.append([name, *cells, f"{share:.0%}", false])
    header = ["arm", "anywhere", "at limits", "most singular", "of those, σ < 1e-6", "false claims"]
    print_table(f"Solved, of {count:,} targets each", header, rows)


def batches(largest):
    rows = []
    for name in ("ur5e", "panda"):
        arm = rk.load(name)
        for count in (10, 1000, largest):
            states = random_states(arm, count)
            targets, cells = rk.forward_kinematics(arm, states), []
            for seeds in (None, (states + NEARBY / 2).clip(arm.lower, arm.upper)):
                call = {"": lambda arm=arm, T=targets, seeds=seeds: rk.solve_ik(arm, T, seeds)}
                if count < largest:
                    cells.append(best_times(call)[""] / count * 1e6)
                    continue
                start = time.perf_counter()
                call[""]()
                cells.append((time.perf_counter() - start) / count * 1e6)
            tracemalloc.start()
            rk.solve_ik(arm, targets, seeds)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            given = targets.nbytes + seeds.nbytes
            rows.append([name, count, *cells, (given + peak) / (given + count * (arm.dof + 3) * 8)])
    header = ["arm", "targets", "no seed", "nearby seeds", "peak memory / (input + output)"]
    print_table("Batches on all cores, µs a target", header, rows)


def options_and_paths():
    columns = []
    for name in ("ur5e", "panda"):
        arm = rk.load(name)
        q = ready_pose(arm)
        T = rk.forward_kinematics(arm, q + 0.05)
        line = rk.straight_line(T, rk.transform((0, 0, -0.1)) @ T, 1000)
        path, away = rk.solve_path(arm, line, start=q), rk.transform((3, 0, 0))

        def solve(target=T, arm=arm, q=q, **options):
            return lambda: rk.solve_ik(arm, target, q, **options)

        calls = {
            "no options": solve(),
            "position only": solve(position_only=True),
            "free roll": solve(free_roll="z"),
            "timeout and max_joint_change": solve(timeout=1, max_joint_change=0.5),
            "best manipulability": solve(prefer="manipulability"),
            "plainly out of reach": solve(away),
            "a path of 1,000 poses": lambda a=arm, line=line, q=q: rk.solve_path(a, line, start=q),
            "timing it": lambda arm=arm, path=path: rk.time_path(arm, path),
        }
        columns.append([seconds * 1e6 for seconds in best_times(calls, rounds=5).values()])
    print_table("Options and paths, µs", ["call", "ur5e", "panda"], zip(calls, *columns))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="5,000 timed targets for each arm")
    parser.add_argument("--arms", nargs="+", choices=INDEX, default=list(INDEX), metavar="NAME")
    parts = ["calls", "rates", "batches", "options"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    if "calls" in arguments.parts:
        single_calls(arguments.arms, 5000 if arguments.long else 300)
    if "rates" in arguments.parts:
        success_rates(arguments.arms, 10_000)
    if "batches" in arguments.parts:
        batches(1_000_000)
    if "options" in arguments.parts:
        options_and_paths()


if __name__ == "__main__":
    main()
