"""Ten simulated minutes of seeded random twists on each arm: is any limit ever passed?"""

import argparse
import sys

from support.arms import INDEX, random_states, shared_arm
from support.jogging import Jog, random_twists

import robot_kinematics as rk

from .timing import print_table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    minutes = parser.parse_args().minutes
    arms = {name: shared_arm(name) for name in INDEX}
    rows = []
    for seed, (name, arm) in enumerate(
        (arms or {n: rk.load(n) for n in rk.built_in_arms()}).items()
    ):
        ratios, overshoot = [], 0.0
        for settings in ({}, {"max_acceleration": 10, "max_jerk": 200}):
            jog = Jog(arm, random_states(arm, 1, seed)[0], **settings)
            for twist, duration in random_twists(arm, 60 * minutes, seed):
                jog.run(twist, duration)
            ratios.append(jog.worst_ratios())
            overshoot = max(overshoot, jog.overshoot())
        rows.append((name, *map(max, zip(*ratios)), overshoot))
    header = ["Arm", "Velocity", "Acceleration", "Jerk", "Past a position limit, rad"]
    title = (
        f"Peak over limit in {minutes:g} minutes with the defaults, and as long with a jerk limit"
    )
    print_table(title, header, [(name, *(f"{x:.6f}" for x in row)) for name, *row in rows])
    sys.exit(any(max(row[1:4]) > 1 or row[4] > 0 for row in rows))


if __name__ == "__main__":
    main()
