"""The view of a model with no ROS: sliders move the arm."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array
from ..joint_space import joint_ranges
from ..ready_pose import ready_pose
from .server import Server
from .stage import Source, Stage


class OfflineView:
    """Call `update` each `stage.PERIOD`. Without `q`, the arm takes a comfortable pose."""

    def __init__(
        self, server: Server, source: Source, scene: Mapping[str, Any], q: Array | None = None
    ) -> None:
        arm, gui = source.arm, server.viser.gui
        self.stage = stage = Stage(server, source)
        with stage.goal_folder:
            stage.panel.button("Go there", self._go)
        lower, upper = joint_ranges(arm)
        self.q = (lower + upper) / 2 if q is None else q
        self.others: dict[str, float] = {}
        self._scene, self._sliders = scene, []
        with gui.add_folder("Joints, rad or m"):
            for k, name in enumerate(arm.joint_names):
                slider = _slider(gui, name, lower[k], upper[k], self.q[k])
                self._sliders.append(stage.panel.watch(slider, partial(self._slide, k)))
            for name, joint in arm.description.joints.items():
                if joint.moves and not joint.mimic and name not in arm.joint_names:
                    low, high = np.nan_to_num([joint.lower, joint.upper], posinf=3.14, neginf=-3.14)
                    self._add_other(name, _slider(gui, name, low, high, arm.held.get(name, 0.0)))
        if q is None:
            middle = self.q

            def take_up(ready: Array) -> None:
                if self.q is middle:  # The first time, it compiles, and a user may be quicker.
                    self._set(ready)

            stage.jobs.start("pose", lambda: ready_pose(arm), take_up, stage.status.complain)
        stage.set_scene(scene, self.others)

    def update(self) -> None:
        self.stage.show(self.q, self.others)

    def _add_other(self, name: str, slider: Any) -> None:
        def slide() -> None:
            self.others[name] = float(slider.value)
            self.stage.set_scene(self._scene, self.others)

        self.stage.panel.watch(slider, slide)

    def _slide(self, k: int) -> None:
        self.q = self.q.copy()
        self.q[k] = self._sliders[k].value
        self.stage.goal.drop_plan()

    def _set(self, q: Array) -> None:
        self.q = q
        for slider, position in zip(self._sliders, q.tolist()):
            slider.value = round(position, 3)

    def _go(self) -> None:
        if (state := self.stage.goal.state) is not None:
            self._set(state)
            self.stage.goal.reset()


def _slider(gui: Any, name: str, lower: float, upper: float, position: float) -> Any:
    """viser sets a label as text."""
    lower, upper = math.ceil(lower * 1e3) / 1e3, math.floor(upper * 1e3) / 1e3
    upper = max(upper, lower + 1e-3)
    start = min(max(round(float(position), 3), lower), upper)
    return gui.add_slider(name, lower, upper, 1e-3, start, marks=())
