"""Checks a twist controller's settings, and makes the records that its kernel keeps."""

import math
from collections.abc import Iterable

import numpy as np

from ..._kernels.twist import state
from ..._kernels.twist.state import Joint, Law, Plan, Screw, Stall, Stream, Task, Tool
from ...arrays import Array
from ...errors import KinematicsError, unknown_name
from ...joint_space import joint_units, sliders
from ...kinematics import jacobian
from ...model import Arm
from ...model.group import members_of
from ...motion_limits import range_within
from .status import AXES

_LONGEST_WINDOW = 0.25  # s of averaging; a lower jerk limit lowers the acceleration instead
_INSIDE = 1 - 1e-6  # so that rounding never shows as a limit passed
_RANK_TOLERANCE = 2e-3  # a direction that is this weak nearly everywhere is a rounded angle


def new_plan(arm: Arm, period: float, limits: tuple[Array, Array, Array], margin: float) -> Plan:
    """`limits` are those of velocity, acceleration and jerk."""
    velocity, acceleration, jerk = limits
    # Averaging over a time T turns a reversal of the acceleration a into a jerk of 2 a / T.
    needed = min(float(np.max(2 * acceleration / jerk)), _LONGEST_WINDOW)
    window = max(1, math.ceil(needed / period - 1e-9))
    acceleration = np.minimum(acceleration, jerk * window * period / 2)
    lower, upper = range_within(arm, margin + 1e-9)
    joints = [
        Joint(
            lower=lower[j],
            upper=upper[j],
            unit=unit,
            max_velocity=velocity[j] * _INSIDE / unit,
            max_acceleration=acceleration[j] * _INSIDE / unit,
            continuous=bool(arm.continuous[j]),
            arm=[arm.joint_names[j] in own.joint_names for own in members_of(arm)].index(True),
        )
        for j, unit in enumerate(joint_units(arm))
    ]
    vectors = _zeros(arm.dof, "q", "x", "ahead", "output", "output_qd")
    history = np.zeros(window * arm.dof)
    return Plan(
        dof=arm.dof, period=period, joints=joints, window=window, history=history, **vectors
    )


def new_law(arm: Arm, plan: Plan, tiers: list[int]) -> Law:
    """With a tool for each of a group's arms. Their frames are still to be set."""
    n, tools = arm.dof, [_new_tool(arm, member, tiers) for member in members_of(arm)]
    m = max(n, 6 * len(tools))
    task = Task(
        dof=n,
        **_zeros(2 * m, "error", "velocity", "sigma", "compliances"),
        **_zeros(m * m, "J", "regular", "U", "V", "slopes", "factor"),
        **_zeros(2 * m * m, "directions", "weighted"),
    )
    return Law(
        model=arm.packed,
        plan=plan,
        task=task,
        tool_count=len(tools),
        tools=tools,
        stall=Stall(**_zeros(m, "goal", "twist")),
        joint_sample=np.zeros(n),
        waypoints=np.zeros(2 * n),
        refuge=np.zeros(n),
    )


def _zeros(size: int, *names: str) -> dict[str, Array]:
    return {name: np.zeros(size) for name in names}


def _new_stream(size: int) -> Stream:
    return Stream(
        size=size,
        **_zeros(
            size, "offset", "velocity", "acceleration", "innovation", "held_back", "held_rate"
        ),
    )


def _new_tool(arm: Arm, member: Arm, tiers: list[int]) -> Tool:
    model, tip = arm.packed, arm.frame_record(member.tip)
    screws, body = [], model.frames[tip].body
    while body >= 0:
        screws.append(Screw(body=body, joint=model.bodies[body].variable))
        body = model.bodies[body].parent
    return Tool(
        tip=tip,
        base=arm.frame_record(member.base),
        tiers=tiers,
        body_count=len(screws),
        screws=screws[::-1],
        position=_new_stream(3),
        orientation=_new_stream(3),
        joints=_new_stream(arm.dof),
    )


def axis_tiers(free: Iterable[str], locked: Iterable[str]) -> list[int]:
    """The priority of each axis: locked ones, then position, then orientation."""
    tiers = [state.LINEAR] * 3 + [state.ANGULAR] * 3
    for tier, names in ((state.FREE, free), (state.LOCKED, locked)):
        if isinstance(names, str) or not isinstance(names, Iterable):
            names = str(names).replace(",", " ").split()
        for name in names:
            if name not in AXES:
                raise unknown_name("axis", name, AXES)
            if tiers[AXES.index(name)] == state.FREE != tier:
                raise KinematicsError(f"the axis {name} is both free and locked; choose one")
            tiers[AXES.index(name)] = tier
    if not {state.LINEAR, state.ANGULAR} & set(tiers):
        raise KinematicsError("every axis is free or locked; leave at least one to command")
    return tiers


def tier_ranks(arm: Arm, tiers: list[int], point: str | None, axes: str | None) -> list[int]:
    """How many directions of each tier the arm can control, after the tiers before it."""
    slides = sliders(arm)
    span = np.where(slides, arm.length, math.pi)
    states = np.random.default_rng(0).uniform(-span, span, (40, arm.dof))
    J = jacobian(arm, states, point, axes) * joint_units(arm)
    J[:, :3] /= arm.length
    ranks = [0]
    for tier in range(state.FREE):
        rows = J[:, np.array(tiers) <= tier]
        values = np.linalg.svd(rows, compute_uv=False) if rows.size else np.zeros((1, 1))
        ranks.append(int((np.quantile(values, 0.8, axis=0) > _RANK_TOLERANCE).sum()))
    return np.diff(ranks).tolist()
