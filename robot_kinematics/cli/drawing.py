"""Draws the items of a picture with matplotlib, in the base's axes."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..model import Arm
from ..view import picture
from . import plots

_POINTS = 300  # the width on paper of a line as wide as the arm is long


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


def draw(axes: Any, arm: Arm, *items: picture.Line | picture.Ellipsoid) -> Array:
    """Returns their points, for `fit`."""
    points = []
    for item in items:
        if isinstance(item, picture.Line):
            width = _POINTS * item.width / arm.length
            axes.plot(*item.points.T, color=item.colour, linewidth=width, solid_capstyle="butt")
            points.append(item.points)
        else:
            points.append(_draw_ellipsoid(axes, item))
    return np.vstack(points)


def draw_arm(axes: Any, arm: Arm, q: Array, colour: str | None = None) -> Array:
    axes.plot([0], [0], [0], "s", color=plots.GREY, markersize=8)
    return draw(axes, arm, picture.links(arm, q, colour or plots.BLUE), *picture.joint_axes(arm, q))


def draw_frame(axes: Any, arm: Arm, T: Array) -> Array:
    return draw(axes, arm, *picture.frame(arm, "frame", T))


def _draw_ellipsoid(axes: Any, item: picture.Ellipsoid) -> Array:
    around, down = np.meshgrid(np.linspace(0, 2 * np.pi, 25), np.linspace(0, np.pi, 13))
    sphere = np.stack([np.cos(around) * np.sin(down), np.sin(around) * np.sin(down), np.cos(down)])
    surface = item.centre[:, None, None] + np.tensordot(item.axes * item.radii, sphere, 1)
    axes.plot_surface(*surface, color=item.colour, alpha=item.opacity, linewidth=0, shade=False)
    axes.plot_wireframe(*surface, color=item.colour, linewidth=0.5, rstride=2, cstride=2)
    return surface.reshape(3, -1).T
