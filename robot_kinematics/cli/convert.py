"""robot-kinematics convert: a model as a DH table in either convention, or as URDF."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

import robot_kinematics as rk

from ..errors import KinematicsError
from . import options, output

if TYPE_CHECKING:
    from .session import Session

_SUFFIXES = {"urdf": (".urdf", ".xml"), "dh": (".yaml", ".yml")}


def add_arguments(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument(
        "--to",
        required=True,
        choices=("standard", "modified", "urdf"),
        help="a DH convention, or URDF",
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="write a .yaml arm file or a .urdf; - prints it"
    )
    parser.add_argument("--force", action="store_true", help="replace a file that exists")
    parser.add_argument("--millimetres", action="store_true", help="give DH lengths in mm")
    options.add_output(parser)


def run(arguments: Namespace) -> int:
    from ..loaders.dh_writer import as_document
    from ..loaders.load import read_table
    from .session import Session

    session = Session(arguments)
    path = None if arguments.output == "-" else arguments.output
    if path:
        _check_path(path, arguments)
    if arguments.to == "urdf":
        if arguments.millimetres:
            raise KinematicsError("a URDF is always in metres; leave out --millimetres")
        text = rk.to_urdf(session.arm)
        document: dict[str, Any] = {"urdf": text}
    else:
        table = read_table(arguments.model)
        if table and (table.base_name, table.tip_name) == (session.arm.base, session.arm.tip):
            table = table.converted(arguments.to)  # This keeps the author's numbers.
        else:
            table = rk.to_dh(session.arm, arguments.to)
        units = "mm" if arguments.millimetres else "m", session.angle_name
        text, document = rk.to_yaml(table, *units), as_document(table, *units)
    if path:
        output.save(path, text)
    if arguments.json:
        output.print_json(document)
    elif "joints" in document and arguments.output != "-":
        _print_table(session, document)
    elif not path:
        print(text, end="")
    return output.OK


def _check_path(path: str, arguments: Namespace) -> None:
    suffixes = _SUFFIXES.get(arguments.to, _SUFFIXES["dh"])
    if not path.lower().endswith(suffixes):
        raise KinematicsError(f"--to {arguments.to} writes a {suffixes[0]} file, not {path}")
    if os.path.exists(os.path.expanduser(path)) and not arguments.force:
        raise KinematicsError(f"{path} exists; choose another name, or add --force")


def _print_table(session: Session, document: dict[str, Any]) -> None:
    from ..loaders.dh_reader import GEOMETRY

    rows, units = document["joints"], document["units"]
    keys = [key for key in GEOMETRY if any(key in row for row in rows)]
    before = ("a", "alpha", "beta") if document["convention"] == "modified" else ()
    headers = [f"{key}_{'i-1' if key in before else 'i'} ({units[GEOMETRY[key]]})" for key in keys]
    lines = [
        [
            row["name"],
            row["type"] + ", reversed" * ("reversed" in row) + ", mimic" * ("mimic" in row),
            *(row.get(key, 0.0) for key in keys),
        ]
        for row in rows
    ]
    places = {"m": 6, "rad": 6, "mm": 3, "deg": 4}
    decimals = [0, 0, *(places[units[GEOMETRY[key]]] for key in keys)]
    title = f"{session.title()}, {document['convention']} DH"
    output.table(["joint", "type", *headers], lines, title, decimals)
    for end in ("mount", "base", "tool"):
        pose = document.get(end, {})
        parts = [
            f"{key} {output.vector(pose[key], places[units[kind]])} {units[kind]}"
            for key, kind in (("xyz", "length"), ("rpy", "angle"))
            if key in pose
        ]
        if parts:
            output.say(f"{end}: {', '.join(parts)}")
    if "beta" in keys:
        output.say("beta is a further turn about y, between axes that are nearly parallel.")
