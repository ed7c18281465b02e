"""A WidowX 250s, with Trossen's published dimensions and a box for each link, which leaves
about the gaps that its meshes do in the sleep pose.
"""

import robot_kinematics as rk

SLEEP = [0, -1.8, 1.55, 0, 0.8, 0]
#: For each link, its joint's origin, axis and limits, and then its box's centre and size.
LINKS = {
    "shoulder": ("0 0 .072", "0 0 1", -3.14, 3.14, "0 0 .026", ".045 .07 .052"),
    "upper_arm": ("0 0 .0386", "0 1 0", -1.88, 1.99, "0 0 .125", ".028 .08 .278"),
    "upper_forearm": (".0498 0 .25", "0 1 0", -2.15, 1.61, ".08 0 0", ".189 .042 .042"),
    "lower_forearm": (".175 0 0", "1 0 0", -3.14, 3.14, ".04 0 0", ".09 .048 .048"),
    "wrist": (".075 0 0", "0 1 0", -1.75, 2.15, ".035 0 .007", ".06 .044 .03"),
    "gripper": (".065 0 0", "1 0 0", -3.14, 3.14, ".045 0 .007", ".09 .1 .035"),
}


def widowx():
    """Its collision model."""

    def link(name, centre, size):
        shape = f'<origin xyz="{centre}"/><geometry><box size="{size}"/></geometry>'
        return f'<link name="{name}"><collision>{shape}</collision></link>'

    parts, parent = [link("base", "0 0 .036", ".154 .154 .072")], "base"
    for name, (origin, axis, lower, upper, *box) in LINKS.items():
        joint = f"""<joint name="to_{name}" type="revolute">
          <parent link="{parent}"/><child link="{name}"/>
          <origin xyz="{origin}"/><axis xyz="{axis}"/>
          <limit lower="{lower}" upper="{upper}" velocity="3.14" effort="10"/></joint>"""
        parts, parent = [*parts, link(name, *box), joint], name
    urdf = f'<robot name="wx250s">{"".join(parts)}</robot>'
    return rk.load_collision_model(urdf, rk.load(urdf, tip="gripper"))
