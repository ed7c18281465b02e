"""Changes a model's masses: payloads, and the ten inertial numbers of each body."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, as_floats, checked
from ..errors import KinematicsError
from ..spatial import z_onto
from .description import Description, Inertia, Joint

_TENSOR = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])  # where xx, xy, xz, yy, yz and zz go
_UPPER = np.triu_indices(3)


def payload_inertia(mass: float, centre: ArrayLike, inertia: ArrayLike | None) -> Inertia:
    """A checked `Inertia`. `inertia` is None, 3 or 6 numbers, or 3x3, as in `Arm.with_payload`."""
    kilograms = float(checked("the payload's mass", mass, (1,))[0])
    if kilograms < 0:
        raise KinematicsError(f"the payload's mass is {kilograms:g}; it must be 0 kg or more")
    name = "the payload's inertia"
    tensor = np.zeros((3, 3)) if inertia is None else as_floats(name, inertia)
    if tensor.shape == (3,):
        tensor = np.diag(tensor)
    elif tensor.shape == (6,):
        tensor = tensor[_TENSOR]
    elif tensor.shape != (3, 3):
        raise KinematicsError(
            f"{name} has shape {tensor.shape}; give (xx, yy, zz), (xx, xy, xz, yy, yz, zz) or 3x3"
        )
    tensor = checked(name, tensor, (3, 3))
    least, middle, most = np.linalg.eigvalsh(tensor)
    lopsided = np.abs(tensor - tensor.T).max() > 1e-6 * abs(most)
    if lopsided or least < -1e-6 * most or least + middle < 0.99 * most:  # 1% is for rounding
        raise KinematicsError(
            f"no body has {name}, {tensor.tolist()}: it must be symmetric, and no principal moment "
            "may be negative or above the sum of the others. Six numbers are xx, xy, xz, yy, yz, zz"
        )
    centre = checked("the payload's centre", centre, (3,)).copy()
    return Inertia(kilograms, centre, 0.5 * (tensor + tensor.T))


def with_body_inertias(
    robot: Description, bodies: Sequence[Joint], parameters: ArrayLike
) -> Description:
    """Give each body's whole inertia to the child link of its joint, and none to its others."""
    numbers = as_floats("parameters", parameters)
    if numbers.shape == (10 * len(bodies),):
        numbers = numbers.reshape(-1, 10)
    rows = checked("parameters", numbers, (len(bodies), 10))
    inertias = {}
    for joint, row in zip(bodies, rows):
        if row[0] < 0 or (row[0] == 0 and row[1:4].any()):
            raise KinematicsError(
                f"the body of joint {joint.name!r} has the mass {row[0]:g}; it must be above 0, "
                "or 0 with no first moment"
            )
        inertias[joint.child] = (body := body_inertia(row)) and body.moved(z_onto(joint.axis))
    for joint in robot.joints.values():  # parents first
        if joint.parent in inertias:
            inertias.setdefault(joint.child, None)
    links = [
        replace(link, inertia=inertias.get(name, link.inertia))
        for name, link in robot.links.items()
    ]
    return Description(robot.name, links, robot.joints.values(), robot.folder)


def body_inertia(row: Array) -> Inertia | None:
    """That of a row of `Arm.inertial_parameters`, in the same frame. None if it is all zeros."""
    if not row.any():
        return None
    mass = float(row[0])
    c = row[1:4] / (mass or 1.0)
    return Inertia(mass, c, row[4:][_TENSOR] - _point_tensor(mass, c))


def inertial_row(inertia: Inertia) -> Array:
    """The inverse of `body_inertia`. Such rows add up over the links of a body."""
    tensor = inertia.tensor + _point_tensor(inertia.mass, inertia.centre)
    return np.concatenate([[inertia.mass], inertia.mass * inertia.centre, tensor[_UPPER]])


def _point_tensor(mass: float, c: Array) -> Array:
    """The parallel-axis term: the tensor about the origin of a point mass at c."""
    return mass * (c @ c * np.eye(3) - np.outer(c, c))
