"""The doctor's checks of joint states and clocks."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...arrays import Array
from ...model import Arm
from ..core.discovery import join, owner
from ..core.qos import LATEST
from .findings import Finding, mismatches, names
from .survey import Survey

_JOINT_STATE = "sensor_msgs/msg/JointState"
_DEFAULT_TIMEOUT = 0.2  # s; twist_controller's state_timeout
_SLOW = 45.0  # Hz
_PAST_LIMIT = 0.02  # rad or m
_JUMP = 0.05  # rad or m; no real joint goes this far and back within two readings
_SKEW = 0.5  # s


def check_states(seen: Survey, arm: Arm | None) -> Iterator[Finding]:
    topic = seen.joint_states
    others = [
        name
        for name in seen.topics_of(_JOINT_STATE)
        if name != topic.name and "joint_states" in name
    ]
    choose = (
        f"set joint_states_topic, or the namespace, for one of: {names(others)}" if others else ""
    )
    start = "start the driver and activate its joint_state_broadcaster"
    faults = list(mismatches(topic, _JOINT_STATE, LATEST, False, choose or start))
    yield from faults
    if not seen.states and not faults:
        if topic.publishers:
            fault = f"{names(map(owner, topic.publishers))} sent nothing on {topic.name}"
            fix = "activate the broadcaster; across machines, check the firewall"
            yield Finding("silent_joint_states", fault, fix)
        else:
            yield Finding("no_joint_states", f"nobody publishes {topic.name}", choose or start)
    if seen.states and arm:
        yield from _check_readings(seen, arm)


def _check_readings(seen: Survey, arm: Arm) -> Iterator[Finding]:
    topic, refusal = seen.joint_states, ""
    rows: dict[str, list[tuple[float, float]]] = {name: [] for name in arm.joint_names}
    heard: dict[str, None] = {}
    for arrival, message in seen.states:
        heard.update(dict.fromkeys(message.name))
        if len(message.position) not in (0, len(message.name)) and rows.keys() & message.name:
            refusal = f"{len(message.name)} names but {len(message.position)} positions"
            continue
        for name, position in zip(message.name, message.position):
            if name in rows and math.isfinite(position):
                rows[name].append((arrival, position))
            elif name in rows:
                refusal = f"the position {position} for {name}"
    if refusal:
        fault = f"a joint state has {refusal}"
        yield Finding("bad_joint_states", fault, f"correct the publisher of {topic.name}")
    elif missing := [name for name, pairs in rows.items() if not pairs]:
        yield Finding(
            "missing_joints",
            f"{topic.name} has no position for {names(missing)}; it has {names(heard) or 'none'}",
            "give the model and the driver the same joint names and prefix, or choose another tip",
        )
    readings = {name: np.array(pairs).T for name, pairs in rows.items() if pairs}
    if readings:
        yield from _check_positions(seen, arm, {name: q for name, (_, q) in readings.items()})
        yield from _check_rate(seen, {name: times for name, (times, _) in readings.items()})


def _check_positions(seen: Survey, arm: Arm, positions: dict[str, Array]) -> Iterator[Finding]:
    topic, outside, torn = seen.joint_states, [], []
    for name, q in positions.items():
        joint = arm.description.joints[name]
        if not joint.lower - _PAST_LIMIT <= q[-1] <= joint.upper + _PAST_LIMIT:
            outside.append(f"{name} at {q[-1]:.4g} ({joint.lower:.4g} to {joint.upper:.4g})")
        steps = (np.diff(q) + math.pi) % math.tau - math.pi  # a wrap at ±π is no jump
        if min((steps > _JUMP).sum(), (steps < -_JUMP).sum()) >= 2:
            torn.append(name)
    if outside:
        fix = "check for degrees, millimetres or another zero; if the reading is true, jog it back"
        yield Finding("outside_limits", f"past the model's limits: {names(outside)}", fix, False)
    if torn and len(topic.publishers) > 1:
        yield Finding(
            "rival_joint_states",
            f"{names(torn)} jump back and forth, and {names(map(owner, topic.publishers))} all "
            f"publish {topic.name}",
            "stop the one that is not the driver; often it is joint_state_publisher",
        )


def _check_rate(seen: Survey, arrivals: dict[str, Array]) -> Iterator[Finding]:
    """Judge the slowest joint. Under sim time, timeouts count in the simulator's seconds."""
    timeout = seen.twist_settings.get("state_timeout", _DEFAULT_TIMEOUT)
    pace = _clock_pace(seen) if seen.settings.get("use_sim_time") else 1.0
    gaps = {name: np.diff([*times, seen.end]) * pace for name, times in arrivals.items()}
    usual = {name: float(np.median(g[:-1]) if len(g) > 1 else g[0]) for name, g in gaps.items()}
    slowest = max(usual, key=usual.__getitem__)
    period, longest = usual[slowest], max(float(g.max()) for g in gaps.values())
    fault = f"{slowest} comes every {period:.3g} s on {seen.joint_states.name}"
    faster = "raise the driver's rate, or set joint_states_topic to a faster topic"
    if period > timeout:
        fault += f", and twist_controller brakes after {timeout:g} s"
        yield Finding("slow_joint_states", fault, faster)
    elif period > 1 / _SLOW:
        yield Finding("slow_joint_states", f"{fault}, so faults are noticed late", faster, False)
    if period <= timeout < longest:
        fault = (
            f"joint states paused for {longest:.2g} s; twist_controller brakes after {timeout:g} s"
        )
        yield Finding("gaps", fault, "use a wired network, and check the driver's CPU load", False)


