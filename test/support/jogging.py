"""Runs a twist controller on a plant and measures what came out, by finite differences."""

from typing import NamedTuple

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.arms import random_states

import robot_kinematics as rk
from robot_kinematics.simulation.plant import Plant

X, Y, Z, RX, RY, RZ = np.eye(6)
STILL = np.zeros(6)
UR_READY = np.array([0.0, -1.2, 1.6, -2.0, -1.57, 0.0])
PANDA_READY = np.array([0.0, -0.3, 0.0, -2.2, 0.0, 2.0, 0.8])
PLANTS = pytest.mark.parametrize(
    "faults", [None, {"lag": 0.04, "delay": 0.02, "noise": 1e-4}], ids=["ideal", "lag and noise"]
)


class Jog:
    """A controller and a plant. With no `faults`, the plant is wherever it was told to be."""

    def __init__(self, arm, q0, faults=None, **settings):
        kind = rk.MultiArmController if isinstance(arm, list | tuple) else rk.TwistController
        self.controller = kind(rk.load(arm) if isinstance(arm, str) else arm, **settings)
        self.arm, self.dt = self.controller.arm, self.controller.period
        self.plant = None if faults is None else Plant(self.arm, q0, **faults)
        start = self.plant.measure()[0] if self.plant else np.array(q0, float)
        self.commands, self.steps = [start], []

    def run(self, command, seconds, method="step"):
        """Hold one command. Returns the states commanded, with the one before them."""
        first, step = len(self.commands) - 1, getattr(self.controller, method)
        for _ in range(round(seconds / self.dt)):
            result = step(self.plant.measure()[0] if self.plant else self.commands[-1], command)
            if self.plant:
                self.plant.command_position(result.q)
                self.plant.advance(self.dt)
            self.commands.append(result.q)
            self.steps.append(result)
        return np.array(self.commands[first:])

    @property
    def q(self):
        return self.commands[-1]

    @property
    def last(self):
        return self.steps[-1]

    @property
    def statuses(self):
        return {step.status.name for step in self.steps}

    def pose(self, q=None, frame=None):
        return rk.forward_kinematics(self.arm, self.q if q is None else q, frame)

    def position(self, q=None, frame=None):
        return self.pose(q, frame)[..., :3, 3]

    def derivative(self, order):
        """Of the commands, which start from rest."""
        states = np.array([self.commands[0]] * (order - 1) + self.commands)
        return np.diff(states, order, axis=0) / self.dt**order

    def worst_ratios(self):
        """The greatest velocity, acceleration and jerk over their limits."""
        names = ("max_velocity", "max_acceleration", "max_jerk")
        limits = [getattr(self.controller, name) for name in names]
        return [np.abs(self.derivative(k + 1) / limits[k]).max() for k in range(3)]

    def overshoot(self):
        """The most that a joint went further outside its range than it had been."""
        states = np.array(self.commands)
        outside = np.maximum(np.maximum(states - self.arm.upper, self.arm.lower - states), 0)
        return (outside - np.minimum.accumulate(outside)).max()

    def assert_within_limits(self):
        assert max(self.worst_ratios()) <= 1
        assert self.overshoot() <= 1e-12


def turn_between(T_a, T_b):
    """The rotation vector from one pose to another, in base axes."""
    return Rotation.from_matrix(T_b[..., :3, :3] @ T_a[..., :3, :3].swapaxes(-1, -2)).as_rotvec()


def reversals(states, dt, floor=1e-3):
    """The most times that any joint's velocity changes sign."""
    signs = [np.sign(v[np.abs(v) > floor]) for v in (np.diff(states, axis=0) / dt).T]
    return max(np.count_nonzero(np.diff(s)) for s in signs)


def most_reversals_in_a_second(states, dt, floor=0.01):
    count = round(1 / dt) + 1
    starts = range(0, max(len(states) - count, 0) + 1, count // 4)
    return max(reversals(states[start : start + count], dt, floor) for start in starts)


def singular_trial(arm, seed):
    """A `Jog` with random settings, from a start that is singular or likely to be, and a twist."""
    rng, states = np.random.default_rng(seed), random_states(arm, 400, seed)
    starts = [
        rng.normal(size=arm.dof) * rng.choice([0, 1e-4, 1e-2]),
        states[rk.singular_values(arm, states, dimensionless=True)[:, -1].argmin()],
        states[0] * (rng.random(arm.dof) < 0.5),
    ]
    axes = [np.eye(6)[rng.integers(6)], X + Y + Z, RX + RY + RZ, np.ones(6)]
    twist = rng.normal(size=6) * axes[rng.integers(4)]
    twist *= np.repeat([0.1 * arm.length, 0.3], 3) * rng.choice([0.3, 1, 3]) / np.linalg.norm(twist)
    q0 = np.clip(starts[seed % 3], arm.lower, arm.upper)
    period, acceleration = rng.choice([0.004, 0.01, 0.02]), rng.choice([1.5, 4.0, 15.0, 50.0])
    return Jog(arm, q0, period=period, max_acceleration=acceleration), twist


class SingularRun(NamedTuple):
    """What a `singular_trial` did, with its twist held for 5 s and then reversed for 2."""

    reversals: int  # of one joint, in the worst second
    stuck: bool  # at a singularity, on the way back
    tilt: float  # rad, in a pure push on six joints or more
    aside: float  # arm lengths, in the axes that were not commanded
    speed: float  # the tool's greatest, over its twist's
    progress: float  # its mean along the twist, over the same


def singular_run(arm, seed):
    jog, twist = singular_trial(arm, seed)
    legs = jog.run(twist, 5), jog.run(-twist, 2)
    jog.assert_within_limits()
    units, poses = np.repeat([arm.length, 1], 3), jog.pose(np.array(jog.commands))
    motion = np.c_[np.diff(poses[:, :3, 3], axis=0), turn_between(poses[:-1], poses[1:])] / units
    asked = twist / units
    along = motion @ asked / (asked @ asked * jog.dt)
    there, home = (leg.mean() for leg in np.split(along, [len(legs[0]) - 1]))
    whole = arm.dof >= 6
    tilt = np.linalg.norm(turn_between(poses[0], poses), axis=1).max()
    aside = np.abs((poses[:, :3, 3] - poses[0, :3, 3]) * (twist[:3] == 0)).max() / arm.length
    return SingularRun(
        max(most_reversals_in_a_second(states, jog.dt) for states in legs),
        there > 0.1 > -home and jog.last.status is rk.TwistStatus.SINGULARITY,
        tilt * (whole and not twist[3:].any()),
        aside * whole,
        np.linalg.norm(motion, axis=1).max() / (np.linalg.norm(asked) * jog.dt) * whole,
        there,
    )


def random_twists(arm, seconds, seed):
    """(twist, duration) pairs: taps, long pushes, reversals, pauses and absurd speeds."""
    rng, twist = np.random.default_rng(seed), STILL
    while seconds > 0:
        kind = rng.random()
        if kind < 0.15:
            twist = STILL
        elif kind < 0.3:
            twist = -twist
        else:
            twist = rng.normal(size=6) * (rng.random(6) < rng.choice([0.3, 1]))
            twist *= np.repeat([0.15 * arm.length, 0.5], 3) * rng.choice([0.1, 1, 1, 20])
        duration = rng.choice([0.02, 0.1, 0.5, 1.5, 4.0])
        seconds -= duration
        yield twist, duration
