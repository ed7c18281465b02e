"""Chooses how to find all solutions of one arm. Each candidate must recover some random states."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .._kernels.branches import candidates, loops
from .._kernels.branches.correction import solve_closed
from .._kernels.branches.loops import Plan
from .._kernels.branches.queries import IN_DOUBT
from .._kernels.jit.compiler import COMPILED
from ..arrays import Array
from ..errors import KinematicsError
from ..joint_space import joint_ranges, periodic, sliders
from ..kinematics import forward_kinematics, jacobian
from ..model import Arm
from .geometry import closed_forms, family_name
from .loops import (
    ClosedForm,
    Loop,
    arrangements,
    chain_of,
    free_places,
    holding,
    pack_loop,
)
from .options import Options

_PROBES = 64 if COMPILED else 16
_PERTURBATION = 1e-7  # splits solutions that share a joint's value; polishing removes far more
_LOOPS_KEPT = 3
_SPARE_CHOICES = 24
_SPARE_ORDER = (2, 6, 0, 4, 1, 5, 3)  # an elbow's angle is often fixed by the target, so it is last


class IkMethod(NamedTuple):
    """How `solve_ik_all` solves an arm."""

    #: "planar", "SCARA", "spherical wrist", "three parallel axes" or "decoupling", which are closed
    #: forms; or "elimination" or "search"
    name: str
    closed_form: bool
    spare_joints: tuple[str, ...]  #: held at given or sampled values
    mismatch: float  #: how far the axes are from the closed form's, in arm lengths or radians

    def __str__(self) -> str:
        text = f"closed form ({self.name})" if self.closed_form else self.name
        if self.mismatch > 1e-9:
            text += f", corrected for axes that miss it by {self.mismatch:.1g}"
        if self.spare_joints:
            text += f", at each value of {', '.join(self.spare_joints)}"
        return text


def recognise(
    arm: Arm, frame: str | None, position_only: bool, spare: Sequence[int]
) -> tuple[IkMethod, Plan]:
    """The method and its plan. The variables in `spare` are held, and more if need be."""
    trial = _Trial(arm, frame, position_only)
    choices = list(trial.spare_choices(spare))

    def result(
        name: str,
        held: Sequence[int],
        form: ClosedForm | None,
        found: list[loops.Loop],
        starts: int,
    ) -> tuple[IkMethod, Plan]:
        names = tuple(arm.joint_names[k] for k in held)
        method = IkMethod(name, bool(form), names, form.mismatch if form else 0.0)
        return method, trial.plan(held, form, found, starts)

    forms = [(form, held) for held in choices if (form := trial.closed_form(held))]
    if forms:
        # The first that is nearly exact, or else the first: a calibration keeps the spare joints.
        form, held = min(forms, key=lambda pair: pair[0].mismatch > 1e-4)
        found = trial.eliminations(held) if form.mismatch > 1e-9 else []
        name = family_name(holding(trial.chain, held), form)
        return result(name, held, form, found, 64 if form.mismatch < 1e-9 else 128)
    for held in choices:
        if found := trial.eliminations(held):
            return result("elimination", held, None, found, 256)
    return result("search", choices[0], None, [], 256 if trial.freedom >= 6 else 96)


def spread(count: int, dimensions: int) -> Array:
    """Points that fill the unit cube evenly: multiples of one step with irrational parts."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    return np.outer(np.arange(1.0, count + 1), ratio ** -np.arange(1.0, dimensions + 1)) % 1.0


def _spread_states(arm: Arm, count: int) -> Array:
    """Starts for the search, which reach beyond the limits."""
    lower, upper = joint_ranges(arm)
    half = np.where(periodic(arm), math.pi, upper - lower)
    return (lower + upper) / 2 + half * (2 * spread(count, arm.dof) - 1)


