"""Writes nodes.md and api.md from the declarations: `scripts/python docs/generate.py`."""

import dataclasses
import enum
import importlib
import inspect
import math
import re
import sys
from pathlib import Path

import robot_kinematics as rk

FOLDER = Path(__file__).parent
NOTICE = "<!-- Written by docs/generate.py. Change the declarations, not this page. -->"
NODES = ("pose_publisher", "twist_controller", "ik_server", "gravity_compensator", "simulated_arm")
INTERNAL = re.compile(r"_.*|packed|\w+_records?|per_joint|with_link")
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


def declarations(*kinds):
    ports = [port for kind in kinds for port in vars(kind).get("PORTS", ())]
    parameters = [p for kind in kinds for p in vars(kind).get("PARAMETERS", ())]
    if ports:
        rows = [(f"`{p.name}`", p.role, p.type, p.description) for p in ports]
        yield table(("Name", "Role", "Type", "Meaning"), rows)
    if parameters:
        rows = [
            (f"`{p.name}`", f"`{as_yaml(p.default)}`", allowed(p), "yes" * p.live, p.description)
            for p in parameters
        ]
        yield table(("Parameter", "Default", "Range", "Live", "Meaning"), rows)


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
    yield from declarations(ModelNode)
    yield "## Every node but simulated_arm"
    yield from declarations(ArmNode)
    for name in (*NODES, "keyboard_jogger"):
        module = importlib.import_module(f"robot_kinematics.ros.{name}")
        yield f"## {name}"
        yield module.__doc__.split("\n\n")[0]
        for kind in vars(module).values():
            if isinstance(kind, type) and issubclass(kind, BaseNode):
                yield from declarations(kind) if getattr(kind, "NAME", "") == name else ()


def signature(name, function):
    shown = inspect.signature(function)
    plain = [p.replace(annotation=p.empty) for p in shown.parameters.values() if p.name != "self"]
    text = f"{name}{shown.replace(parameters=plain, return_annotation=shown.empty)}"
    return re.sub(r"<function .*? at 0x\w+>", "...", text)


def fields(kind):
    """A class's declared public fields, each with the comment beside it."""
    declared = re.findall(r"^    ([a-z]\w*): .*?(?:  #:? (.*))?$", inspect.getsource(kind), re.M)
    public = [(name, note) for name, note in declared if not INTERNAL.fullmatch(name)]
    return [f"`{name}`" + (f" ({note})" if note else "") for name, note in public]


def entry(name, thing):
    is_class = isinstance(thing, type)
    record = is_class and (issubclass(thing, tuple) or dataclasses.is_dataclass(thing))
    public = name in rk.__all__ and name != "Arm"
    built = is_class and public and not record and "__init__" in vars(thing)
    yield f"### {name}"
    if built or not is_class:
        yield f"`{signature(f'rk.{name}', thing)}`"
    if not (text := inspect.getdoc(thing) or "").startswith(f"{name}("):  # as Python fills it in
        yield text
    if not is_class:
        return
    if issubclass(thing, enum.Enum):
        yield "Members: " + ", ".join(f"`{member.name}`" for member in thing) + "."
    elif names := fields(thing):
        yield "Fields: " + ", ".join(names) + "."
    members = []
    for key, member in vars(thing).items():
        if INTERNAL.fullmatch(key) or (
            not isinstance(member, property) and not inspect.isfunction(member)
        ):
            continue
        title = key if isinstance(member, property) else signature(key, member)
        members.append(f"- `{title}` {' '.join((member.__doc__ or '').split())}".rstrip())
    if members:
        yield "\n".join(members)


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
    things = {name: getattr(rk, name) for name in rk.__all__}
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
