"""Changes a scene, which is the mapping that `with_obstacles` takes. It builds no shapes."""

from collections.abc import Callable, Mapping
from typing import Any

from ..arrays import Array
from ..errors import KinematicsError, unknown_name
from ..kinematics import forward_kinematics
from ..model import Arm
from ..spatial import invert, to_rpy
from .contacts import check_names, read_contacts
from .shapes import POSE, fields_of, named, origin_of

CHANGES = ("remove", "add", "move", "detach", "attach", "forbid", "allow")  #: in this order


def changed_scene(
    arm: Arm, scene: Mapping[str, Any], changes: Any, locate: Callable[[str], Array]
) -> dict[str, Any]:
    """A copy of `scene` after `changes`. `locate(frame)` is T_base_frame at this moment."""
    changes = fields_of("the changes", changes, (), CHANGES)
    edit = _Edit(arm, scene, locate)
    for name in _names("remove", changes):
        edit.remove(name)
    for name, fields in named("add", changes.get("add")).items():
        edit.add(str(name), named(f"object {name!r}", fields))
    for name, pose in named("move", changes.get("move")).items():
        edit.move(str(name), fields_of(f"the move of {name!r}", pose, (), POSE))
    for name in _names("detach", changes):
        edit.detach(name)
    for name, frame in _names("attach", changes).items():
        edit.attach(name, frame or arm.tip)
    allowed, forbidden = (read_contacts(key, changes.get(key)) for key in ("allow", "forbid"))
    result = {**edit.rest, "boxes": edit.boxes, "tool": edit.tool}
    check_names(allowed | forbidden, body_names(arm, result))
    contacts = {pair: x for pair, x in edit.contacts.items() if pair not in forbidden} | allowed
    return {**result, "allowed": [[*pair, depth] for pair, depth in contacts.items()]}


def model_frame(arm: Arm, q: Array | None, frame: str) -> Array:
    """A `locate` for one of the arm's own frames."""
    if q is None and arm.packed.frames[arm.frame_record(frame)].body >= 0:
        raise KinematicsError(f"{frame} moves with the arm; give q, where the arm stands")
    return forward_kinematics(arm, [0.0] * arm.dof if q is None else q, frame)


def body_names(arm: Arm, scene: Mapping[str, Any]) -> list[str]:
    """What a contact may name."""
    objects = [str(name) for kind in ("boxes", "tool") for name in scene.get(kind) or ()]
    return [*objects, *["floor"] * ("floor" in scene), *arm.frame_names]


def _names(key: str, changes: Mapping[str, Any]) -> dict[str, Any]:
    """From one name or a list. To attach, each may also be mapped to a frame."""
    given = changes.get(key)
    if given is None or (key == "attach" and isinstance(given, Mapping)):
        return {str(name): frame for name, frame in named(key, given).items()}
    names = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(name, str | int) for name in names):
        raise KinematicsError(f"{key} takes a name or a list of names; got {given!r:.80}")
    return dict.fromkeys(map(str, names))


class _Edit:
    def __init__(self, arm: Arm, scene: Mapping[str, Any], locate: Callable[[str], Array]) -> None:
        self._arm, self._locate, self.rest = arm, locate, dict(scene)
        self.boxes, self.tool = (
            {str(name): fields for name, fields in named(kind, scene.get(kind)).items()}
            for kind in ("boxes", "tool")
        )
        self.contacts = read_contacts("allowed", scene.get("allowed"))

    def remove(self, name: str) -> None:
        if name == "floor" and name in self.rest:
            del self.rest[name]
        else:
            del self._holder(name)[name]
        self.contacts = {pair: x for pair, x in self.contacts.items() if name not in pair}

    def add(self, name: str, fields: Mapping[str, Any]) -> None:
        if name in self.tool:
            raise KinematicsError(f"{name!r} is attached; detach or remove it first")
        frame = self._frame(fields.get("frame") or self._arm.description.root)
        fixed = frame in self._arm.frame_records and not self._moves(frame)
        self.boxes[name] = fields if fixed else self._in(None, name, fields, frame)

    def move(self, name: str, pose: Mapping[str, Any]) -> None:
        holder = self._holder(name)
        own = holder[name].get("frame") or (self._arm.tip if holder is self.tool else None)
        frame = self._frame(pose.get("frame") or own or self._arm.description.root)
        present = self._in(frame, name, holder[name], own)
        holder[name] = self._in(own, name, {**present, **pose}, frame)

    def attach(self, name: str, frame: Any) -> None:
        holder = self._holder(name)
        if not self._moves(self._frame(frame)):
            raise KinematicsError(f"{name!r} cannot be attached to {frame}, which does not move")
        own = holder[name].get("frame") or (self._arm.tip if holder is self.tool else None)
        self.tool[name] = self._in(frame, name, holder.pop(name), own)

    def detach(self, name: str) -> None:
        if name not in self.tool:
            raise unknown_name("attached object", name, self.tool)
        fields = self.tool.pop(name)
        self.boxes[name] = self._in(None, name, fields, fields.get("frame") or self._arm.tip)

    def _holder(self, name: str) -> dict[str, Any]:
        if name not in self.boxes and name not in self.tool:
            raise unknown_name("object", name, [*self.boxes, *self.tool])
        return self.boxes if name in self.boxes else self.tool

    def _frame(self, frame: Any) -> str:
        if not isinstance(frame, str):
            raise KinematicsError(f"a frame must be a name; got {frame!r:.80}")
        return frame

    def _moves(self, frame: str) -> bool:
        return self._arm.packed.frames[self._arm.frame_record(frame)].body >= 0

    def _in(self, new: str | None, name: str, fields: Any, old: str | None) -> dict[str, Any]:
        """The same object, posed in the frame `new` in place of `old`. None is the root."""
        T, root = origin_of(f"object {name!r}", fields), self._arm.description.root
        if (new or root) != (old or root):
            T = invert(self._locate(new or root)) @ self._locate(old or root) @ T
        pose = {"xyz": T[:3, 3].tolist(), "rpy": list(to_rpy(T)), **({"frame": new} if new else {})}
        return {key: value for key, value in fields.items() if key not in POSE} | pose