class _Trial:
    """An arm's chain, with random states and their poses to try methods on."""

    def __init__(self, arm: Arm, frame: str | None, position_only: bool) -> None:
        self.arm, self.position_only = arm, position_only
        self.chain, self.mimics = chain_of(arm, arm.frame_record(frame))
        self.variables = list(dict.fromkeys(joint.variable for joint in self.chain[:-1]))
        if not self.variables:
            raise KinematicsError(f"no joint moves the frame {frame!r}; choose one on the arm")
        self.settings = Options(arm, frame=frame or arm.tip, position_only=position_only).settings
        self.freedom = min(len(self.variables), 3 if position_only else 6)
        reach = np.where(sliders(arm), arm.length / 2, math.pi)
        self.states = np.random.default_rng(0).uniform(-1, 1, (_PROBES, arm.dof)) * reach
        self.targets = np.array([forward_kinematics(arm, q, frame) for q in self.states])
        self.J = jacobian(arm, self.states[0], frame)[: 3 if position_only else 6]

    def spare_choices(self, given: Sequence[int]) -> Iterator[list[int]]:
        """Sets of joints to hold, best first, that leave the others all the freedom there is."""
        rest = [k for k in self.variables if k not in given]
        if not rest:
            raise KinematicsError("spare holds every joint that moves the frame; leave one free")
        order = [rest[i] for i in _SPARE_ORDER if i < len(rest)] + rest[len(_SPARE_ORDER) :]
        order = rest[::-1] if self.position_only else order
        order.sort(key=lambda k: self.arm.joints[k].kind != "prismatic")
        count = max(len(rest) - self.freedom, 0)

        def rank(columns: Sequence[int]) -> int:
            return int(np.linalg.matrix_rank(self.J[:, columns], 1e-4 * self.arm.length))

        greedy: list[int] = []
        for k in sorted(order, key=lambda k: rank([i for i in rest if i != k]) < rank(rest)):
            if len(greedy) < count and rank([i for i in rest if i not in (*greedy, k)]) == rank(
                rest
            ):
                greedy.append(k)
        yield sorted([*given, *greedy])
        for held in itertools.islice(itertools.combinations(order, count), _SPARE_CHOICES):
            if set(held) != set(greedy) and rank([k for k in rest if k not in held]) == rank(rest):
                yield sorted([*given, *held])

    def plan(
        self,
        held: Sequence[int],
        form: ClosedForm | None,
        eliminations: Sequence[loops.Loop] = (),
        starts: int = 0,
    ) -> Plan:
        idle = [k in held or k not in self.variables for k in range(self.arm.dof)]
        plan = Plan(model=self.arm.packed, settings=self.settings, held=idle, loops=eliminations)
        plan.position_only, plan.loop_count = self.position_only, len(eliminations)
        if form:
            plan.family, plan.closed_loop = form.family, pack_loop(form.loop)
            plan.margin = loops.LEAST_MARGIN + 2.5 * form.mismatch
            plan.padded = idle.count(False) < (3 if self.position_only else 6)
        if starts:
            plan.start_count, plan.starts = starts, _spread_states(self.arm, starts)
        return plan

    def closed_form(self, held: Sequence[int]) -> ClosedForm | None:
        if self.mimics:
            return None
        forms = closed_forms(holding(self.chain, held), self.position_only)
        return next((form for form in forms if self._recovers(self.plan(held, form))), None)

    def _recovers(self, plan: Plan) -> bool:
        """Whether the closed form is often sure, and right whenever it is."""
        rows, counts = np.zeros((_PROBES, self.arm.dof)), np.empty(_PROBES, np.int64)
        targets, seeds = self.targets.reshape(-1, 4), self.states.ravel()
        solve_closed.call(plan, targets, seeds, False, rows, counts)
        sure = counts != IN_DOUBT
        return sure.sum() >= _PROBES / 4 and np.abs(rows - self.states)[sure].max() < 1e-4

    def eliminations(self, held: Sequence[int]) -> list[loops.Loop]:
        """The arrangements of the loop on which elimination works best."""
        if self.mimics or self.position_only or len(set(self.variables) - set(held)) != 6:
            return []
        scored = []
        for loop in arrangements(holding(self.chain, held)):
            packed = pack_loop(loop, _PERTURBATION)
            misses, conditioning = np.empty((2, _PROBES))
            if _ends_in_turn(loop):
                probes = self.targets, self.states, misses, conditioning
                candidates.try_loop.call(self.arm.packed, packed, *probes)
                good = (misses < 1e-2) & (conditioning > candidates.WELL_CONDITIONED)
                if good.sum() >= 0.75 * _PROBES:
                    scored.append((np.log(conditioning + 1e-9).mean() + 16 * good.mean(), packed))
        scored.sort(key=lambda pair: -pair[0])
        return [packed for _, packed in scored[:_LOOPS_KEPT]]


def _ends_in_turn(loop: Loop) -> bool:
    return not loop[free_places(loop)[5]].slides
