"""What the view shows with or without ROS: the arm, its scene, and a goal to drag."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..collision import CollisionModel, load_collision_model
from ..model import Arm
from ..model.group import members_of
from ..spatial import invert
from . import answers, picture, solids
from .canvas import Figure, Overlay, child_of
from .goal import Goal
from .jobs import Jobs
from .panel import Note, Panel
from .server import Server

PERIOD = 1 / 30  #: s between two pictures


class Source(NamedTuple):
    """An arm, and where its geometry comes from."""

    arm: Arm
    urdf: str | bytes
    places: Sequence[Path] = ()  #: folders with packages
    srdf: str | None = None
    xacro_args: Mapping[str, str] | None = None  #: for the SRDF
    margin: float = 0.0  #: m that a plan keeps from obstacles


class Stage:
    """It takes over the server's page. One thread calls `show` each `PERIOD`, and all else.

    `controls` adds buttons at the top, where no text that grows can push them about.
    """

    def __init__(
        self, server: Server, source: Source, controls: Callable[[Panel], None] | None = None
    ) -> None:
        scene, gui, arm = server.viser.scene, server.viser.gui, source.arm
        server.clear()
        self._server, self._source, self.jobs = server, source, Jobs()
        self.panel, self.cell = Panel(gui, self.jobs), answers.Cell(arm, None, source.margin)
        self._bare: CollisionModel | None = None  # with no scene; only jobs touch it
        self._studied: tuple[Any, ...] = ()
        self._played = -np.inf
        self._others: Mapping[str, float] = {}
        self.figure, self._ghost = Figure(scene, arm), Figure(scene, arm, visible=False)
        self.base = members_of(arm)[0].base  #: the frame of the goal and of the overlay
        base = self.figure.frame(self.base)
        self.overlay = Overlay(scene, base)
        self._set_scenery()

        if controls:
            controls(self.panel)
        Note(gui, f"{arm.name}: {arm.base} to {arm.tip}")
        self.status, self._missing, self._unchecked = Note(gui), Note(gui), Note(gui)
        self.goal_folder = gui.add_folder("Goal")
        with self.goal_folder:
            self.goal = Goal(self.panel, self.jobs, scene, base, lambda: self.cell)
            self.panel.button("Play", self._play)
            self.panel.button("Back to the tool", self.goal.reset)
        self._facts = Note(gui)
        with gui.add_folder("Show"):
            self._ellipsoid = gui.add_checkbox("Manipulability", True)
            self._shapes = self.panel.watch(
                gui.add_checkbox("Collision shapes", False), self._layers
            )
            self._frames = self.panel.watch(gui.add_checkbox("Frames", False), self._layers)
        self.jobs.start("visuals", self._read_visuals, self._draw_visuals, self._missing.complain)

    def set_scene(self, scene: Mapping[str, Any], others: Mapping[str, float]) -> None:
        """`scene` is as `with_obstacles` takes it, and `others` are the joints off the chain."""
        arm, _, places, srdf, xacro_args, _ = self._source
        others = {**arm.held, **others}

        def build() -> CollisionModel | None:
            if not (scene or any(link.shapes for link in arm.description.links.values())):
                return None
            self._bare = self._bare or load_collision_model(
                None, arm, places, srdf=srdf, obstacles=scene, xacro_args=xacro_args
            )
            return self._bare.with_held(others).with_obstacles(scene)

        def adopt(model: CollisionModel | None) -> None:
            self.cell = self.cell._replace(collisions=model)
            self._unchecked.say("")
            self.goal.drop_plan()

        def failed(error: Exception) -> None:
            adopt(None)
            self._unchecked.complain(f"The view cannot check collisions: {error}")

        self.goal.drop_plan()
        self.jobs.start(
            "objects",
            lambda: solids.scene_objects(arm, scene, places),
            lambda found: self.figure.fill("scene", found),
            lambda _: self.figure.fill("scene", []),
        )
        self.jobs.start("collisions", build, adopt, failed)

    def set_margin(self, margin: float) -> None:
        self.cell = self.cell._replace(margin=margin)
        self.goal.drop_plan()

    def show(self, q: Array | None, others: Mapping[str, float]) -> None:
        """With no `q`, the arm stays as it was drawn."""
        self._server.beat()
        self.jobs.finish()
        if q is None:
            return
        arm, goal = self.cell.arm, self.goal
        self._others = {**arm.held, **others}
        with self._server.viser.atomic():
            self.figure.move(self._positions(q))
            goal.follow(q, invert(self.figure.poses[self.base]) @ self.figure.poses[arm.tip])
            ghost, elapsed = goal.state, time.monotonic() - self._played
            if goal.trajectory and elapsed < goal.trajectory.duration:
                ghost = goal.trajectory.at(elapsed)[0]
            if ghost is not None:
                self._ghost.move(self._positions(ghost))
            self._ghost.root.visible = ghost is not None
        self._study(q if ghost is None else ghost)

    def _positions(self, q: Array) -> dict[str, float]:
        return {**self._others, **dict(zip(self.cell.arm.joint_names, q.tolist()))}

    def _play(self) -> None:
        self._played = time.monotonic()
        if not self.goal.trajectory:
            self.goal.note.complain("There is nothing to play. Drag the handle, and plan.")

    def _study(self, q: Array) -> None:
        cell, wanted = self.cell, self._ellipsoid.value

        def done(found: tuple[list[picture.Item], str, bool]) -> None:
            items, text, collides = found
            self.overlay.show("manipulability", items if wanted else [])
            self._facts.say(text, "problem" if collides else "")

        if (asked := (q.tolist(), cell, wanted)) != self._studied:
            self._studied = asked
            self.jobs.start("study", lambda: answers.study(cell, q), done, self._facts.complain)

    def _read_visuals(self) -> solids.Solids:
        return solids.visuals(self.cell.arm.description, self._source.urdf, self._source.places)

    def _draw_visuals(self, found: solids.Solids) -> None:
        self.figure.fill("visuals", found.solids)
        self._report(found.problems)
        arm, places = self.cell.arm, self._source.places

        def read_ghost() -> list[solids.Solid]:
            """Collision shapes are lighter to send and to draw."""
            shapes = solids.collision_shapes(arm.description, places)
            return found.solids if shapes.problems or not shapes.solids else shapes.solids

        def draw_ghost(shapes: list[solids.Solid]) -> None:
            self._ghost.fill("", map(solids.ghostly, shapes))

        self.jobs.start("ghost", read_ghost, draw_ghost, self._missing.complain)

    def _report(self, problems: list[str]) -> None:
        if problems:
            more = f" (and {len(problems) - 1} more)" * (len(problems) > 1)
            self._missing.complain(f"Not drawn: {problems[0]}{more}")

    def _layers(self) -> None:
        robot, wanted = self.cell.arm.description, self._shapes.value
        self.figure.show_frames(robot.links if self._frames.value else ())

        def read() -> solids.Solids:
            places = self._source.places
            return solids.collision_shapes(robot, places) if wanted else solids.Solids([], [])

        def draw(found: solids.Solids) -> None:
            self.figure.fill("shapes", found.solids)
            self._report(found.problems)

        self.jobs.start("shapes", read, draw, self._missing.complain)

    def _set_scenery(self) -> None:
        viser, arm = self._server.viser, self.cell.arm
        length, foot = arm.length, self.figure.poses[arm.base][:3, 3]
        cell = 10.0 ** round(np.log10(length / 8))
        lines = {"cell_size": cell, "section_size": 5 * cell, "section_color": (190, 190, 190)}
        # With no GPU, shadows and an environment map would take seconds to appear.
        viser.scene.configure_default_lights(cast_shadow=False)
        viser.scene.configure_environment_map(None)
        viser.scene.add_light_hemisphere(
            child_of(None), ground_color=(110, 110, 120), intensity=2.4, position=(0, 0, 1)
        )
        viser.scene.add_grid(child_of(None), 2.5 * length, 2.5 * length, **lines)
        viser.initial_camera.position = foot + np.array([1.1, -1.7, 1.15]) * length
        viser.initial_camera.fov = 0.8
        viser.initial_camera.look_at = foot + np.array([0.0, 0.0, 0.22]) * length
