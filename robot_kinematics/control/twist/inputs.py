"""For a stream of poses from a hand: a clutch, and a judge of when the stream has ended."""

import math
from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, positive
from ...spatial import check_rotation, check_transform

_INTERVALS = 2.5  # of silence that end a stream; with a cycle's delay, that is under three
_UNEVEN = 1.25  # times a gap that a stream keeps having, as over Wi-Fi
_SHORTEST = 0.01  # s; an operating system can hold up any message for this long
_BURST = 0.05  # s; messages that span less than this are one goal, repeated to be sure
_SEPARATE = 0.5  # s; goals that are further apart are no stream


class StreamTimeout:
    """How long a target lasts: `longest` seconds, or a few intervals if it is one of a stream."""

    def __init__(self, longest: float) -> None:
        self.longest = longest
        self._gaps: deque[float] = deque(maxlen=16)
        self._first = self._last = -math.inf

    def heard(self, now: float) -> float:
        """Call for each message. Returns the seconds for which this one lasts."""
        gap, self._last = now - self._last, now
        if 0 <= gap < min(self.longest, _SEPARATE):
            self._gaps.append(gap)
        else:
            self._gaps.clear()
            self._first = now
        if len(self._gaps) < 2 or now - self._first < _BURST:
            return self.longest
        gaps = sorted(self._gaps)
        usual = max(_INTERVALS * gaps[len(gaps) // 2], _UNEVEN * gaps[-2], _SHORTEST)
        return min(usual, self.longest)


class Clutch:
    """Turns a device's poses into the tip's targets, so that only their changes count.

    The tip shifts by `scale` times the device's shift, and turns as the device does, about its own
    origin. `axes` is R_base_world, for a device whose world does not have the base's axes.
    `scale` may change at any time.
    """

    def __init__(self, scale: float = 1.0, axes: ArrayLike | None = None) -> None:
        self.scale = positive("scale", scale)
        self._axes = np.eye(3) if axes is None else check_rotation("axes", axes).copy()
        self._grip: Array | None = None  # the tip's rotation in the device

    @property
    def engaged(self) -> bool:
        """Whether the device and the tip are paired."""
        return self._grip is not None

    def target(self, T_device: ArrayLike, T_base_tip: ArrayLike) -> Array:
        """The first call after `release` pairs the two poses, and returns `T_base_tip` itself."""
        device, scale = self._axes @ check_transform("T_device", T_device)[:3], self.scale
        if self._grip is None:
            tip = check_transform("T_base_tip", T_base_tip)
            self._grip = np.linalg.solve(device[:, :3], tip[:3, :3]).astype(float)
            self._device, self._position = device[:, 3], tip[:3, 3]
        self._position = self._position + positive("scale", scale) * (device[:, 3] - self._device)
        self._device, T = device[:, 3], np.eye(4)
        T[:3, :3], T[:3, 3] = device[:, :3] @ self._grip, self._position
        return T

    def release(self) -> None:
        """Let the device move freely. Stop following its targets too."""
        self._grip = None
