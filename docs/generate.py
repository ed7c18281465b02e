"""Writes nodes.md and api.md from the declarations: `scripts/python docs/generate.py`."""

import dataclasses
import enum
import functools
import importlib
import inspect
import math
import re
import sys
from pathlib import Path

import robot_kinematics as rk
from robot_kinematics.control.torque.impedance import Impedance
from robot_kinematics.control.twist.status import TwistStep

FOLDER = Path(__file__).parent
NOTICE = "<!-- Written by docs/generate.py. Change the declarations, not this page. -->"
NODES = ("pose_publisher", "twist_controller", "ik_server", "gravity_compensator", "simulated_arm")
INTERNAL = re.compile(r"_.*|packed|\w+_records?|per_joint|with_link")
IMPEDANCE = ("set", "move_to", "jog")  # Its other members are for TorqueController.
PRIVATE = re.compile(r"\._|\.description$")
TOPICS = {
    "Models": ("loaders", "model", "errors"),
    "Kinematics": ("kinematics", "frames", "singularity"),
    "Orientation": ("spatial", "orientation", "euler"),
    "Inverse kinematics": ("ik",),
    "Dynamics and statics": ("dynamics", "statics"),
}  # Any other package is a topic of its own.


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in lines)


def as_yaml(value):
    if isinstance(value, tuple):
        return f"[{', '.join(map(as_yaml, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return "unset" if value is None else str(value) or '""'


def allowed(parameter):
    if parameter.choices:
        return ", ".join(parameter.choices)
    if math.isfinite(parameter.high):
        return f"{parameter.low:g} to {parameter.high:g}"
    return f"{parameter.low:g} or more" if math.isfinite(parameter.low) else ""


def declarations(kind, owners):
    """A node's tables. `owners` has the rows of earlier nodes, which are named and not repeated."""
    ports = [(f"`{p.name}`", p.role, p.type, p.description) for p in vars(kind).get("PORTS", ())]
    parameters = [
        (f"`{p.name}`", f"`{as_yaml(p.default)}`", allowed(p), "yes" * p.live, p.description)
        for p in vars(kind).get("PARAMETERS", ())
    ]
    name = getattr(kind, "NAME", "")
    for what, header, rows in (
        ("Topics and services", ("Name", "Role", "Type", "Meaning"), ports),
        ("Parameters", ("Parameter", "Default", "Range", "Live", "Meaning"), parameters),
    ):
        by_owner = {}
        for row in rows:
            by_owner.setdefault(owners.setdefault(row, name), []).append(row)
        if own := by_owner.pop(name, None):
            yield table(header, own)
        for owner, shared in by_owner.items():
            yield f"{what} as in [{owner}](#{owner}): {', '.join(row[0] for row in shared)}."


def nodes_page():
    from robot_kinematics.ros.core.arm_node import ArmNode, ModelNode
    from robot_kinematics.ros.core.base_node import BaseNode

    yield "# Nodes"
    yield (
        "Names are relative to the node's namespace, and `~` is the node's own name. Nodes "
        "subscribe best-effort and publish reliable. A live parameter can be set while the node "
        "runs; a bad value is refused. The service types are in [interfaces/](../interfaces/srv)."
    )
    yield "## Every node"
    yield from declarations(ModelNode, {})
    yield "## Every node but simulated_arm"
    yield from declarations(ArmNode, {})
    owners = {}
    for name in (*NODES, "keyboard_jogger"):
        module = importlib.import_module(f"robot_kinematics.ros.{name}")
        yield f"## {name}"
        yield module.__doc__.split("\n\n")[0]
        for kind in vars(module).values():
            if isinstance(kind, type) and issubclass(kind, BaseNode):
                yield from declarations(kind, owners) if getattr(kind, "NAME", "") == name else ()


def signature(name, function):
    shown = inspect.signature(function)
    plain = [p.replace(annotation=p.empty) for p in shown.parameters.values() if p.name != "self"]
    text = f"{name}{shown.replace(parameters=plain, return_annotation=shown.empty)}"
    return re.sub(r"<function .*? at 0x\w+>", "...", text)


