"""Mesh files give the geometry that RViz draws."""

import struct

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from support.shapes import part, robot, slider_model, write_boxes

import robot_kinematics as rk
from robot_kinematics.collision.solids import CORNERS

for library in ("coal", "trimesh", "collada"):
    pytest.importorskip(library)

CUBE = (CORNERS + 1) / 20
FACES = ConvexHull(CUBE).simplices
TWO_CUBES = np.vstack([CUBE, CUBE + np.array([0.5, 0, 0])])


def words(values):
    return " ".join(map(str, np.ravel(values)))


def collada(asset="", node="", scale=1.0):
    """Two cubes of two materials, which are missing, and a line."""
    vertex = '<input semantic="VERTEX" source="#v" offset="0"/>'
    return f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
      <asset>{asset}</asset><library_geometries><geometry id="g"><mesh><source id="p">
      <float_array id="a" count="48">{words(TWO_CUBES * scale)}</float_array><technique_common>
      <accessor source="#a" count="16" stride="3"><param name="X" type="float"/>
      <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common>
      </source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
      <triangles material="a" count="12">{vertex}<p>{words(FACES)}</p></triangles>
      <lines count="1">{vertex}<p>0 15</p></lines>
      <polylist material="b" count="12">{vertex}<vcount>{"3 " * 12}</vcount>
      <p>{words(FACES + 8)}</p></polylist></mesh></geometry></library_geometries>
      <library_visual_scenes><visual_scene id="s"><node>{node}<node><instance_geometry url="#g">
      <bind_material><technique_common><instance_material symbol="a" target="#gone"/>
      </technique_common></bind_material></instance_geometry></node></node></visual_scene>
      </library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def obj():
    lines = ["mtllib gone.mtl", "# Würfel", *(f"v {words(point)}" for point in TWO_CUBES)]
    for material, faces in (("a", FACES + 1), ("b", FACES + 9)):
        lines += [f"usemtl {material}", *(f"f {words(face)}" for face in faces)]
    return "\n".join(lines)


def relative_obj():
    faces = "".join(f"\tf\t{words(face - 8)} # a face\r\n" for face in FACES)
    cubes = ("".join(f" v {words(point)}\r\n" for point in cube) for cube in np.split(TWO_CUBES, 2))
    return "".join(cube + faces for cube in cubes)


def stl():
    def facet(face):
        corners = "".join(f"vertex {words(point)}\n" for point in TWO_CUBES[face])
        return f"facet normal 0 0 0\nouter loop\n{corners}endloop\nendfacet\n"

    return "".join(f"solid s\n{''.join(map(facet, FACES + k))}endsolid s\n" for k in (0, 8))


def binary_stl():
    """Some exporters begin its header as a text file's."""
    faces = (struct.pack("<12x9f2x", *TWO_CUBES[face].ravel()) for face in (*FACES, *FACES + 8))
    return struct.pack("<80sI", b"solid s", 2 * len(FACES)) + b"".join(faces)


MILLIMETRES = '<unit name="mm" meter="0.001"/>'
FILES = {
    "materials.dae": collada().encode(),
    "unit.DAE": collada(MILLIMETRES, scale=1000).encode(),
    "comment.dae": collada(f"<!-- {MILLIMETRES} -->").encode(),
    "wide.dae": collada(MILLIMETRES, scale=1000).encode("utf-16"),
    "x_up.dae": collada("<up_axis>X_UP</up_axis>").encode(),
    "y_up_unit.dae": collada(f"{MILLIMETRES}<up_axis>Y_UP</up_axis>", scale=1000).encode(),
    "y_up.dae": collada("<up_axis>Y_UP</up_axis>").encode(),
    "z_up.dae": collada("<up_axis>Z_UP</up_axis>").encode(),
    "node.dae": collada(node="<scale>0.5 0.5 0.5</scale>", scale=2).encode(),
    "materials.obj": obj().encode(),
    "latin.obj": obj().encode("latin-1"),
    "relative.obj": relative_obj().encode("utf-8-sig"),
    "binary.STL": binary_stl(),
    "solids.stl": stl().encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_part_is_read_at_its_size(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    model = slider_model(f'<mesh filename="{tmp_path / name}"/>')
    states = [[0.7, 0.05, 0.05], [-0.1, 0.05, 0.05], [0.55, 0.05, 0.2], [0.55, 0.2, 0.05]]
    assert model.clearance(states) == pytest.approx(0.09, abs=1e-6)
    assert list(model.in_collision([[0.55, 0.05, 0.05], [0.3, 0.05, 0.05]])) == [True, False]


def test_nodes_move_their_geometry_in_the_files_unit(tmp_path):
    node = "<translate>0 0 300</translate><rotate>0 0 1 90</rotate>"
    (tmp_path / "a.dae").write_text(collada(MILLIMETRES, node, 1000))
    model = slider_model(f'<mesh filename="{tmp_path}/a.dae"/>')
    assert model.clearance([-0.05, 0.7, 0.35]) == pytest.approx(0.09, abs=1e-6)


def test_a_part_that_is_broken_is_not_left_out(tmp_path):
    (tmp_path / "a.dae").write_text(collada(node='<instance_geometry url="#gone"/>'))
    with pytest.raises(rk.KinematicsError, match="cannot read the mesh"):
        slider_model(f'<mesh filename="{tmp_path}/a.dae"/>')


def test_a_mesh_in_millimetres_needs_its_scale(tmp_path):
    write_boxes(tmp_path / "a.obj", ((50, 50, 300), (0, 0, 0)))
    shape = (f'mesh filename="{tmp_path}/a.obj"', "0 0 0")
    arm = rk.load(robot(part("a", "base", "revolute", shape=shape)))
    with pytest.raises(rk.KinematicsError, match=r"link 'a'.*scale.*millimetres"):
        rk.load_collision_model(None, arm)
