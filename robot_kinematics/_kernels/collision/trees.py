"""What the proofs read: all that each body of the arm carries, in trees of enclosing shapes.

Numbers are in metres, in the frame of that body, the carrier. The carrier -1 is the base. A tree
is a table in depth-first order: a node's descendants follow it, up to the row that it `skips_to`.
"""

from ..jit.primitives import Pointer, Reals, Table, Transform, Vector
from ..jit.records import Record
from ..jit.singles import Single, SingleVector
from ..rigid.model import Model

CLEAR, UNSURE, BLOCKED, CLEAR_OF_SURFACES = range(4)  # The last may be buried in a mesh.
KNOWN_MARGIN = 0.05  # m: the most by which a group is known to be clear within its `Lever`s' ranges


class Ball(Record):
    """The leaves under a ball cover the same as it does. Each leaf covers a part of one piece."""

    centre: SingleVector
    radius: Single
    inner_radius: Single  # a ball of this radius is inside the true shape; -inf if none is
    skips_to: int
    depth: int
    solid: int  # the link or tool; 0 if there are several
    piece: int  # of a leaf: the row among the boxes
    exact: int  # 1 if the piece is this very ball


class Box(Record):
    """A node has only the first three fields. A leaf encloses a convex piece, or is that piece.

    Along the axes x, y and z it is the box from `low` to `high`, grown by a disc in its xy plane
    and then by a ball. That gives boxes, cylinders, capsules, spheres and half spaces.
    """

    lowest: SingleVector  # the bounds along the carrier's axes
    highest: SingleVector
    skips_to: int
    x: SingleVector
    y: SingleVector
    z: SingleVector
    low: SingleVector
    high: SingleVector
    disc: Single
    radius: Single
    solid: int  # the link, tool or obstacle
    mesh: int  # among the tree's meshes; -1 if the piece is exactly this shape


class Mesh(Record):
    """All within `radius` of the hull of some vertices, and the true surface inside that hull.

    The surface is a binary heap. Node 1 is the root, and the nodes from `leaves` on are triangles.
    """

    frame: Transform  # T_carrier_mesh
    radius: float
    core: Vector
    solid_part: float  # the hull, shrunk about `core` by this factor, is inside the true shape
    blocks: int
    vertices: Pointer[Single]  # for each block, a register each of x, y, z and the block's number
    leaves: int  # 0 if the hull is the true shape
    bounds: Reals  # the lowest and the highest corner of each node
    triangles: Reals


class Tree(Record):
    carrier: int
    balls: Table[Ball]
    boxes: Table[Box]
    meshes: Pointer[Mesh]


class Lever(Record):
    """A joint between two carriers."""

    body: int
    slides: int
    length: Single  # how far the first carrier's shapes can be from its axis, with sliders at 0
    known_low: Single  # While each joint is between these two, the group is clear.
    known_high: Single


class Group(Record):
    """The balls of one tree, to be checked against the boxes of another."""

    first: Tree
    second: Tree
    levers: Table[Lever]  # from the first to the second
    has_known_range: bool


class Groups(Record):
    """A scene. The tables of pairs have a row for each solid of a `first` tree."""

    model: Model
    size: float  # m: the scale of rounding errors
    count: int
    groups: Pointer[Group]
    solids: int  # the length of a row
    max_margins: Pointer[Single]  # negative for a pair that is not checked
    exact: Pointer[bool]  # whether the pair's margin counts from the triangles


class Tilt(Record):
    """A direction on a carrier that must stay near a direction in the base's frame."""

    carrier: int
    axis: Vector
    up: Vector
    angle: float  # rad
    cosine: float


class Check(Record):
    """What is asked of a motion."""

    scene: Groups
    margin: float
    tilt_count: int
    tilts: Pointer[Tilt]
    triangles: bool  # whether to go on to them where pieces touch; else the pieces block the way
    surface_lanes: int  # gathers the lanes in which they were needed
