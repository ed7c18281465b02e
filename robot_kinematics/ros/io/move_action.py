"""The action that plans a move and takes the arm along it, through the gate that jogging uses."""

import contextlib
import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
from rclpy import task
from rclpy.action import ActionServer, CancelResponse
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from ...arrays import Array, not_negative
from ...control.gate.move import Ending, Move
from ...control.twist.teleoperation import Teleoperation
from ...errors import KinematicsError
from ...kinematics import forward_kinematics
from ...trajectories.clearance import new_obstacle
from ...trajectories.playback import Playback
from ..core.background import Task, on_a_thread
from ..core.base_node import Port
from ..core.limits import within_margin
from ..core.messages import write_pose
from ..core.qos import LATCHED
from .ik_requests import RequestState
from .plan_requests import Planned, Planning
from .trajectories import write_trajectory

_PATIENCE = 2.0  # s for which a move waits for the gate
_ATTEMPTS = 20  # to go on after an interruption
_FEEDBACK = 0.05  # s between two messages
_UNCHECKED = 0.1  # s for which a move goes on while a change of the scene is being checked
_ARRIVED = 1e-3  # rad
_SETTLING = 4.0  # max_lags
_SHOWN = 50  # points

PAUSED = "paused", "paused; call the service resume"
MOVE_PORTS = (
    Port("action", "~/move", "robot_kinematics_interfaces/Move", "Plans, and moves the arm."),
    Port("out", "~/planned_path", "trajectory_msgs/JointTrajectory", "That move, thinned out."),
)


class _Ended(Exception):
    pass


