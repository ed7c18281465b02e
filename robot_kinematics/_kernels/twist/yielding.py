"""How the target yields, when a singularity leaves more error than may be kept.

At a straight wrist its orientation lags, and catches up afterwards. If the command ran into the
singularity, the target waits on its line. Otherwise it slides, and loses only the lost direction.
"""

from ..jit.compiler import inline, kernel
from ..jit.primitives import Reals, at, sqrt
from ..linalg.arrays import add_to, assign, inner
from .geometry import ramp
from .layout import APPROACH, MAX_ANGULAR, OWED, PERIOD

_MOST_OWED = 0.15  # rad
_REPAYING = 0.25  # of max_angular_speed, or of 1 rad/s if that is less
_REPAY_TIME = 0.15  # s


@inline
def _lag(memory: Reals, e: Reals, excess: Reals, direction: Reals, share: float) -> float:
    owed, turn = at(memory, OWED), at(excess, 3)
    amplified = inner(excess, excess, 6) / (inner(turn, turn, 3) + 1e-100)
    share *= ramp(1.0 / sqrt(amplified), 0.1, 0.2)
    share *= 1.0 - ramp(sqrt(inner(owed, owed, 3)), 0.5 * _MOST_OWED, _MOST_OWED)
    add_to(at(e, 3), turn, -share * amplified, 3)
    add_to(owed, turn, share * amplified, 3)
    add_to(owed, at(direction, 3), -inner(owed, at(direction, 3), 3), 3)  # That would be wind-up.
    return share


@inline
def _wait(e: Reals, excess: Reals, direction: Reals, share: float) -> float:
    square, along = inner(excess, excess, 6), inner(excess, direction, 6)
    share *= ramp(along / sqrt(square), 0.1, 0.2)  # A grazing command slides.
    if share > 0.0:
        share = min(share, max(inner(e, direction, 6), 0.0) * along / square)
        add_to(e, direction, -share * square / along, 6)
    return share


@inline
def _slide(e: Reals, excess: Reals, direction: Reals, share: float) -> None:
    """The half of the twist that is commanded yields: a push does not tilt the tool, and a turn
    shifts it only where it could not turn otherwise."""
    linear = 0.01 + inner(direction, direction, 3)
    angular = 0.001 + inner(at(direction, 3), at(direction, 3), 3)
    shift, turn = inner(excess, excess, 3), inner(at(excess, 3), at(excess, 3), 3)
    share *= (shift + turn) / (linear * shift + angular * turn)
    add_to(e, excess, -share * linear, 3)
    add_to(at(e, 3), at(excess, 3), -share * angular, 3)


@kernel
def give_up(
    memory: Reals, e: Reals, excess: Reals, direction: Reals, flat: float, unblocked: float
) -> None:
    """Lessen the error e by `excess`, as measured along `excess`. `direction` is the command's.

    From 0 to 1, `flat` says that loose motions can free the arm, as at a wrist, and `unblocked`
    that no joint limit stands in their way.
    """
    ran_into = ramp(abs(inner(direction, at(memory, APPROACH), 6)), 0.965, 0.985)
    left = 1.0 - _lag(memory, e, excess, direction, flat)
    left -= _wait(e, excess, direction, left * unblocked * max(flat, ran_into))
    _slide(e, excess, direction, left)


@inline
def owes(memory: Reals) -> bool:
    return inner(at(memory, OWED), at(memory, OWED), 3) > 0.0


@kernel
def repay(memory: Reals, e: Reals, share: float) -> None:
    """Add to the error e one period's part of the turn that is owed, at `share` of the speed."""
    owed = at(memory, OWED)
    size = sqrt(inner(owed, owed, 3))
    speed = min(size / _REPAY_TIME, share * _REPAYING * min(memory[MAX_ANGULAR], 1.0))
    part = min(1.0, speed * memory[PERIOD] / size) if size > 1e-9 else 1.0
    add_to(at(e, 3), owed, part, 3)
    assign(owed, owed, 1.0 - part, 3)
