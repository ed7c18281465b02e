"""Draws a path in space, and its figures over time with the trouble marked."""

from typing import Any

import numpy as np

from ..analysis.path_survey import PathTask, Survey
from ..kinematics import forward_kinematics
from . import drawing, plots
from .session import Session


def draw_path(session: Session, task: PathTask, survey: Survey, better: Survey | None) -> None:
    arm = session.arm
    kinds = ", ".join(dict.fromkeys(trouble.kind for trouble in survey.troubles)) or "none"
    title = f"{arm.name} at {task.speed:g} m/s; trouble: {kinds}"
    with plots.figure(session.arguments, title, (10.5, 5.5)) as page:
        grid = page.add_gridspec(3, 2)
        _draw_space(drawing.space(page, grid[:, 0]), task, survey, better)
        top, middle, bottom = (page.add_subplot(grid[row, 1]) for row in range(3))
        top.plot(survey.time, survey.manipulability, color=plots.BLUE, label="this branch")
        if better:
            top.plot(better.time, better.manipulability, "--", color=plots.GREY, label="the other")
            top.legend(loc="upper left", bbox_to_anchor=(1, 1))
        top.set_ylabel("manipulability")
        speeds, unit = np.abs(survey.qd) / session.scales, " or ".join(sorted(set(session.units)))
        bottom.set_ylabel(f"speed ({unit} per s)")
        if np.isfinite(arm.max_velocity).all():
            speeds = 100 * np.abs(survey.qd) / arm.max_velocity
            bottom.axhline(100, color=plots.RED, linestyle="--", linewidth=1)
            bottom.set(
                ylabel="speed (% of limit)", ylim=(0, np.clip(1.05 * speeds.max(), 110, 400))
            )
        margins = np.where(np.isfinite(survey.margins), survey.margins / session.scales, np.nan)
        for name, margin, speed in zip(arm.joint_names, margins.T, speeds.T):
            middle.plot(survey.time, margin, label=plots.plain(name))
            bottom.plot(survey.time, speed)
        middle.set_ylabel(f"limit margin ({unit})")
        middle.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
        bottom.set_xlabel("time (s)")
        for axes, marked in ((top, "singularity"), (middle, "limit"), (bottom, "speed")):
            axes.set(xlim=(0, survey.duration or 1.0), ylim=(0, None))
            for kind, begin, end, _ in survey.troubles:
                if kind in (marked, "stop"):
                    colour = plots.GREY if kind == "stop" else plots.RED
                    axes.axvspan(begin, end, color=colour, alpha=0.15)


def _draw_space(axes: Any, task: PathTask, survey: Survey, better: Survey | None) -> None:
    arm, q = task.arm, survey.path.samples
    tips = forward_kinematics(arm, q)[:, :3, 3]
    corners = np.vstack([tips[:1], np.asarray(task.poses)[:, :3, 3]])
    points = [corners, drawing.draw_arm(axes, arm, q[-1], plots.SKY)]
    points.append(drawing.draw_arm(axes, arm, q[0]))
    axes.plot([], [], [], color=plots.BLUE, label="start")
    axes.plot([], [], [], color=plots.SKY, label="end" if survey.path.success else "stop")
    if better:
        points.append(drawing.draw_arm(axes, arm, better.path.samples[0], "#aaaaaa"))
        axes.plot([], [], [], color="#aaaaaa", label="start without trouble")
    axes.plot(*corners.T, ":", color=plots.GREY)
    axes.plot(*tips.T, color=plots.GREEN, linewidth=2, label="path")
    troubled = np.zeros(len(q), bool)
    for trouble in survey.troubles:
        troubled |= (trouble.begin <= survey.time) & (survey.time <= trouble.end)
    if troubled.any():
        axes.plot(*tips[troubled].T, ".", color=plots.RED, label="trouble")
    axes.legend(loc="upper left", fontsize=8)
    drawing.fit(axes, *points)
    along = np.linalg.svd((corners - corners.mean(0))[:, :2], full_matrices=False)[2][0]
    side = np.array([-along[1], along[0]])
    side *= np.copysign(1.0, side @ corners[:, :2].mean(0))  # the side away from the base
    axes.view_init(25, np.degrees(np.arctan2(side[1], side[0])) - 40)