class MoveAction:
    """For a node with a `session`, `inputs` and `collisions`.

    `guard(newtons)` makes the next contact end the motion, and 0 takes that back.
    """

    def __init__(
        self, node: Any, paused: Callable[[], bool], guard: Callable[[float], None]
    ) -> None:
        self._node, self._paused, self._guard = node, paused, guard
        self.planning = Planning(node)
        self._goals: dict[bytes, tuple[Move, task.Future]] = {}
        self._paths = node.advertise(JointTrajectory, "~/planned_path", LATCHED)
        self._reported = self._ended = -math.inf
        with contextlib.suppress(ImportError):
            from robot_kinematics_interfaces.action import Move as Action

            self._kind = Action
            self._server = ActionServer(
                node,
                Action,
                "~/move",
                self._answer,
                handle_accepted_callback=self._accept,
                cancel_callback=self._cancel,
            )

    @property
    def busy(self) -> bool:
        """Whether a result may still have to go out."""
        return bool(self._goals) or time.monotonic() - self._ended < 0.2

    def stop(self, status: str, message: str) -> None:
        for move, _ in self._goals.values():
            move.stop(status, message)

    def _accept(self, handle: Any) -> None:
        self.stop("replaced", "a new goal has replaced this one")
        move, done = self._goals[bytes(handle.goal_id.uuid)] = Move(), task.Future()
        handle.execute()
        self._node.collisions.background.start(self._run(handle, move, done))

    def _cancel(self, handle: Any) -> Any:
        if goal := self._goals.get(bytes(handle.goal_id.uuid)):
            goal[0].stop("canceled", "canceled")
        return CancelResponse.ACCEPT

    async def _answer(self, handle: Any) -> Any:
        key = bytes(handle.goal_id.uuid)
        result = await self._goals[key][1]
        del self._goals[key]
        self._ended = time.monotonic()
        if result.success:
            handle.succeed()
        else:
            (handle.canceled if handle.is_cancel_requested else handle.abort)()
        return result

    def _run(self, handle: Any, move: Move, done: Any) -> Task[None]:
        node, result = self._node, self._kind.Result()
        try:
            yield from self._go(handle, move, result)
        except _Ended:
            pass
        except Exception as error:
            node.report(error, "~/move")
            move.stop("refused", str(error))
        try:
            yield from self._come_to_rest(handle, move)
            if node.ready and node.states.complete:
                result.pose.header.frame_id, result.pose.header.stamp = node.arm.base, node.stamp()
                write_pose(forward_kinematics(node.arm, node.states.q), result.pose.pose)
        finally:
            result.status, result.message, result.success = move.ending or Ending("refused", "")
            result.success |= result.status == "contact" and handle.request.contact_force > 0
            done.set_result(result)
            self._paths.publish(JointTrajectory())

    def _go(self, handle: Any, move: Move, result: Any) -> Task[None]:
        node, request = self._node, handle.request
        force = not_negative("contact_force", request.contact_force)
        yield from self._until(handle, move, lambda: not node.waiting_for(), _PATIENCE)
        state, session = RequestState(node, JointState()), node.session
        goal = self.planning.read_goal(request, state)
        yield from self._until(handle, move, lambda: not session.move)
        if node.inputs.locked:
            raise KinematicsError("the hands are locked together, which a plan cannot keep to")
        if session.commanded(node.now()):
            raise KinematicsError("the arm is being jogged, or is in admittance; end that first")
        yield from self._until(handle, move, lambda: session.ready_for_move, _PATIENCE)
        if force:
            self._guard(force)
        try:
            session.move = move
            for _ in range(_ATTEMPTS):
                if planned := (yield from self._plan(handle, move, session, goal)):
                    if goal.ndim > 1 and len(goal) > 1:  # It keeps to its choice from now on.
                        result.goal, goal = planned.goal, goal[planned.goal, None]
                    yield from self._follow(handle, move, planned)
                if move.arrived:
                    return (yield from self._arrive(handle, move, session))
            move.stop("interrupted", f"the move was interrupted {_ATTEMPTS} times; see the status")
        finally:
            if force:
                self._guard(0.0)

    def _plan(
        self, handle: Any, move: Move, session: Teleoperation, goal: Array
    ) -> Task[Planned | None]:
        """From where the gate holds the arm. None if that has changed meanwhile."""
        node, gate, request = self._node, session.gate, handle.request

        def held() -> bool:
            return move.q is not None and move.resting and not (gate.refusal or gate.probing)

        yield from self._until(
            handle, move, lambda: move.resting and not _changing(node.collisions)
        )
        yield from self._until(handle, move, held, _PATIENCE + 4 * gate.watch.following.max_lag)
        state, law = RequestState(node, JointState()), session.controller
        assert move.q is not None
        state.q = start = move.q
        limited = law.arm.with_limits(
            max_velocity=law.max_velocity, max_acceleration=law.max_acceleration
        )
        arms = limited, within_margin(node.settings, limited)
        arm = state.arm_for(request.options.frame or None, True, arms)
        search = self.planning.start(request, goal, state, arm, [])
        try:
            yield from self._until(handle, move, search.done)
        finally:
            search.cancel()
        planned = search.result()
        if not (timed := planned.trajectory):
            move.stop(planned.status, planned.message)
            raise _Ended
        playback = yield lambda: Playback(timed, law.period, law.max_acceleration, law.max_jerk)
        rows = np.unique(np.linspace(0, len(playback.trajectory.t) - 1, _SHOWN).astype(int))
        self._paths.publish(write_trajectory(arm, playback.trajectory, rows))
        if not (held() and np.array_equal(move.q, start) and law is session.controller):
            return None
        move.follow(playback)
        return planned

    def _follow(self, handle: Any, move: Move, planned: Planned) -> Task[None]:
        """Until the arm holds still. Each new scene is checked against the rest of the way."""
        checking, playback = self._node.collisions, move.playback
        assert playback
        known, check, since = planned.collisions, None, math.inf
        ignored = handle.request.options.ignore_collisions
        while not (ignored or move.arrived):
            if checking.problem:
                move.stop("waiting", checking.problem)
            if check and check.done():
                if pair := check.result():
                    move.stop("blocked", f"stopped, because {pair[0]} would come near {pair[1]}")
                check, since = None, math.inf
            if not check and (model := checking.model) is not known:
                known, since = model, time.monotonic()
                check = _check(playback, planned.collisions, model, checking.margin)
            move.paused |= max(checking.behind, time.monotonic() - since) > _UNCHECKED
            if not (check or move.playback or _changing(checking)):
                break
            yield from self._wait(handle, move)
        yield from self._until(handle, move, lambda: move.resting)

    def _arrive(self, handle: Any, move: Move, session: Teleoperation) -> Task[None]:
        watch = session.gate.watch
        if session.gate.dry_run:
            move.stop("dry_run", "nothing has moved, as no command_topic is set")
            return
        end, deadline = move.q, self._node.now() + _SETTLING * watch.following.max_lag
        while end is not None and watch.lead(end)[0] > _ARRIVED + watch.noise:
            if self._node.now() > deadline:
                break
            yield from self._wait(handle, move)
        lead, joint = (math.inf, "the arm") if end is None else watch.lead(end)
        if lead > watch.tolerance:
            move.stop("not_following", f"{joint} has stopped short of the goal")
        elif handle.request.contact_force:
            move.stop("no_contact", "arrived without touching anything")
        move.stop("arrived", "arrived", success=True)

    def _come_to_rest(self, handle: Any, move: Move) -> Task[None]:
        node = self._node
        while node.session and node.session.move is move:
            self._report(handle, move)
            yield None
        if node.session and move.q is not None and not move.arrived:  # The arm lags.
            gate = node.session.gate
            deadline = node.now() + gate.watch.following.max_lag
            while node.now() < deadline and gate.watch.lead(move.q)[0] > _ARRIVED:
                yield None

    def _until(
        self, handle: Any, move: Move, condition: Callable[[], Any], patience: float = math.inf
    ) -> Task[None]:
        node, deadline = self._node, time.monotonic() + patience
        self._raise_if_ended(move)
        while not condition():
            if time.monotonic() > deadline:
                refusal = node.session and node.session.gate.refusal
                if (lack := node.waiting_for()) or not refusal:
                    move.stop("waiting", f"waiting for {lack or 'the arm to come to rest'}")
                else:
                    move.stop(refusal.status.lower(), refusal.message)
            yield from self._wait(handle, move)

    def _wait(self, handle: Any, move: Move) -> Task[None]:
        self._report(handle, move)
        yield None
        self._raise_if_ended(move)

    def _raise_if_ended(self, move: Move) -> None:
        if self._paused():
            move.stop(*PAUSED)
        if move.ending:
            raise _Ended

    def _report(self, handle: Any, move: Move) -> None:
        if time.monotonic() - self._reported < _FEEDBACK:
            return
        self._reported, feedback = time.monotonic(), self._kind.Feedback(stage=move.stage)
        feedback.fraction, feedback.remaining = move.progress
        handle.publish_feedback(feedback)


def _changing(checking: Any) -> bool:
    return bool(checking.behind or checking.holding)


def _check(playback: Playback, before: Any, after: Any, margin: float) -> "Future[Any]":
    since = playback.time
    return on_a_thread(
        lambda: after and new_obstacle(playback.trajectory, since, before, after, margin)
    )
