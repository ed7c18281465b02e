"""Draws arms, frames and ellipsoids in three dimensions, in the base's axes."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..kinematics import forward_kinematics
from ..model import Arm
from . import plots


def space(page: plots.Figure, place: Any, labels: bool = True) -> Any:
    """Three-dimensional axes, in which what is drawn later lies on top."""
    place = place if isinstance(place, tuple) else (place,)
    axes: Any = page.add_subplot(*place, projection="3d", proj_type="ortho", computed_zorder=False)
    axes.view_init(22, -60)
    axes.locator_params(nbins=4)
    axes.tick_params(labelsize=7, pad=-1)
    axes.tick_params("z", pad=2)
    for name, axis in zip("xyz", (axes.xaxis, axes.yaxis, axes.zaxis)):
        axis.set_pane_color((0.96, 0.96, 0.96, 1.0))
        if labels:
            axis.set_label_text(f"{name} (m)")
            axis.labelpad = 0 if name == "z" else -4
        else:
            axis.set_tick_params(labelcolor="none", labelsize=1)
    return axes


def fit(axes: Any, *groups: Array) -> None:
    """Show all of these points, with one scale on every axis."""
    points = np.vstack(groups)
    lower, upper = points.min(0), points.max(0)
    size = 1.05 * np.maximum(upper - lower, 0.5 * (upper - lower).max() + 1e-6)
    x, y, z = np.transpose([lower + upper - size, lower + upper + size]) / 2
    axes.set(xlim=x, ylim=y, zlim=z)
    axes.set_box_aspect(size, zoom=0.82 if axes.get_xlabel() else 1.0)


def look_across(axes: Any, point: Array) -> None:
    """Turn the view so that an arm that reaches for `point` is seen from its side."""
    axes.view_init(22, np.degrees(np.arctan2(point[1], point[0])) - 70)


def draw_arm(axes: Any, arm: Arm, q: Array, colour: str | None = None) -> Array:
    """The chain as a stick figure with a bar along each joint's axis. Returns its corners."""
    corners, bars = [np.zeros(3)], []
    above = set(arm.description.path_to(arm.base))
    for joint in arm.description.path_to(arm.tip):
        if joint not in above:
            T = forward_kinematics(arm, q, joint.child)
            corners.append(T[:3, 3])
            if joint.moves:
                bars.append(T[:3, 3] + np.outer([-1, 1], T[:3, :3] @ joint.axis) * arm.length / 45)
    points = np.array(corners)
    axes.plot([0], [0], [0], "s", color=plots.GREY, markersize=8)
    axes.plot(*points.T, color=colour or plots.BLUE, linewidth=3, solid_capstyle="round")
    for bar in bars:
        axes.plot(*bar.T, color="#222222", linewidth=4.5, solid_capstyle="butt")
    return points


def draw_frame(axes: Any, arm: Arm, T: Array) -> Array:
    """x, y and z in red, green and blue. Returns their ends."""
    ends = T[:3, 3] + T[:3, :3].T * arm.length / 10
    for end, colour in zip(ends, (plots.RED, plots.GREEN, plots.SKY)):
        axes.plot(*np.transpose([T[:3, 3], end]), color=colour, linewidth=1.8)
    return ends


def draw_ellipsoid(axes: Any, centre: Array, half_axes: Array, colour: str) -> Array:
    """The ellipsoid whose half-axes are the columns of `half_axes`. Returns its points."""
    around, down = np.meshgrid(np.linspace(0, 2 * np.pi, 25), np.linspace(0, np.pi, 13))
    sphere = np.stack([np.cos(around) * np.sin(down), np.sin(around) * np.sin(down), np.cos(down)])
    surface = centre[:, None, None] + np.tensordot(half_axes, sphere, 1)
    axes.plot_surface(*surface, color=colour, alpha=0.15, linewidth=0, shade=False)
    axes.plot_wireframe(*surface, color=colour, linewidth=0.5, rstride=2, cstride=2)
    return surface.reshape(3, -1).T