def check_clocks(seen: Survey) -> Iterator[Finding]:
    sim_time = {
        join(seen.namespace, n): p.get("use_sim_time") for n, p in seen.parameters.items() if p
    }
    on_sim = [name for name, flag in sim_time.items() if flag]
    on_wall = [name for name, flag in sim_time.items() if not flag]
    if on_sim and not seen.clocks:
        fault = f"{names(on_sim)} use sim time, but nothing arrived on /clock"
        yield Finding(
            "no_clock", fault, "start or unpause the simulator, or set use_sim_time:=false"
        )
    elif on_sim and len(seen.clocks) > 1 and not _clock_pace(seen):
        yield Finding(
            "clock_stopped", "the time on /clock does not advance", "unpause the simulator"
        )
    if on_wall and seen.clocks:
        fault = f"a simulator publishes /clock, but {names(on_wall)} use the wall clock"
        yield Finding("wall_clock", fault, "if the arm is simulated, set use_sim_time:=true", False)
    if not seen.clocks and not on_sim and abs(skew := _skew(seen)) > _SKEW:
        yield Finding(
            "clock_skew",
            f"joint states are stamped {abs(skew):.3g} s {'ahead of' if skew > 0 else 'behind'} "
            "this machine's clock, so TF and recordings will not line up",
            "synchronise the machines' clocks, for example with chrony",
            False,
        )


def simulated(seen: Survey) -> bool:
    """Whether a simulator runs, and the joint states are not stamped by this machine's clock."""
    return bool(seen.clocks) and not 0 < abs(_skew(seen)) < _SKEW


def _skew(seen: Survey) -> float:
    """How far the joint states' stamps are ahead of the wall clock; 0 if they have none."""
    skews = [
        stamp - arrival - seen.wall_offset
        for arrival, message in seen.states
        if (stamp := _seconds(message.header.stamp))
    ]
    return float(np.median(skews)) if skews else 0.0


def _clock_pace(seen: Survey) -> float:
    """Simulated seconds in a real one."""
    if len(seen.clocks) < 2:
        return 0.0
    (first, early), (last, late) = seen.clocks[0], seen.clocks[-1]
    return max(_seconds(late.clock) - _seconds(early.clock), 0.0) / (last - first)


def _seconds(stamp: Any) -> float:
    return stamp.sec + 1e-9 * stamp.nanosec
