"""Reads a number as people type it."""

import math
import re

from ..errors import KinematicsError

_PI = re.compile(r"([-+]?)(\d+\.?\d*|\.\d+)? ?\*? ?(?:pi|π)(?: ?/ ?([1-9]\d*))?", re.I)
_LARGEST = 1e9


def mentions_pi(text: str) -> bool:
    return bool(_PI.search(text[:100]))


def parse_number(name: str, text: str) -> float:
    """A finite number, such as -0.5, 1e-3 or 3*pi/4. `name` is for the error."""
    word = text.strip().replace("\N{MINUS SIGN}", "-")
    try:
        if len(word) < 100 and (found := _PI.fullmatch(word)):
            sign, factor, divisor = found.groups()
            value = float(sign + (factor or "1")) * math.pi / float(divisor or 1)
        else:
            value = float(word)
    except ValueError:
        value = math.nan
    if not abs(value) < _LARGEST:
        raise KinematicsError(
            f"{name} has {text!r:.40}; give a number below {_LARGEST:g} such as -0.5 or pi/2, "
            "with a point for decimals and no unit"
        )
    return value
