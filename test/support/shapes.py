"""Small robots and meshes whose distances can be worked out by hand."""

import numpy as np
from scipy.spatial import ConvexHull

import robot_kinematics as rk
from robot_kinematics.collision.solids import CORNERS

READY = [0.0, -1.2, 1.6, -2.0, -1.57, 0.0]  # of the UR5e


def built_in(name, obstacles=None, **options):
    return rk.load_collision_model(name, rk.load(name), obstacles=obstacles, **options)


def slider(geometry, origin=""):
    """A ball of radius 0.01 that moves in x, y and z around a fixed `geometry`."""
    joints = "".join(
        f'<joint name="{c}" type="prismatic"><parent link="{p}"/><child link="{c}"/>'
        f'<axis xyz="{axis}"/><limit lower="-1" upper="1"/></joint>'
        for p, c, axis in (("base", "x", "1 0 0"), ("x", "y", "0 1 0"), ("y", "ball", "0 0 1"))
    )
    return f"""<robot name="slider"><link name="base"/><link name="x"/><link name="y"/>{joints}
      <link name="part"><collision>{origin}<geometry>{geometry}</geometry></collision></link>
      <joint name="f" type="fixed"><parent link="base"/><child link="part"/></joint>
      <link name="ball"><collision><geometry><sphere radius="0.01"/></geometry></collision></link>
    </robot>"""


def slider_model(geometry, origin="", **options):
    text = slider(geometry, origin)
    return rk.load_collision_model(text, rk.load(text, "base", "ball"), **options)


def write_boxes(path, *boxes):
    """An OBJ file of boxes, each (size, centre). Returns its triangles."""
    faces = CORNERS[ConvexHull(CORNERS).simplices]
    triangles = np.concatenate([faces * size / 2 + centre for size, centre in boxes])
    lines = [f"v {x} {y} {z}" for x, y, z in triangles.reshape(-1, 3)]
    lines += [f"f {k + 1} {k + 2} {k + 3}" for k in range(0, 3 * len(triangles), 3)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return triangles


def part(name, parent, kind="fixed", xyz="0 0 0", axis="0 0 1", limits=(-1, 1), shape="", more=""):
    """A link and its joint, "<name>_j". `shape` is its geometry, its centre and maybe rpy."""
    if shape:
        geometry, centre, rpy = (*shape, "0 0 0")[:3]
        origin = f'<origin xyz="{centre}" rpy="{rpy}"/>'
        shape = f"<collision>{origin}<geometry><{geometry}/></geometry></collision>"
    return f"""<link name="{name}">{shape}</link><joint name="{name}_j" type="{kind}">
      <parent link="{parent}"/><child link="{name}"/><origin xyz="{xyz}"/><axis xyz="{axis}"/>
      <limit lower="{limits[0]}" upper="{limits[1]}" velocity="2"/>{more}</joint>"""


def robot(*parts):
    return f'<robot name="r"><link name="base"/>{"".join(parts)}</robot>'
