"""Joins the commands for several arms into one for their `MultiArmController`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import KinematicsError
from .commands import ByJog, ByTwist, Command, ToJoints, ToPose, fixed
from .status import TwistStep

_WORDS: dict[type, str] = {
    ByTwist: "twists",
    ToPose: "poses",
    ByJog: "joint velocities",
    ToJoints: "joint positions",
}


class ArmCommands:
    """Each arm's command ends in its own time, and that arm then holds still.

    The arm None stands for all: its joint commands may name any joint, and its twists and poses
    are the first arm's. `now` gives the time.
    """

    def __init__(self, names: list[str], now: Callable[[], float]) -> None:
        self._names, self._now = names, now
        self._commands: dict[int | None, Command] = {}  # the latest comes last

    def clear(self) -> None:
        self._commands.clear()

    def join(self, arm: int | None, command: Command | None, locked: bool) -> Command | None:
        """Replace that arm's command, or end it. Returns the command for all."""
        now, kind = self._now(), type(command and command.apply)
        cartesian = kind in (ByTwist, ToPose)
        if locked and command and (arm or not cartesian):
            raise KinematicsError(
                f"the hands are locked together; move both by twists or poses for {self._names[0]}"
            )
        arm = arm or 0 if cartesian else arm
        kept = {k: c for k, c in self._commands.items() if arm not in (k, None) and c.lasts(now)}
        for k, other in kept.items():
            if command and type(other.apply) is not kind:
                raise KinematicsError(
                    f"{'the robot' if k is None else self._names[k]} is following "
                    f"{_WORDS[type(other.apply)]}; give all arms the same kind of command at a time"
                )
        if not command:
            kept.pop(None, None)
        self._commands = kept | ({arm: command} if command else {})
        ends = [each.arrival + each.timeout for each in self._commands.values()]
        return Command(self._apply, now, max(ends) - now) if ends else None

    def _apply(self, controller: Any, q: Array) -> TwistStep:
        now, arms = self._now(), range(len(self._names))
        live: dict[Any, Any] = {k: c.apply for k, c in self._commands.items() if c.lasts(now)}
        kind = type(next(iter(live.values()), None))
        if kind is ByJog:
            qd = np.zeros(len(q))
            for jog in live.values():
                qd = np.where(jog.qd, jog.qd, qd)
            return controller.step_joints(q, qd)
        if kind in (ToPose, ToJoints):
            given = {k: each.source(q, controller.period) for k, each in live.items()}
            known = all(velocity is not None for _, velocity in given.values())
            if kind is ToJoints:
                return ToJoints(fixed(*_merged(list(given.values()), known)))(controller, q)
            poses, twists = zip(*(given.get(k, (None, None)) for k in arms))
            return controller.step_to_pose(q, poses, twists if known else None)
        still = ByTwist(np.zeros(6), None, None)
        moves = [live.get(k, still) for k in arms]
        frames = [move.axes for move in moves], [move.pivot for move in moves]
        if controller.frames != frames:
            controller.set_frames(*frames)
        return controller.step(q, [move.twist for move in moves])


def _merged(parts: list[tuple[Array, Any]], known: bool) -> tuple[Array, Array | None]:
    """A later part overrides an earlier one in the joints that it commands."""
    q, qd = parts[0]
    for positions, velocities in parts[1:]:
        others = np.isnan(positions)
        q, qd = np.where(others, q, positions), np.where(others, qd, velocities) if known else None
    return q, qd
