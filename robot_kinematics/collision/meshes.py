"""Reads a mesh file as RViz draws it, and covers it with convex pieces.

Every part of the file counts, where its nodes put it. COLLADA's unit is obeyed, and its up axis is
not: in ROS a mesh's axes are its link's.
"""

import contextlib
import functools
import io
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np

from ..arrays import Array
from ..errors import KinematicsError
from ..loaders.files import find_package
from .solids import MAX_SIZE, Piece, convex_piece, import_coal

MAX_MESH_BYTES = 64 * 2**20
_CONVEX = 1e-5  # m: pieces that fit a mesh this closely stand for it
# Exporters often leave these broken, and pycollada would then refuse the geometry too.
_LIBRARIES = ("images", "effects", "materials", "cameras", "lights", "animations")
_APPEARANCE = {"bind_material", "instance_camera", "instance_light", "extra"}
_APPEARANCE |= {f"library_{kind}" for kind in _LIBRARIES}

Part = tuple[Array, tuple[float, ...] | None]  #: triangles, and their red, green and blue if known


def mesh_pieces(path: Path, scale: tuple[float, ...]) -> tuple[Piece, ...]:
    """Convex pieces that enclose the mesh in a file, in the mesh's frame."""
    return _cover(path, scale, file_version(path))


def file_version(path: Path) -> tuple[int, int]:
    """What changes when the file does. A file that is too large is refused."""
    status = path.stat()
    if status.st_size > MAX_MESH_BYTES:
        raise KinematicsError(
            f"{path} is over the limit of {MAX_MESH_BYTES // 2**20} MiB; use a coarser mesh"
        )
    return status.st_mtime_ns, status.st_size


def find_mesh(address: str, near: Path | None, places: Sequence[Path]) -> Path:
    scheme, _, rest = address.rpartition("://")
    if scheme in ("package", "model"):
        package, _, rest = rest.partition("/")
        try:
            places = [find_package(package, near, places)]
        except KinematicsError as error:
            raise KinematicsError(f"{address}: {error}") from error
        rest = rest.lstrip("/")
    elif scheme in ("", "file"):
        places = [near, *places] if near else places
    else:
        raise KinematicsError(f"{address} is not a local file; use a path or package://")
    paths = [place / name for place in places or [Path()] for name in (rest, unquote(rest))]
    for path in paths:
        if os.path.isfile(path):
            return path
    raise KinematicsError(
        f"there is no file {paths[0]} for the mesh {address}; "
        "install it, or name the folder that holds it in package_dirs"
    )


def read_triangles(path: Path) -> Array:
    """(n, 3 corners, xyz), in metres."""
    return np.concatenate([np.empty((0, 3, 3)), *(part for part, _ in read_parts(path))])


def read_parts(path: Path) -> list[Part]:
    """The triangles, in parts of one colour each. Only COLLADA's colours are read."""
    try:
        if (suffix := path.suffix.lower()) == ".dae":
            return _collada(path)
        return [((_wavefront if suffix == ".obj" else _other)(path), None)]
    except ImportError as error:
        raise KinematicsError(
            f"reading {path} needs a library ({error}); "
            "install it with: pip install trimesh charset-normalizer pycollada"
        ) from error
    except Exception as error:  # The readers let out whatever a damaged file makes them raise.
        raise KinematicsError(
            f"cannot read the mesh {path} ({error!s:.200}); export it again as STL, OBJ or DAE"
        ) from error


def _collada(path: Path) -> list[Part]:
    import collada

    root = ElementTree.fromstring(path.read_bytes().lstrip())
    colours = _diffuse_colours(root)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag.rpartition("}")[2] not in _APPEARANCE]
    document = collada.Collada(io.BytesIO(ElementTree.tostring(root)))
    parts, unit = [], document.assetInfo.unitmeter or 1.0
    for geometry in (document.scene or document.scenes[0]).objects("geometry"):
        for faces in geometry.primitives():
            if len(faces) and not isinstance(faces, collada.lineset.BoundLineSet):
                triangles = faces.triangleset() if hasattr(faces, "triangleset") else faces
                colour = colours.get((f"#{geometry.original.id}", faces.original.material))
                parts.append(
                    (triangles.vertex[triangles.vertex_index].astype(float) * unit, colour)
                )
    return parts


