"""Draws a workspace: slices, and a solid with a corner cut away."""

from argparse import Namespace
from typing import Any

import numpy as np

from ..analysis.dexterity import cut
from ..analysis.workspace import Workspace
from ..arrays import Array
from . import drawing, output, plots

# isort: split
# `plots` comes first, because it explains a missing matplotlib.
from matplotlib import cm, colors, patches, ticker
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

_BLUES = colors.LinearSegmentedColormap.from_list("blues", ["#cfe6f5", plots.SKY, "#08306b"])
_SHARES = cm.ScalarMappable(colors.Normalize(0, 100), _BLUES)
_SHADES = (0.85, 0.7, 1.0)  # of the faces that look along x, y and z


def draw_workspace(arguments: Namespace, space: Workspace) -> None:
    scale = cm.ScalarMappable(colors.Normalize(0, np.nanmax(space.manipulability)), "viridis")
    flat = np.flatnonzero(~space.spread)
    normals = [int(flat[-1])] if len(flat) else [1, 2]
    size = (7, 4.4) if len(flat) else (10.5, 6.6)
    with plots.figure(arguments, f"{space.arm.name}: workspace of {space.arm.tip}", size) as page:
        if len(flat):
            pairs = [page.subplots(1, 2)]
        else:
            grid = page.add_gridspec(2, 3, width_ratios=(1, 1, 1.8))
            pairs = [[page.add_subplot(grid[row, i]) for i in (0, 1)] for row in (0, 1)]
            _draw_solid(drawing.space(page, grid[:, 2]), space, scale)
        for normal, (left, right) in zip(normals, pairs):
            _draw_slice(space, normal, left, right, scale)
        bars = (_SHARES, "orientations reached (%)"), (scale, "best manipulability")
        for column, (bar, label) in zip(zip(*pairs), bars):
            look: dict[str, Any] = {"location": "bottom", "shrink": 0.8, "pad": 0.02}
            page.colorbar(bar, ax=list(column), label=label, ticks=ticker.MaxNLocator(4), **look)
        page.legend(
            handles=[patches.Patch(color=plots.ORANGE, label="dexterous")], loc="upper left"
        )


def _draw_slice(space: Workspace, normal: int, left: Any, right: Any, scale: Any) -> None:
    """Reach on the left, and manipulability on the right."""
    layer = space.through[normal]
    with output.progress("slicing") as done:
        values, shares, dexterous = cut(space, normal, done)
    shown = [i for i in range(3) if i != normal]
    edges = [
        space.origin[i] + space.cell * (end - 0.5)
        for i in shown
        for end in (0, space.manipulability.shape[i])
    ]
    style = {"origin": "lower", "extent": edges, "interpolation": "nearest"}
    left.imshow(100 * shares.T, cmap=_SHARES.cmap, norm=_SHARES.norm, **style)
    marked = np.where(dexterous, 1.0, np.nan).T
    left.imshow(marked, cmap=colors.ListedColormap([plots.ORANGE]), **style)
    right.imshow(values.T, cmap=scale.cmap, norm=scale.norm, **style)
    level = output.number(space.origin[normal] + space.cell * layer, 2)
    for axes in (left, right):
        axes.set(xlabel=f"{'xyz'[shown[0]]} (m)", ylabel=f"{'xyz'[shown[1]]} (m)")
        axes.set_title(f"{'xyz'[normal]} = {level} m")
        axes.plot(0, 0, "k+", scalex=False, scaley=False)


def _draw_solid(axes: Any, space: Workspace, scale: Any) -> None:
    """The faces that look at the viewer, who stands toward +x, -y and +z."""
    values = space.manipulability.copy()
    _, j, k = space.through
    values[:, :j, k + 1 :] = np.nan
    solid = np.pad(values >= 0, 1)
    faces, colours = [], []
    for normal, side in enumerate((1, -1, 1)):
        cells = np.argwhere((solid & ~np.roll(solid, -side, normal))[1:-1, 1:-1, 1:-1])
        square = np.insert([[-1, -1], [1, -1], [1, 1], [-1, 1]], normal, side, axis=1) / 2
        faces.append(space.origin + space.cell * (cells[:, None] + square))
        colours.append(scale.to_rgba(values[tuple(cells.T)])[:, :3] * _SHADES[normal])
    corners: Array = np.concatenate(faces)
    paint = np.concatenate(colours)
    axes.add_collection3d(
        Poly3DCollection(
            corners, facecolors=paint, edgecolors=paint, linewidths=0.2, rasterized=True
        )
    )
    axes.view_init(28, -55)
    drawing.fit(axes, corners.reshape(-1, 3))
    axes.set_title("cut open along both slices")
