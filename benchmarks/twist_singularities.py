"""Seeded twists from singular starts, held for 5 s and reversed for 2: any shaking or sticking?"""

import argparse

import numpy as np
from support.arms import INDEX, shared_arm
from support.jogging import most_reversals_in_a_second, singular_trial, turn_between

import robot_kinematics as rk

from .timing import print_table


def progress(jog, states, twist):
    """The tool's mean speed along the twist, as a share of the twist's."""
    poses, weights = jog.pose(states), np.repeat([1 / jog.arm.length, 1], 3) ** 2
    motion = np.r_[poses[-1, :3, 3] - poses[0, :3, 3], turn_between(poses[:-1], poses[1:]).sum(0)]
    return motion @ (weights * twist) / (twist @ (weights * twist)) / (len(states) * jog.dt)


def trial(arm, seed):
    jog, twist = singular_trial(arm, seed)
    out, back = jog.run(twist, 5), jog.run(-twist, 2)
    jog.assert_within_limits()
    turns = max(most_reversals_in_a_second(states, jog.dt) for states in (out, back))
    stuck = progress(jog, out, twist) > 0.1 > progress(jog, back, -twist)
    tilt = np.linalg.norm(turn_between(jog.pose(out[0]), jog.pose(out)), axis=1).max()
    pushed = arm.dof >= 6 and not twist[3:].any()
    return turns, stuck and jog.last.status is rk.TwistStatus.SINGULARITY, tilt * pushed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="on each arm")
    runs = parser.parse_args().runs
    arms = [shared_arm(name) for name in INDEX] or [rk.load(name) for name in rk.built_in_arms()]
    results = [trial(arm, 1000 * k + seed) for k, arm in enumerate(arms) for seed in range(runs)]
    turns, stuck, tilt = np.array(results).T
    rows = [
        ("Runs", len(results)),
        ("A joint turns round 5 times or more in a second", int((turns >= 5).sum())),
        ("8 times or more", int((turns >= 8).sum())),
        ("The most times", int(turns.max())),
        ("The reverse twist stays below a tenth of its speed, at a singularity", int(stuck.sum())),
        ("The most that a pure push tilts the tool, rad", tilt.max()),
    ]
    print_table("Twists from singular starts", ["Measure", "Value"], rows)


if __name__ == "__main__":
    main()
