"""A Denavit-Hartenberg table in SI units, its two conventions, and the model that it describes.

    standard:  T_(i-1)_i = Rz(theta) Tz(d) Tx(a) Rx(alpha) Ry(beta)
    modified:  T_(i-1)_i = Tx(a) Rx(alpha) Ry(beta) Rz(theta) Tz(d)

The joint's position adds to theta or d. Hayati's beta is 0 except between nearly parallel axes.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..model import Arm, Description, Inertia, Joint, Link
from ..model.description import unused_name
from ..spatial import invert, origin_matrix

CONVENTIONS = ("standard", "modified")


def check_convention(convention: object) -> str:
    if not isinstance(convention, str) or convention.lower() not in CONVENTIONS:
        got = "is required" if convention is None else f"is {convention!r:.40}"
        raise KinematicsError(
            f"the DH convention {got}. Give 'standard' (distal: the table has a_i and alpha_i, as "
            "in Spong and at Universal Robots) or 'modified' (proximal: a_i-1 and alpha_i-1, as in "
            "Craig and at Franka)"
        )
    return convention.lower()


@dataclass(frozen=True, eq=False)
class DHRow:
    """`joint` gives the name, kind, limits and direction (an axis of +z or -z), but no geometry.

    `inertia` is in this row's DH frame.
    """

    joint: Joint
    a: float = 0.0
    alpha: float = 0.0
    d: float = 0.0
    theta: float = 0.0
    beta: float = 0.0
    inertia: Inertia | None = None

    def inertia_in(self, T_new_frame: Array) -> Inertia | None:
        return self.inertia and self.inertia.moved(T_new_frame)

    def along_axis(self) -> Array:
        """Rz(theta) Tz(d)."""
        return origin_matrix([0.0, 0.0, self.d], [0.0, 0.0, self.theta])

    def between_axes(self) -> Array:
        """Tx(a) Rx(alpha) Ry(beta)."""
        twist = origin_matrix([self.a, 0.0, 0.0], [self.alpha, 0.0, 0.0])
        return twist @ origin_matrix([0.0, 0.0, 0.0], [0.0, self.beta, 0.0])


@dataclass(frozen=True, eq=False)
class DHTable:
    """`base` is DH frame 0 in the base link, and `tool` the tip in the last DH frame.

    `mount` is the base link in a world whose z is up.
    """

    convention: str
    rows: tuple[DHRow, ...]
    name: str = "arm"
    base: Array = field(default_factory=lambda: np.eye(4))
    tool: Array = field(default_factory=lambda: np.eye(4))
    mount: Array | None = None
    base_name: str = "base_link"
    tip_name: str = "tool0"

    def column(self, name: str) -> Array:
        """All rows' "a", "alpha", "d", "theta" or "beta"."""
        return np.array([getattr(row, name) for row in self.rows])

    def arm(self) -> Arm:
        return Arm(self.description(), self.base_name, self.tip_name)

    def converted(self, convention: str) -> "DHTable":
        """The same arm in `convention`: a, alpha and beta move by one row.

        What drops off the table's end goes into `tool` or `base`.
        """
        convention = check_convention(convention)
        if convention == self.convention:
            return self
        blank = DHRow(self.rows[0].joint)
        if convention == "modified":
            donors = (blank, *self.rows[:-1])
            moves = [row.between_axes() for row in self.rows]
            base, tool = self.base, moves[-1] @ self.tool
        else:
            donors = (*self.rows[1:], blank)
            moves = [invert(row.between_axes()) for row in donors]
            base, tool = self.base @ self.rows[0].between_axes(), self.tool
        rows = [
            replace(row, a=new.a, alpha=new.alpha, beta=new.beta, inertia=row.inertia_in(T))
            for row, new, T in zip(self.rows, donors, moves, strict=True)
        ]
        return replace(self, convention=convention, rows=tuple(rows), base=base, tool=tool)

    def description(self) -> Description:
        """Body i is the link "link<i>", on its joint's axis, and DH frame i is the link "dh<i>"."""
        links, joints = [Link(self.base_name)], []
        own_names = {row.joint.name for row in self.rows}

        def unused(name: str) -> str:
            return unused_name(name, (self.base_name, self.tip_name))

        def fix(parent: str, child: str, T: Array) -> None:
            name = unused_name(f"{child}_joint", own_names)
            joints.append(Joint(name, "fixed", parent, child, T))

        if self.mount is not None:
            links.append(Link(unused("world")))
            fix(unused("world"), self.base_name, self.mount)
        body, T_body_frame = self.base_name, self.base
        for i, row in enumerate((None, *self.rows)):
            if row:
                origin, T_body_frame = T_body_frame, np.eye(4)
                if self.convention == "standard":
                    T_body_frame = row.between_axes()
                else:
                    origin = origin @ row.between_axes()
                parent, body = body, unused(f"link{i}")
                origin = origin @ row.along_axis()
                joints.append(replace(row.joint, parent=parent, child=body, origin=origin))
                links.append(Link(body, row.inertia_in(T_body_frame)))
            links.append(Link(unused(f"dh{i}")))
            fix(body, links[-1].name, T_body_frame)
        fix(links[-1].name, self.tip_name, self.tool)
        return Description(self.name, [*links, Link(self.tip_name)], joints)
