"""Uses the joints that the task does not need to keep off limits and singularities."""

from ..jit.compiler import kernel
from ..jit.primitives import Reals, at, sqrt, stack
from ..linalg.arrays import add_to, clear, clip, inner
from .geometry import Chain, add_gradient
from .layout import LOWER, THRESHOLD, UNIT, UPPER, plane
from .limits import room_of
from .task import Task, faded_gain, faded_share, remove_tool_motion

_SHARE = 0.6  # the most spare motion, as a share of the motion that the task needs
_DEXTERITY = 0.4  # the weight of log manipulability beside the limits' repulsion
_REPELS = 0.8  # rad from a limit
_YIELDS = 0.25  # rad from a limit at which other joints begin to take a joint's work over
_LEVERAGE = 0.04  # the least share of a joint in the spare motion for that to be complete


@kernel
def add_spare_motion(
    memory: Reals, chain: Chain, task: Task, least: float, error: float, d: Reals
) -> None:
    """Add motion to d that does not move the tool. It is proportional to d, so it ends with it.

    `least` is the least singular value and `error` the size of the pose error.
    """
    n, threshold, unit = task.dof, memory[THRESHOLD], plane(memory, UNIT)
    fade = faded_share(least * least, threshold)
    if fade == 0.0:  # Here spare and loose motions cannot be told apart.
        return
    z, inverse = stack(0.0, n), stack(0.0, 6 * n)
    for j in range(n):
        reach = min(_REPELS * unit[j], 0.5 * (plane(memory, UPPER)[j] - plane(memory, LOWER)[j]))
        above = max(0.0, 1.0 - room_of(memory, j, 1.0) / (reach + 1e-12))
        below = max(0.0, 1.0 - room_of(memory, j, -1.0) / (reach + 1e-12))
        z[j] = 4.0 * (below * below - above * above)
    clear(inverse, 6 * n)
    for i in range(task.rank):  # The gradient of log sqrt(det(J J^T)) is the trace of J^+ dJ.
        weight = _DEXTERITY * faded_gain(task, i, threshold)
        for j in range(n):
            add_to(at(inverse, 6 * j), at(task.X, 6 * i), weight * task.A[i * n + j], 6)
    add_gradient(chain, inverse, z)
    remove_tool_motion(task, z, 1e-6)
    size = fade * _SHARE * min(sqrt(inner(d, d, n)), 4.0 * error)
    add_to(d, z, size / sqrt(1.0 + inner(z, z, n)), n)
    for j in range(n):
        nearness = 1.25 * (1.0 - room_of(memory, j, d[j]) / (_YIELDS * unit[j]))
        if nearness > 0.0:
            clear(z, n)
            z[j] = 1.0
            remove_tool_motion(task, z, 1e-6)
            taken = fade * clip(nearness, 0.0, 1.0) * z[j] / max(z[j], _LEVERAGE) ** 2
            add_to(d, z, -taken * d[j], n)
