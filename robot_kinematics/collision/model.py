"""`CollisionModel`: is the arm touching anything, and how near is it?"""

import functools
import math
import pickle
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._kernels.collision import broad_phase
from .._kernels.collision.lines import judge
from .._kernels.collision.scene import Witness
from .._kernels.collision.trees import BLOCKED, CLEAR, CLEAR_OF_SURFACES, UNSURE
from .._kernels.jit.records import table_dtype
from ..arrays import Array, check_finite
from ..errors import KinematicsError
from ..evaluation import joint_vectors
from ..model import Arm, Shape
from ..model.group import members_of
from .changes import body_names, changed_scene, model_frame
from .contacts import check_names, read_contacts, with_contacts
from .continuous import MotionCheck, read_lines
from .obstacles import Obstacles, frozen_copy, read_obstacles, surroundings
from .pairs import obstacle_pairs, tool_pairs
from .scene import Contact, Pair, Scene
from .solids import Body, attach, primitive, reattach
from .sweeps import Sweeps, swept_pairs, unknown_joints

MARGIN_BORDER = 2e-4  # m; a start this near to the margin counts as inside it
_KEPT = 0.9  # of its distance at the start, by a pair that starts inside the margin
_WORTH_A_PROVER = 500  # states, which take coal about as long as it takes to make one
_WITNESS = table_dtype(Witness)


class Proximity(NamedTuple):
    """One row for each pair of bodies that is near, nearest first."""

    distances: Array  #: signed, in metres, and never above the true distance
    gradients: Array  #: d distance / d q, one row of dof numbers for each pair
    names: list[tuple[str, str]]
    pairs: NDArray[np.intp]  #: positions in `CollisionModel.pairs`
    max_margins: Array  #: the most that each pair can keep: little for links built close together


