"""Seeded twists from singular starts, and poses out of reach: does the arm shake or stick?"""

import argparse

import numpy as np
from support.arms import INDEX, shared_arm
from support.hands import overreach
from support.jogging import SingularRun, singular_run

import robot_kinematics as rk

from .timing import print_table


def gaps_from_home(jog, q):
    return np.abs(jog.pose() - jog.pose(q)).max(), np.abs(jog.q - q).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="on each arm")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.runs)
    arms = [shared_arm(name) for name in INDEX] or [rk.load(name) for name in rk.built_in_arms()]
    results = [singular_run(arm, 1000 * k + seed) for k, arm in enumerate(arms) for seed in seeds]
    runs = SingularRun(*np.array(results).T)
    rows = [
        ("Runs", len(results)),
        ("A joint turns round 5 times or more in a second", int((runs.reversals >= 5).sum())),
        ("8 times or more", int((runs.reversals >= 8).sum())),
        ("The most times", int(runs.reversals.max())),
        ("The reverse twist stays below a tenth of its speed", int(runs.stuck.sum())),
        ("The most that a pure push tilts the tool, rad", runs.tilt.max()),
        ("The most that it shifts along an axis not commanded, arm lengths", runs.aside.max()),
        ("Its greatest speed, over its twist's", runs.speed.max()),
        ("Its mean speed along the twist, over the twist's", runs.progress.mean()),
    ]
    print_table("Twists from singular starts", ["Measure", "Value"], rows)

    trips = (overreach(arm, 1000 * k + seed) for k, arm in enumerate(arms) for seed in seeds[:48])
    gaps = np.array([gaps_from_home(*trip) for trip in trips if trip])
    row = len(gaps), int((gaps[:, 0] > 1e-3).sum()), int((gaps[:, 1] > 1).sum())
    header = ["Runs", "The tool is not back", "A joint ends over 1 rad from where it was"]
    print_table("Poses out of reach, and back", header, [row])


if __name__ == "__main__":
    main()
