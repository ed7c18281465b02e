"""Searches for the candidates of each round of `goals` in turn, until one is reached."""

import itertools
from typing import NamedTuple

import numpy as np

from .._kernels.collision.trees import Groups
from .._kernels.planning.search import GOALS_BLOCKED, START_BLOCKED, Task, find_path
from ..arrays import Array
from ..collision.proofs import empty_scene
from ..joint_space import joint_units
from .ends import approach_to, lenient_prover, way_out
from .goals import Candidates, rounds
from .request import Request
from .result import NoPath, PlannedPath, PlanStatus, path_length
from .workspace import workspace

_MOST_ENDS = 256  # that a round adds
_MOST_APPROACHES = 8
_BRIEFLY, _FOR_A_ROUND, _TO_THE_END = 1_000, 20_000, 0  # samples
_MUCH_NEARER = 0.8  # of a path's length: a goal as near as that gets a brief search of its own


class End(NamedTuple):
    """The states from where the search may stop to a goal."""

    q: Array
    goal: int


def timed_out(timeout: float) -> NoPath:
    message = f"no way was found in {timeout:g} s; there may be none, or it needs a longer timeout"
    return NoPath(PlanStatus.TIMEOUT, message)


def search(request: Request, goals: list[Array]) -> PlannedPath:
    """Raises `NoPath` if there is none."""
    searcher, why = _Searcher(request), None
    ends: list[End] = []
    for candidates in itertools.chain(rounds(request, goals), [None]):
        try:
            if isinstance(candidates, NoPath):
                raise candidates
            ends += [] if candidates is None else _ends(request, candidates)
            last = candidates is None
            if ends and (path := searcher.best(ends, _TO_THE_END if last else _FOR_A_ROUND)):
                return path
        except NoPath as failure:
            if failure.status == PlanStatus.START_COLLIDES:
                raise
            why = failure if why is None or _progress(failure) > _progress(why) else why
        if request.time_left <= 0:
            break
    raise why if why and not searcher.searched else timed_out(request.timeout)


def _progress(failure: NoPath) -> int:
    """How near to success a goal came."""
    order = PlanStatus.NOT_UPRIGHT, PlanStatus.GOAL_COLLIDES, PlanStatus.NO_APPROACH
    return order.index(failure.status) if failure.status in order else -1


def _ends(request: Request, candidates: Candidates) -> list[End]:
    usable, why = request.usable_goals(candidates.q)
    ends = []
    for q, goal in zip(candidates.q[usable], candidates.goals[usable].tolist()):
        try:
            ends.append(End(q[None] if request.approach is None else approach_to(request, q), goal))
        except NoPath as failure:
            why = why or failure
        most = _MOST_ENDS if request.approach is None else _MOST_APPROACHES
        if len(ends) == most or request.time_left <= 0:
            break
    if why and not ends:
        raise why
    return ends


class _Searcher:
    """Calls the kernel. If the start is inside the margin, the way out is found first."""

    def __init__(self, request: Request) -> None:
        self._request, collisions = request, request.collisions
        self._task = Task(tilt_count=len(request.tilts), tilts=request.tilts, vetted=True)
        self._task.locked[: request.arm.dof] = request.locked
        self._lead, self.searched = request.start[None], False
        if collisions is None:
            self._scene = empty_scene(request.arm.packed)
            return
        self._scene = collisions._scene.prover.record
        if collisions.in_collision(request.start[None]):
            raise self._start_collides()
        lenient = lenient_prover(request)
        if lenient:
            outside = way_out(request)
            try:
                lead = (
                    None if outside is None else self._run(lenient.record, outside[None], _BRIEFLY)
                )
            except NoPath:
                lead = None
            # In a slot that is narrower than the margin, those pairs keep their distance instead.
            self._lead, self._scene = (
                (lead[0], self._scene) if lead else (self._lead, lenient.record)
            )

    def best(self, ends: list[End], samples: int) -> PlannedPath | None:
        request, arm = self._request, self._request.arm
        stops = np.array([end.q[0] for end in ends])
        found = self._run(self._scene, stops, samples)
        self.searched = True
        if not found:
            return None
        q, index = found
        distances = np.linalg.norm((stops - self._lead[-1]) / joint_units(arm), axis=1)
        while len(nearer := np.flatnonzero(distances < _MUCH_NEARER * path_length(arm, q))):
            if index in nearer:
                nearer = nearer[distances[nearer] < _MUCH_NEARER * distances[index]]
            try:
                found = self._run(self._scene, stops[nearer], _BRIEFLY) if len(nearer) else None
            except NoPath:
                break
            if not found or path_length(arm, found[0]) >= path_length(arm, q):
                break
            q, index = found[0], int(nearer[found[1]])
        end = ends[index]
        q = np.vstack([self._lead[:-1], q])
        whole = np.vstack([q, end.q[1:] + (q[-1] - end.q[0])])  # with the same whole turns
        checks = request.collisions, request.margin
        return PlannedPath(arm, *checks, whole, end.goal, len(q) - 1, request.upright)

    def _run(self, scene: Groups, stops: Array, samples: int) -> tuple[Array, int] | None:
        """A path from the end of the lead to one of `stops`, and which."""
        request, task = self._request, self._task
        room, rows = workspace(request.arm.dof)
        task.samples, task.seed = samples, task.seed + 1
        ends = self._lead[-1], stops.reshape(-1)
        count = find_path.call(
            room, request.arm.packed, scene, task, *ends, request.margin, request.time_left
        )
        if count == START_BLOCKED:
            raise self._start_collides()
        if count == GOALS_BLOCKED:  # by less than the kernel can tell
            if request.upright and request.tilts_at(stops[:1])[0] > 0.9 * request.upright:
                raise NoPath(PlanStatus.NOT_UPRIGHT, "the goal tilts the tool as far as allowed")
            raise request.collision(
                PlanStatus.GOAL_COLLIDES, "at the goal", stops[0], request.margin
            )
        return (rows[:count].copy(), room.goal) if count > 0 else None

    def _start_collides(self) -> NoPath:
        request = self._request
        return request.collision(PlanStatus.START_COLLIDES, "at the start", request.start, 0.0)
