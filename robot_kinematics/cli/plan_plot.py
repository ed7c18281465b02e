"""Draws a planned path among its obstacles, and its joints and clearance along the way."""

from typing import Any

import numpy as np
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from scipy.spatial import ConvexHull

from ..arrays import Array
from ..collision import CollisionModel
from ..collision.solids import CORNERS
from ..joint_space import joint_units
from ..kinematics import forward_kinematics
from ..planning.result import PlannedPath
from . import drawing, plots
from .session import Session

_SAMPLES = 150
_SPHERE = np.vstack([CORNERS / np.sqrt(3), np.eye(3), -np.eye(3)])


def draw_plan(session: Session, path: PlannedPath, start: Array) -> None:
    arm, collisions = session.arm, path.collisions
    assert collisions is not None
    title = f"{arm.name}: {'a clear path' if path else path.message}"
    with plots.figure(session.arguments, title, (10.5, 5.5)) as page:
        grid = page.add_gridspec(2, 2)
        space = drawing.space(page, grid[:, 0] if path else grid[:, :])
        points = [*_draw_obstacles(space, collisions), drawing.draw_arm(space, arm, start)]
        space.plot([], [], [], color=plots.BLUE, label="start")
        if path:
            steps = np.linalg.norm(np.diff(path.q, axis=0) / joint_units(arm), axis=1)
            marks = np.append(0.0, np.cumsum(steps))
            along = np.union1d(np.linspace(0, marks[-1], _SAMPLES), marks)
            q = np.column_stack([np.interp(along, marks, joint) for joint in path.q.T])
            tips = forward_kinematics(arm, q)[:, :3, 3]
            points += [tips, drawing.draw_arm(space, arm, q[-1], plots.SKY)]
            space.plot([], [], [], color=plots.SKY, label="goal")
            space.plot(*tips.T, color=plots.GREEN, linewidth=2, label="path")
            middle = tips.mean(axis=0)
            space.view_init(25, np.degrees(np.arctan2(middle[1], middle[0])) + 12)
            top, bottom = (page.add_subplot(grid[row, 1]) for row in range(2))
            for name, joint in zip(arm.joint_names, (q / session.scales).T):
                top.plot(along / session.angle, joint, label=plots.plain(name))
            top.set_ylabel(f"joints ({' or '.join(sorted(set(session.units)))})")
            top.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
            bottom.plot(
                along / session.angle,
                [1e3 * _clearance(collisions, x) for x in q],
                color=plots.GREEN,
            )
            bottom.axhline(
                1e3 * path.collision_margin, color=plots.RED, linestyle="--", linewidth=1
            )
            bottom.set(xlabel=f"distance in joint space ({session.angle_name})", ylim=(0, None))
            bottom.set_ylabel("clearance (mm)")
        space.legend(loc="upper left", fontsize=8)
        drawing.fit(space, *points)


def _clearance(collisions: CollisionModel, q: Array) -> float:
    """Of all pairs but links that are built close together."""
    near = collisions.nearest(q, collisions.arm.length / 2)
    return near.distances[np.isinf(near.max_margins)].min(initial=collisions.arm.length / 2)


def _draw_obstacles(axes: Any, collisions: CollisionModel) -> list[Array]:
    """The hull of each piece, but for floors and walls. Returns their corners within reach."""
    corners, reach = [], 1.3 * collisions.arm.length
    for body in collisions._bodies:
        for piece in body.pieces if body.carrier < 0 and body.name != body.link else ():
            if len(piece.vertices):
                points = piece.corners[:, None] + (piece.radius * _SPHERE if piece.radius else 0.0)
                corners.append(points.reshape(-1, 3))
                faces = corners[-1][ConvexHull(corners[-1], qhull_options="QJ").simplices]
                solid = Poly3DCollection(faces, facecolor=plots.ORANGE, linewidth=0, alpha=0.2)
                axes.add_collection3d(solid)
    return [points.clip(-reach, reach) for points in corners]
