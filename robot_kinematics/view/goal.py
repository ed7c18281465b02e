"""The handle that a user drags, the IK branches that reach it, and the plan to the chosen one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Array
from ..model.group import members_of
from ..spatial import from_pose
from ..trajectories.trajectory import Trajectory
from . import answers
from .canvas import Overlay, child_of, place
from .jobs import Jobs
from .panel import Note, Panel
from .picture import Line


class Goal:
    """Until it is dragged, the handle stays on the tool. Call `follow` with each new state."""

    def __init__(
        self, panel: Panel, jobs: Jobs, scene: Any, base: Any, cell: Callable[[], answers.Cell]
    ) -> None:
        self.pose: Array | None = None  #: T_base_tip, once dragged
        self.trajectory: Trajectory | None = None
        self._jobs, self._cell, self._overlay = jobs, cell, Overlay(scene, base)
        arm = members_of(cell().arm)[0]
        self._q = np.zeros(cell().arm.dof)
        self._branches, self._chosen = np.empty((0, len(self._q))), 0
        self._dragging, self._epoch, self._plans = False, 0, 0
        self.handle = scene.add_transform_controls(
            child_of(base), 0.2 * arm.length, depth_test=False, visible=False
        )
        self.handle.on_update(self._on_drag)
        self.note = Note(panel.gui)
        self._free = panel.watch(panel.gui.add_checkbox("Position only", arm.dof < 6), self._solve)
        self._next = panel.button("Next branch", self._step)
        self._plan = panel.button("Plan", self._find_route)
        self.reset()

    @property
    def state(self) -> Array | None:
        """The chosen branch."""
        return self._branches[self._chosen] if len(self._branches) else None

    def follow(self, q: Array, T_base_tip: Array) -> None:
        self._q, self.handle.visible = q, True
        if self.pose is None and not self._dragging:
            place(self.handle, T_base_tip)

    def aim(self, T_base_tip: Array) -> None:
        self.pose = T_base_tip
        self._solve()

    def reset(self) -> None:
        self.pose, self._epoch = None, self._epoch + 1
        self._take(self._branches[:0])
        self.note.say("Drag the handle on the tool.")

    def drop_plan(self) -> None:
        if self.trajectory:
            self.note.say("The plan is out of date. Plan again.")
        self.trajectory, self._plans = None, self._plans + 1
        self._overlay.show("plan", [])

    async def _on_drag(self, event: Any) -> None:
        self._dragging = event.phase != "end"
        if event.phase == "update":
            w, *xyz = event.target.wxyz
            T = from_pose(event.target.position, (*xyz, w))
            self._jobs.post(lambda: self.aim(T))

    def _solve(self) -> None:
        if (T := self.pose) is None:
            return
        self.drop_plan()
        # From the branch that shows, so that a drag keeps to it.
        seed = self._q if self.state is None else self.state
        cell, free, epoch = self._cell(), self._free.value, self._epoch

        def done(branches: Array) -> None:
            if epoch == self._epoch:
                self._take(branches)

        def failed(error: Exception) -> None:
            if epoch == self._epoch:
                self._take(self._branches[:0])
                self.note.complain(error)

        self._jobs.start("ik", lambda: answers.branches(cell, T, seed, free), done, failed)

    def _take(self, branches: Array, chosen: int = 0) -> None:
        self.drop_plan()
        self._branches, self._chosen = branches, chosen
        self._next.disabled, self._plan.disabled = len(branches) < 2, not len(branches)
        self.note.say(f"Branch {chosen + 1} of {len(branches)}.")

    def _step(self) -> None:
        if count := len(self._branches):
            self._take(self._branches, (self._chosen + 1) % count)

    def _find_route(self) -> None:
        if (goal := self.state) is None:
            return
        self.drop_plan()
        cell, start, number = self._cell(), self._q, self._plans

        def done(route: tuple[Trajectory, Line]) -> None:
            if number == self._plans:
                self.trajectory = route[0]
                self._overlay.show("plan", route[1:])
                unchecked = "" if cell.collisions else " Collisions were NOT checked."
                self.note.say(f"Planned: {route[0].duration:.1f} s.{unchecked}")

        def failed(error: Exception) -> None:
            if number == self._plans:
                self.note.complain(error)

        self.note.say("Planning. The first plan compiles, for up to a minute.")
        self._jobs.start("plan", lambda: answers.route(cell, start, goal), done, failed)