def fields(kind):
    """A class's declared public fields and its attributes marked `#:`, each with its comment."""
    source = inspect.getsource(kind)
    declared = re.findall(r"^    ([a-z]\w*): .*?(?:  #:? (.*))?$", source, re.M)
    if kind is not Impedance:
        declared += re.findall(r"^ +self\.([a-z]\w*)[: ].*  #: (.*)$", source, re.M)
    public = [(name, note) for name, note in declared if not INTERNAL.fullmatch(name)]
    return [f"`{name}`" + (f" ({note})" if note else "") for name, note in public]


def meaning(member):
    """A status in the words that the product gives it, or else in those of its comment."""
    if isinstance(member, rk.TwistStatus):
        return TwistStep(None, None, member, "`cause`").message
    if isinstance(member.value, str):
        return member.value
    comment = re.search(rf"^    {member.name} = .*#: (.*)", inspect.getsource(type(member)), re.M)
    return getattr(member, "explanation", comment[1] if comment else "")


def members(kind):
    for key, member in vars(kind).items():
        if INTERNAL.fullmatch(key) or (kind is Impedance and key not in IMPEDANCE):
            continue
        if isinstance(member, (property, functools.cached_property)):
            title = key
        elif isinstance(member, classmethod):
            title = signature(f"rk.{kind.__name__}.{key}", getattr(kind, key))
        elif inspect.isfunction(member):
            title = signature(key, member)
        else:
            continue
        yield f"- `{title}` {' '.join((member.__doc__ or '').split())}".rstrip()


def entry(name, thing):
    is_class = isinstance(thing, type)
    record = is_class and (issubclass(thing, tuple) or dataclasses.is_dataclass(thing))
    public = name in rk.__all__ and name not in ("Arm", "IKResult")
    built = is_class and public and not record and "__init__" in vars(thing)
    yield f"### {name}"
    if built or not is_class:
        yield f"`{signature(f'rk.{name}', thing)}`"
    if not (text := inspect.getdoc(thing) or "").startswith(f"{name}("):  # as Python fills it in
        yield text
    if not is_class:
        return
    if issubclass(thing, enum.Enum):
        yield "\n".join(f"- `{m.name}`: {meaning(m)}".rstrip(": ") for m in thing)
        return
    if names := fields(thing):
        yield "Fields: " + ", ".join(names) + "."
    if lines := "\n".join(members(thing)):
        yield lines


def returned_types(thing):
    """Our classes that a function, or a class's public methods, are declared to return."""
    members = vars(thing) if isinstance(thing, type) else {"function": thing}
    for key, member in members.items():
        function = member.fget if isinstance(member, property) else member
        if INTERNAL.fullmatch(key) or not inspect.isfunction(function):
            continue
        scope = vars(sys.modules[function.__module__])
        for word in re.findall(r"\w+", str(function.__annotations__.get("return", ""))):
            kind = scope.get(word)
            if isinstance(kind, type) and kind.__module__.startswith(rk.__name__):
                yield kind


def documented():
    """Every public name, and every type that one of them leads to, by name."""
    things = {name: getattr(rk, name) for name in rk.__all__} | {"Impedance": Impedance}
    waiting = list(things.values())
    while waiting:
        for kind in returned_types(waiting.pop()):
            if kind.__name__ not in things and not PRIVATE.search(kind.__module__):
                things[kind.__name__] = kind
                waiting.append(kind)
    return things


def api_page():
    yield "# Python API"
    yield (
        "`import robot_kinematics as rk`. Units are SI and radians; see "
        "[conventions](conventions.md). A function of `q` takes arrays or lists, for one state or "
        "a batch in the leading axes, and returns a fresh array. Bad input raises "
        "`rk.KinematicsError`. Large batches use every core, or `ROBOT_KINEMATICS_THREADS`. A "
        "class that shows no constructor is one that a function returns."
    )
    homes = {package: topic for topic, packages in TOPICS.items() for package in packages}
    topics = {topic: [] for topic in TOPICS}
    for name, thing in sorted(documented().items()):
        package = thing.__module__.split(".")[1]
        topics.setdefault(homes.get(package, package.capitalize()), []).append((name, thing))
    for topic in [*TOPICS, *sorted(topics.keys() - TOPICS)]:
        yield f"## {topic}"
        for name, thing in topics[topic]:
            yield from entry(name, thing)


PAGES = {"nodes.md": nodes_page, "api.md": api_page}


def text_of(page):
    return "\n\n".join([NOTICE, *PAGES[page]()]) + "\n"


if __name__ == "__main__":
    for page in PAGES:
        (FOLDER / page).write_text(text_of(page), encoding="utf-8")
