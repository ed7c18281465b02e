"""A noisy hand at 10, 30 and 90 Hz: lag, error and smoothness beside pink, mink and placo.

All have the UR5e's position and speed limits, and 20 rad/s². pink has that limit itself. mink and
placo have none, so their joints are slowed alike to meet it. A peer closes a share of its error in
each cycle, and gets whichever share gives it the least error.
"""

import importlib.util

import numpy as np
import pinocchio
from support.hands import QUICK, hand, stream, tracking
from support.jogging import UR_READY

import robot_kinematics as rk

from .timing import print_table
from .twist_peers import Pink, Placo, chain_urdf

PERIOD, SECONDS, NOISE = 0.002, 6, 0.001
ACCELERATION = QUICK["max_acceleration"]
GAINS = (8, 12, 18, 25, 35, 50)  # 1/s


def within_acceleration(step):
    before = np.zeros(len(UR_READY))

    def limited(q, target):
        change = (step(q, target) - q) / PERIOD - before
        before[:] += change / max(1.0, np.abs(change).max() / (ACCELERATION * PERIOD))
        return q + before * PERIOD

    return limited


def with_pink(arm, gain):
    import pink

    peer = Pink(arm, UR_READY, PERIOD, ACCELERATION)
    model, task = (
        peer.configuration.model,
        pink.tasks.FrameTask(arm.tip, 1.0, 1.0, gain=gain * PERIOD),
    )
    limit = pink.limits.AccelerationLimit(model, np.full(arm.dof, ACCELERATION))
    limits = [model.configuration_limit, model.velocity_limit, limit]

    def step(q, target):
        peer.configuration.update(q)
        task.set_target(pinocchio.SE3(target))
        qd = pink.solve_ik(peer.configuration, [task], PERIOD, "daqp", limits=limits)
        limit.set_last_integration(qd, PERIOD)
        return q + qd * PERIOD

    return step


def with_mink(arm, gain):
    import mink
    import mujoco

    keep = '<mujoco><compiler fusestatic="false"/></mujoco></robot>'
    model = mujoco.MjModel.from_xml_string(chain_urdf(arm).replace("</robot>", keep))
    configuration = mink.Configuration(model)
    task = mink.FrameTask(arm.tip, "body", 1.0, 1.0, gain=gain * PERIOD)
    speeds = dict(zip(arm.joint_names, arm.max_velocity))
    limits = [mink.ConfigurationLimit(model), mink.VelocityLimit(model, speeds)]

    def step(q, target):
        configuration.update(q)
        task.set_target(mink.SE3.from_matrix(target))
        return q + PERIOD * mink.solve_ik(configuration, [task], PERIOD, "daqp", limits=limits)

    return within_acceleration(step)


def with_placo(arm, gain):
    peer = Placo(arm, UR_READY, PERIOD, ACCELERATION)

    def step(q, target):
        for name, position in zip(arm.joint_names, q):
            peer.robot.set_joint(name, position)
        peer.robot.update_kinematics()
        here = pinocchio.SE3(peer.robot.get_T_world_frame(arm.tip))
        part = pinocchio.SE3.Interpolate(here, pinocchio.SE3(target), gain * PERIOD)
        return peer.step(q, None, part.homogeneous)

    return within_acceleration(step)


def with_ours(arm, _):
    controller = rk.TwistController(arm, PERIOD, **QUICK)
    return lambda q, target: controller.step_to_pose(q, target).q


def trial(arm, step, leader, rate):
    states = [UR_READY]
    for target in stream(leader, SECONDS, rate, PERIOD, NOISE):
        states.append(step(states[-1], target))
    return tracking(arm, leader, np.array(states), PERIOD)


def main():
    arm, makers = rk.load("ur5e"), {"ours": with_ours}
    for name, maker in {"pink": with_pink, "mink": with_mink, "placo": with_placo}.items():
        if importlib.util.find_spec(name):
            makers[name] = maker
        else:
            print(f"{name} is not installed here; see benchmarks/twist_peers.py")
    rows = []
    for rate, speed in ((90, 1.0), (30, 1.0), (10, 0.5), (90, 0.0)):
        leader = hand(rk.forward_kinematics(arm, UR_READY), speed)
        for name, maker in makers.items():
            if speed or name == "ours":
                gains = GAINS[:1] if name == "ours" else GAINS
                results = [trial(arm, maker(arm, gain), leader, rate) for gain in gains]
                lag, error, acceleration = min(results, key=lambda result: result.error)
                rows.append((rate, speed, name, 1e3 * lag * bool(speed), 1e3 * error, acceleration))
    header = ["Hz", "Up to, m/s", "Controller", "Lag, ms", "RMS error, mm", "RMS rad/s²"]
    print_table(f"A hand with {1e3 * NOISE:g} mm of noise, followed at 500 Hz", header, rows)


if __name__ == "__main__":
    main()
