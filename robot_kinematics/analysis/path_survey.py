"""Trouble along a Cartesian path at a steady tool speed, and a branch that has none.

A line takes max(distance / speed, angle / turn_rate) seconds. Joint speeds are the differences of
the path's samples over those times. Poses are T_base_tip, in metres.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, positive
from ..ik.all_solutions import solve_ik_all
from ..ik.joint_path import NEAR_LIMIT, JointPath
from ..ik.paths import solve_path
from ..ik.result import IKStatus
from ..joint_space import joint_units
from ..kinematics import forward_kinematics
from ..loaders.slips import in_millimetres, room
from ..model import Arm
from ..singularity import SINGULAR_THRESHOLD
from ..spatial import check_transform
from .mobility import Mobility, least_singular_value, mobility, task_manipulability
from .singularities import lost_directions

_MOST_BRANCHES = 256


class Trouble(NamedTuple):
    kind: str  #: "singularity", "limit", "speed" or "stop"
    begin: float  #: s
    end: float
    message: str


class Survey(NamedTuple):
    """Figures for each of `path.samples`."""

    path: JointPath
    duration: float  #: of the whole path, followed or not
    time: Array
    manipulability: Array
    singular_value: Array  #: the least, dimensionless, among the directions that the task needs
    margins: Array  #: each joint's distance from its nearer limit, in rad or m
    qd: Array  #: on the way to the next sample
    troubles: list[Trouble]


@dataclass(frozen=True, eq=False)
class PathTask:
    """Straight lines through `poses`, at `speed` m/s or, where that is slower, `turn_rate` rad/s.

    `position_only` and `free_roll` are as in `solve_ik`.
    """

    arm: Arm
    poses: ArrayLike
    speed: float = 0.25
    turn_rate: float = 1.0
    position_only: bool = False
    free_roll: str | None = None
    threshold: float = SINGULAR_THRESHOLD

    def survey(self, start: ArrayLike | None = None) -> Survey:
        """From the state `start`, or else from the first pose in a branch that goes furthest."""
        poses = check_transform("poses", self.poses, batch=True).reshape(-1, 4, 4)
        if (distance := np.linalg.norm(poses[:, :3, 3], axis=1).max()) > room(self.arm):
            raise in_millimetres(f"a pose is {distance:.4g} m from the arm's base")
        path = solve_path(self.arm, poses, start=start, **self._freedom())
        if start is not None:
            poses = np.concatenate([forward_kinematics(self.arm, start)[None], poses])
        arrivals, q = self._arrivals(poses), path.samples
        time = np.interp(path.progress + (start is not None), np.arange(len(poses)), arrivals)
        steps, qd = np.diff(time)[:, None], np.zeros(q.shape)
        np.divide(np.diff(q, axis=0), steps, qd[:-1], where=steps > 1e-9)
        qd[-1:] = qd[-2:][:1]
        margins = np.minimum(q - self.arm.lower, self.arm.upper - q)
        volumes, least = task_manipulability(self.arm, q, self._moves), self._least(path)
        survey = Survey(path, float(arrivals[-1]), time, volumes, least, margins, qd, [])
        return survey._replace(troubles=sorted(self._troubles(survey), key=lambda t: t.begin))

    def better_start(self, survey: Survey) -> Array | None:
        """The nearest other state at the same first pose from which the path has no trouble.

        One that keeps its joints above the base's plane comes first: there is usually a table.
        """
        if not len(survey.path.samples) or survey.path.status == IKStatus.OUT_OF_REACH:
            return None
        first = survey.path.samples[0]
        pose = forward_kinematics(self.arm, first)
        if survey.path.progress[0] == 0:
            pose = np.reshape(self.poses, (-1, 4, 4))[0]
        spans = self.arm.upper - self.arm.lower
        turns = np.prod(1 + spans[np.isfinite(spans)] // (2 * np.pi)) <= _MOST_BRANCHES * 16
        starts = solve_ik_all(
            self.arm, pose, seed=first, position_only=self.position_only, turns=bool(turns)
        )
        floor, fallback = min(0.0, self._lowest(survey.path)) - 1e-6, None
        for start in starts[:_MOST_BRANCHES]:
            path = solve_path(self.arm, self.poses, start=start, **self._freedom())
            if not path.success or self._least(path).min() < self.threshold:
                continue
            above = self._lowest(path) >= floor
            if (above or fallback is None) and not self.survey(start).troubles:
                if above:
                    return start
                fallback = start
        return fallback

    @cached_property
    def _moves(self) -> Mobility:
        moves = mobility(self.arm)
        return moves._replace(rank=moves.linear) if self.position_only and moves.linear else moves

    def _least(self, path: JointPath) -> Array:
        """A direction that the arm never has is no singularity."""
        if self.free_roll and self._moves.rank >= 5:
            return path.singular_value
        return least_singular_value(self.arm, path.samples, self._moves)

    def _lowest(self, path: JointPath) -> float:
        poses = (forward_kinematics(self.arm, path.samples, j.child) for j in self.arm.joints)
        return min(T[:, 2, 3].min() for T in poses)

    def _freedom(self) -> dict[str, Any]:
        return {"position_only": self.position_only, "free_roll": self.free_roll}

    def _arrivals(self, poses: Array) -> Array:
        lengths = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
        products = (poses[:-1, :3, :3] * poses[1:, :3, :3]).sum(1)
        cosines = (products.sum(1) - 1) / 2
        if self.free_roll in ("x", "y", "z"):
            cosines = products[:, "xyz".index(self.free_roll)]
        angles = np.arccos(np.clip(cosines, -1, 1)) * (not self.position_only)
        times = (
            lengths / positive("speed", self.speed),
            angles / positive("turn rate", self.turn_rate),
        )
        return np.concatenate([[0.0], np.maximum(*times).cumsum()])

    def _troubles(self, survey: Survey) -> Iterator[Trouble]:
        arm, path, time = self.arm, survey.path, survey.time
        if not path.success:
            yield Trouble("stop", time.max(initial=0.0), survey.duration, path.message)
        if not len(time):
            return
        for a, b, i in _stretches(self.threshold - survey.singular_value):
            lost = lost_directions(arm, path.samples[i], self.threshold, self._moves)
            kinds = " and ".join(
                dict.fromkeys(entry.kind for entry in lost if entry.kind != "other")
            )
            message = (
                f"{kinds} singularity: the singular value falls to {survey.singular_value[i]:.2g}"
            )
            yield Trouble("singularity", time[a], time[b], message.strip())
        shares = np.abs(survey.qd) / arm.max_velocity
        for k, (name, unit) in enumerate(zip(arm.joint_names, joint_units(arm))):
            for a, b, i in _stretches(NEAR_LIMIT * unit - survey.margins[:, k]):
                side = (
                    "lower" if path.samples[i, k] < (arm.lower[k] + arm.upper[k]) / 2 else "upper"
                )
                yield Trouble("limit", time[a], time[b], f"{name} is near its {side} limit")
            for a, b, i in _stretches(shares[:, k] - 1):
                message = f"{name} needs {shares[i, k]:.0%} of its velocity limit"
                yield Trouble("speed", time[a], time[min(b + 1, len(time) - 1)], message)


def _stretches(excess: Array) -> list[tuple[int, int, int]]:
    """The first, last and largest sample of each run above 0."""
    edges = np.flatnonzero(np.diff(excess > 0, prepend=False, append=False))
    return [(a, b - 1, a + int(excess[a:b].argmax())) for a, b in edges.reshape(-1, 2)]