def _diffuse_colours(root: ElementTree.Element) -> dict[tuple[Any, Any], tuple[float, ...]]:
    """By a geometry's address and its material's symbol. What is broken is left out."""
    named = {f"#{element.get('id')}": element for element in root.iterfind("*/*")}
    colours = {}
    for geometry in root.iterfind(".//{*}instance_geometry"):
        for bound in geometry.iterfind(".//{*}instance_material"):
            with contextlib.suppress(KeyError, StopIteration, ValueError):
                effect = next(named[bound.attrib["target"]].iterfind("{*}instance_effect"))
                words = named[effect.attrib["url"]].findtext(".//{*}diffuse/{*}color", "").split()
                red, green, blue = np.nan_to_num(np.array(words[:3], float)).tolist()
                colours[geometry.get("url"), bound.get("symbol")] = (red, green, blue)
    return dict(colours)


def _wavefront(path: Path) -> Array:
    """trimesh takes the wrong vertices after an indented line, and for relative indices."""
    vertices: list[list[str]] = [["nan"] * 3]  # They count from 1, or back from the latest.
    triangles = []
    for line in path.read_text("utf-8-sig", "replace").replace("\\\n", " ").split("\n"):
        kind, *words = line.partition("#")[0].split() or [""]
        if kind == "v":
            vertices.append(words[:3])
        elif kind == "f":
            given = (int(word.partition("/")[0]) for word in words)
            first, *rest = (k if k >= 0 else max(len(vertices) + k, 0) for k in given)
            triangles += [(first, *edge) for edge in itertools.pairwise(rest)]
    return np.array(vertices, float)[np.array(triangles, int).reshape(-1, 3)]


def _other(path: Path) -> Array:
    import trimesh

    mesh: Any = trimesh.load(path, force="mesh", process=False, skip_materials=True)
    if path.suffix.lower() in (".gltf", ".glb"):  # y is up in these, and RViz turns it onto z.
        return mesh.triangles[..., [0, 2, 1]] * (1, -1, 1)
    return np.asarray(mesh.triangles)


@functools.lru_cache(maxsize=256)
def _cover(path: Path, scale: tuple[float, ...], version: object) -> tuple[Piece, ...]:
    return _pieces(path, read_triangles(path) * scale)


@functools.lru_cache(maxsize=64)
def triangle_pieces(corners: bytes) -> tuple[Piece, ...]:
    """As `mesh_pieces`, for the bytes of an array (n, 3 corners, xyz)."""
    return _pieces("given", np.frombuffer(corners).reshape(-1, 3, 3).copy())


def _pieces(path: object, triangles: Array) -> tuple[Piece, ...]:
    from .decomposition import convex_pieces  # scipy.spatial is slow to import

    if not triangles.size or not np.abs(triangles).max() <= MAX_SIZE:
        raise KinematicsError(
            f"cannot read the mesh {path}: it is empty, not finite or over {MAX_SIZE:g} m; "
            "export it again"
        )
    mesh, corners = import_coal().BVHModelOBBRSS(), triangles.reshape(-1, 3)
    mesh.beginModel(len(triangles), len(corners))
    mesh.addVertices(corners)
    mesh.addTriangles(np.arange(len(corners)).reshape(-1, 3))
    mesh.endModel()
    hulls = convex_pieces(triangles, mesh)
    if all(excess < _CONVEX for _, excess in hulls):
        return tuple(convex_piece(hull) for hull, _ in hulls)
    # The stand-off is measured at a few points, so allow for more.
    return tuple(convex_piece(hull, mesh, 2 * max(excess, _CONVEX)) for hull, excess in hulls)