class CollisionModel:
    """An arm's shapes and its obstacles. Make one with `rk.load_collision_model`.

    It never changes, and several threads may use it at once.
    """

    arm: Arm
    obstacles: Mapping[str, Any]  #: as given to `with_obstacles`
    pairs: tuple[tuple[str, str], ...]  #: the names of the bodies in each pair that is checked
    unknown: frozenset[str]  #: the joints that may be anywhere; see `with_unknown_joints`

    def __init__(
        self,
        arm: Arm,
        links: Sequence[Body],
        pairs: Sequence[Pair],
        reload: Callable[..., Any],
        places: Sequence[Path] = (),
    ) -> None:
        self.arm, self.obstacles, self._places = arm, {}, places
        self._built: dict[bytes, Body] = {}
        self._tools: tuple[list[Body], list[Pair]] = [], []
        self._links, self._link_pairs, self._reload = links, pairs, reload
        self._own, self._sweeps = len(links), False
        self._swept: dict[frozenset[str], Sweeps] = {}
        self._use(links, pairs)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reload, (self.arm, self.obstacles, self._sweeps)

    def __repr__(self) -> str:
        return f"CollisionModel({self.arm.name!r}, {len(self.pairs)} pairs)"

    def in_collision(self, q: ArrayLike, margin: float = 0.0) -> Any:
        """Whether any pair touches or, with a `margin`, `nearest` would find it that near.

        A pair's `max_margins` caps the margin. The result is a bool, or an array for a batch.
        """
        states = joint_vectors(self.arm, "q", q)
        margin = _length("margin", margin)
        if states.ndim == 1:
            return self._scene.probe().first_collision(states, 0, 1, margin) == 0
        check_finite("q", states)
        rows = states.reshape(-1, self.arm.dof)
        verdicts = np.full(len(rows), UNSURE)
        if len(rows) >= _WORTH_A_PROVER or "prover" in vars(self._scene):
            verdicts = self._scene.prover.states(rows, margin)
        result = verdicts == BLOCKED
        doubtful = np.flatnonzero(~result & (verdicts != CLEAR))
        if len(doubtful):
            result[doubtful[list(self._scene.probe().collisions(rows[doubtful], margin))]] = True
        return result.reshape(states.shape[:-1])

    def is_clear(
        self,
        start: ArrayLike,
        end: ArrayLike,
        margin: float = 0.0,
        deviation: ArrayLike | None = None,
    ) -> Any:
        """Whether the straight line between two states is proved clear by `margin` at every point.

        With a `deviation` for each joint, so is every curve that stays within that of the line.
        The result is a bool, or an array for batches. One that passes within about 0.02 mm of the
        margin cannot be proved.
        """
        shape, (starts, ends, strays) = read_lines(self.arm, start, end, deviation)
        verdicts = self._scene.prover.lines(starts, ends, strays, _length("margin", margin))
        clear = verdicts != BLOCKED
        if (hollow := verdicts == CLEAR_OF_SURFACES).any():
            clear[hollow] = ~self.in_collision(starts[hollow])
        return clear.reshape(shape) if shape else bool(clear[0])

    def clearance(self, q: ArrayLike) -> Any:
        """The least distance in metres between any pair; negative if they overlap.

        The result is a float, or an array for a batch. It is infinite if there are no pairs.
        """
        states = joint_vectors(self.arm, "q", q)
        check_finite("q", states)
        contacts = map(self._scene.probe().closest, states.reshape(-1, self.arm.dof))
        least = [math.inf if contact is None else contact.distance for contact in contacts]
        return least[0] if states.ndim == 1 else np.array(least).reshape(states.shape[:-1])

    def closest_pair(self, q: ArrayLike) -> tuple[str, str] | None:
        """The two bodies that have come nearest, or overlap most, in one state.

        Links that are built close together, as in a wrist, count only at under half their usual
        distance, or if there is no other pair.
        """
        state, probe = self._one_state(q), self._scene.probe()
        contact = probe.closest(state, unusual=True) or probe.closest(state)
        return None if contact is None else self.pairs[contact.pair]

    def colliding_pair(self, q: ArrayLike, margin: float = 0.0) -> tuple[str, str] | None:
        """The pair that is most to blame if `in_collision(q, margin)`, and otherwise None."""
        state = self._one_state(q)
        if not self.in_collision(state, margin):
            return None
        if self.in_collision(state):
            return self.closest_pair(state)
        near = self.nearest(state, margin + 1e-6)
        return near.names[np.argmin(near.distances - np.minimum(near.max_margins, margin))]

    def nearest(self, q: ArrayLike, within: float) -> Proximity:
        """Each pair nearer than `within` metres, for one state. This is made for control loops.

        A concave mesh counts as the convex pieces that enclose it, a few millimetres larger.
        """
        state = self._one_state(q)
        contacts = self._contacts(state, _length("within", within))
        pairs = np.array([contact.pair for contact in contacts], np.intp)
        gradients = np.empty((len(pairs), len(state)))
        if contacts:
            rows = [(*self._carriers[c.pair], c.normal, c.point) for c in contacts]
            broad_phase.gradients.call(self.arm.packed, state, np.array(rows, _WITNESS), gradients)
        distances = np.array([contact.distance for contact in contacts])
        names = [self.pairs[contact.pair] for contact in contacts]
        return Proximity(distances, gradients, names, pairs, self._max_margins[pairs])

    def with_obstacles(self, obstacles: Obstacles) -> "CollisionModel":
        """A copy with these obstacles and tool shapes in place of any earlier ones.

        `obstacles` is a mapping or a YAML file, with any of floor, boxes, workspace, tool, allowed.
        """
        arm, given = self.arm, read_obstacles(obstacles)
        tools, fixed, walls, sunken, built = surroundings(arm, given, self._places, self._built)
        solids = [*self._links, *tools]
        tool_numbers = range(len(self._links), len(solids))
        same = tools == self._tools[0]
        carried = self._tools if same else (tools, tool_pairs(arm, solids, tool_numbers))
        pairs = [*self._link_pairs, *carried[1]]
        bodies = [*solids, *fixed]
        pairs += obstacle_pairs(arm, bodies, range(len(solids)), range(len(solids), len(bodies)))
        if walls:
            point = [primitive(Shape("sphere", (0.0,)))]
            tips = [attach(arm, member.tip, member.tip, point) for member in members_of(arm)]
            inside = (*range(len(bodies), len(bodies) + len(tips)), *tool_numbers)
            bodies += [*tips, *walls]
            pairs += [Pair(i, j) for i in inside for j in range(len(bodies))[-len(walls) :]]
        if contacts := read_contacts("allowed", given.get("allowed")):
            check_names(contacts, body_names(arm, given))
            hands = [arm.packed.frames[arm.frame_record(a.tip)].body for a in members_of(arm)]
            bodies, pairs = with_contacts(bodies, pairs, contacts, hands, sunken)
        given = pickle.loads(frozen_copy("obstacles", dict(given)))
        kept = {"_built": built, "_tools": carried, "_own": len(solids)}
        model = self._changed(bodies, pairs, obstacles=given, _swept={}, **kept)
        model._scene.prover  # noqa: B018 (made now, so that no plan waits for it)
        return model

    def with_changes(self, q: ArrayLike | None = None, **changes: Any) -> "CollisionModel":
        """A copy after `remove`, `add`, `move`, `detach`, `attach`, `forbid` and `allow`, in that
        order. `q` is where the arm stands, which attaching and letting go need.

        For example: `add={"cube": {"size": [0.04] * 3, "xyz": [0.5, 0, 0.02], "mass": 0.1}}`,
        `move={"cube": {"xyz": [0.4, 0, 0.02]}}`, `attach="cube"`, `allow=[("cube", "floor")]`.
        """
        locate = functools.partial(model_frame, self.arm, None if q is None else self._one_state(q))
        return self.with_obstacles(changed_scene(self.arm, self.obstacles, changes, locate))

    def with_held(self, held: Mapping[str, float]) -> "CollisionModel":
        """A copy with the joints off the chain, such as a gripper's, at these positions."""
        arm = self.arm.replace(held=held)
        bodies = [reattach(arm, body) for body in self._bodies]
        return self._changed(bodies, self._pairs, arm=arm, _links=bodies[: len(self._links)])

    def with_unknown_joints(self) -> "CollisionModel":
        """A copy in which a joint off the chain may be anywhere in its range, and not just at 0,
        unless `arm.held` or a later `with_held` gives it. Joints that carry the base stay put.
        """
        return self._changed(self._bodies, self._pairs, _sweeps=True)

    def unknown_limbs_at(self, q: ArrayLike) -> list[str]:
        """The `unknown` joints that the arm does not carry, and whose links may touch it at `q`."""
        if not self._limbs or not self.in_collision(q):
            return []
        touched = {name for pair in self.nearest(q, 0.0).names for name in pair}
        return sorted(set().union(*(self._limbs.get(name, ()) for name in touched)))

    def _leaving_margins(self, q: Array, margin: float) -> tuple[NDArray[np.intp], Array]:
        """The pairs that are inside the margin at `q`, and what each keeps on its way out."""
        near = self.nearest(q, margin + MARGIN_BORDER)
        usual = np.minimum(near.max_margins, margin)
        inside = near.distances < usual + MARGIN_BORDER
        kept = np.minimum(_KEPT * near.distances, near.distances - MARGIN_BORDER / 2)
        return near.pairs[inside], kept.clip(0, usual)[inside]

    def _motion_check(self, leeway: Array, late: Callable[[], bool]) -> MotionCheck:
        return MotionCheck(self._scene, leeway, late)

    def warm_up(self) -> None:
        """Compile now, so that no later call waits for it."""
        self.in_collision(np.zeros(self.arm.dof))
        judge.prepare()
        broad_phase.gradients.prepare()

    def _contacts(self, q: Array, within: float) -> list[Contact]:
        """The points and normals behind `nearest`, which the twist controller also reads."""
        probe, pairs = self._scene.probe(), self._scene.pairs
        contacts = probe.nearest(q, within)
        if not self._any_exact:
            return contacts
        contacts = [probe.exact(c) if pairs[c.pair].exact else c for c in contacts]
        return sorted(contact for contact in contacts if contact.distance < within)

    def _changed(
        self, bodies: Sequence[Body], pairs: Sequence[Pair], **fields: Any
    ) -> "CollisionModel":
        model = object.__new__(CollisionModel)
        model.__dict__.update(self.__dict__, **fields)
        model._use(bodies, pairs)
        return model

    def _use(self, bodies: Sequence[Body], pairs: Sequence[Pair]) -> None:
        self._bodies, self._pairs = bodies, pairs
        self.unknown = unknown = unknown_joints(self.arm) if self._sweeps else frozenset()
        self._limbs: dict[str, set[str]] = {}
        if unknown:
            if unknown not in self._swept:
                self._swept[unknown] = swept_pairs(self.arm, bodies, pairs, self._own, unknown)
            sweeps, pairs = self._swept[unknown]
            bodies = [*bodies, *(reattach(self.arm, body) for body in sweeps)]
            self._limbs = {b.name: joints for b, joints in sweeps.items() if b.carrier < 0}
        self._scene = Scene(self.arm, bodies, pairs)
        self.pairs = tuple((bodies[p.first].name, bodies[p.second].name) for p in pairs)
        self._carriers = [(bodies[p.first].carrier, bodies[p.second].carrier) for p in pairs]
        self._max_margins = np.array([pair.max_margin for pair in pairs])
        self._any_exact = any(pair.exact for pair in pairs)

    def _one_state(self, q: ArrayLike) -> Array:
        state = joint_vectors(self.arm, "q", q)
        if state.ndim != 1:
            raise KinematicsError(f"q has shape {state.shape}; give one state, not a batch")
        return state


def _length(name: str, value: Any) -> float:
    try:
        if value >= 0:
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise KinematicsError(f"{name} is {value!r:.80}; it must be 0 or more, in metres")
