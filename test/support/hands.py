"""A hand that leads a tool, a device's stream of its poses, and how well it is followed."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation
from support.arms import random_states
from support.jogging import Jog

import robot_kinematics as rk

QUICK = {"max_acceleration": 20.0, "max_linear_speed": 1.5, "max_angular_speed": 4.0}


def hand(start, speed, seed=0):
    """A function from times to poses: a smooth sway about `start`, at up to about `speed` m/s."""
    rng = np.random.default_rng(seed)
    rates = 2 * np.pi * rng.uniform([0.4, 0.7], [0.7, 1.1], (6, 2))
    phases, sizes = rng.uniform(0, 2 * np.pi, (6, 2)), 0.35 * speed / rates

    def at(times):
        times = np.maximum(times, 0.0)[:, None]
        fade = np.sin(np.pi / 4 * np.minimum(times, 2)) ** 2
        sway = fade * (sizes * np.sin(rates * times[..., None] + phases)).sum(axis=-1)
        return displaced(start, sway)

    return at


def displaced(poses, offsets):
    """By shifts and rotation vectors, in base axes."""
    result = np.broadcast_to(poses, (len(offsets), 4, 4)).copy()
    result[:, :3, 3] += offsets[:, :3]
    result[:, :3, :3] = Rotation.from_rotvec(offsets[:, 3:]).as_matrix() @ result[:, :3, :3]
    return result


def stream(hand, seconds, rate, period, noise=0.0):
    """The latest sample in each cycle. `noise` is in metres, and twice that in radians."""
    times = np.arange(round(seconds * rate) + 1) / rate
    errors = np.random.default_rng(1).normal(0, noise, (len(times), 6)) * np.repeat([1, 2], 3)
    cycles = np.arange(round(seconds / period)) * period
    return displaced(hand(times), errors)[np.floor(cycles * rate + 1e-9).astype(int)]


def lead(jog, start, way, seconds):
    """Stream poses at 50 Hz, along a straight `way` from `start`."""
    first, share = len(jog.commands) - 1, np.linspace(0, 1, round(50 * seconds))
    for pose in displaced(start, np.outer(share, way)):
        jog.run(pose, 0.02, "step_to_pose")
    jog.run(pose, 1, "step_to_pose")
    return np.array(jog.commands[first:]), pose


def overreach(arm, seed):
    """Send a tool an arm's length away and back, by a stream or by jumps. Its home is the first
    pose, a later one, or one on the way between them.

    Returns the `Jog` and the state that it had at home, or None if it could not get there.
    """
    rng, states = np.random.default_rng(seed), random_states(arm, 6, seed)
    states = 0.5 * (states + random_states(arm, 6, seed + 1))
    within = arm.lower + 0.02, arm.upper - 0.02
    q = np.clip(
        states[rk.singular_values(arm, states, dimensionless=True)[:, -1].argmax()], *within
    )
    jog, way = Jog(arm, q, max_linear_speed=0.5 * arm.length), rng.normal(size=3)
    way = np.r_[way / np.linalg.norm(way) * arm.length, 0, 0, 0]
    if seed // 2 % 3:
        step = rng.uniform(-0.3, 0.3, arm.dof) * np.minimum(1, (arm.upper - arm.lower) / 3)
        later = jog.pose(np.clip(q + step, *within))
        q = jog.run(later, 4, "step_to_pose")[-1 if seed // 2 % 3 == 1 else 60]
        if np.abs(jog.pose() - later).max() > 1e-4:
            return None
    home = jog.pose(q)
    if seed % 2:
        lead(jog, lead(jog, home, way, 3)[1], -way, 3)
    else:
        jog.run(displaced(home, way[None])[0], 5, "step_to_pose")
    jog.run(home, 12, "step_to_pose")
    return jog, q


class Tracking(NamedTuple):
    lag: float  #: s: the delay of the hand that fits the tool's path best
    error: float  #: m, RMS
    acceleration: float  #: of the joints, rad/s², RMS


def tracking(arm, hand, states, period):
    """`states[k]` is for the time k `period`. The first second does not count."""
    first = round(1 / period)
    times = np.arange(first, len(states)) * period
    points = rk.forward_kinematics(arm, states[first:])[:, :3, 3]
    lags = np.arange(-20, 300) / 1000
    sparse = slice(None, None, max(len(times) // 300, 1))
    misfits = [
        np.square(hand(times[sparse] - lag)[:, :3, 3] - points[sparse]).sum() for lag in lags
    ]
    error = np.sqrt(np.square(hand(times)[:, :3, 3] - points).sum(axis=1).mean())
    acceleration = np.sqrt(np.square(np.diff(states[first:], 2, axis=0)).mean()) / period**2
    return Tracking(lags[np.argmin(misfits)], error, acceleration)
