"""What the `broad_phase` reads and writes. Lengths are in metres.

A solid is a link, tool or obstacle, made of convex pieces. Its numbers are in the frame of its
carrier: the arm's body that moves it, or -1 for the base.
"""

from ..jit.primitives import Pointer, Reals, Table, Transform, Vector
from ..jit.records import Record
from ..rigid.model import Model


class Hull(Record):
    """A convex piece. With only the first two fields, the bounds of a whole solid."""

    box: Transform  # three half edges and the centre; for a half space, the normal is the third
    reach: float  # the radius of an enclosing sphere about that centre; inf for a half space
    vertex_count: int
    vertices: Reals  # all x, all y, all z
    radius: float  # the piece is within this of its vertices' hull
    slack: float  # and that bound is within this of the piece
    core: Vector  # a point inside the piece
    core_radius: float  # a ball of this radius about it is solid
    frame: Transform  # T_carrier_piece


class Solid(Record):
    carrier: int
    bounds: Hull
    count: int
    pieces: Pointer[Hull]


class SolidPair(Record):
    first: int
    second: int  # A half space comes second.
    max_margin: float


class Candidate(Record):
    """Two pieces that may be near."""

    lower_bound: float  # of their distance
    pair: int
    first: int  # the piece's number in the whole scene
    second: int


class Witness(Record):
    """The line through the nearest points of two solids, in the base's frame."""

    first: int  # the carrier
    second: int
    normal: Vector  # from the first to the second
    point: Vector  # anywhere on the line


class Search(Record):
    """A scene, and one thread's room for results."""

    model: Model
    solids: Pointer[Solid]
    first_pieces: Pointer[int]  # the number of each solid's first piece
    pairs: Table[SolidPair]
    found: Table[Candidate]
    frames: Pointer[Transform]  # T_base_piece, by the piece's number
