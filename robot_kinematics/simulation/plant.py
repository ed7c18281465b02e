"""A joint servo with the faults of real ones, to try a controller on."""

import math
from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, checked, not_negative, positive
from ..dynamics import forward_dynamics, mass_matrix
from ..model import Arm

_STEP = 0.002  # s, of the dynamics
_SWEEPS = 8  # over the joints, for their friction
_FASTEST = 50.0  # rad/s or m/s, which keeps them stable under a torque that never ends


class Plant:
    """An arm behind forward position and velocity controllers: lag * dq/dt = command - sag - q.

    `lag` is that time constant, in seconds. Each joint settles `sag` below its command. Readings
    carry Gaussian position `noise` of that deviation, are multiples of `resolution`, are `delay`
    seconds old, and change only every `publish_period` seconds. With `wrap`, joints without limits
    read within ±pi, and go to the nearest turn of a command. Torques meet Coulomb `friction`.

    As on real controllers, a last velocity holds for ever. Limits are not enforced, so that a
    command past one shows.
    """

    def __init__(
        self,
        arm: Arm,
        q0: ArrayLike,
        lag: float = 0.0,
        noise: float = 0.0,
        sag: float = 0.0,
        wrap: bool = False,
        seed: int = 0,
        *,
        delay: float = 0.0,
        publish_period: float = 0.0,
        resolution: float = 0.0,
        friction: float = 0.0,
    ) -> None:
        self.arm = arm
        self.lag = not_negative("lag", lag)
        self.noise = not_negative("noise", noise)
        self.sag = not_negative("sag", sag)
        self.delay = not_negative("delay", delay)
        self.publish_period = not_negative("publish_period", publish_period)
        self.resolution = not_negative("resolution", resolution)
        self.friction = not_negative("friction", friction)
        self.readings = 0  #: how many have been published
        #: Set this to stop the arm dead and drop its commands, as a protective stop does.
        self.halted = False
        self.external: Array | float = 0.0  #: the world's torques, which only an effort lets act
        self._wraps = arm.continuous & bool(wrap)
        self._random = np.random.default_rng(seed)
        self._time = self._next_reading = 0.0
        self.place(q0)
        self._history = deque([(0.0, self.q, self.qd)])
        self._reading = self._read()

    def place(self, q: ArrayLike) -> None:
        """Put the arm at rest at `q`, as a hand or another program would."""
        self.q = checked("q", q, (self.arm.dof,)).copy()  #: the true position
        self.qd = np.zeros(self.arm.dof)  #: the true velocity
        self._goal = self.q
        self._goal_velocity = self.qd
        self.tau: Array | None = None  #: the torques that drive it, while they do

    def command_position(self, q: ArrayLike) -> None:
        goal = checked("the position command", q, (self.arm.dof,)) - self.sag
        self._goal = goal - self._wraps * math.tau * np.rint((goal - self.q) / math.tau)
        self._goal_velocity = np.zeros(self.arm.dof)
        self.tau = None

    def command_velocity(self, qd: ArrayLike) -> None:
        self._goal_velocity = checked("the velocity command", qd, (self.arm.dof,)).copy()
        self.tau = None

    def command_effort(self, tau: ArrayLike) -> None:
        """From now on the rigid-body dynamics move the arm, with no lag or sag."""
        tau = checked("the effort command", tau, (self.arm.dof,)).copy()
        forward_dynamics(self.arm, self.q, self.qd, tau, rotor_inertia=True)  # raises if it cannot
        self.tau = tau

    def advance(self, dt: float) -> None:
        """Let `dt` seconds pass."""
        dt = positive("dt", dt)
        if self.halted:
            self.place(self.q)
        if self.tau is None:
            self._goal = self._goal + self._goal_velocity * dt
            left = math.exp(-dt / self.lag) if self.lag else 0.0
            q = self._goal + (self.q - self._goal) * left
            self.q, self.qd = q, (q - self.q) / dt
        else:
            self._drive(self.tau + self.external, dt)
        self._time += dt
        now = self._time + 1e-9  # so that rounding never holds a reading back for a step
        self._history.append((self._time, self.q, self.qd))
        while len(self._history) > 1 and self._history[1][0] <= now - self.delay:
            self._history.popleft()
        if now >= self._next_reading + self.publish_period:
            self._next_reading = max(self._next_reading + self.publish_period, self._time - dt)
            self._reading = self._read()

    def measure(self) -> tuple[Array, Array]:
        """The latest reading of (q, qd)."""
        return self._reading[0].copy(), self._reading[1].copy()

    def _drive(self, tau: Array, dt: float) -> None:
        """Semi-implicit Euler steps."""
        count = math.ceil(dt / _STEP)
        for _ in range(count):
            qdd = forward_dynamics(self.arm, self.q, self.qd, tau, rotor_inertia=True)
            self.qd = np.clip(self.qd + qdd * (dt / count), -_FASTEST, _FASTEST)
            if self.friction:
                self._rub(self.friction * dt / count)
            self._goal = self.q = self.q + self.qd * (dt / count)

    def _rub(self, most: float) -> None:
        """Impulses of at most `most` that stop the joints, by projected Gauss-Seidel."""
        mobility = np.linalg.inv(mass_matrix(self.arm, self.q, rotor_inertia=True))
        impulses = np.zeros(self.arm.dof)
        for j in list(range(self.arm.dof)) * _SWEEPS:
            impulse = min(max(impulses[j] - self.qd[j] / mobility[j, j], -most), most)
            self.qd += mobility[j] * (impulse - impulses[j])
            impulses[j] = impulse

    def _read(self) -> tuple[Array, Array]:
        _, q, qd = self._history[0]
        self.readings += 1
        if self.noise:
            q = q + self._random.normal(0.0, self.noise, len(q))
        if self.resolution:
            q = np.rint(q / self.resolution) * self.resolution
        if self._wraps.any():
            q = np.where(self._wraps, (q + math.pi) % math.tau - math.pi, q)
        return q, qd
