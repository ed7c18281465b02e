"""Named contacts: two bodies that keep no margin, and may overlap a little.

To leave such a pair unchecked would let a plan drag a held cube through the table that it stands
on. So one of the two is replaced, for that pair only, by a copy whose surface lies further in.
"""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

from ..errors import KinematicsError, unknown_name
from .scene import Pair
from .shapes import MAX_SHAPES
from .solids import Body

DEPTH = 0.002  #: m that a contact may overlap, unless it names another depth
TOOL = "tool"  #: in a contact, all that moves with the tip

Contacts = dict[tuple[str, str], float]


def read_contacts(owner: str, given: Any) -> Contacts:
    """From a list of [name, name] or [name, name, depth]. Each key is sorted."""
    rows = [] if given is None else given
    if not isinstance(rows, list | tuple) or len(rows) > 4 * MAX_SHAPES:
        raise KinematicsError(f"{owner} must be a list of up to {4 * MAX_SHAPES} pairs of names")
    contacts = {}
    for row in rows:
        if not isinstance(row, list | tuple) or len(row) not in (2, 3):
            raise KinematicsError(
                f"{owner} has {row!r:.80}; give a list of pairs, as in [[cube, table]]"
            )
        depth = row[2] if len(row) == 3 else DEPTH
        if not isinstance(depth, int | float) or not (0 <= depth <= 0.1 or depth == math.inf):
            raise KinematicsError(
                f"{owner} has the depth {depth!r:.80}; give 0 to 0.1 m, or .inf for no check"
            )
        first, second = sorted(map(str, row[:2]))
        contacts[first, second] = float(depth)
    return contacts


def check_names(contacts: Contacts, known: Collection[str]) -> None:
    for name in sorted({name for pair in contacts for name in pair} - {TOOL, *known}):
        raise unknown_name("body in a contact:", name, [TOOL, *known])


def with_contacts(
    bodies: Sequence[Body],
    pairs: Sequence[Pair],
    contacts: Contacts,
    tips: Collection[int],
    sunken: Callable[[Body, float], Body | None],
) -> tuple[list[Body], list[Pair]]:
    """The bodies and pairs that allow `contacts`. `tips` are the carriers of the tips.

    Two links have no copy to take their place, so their pair is left out.
    """
    listed = {name for pair in contacts for name in pair}
    names = [listed & {b.name, TOOL if b.carrier in tips else b.name} for b in bodies]
    numbers = {body: number for number, body in enumerate(bodies)}
    kept = []
    for pair in pairs:
        keys = [(min(a, b), max(a, b)) for a in names[pair.first] for b in names[pair.second]]
        depth = max((contacts[key] for key in keys if key in contacts), default=None)
        if depth is None:
            kept.append(pair)
        elif depth < math.inf:
            # A smaller copy of a concave mesh also narrows its hollows, so it is the last choice.
            both = [pair.first, pair.second]
            concave = [any(piece.mesh for piece in bodies[k].pieces) for k in both]
            for side in sorted((1, 0), key=concave.__getitem__):
                if copy := sunken(bodies[both[side]], depth):
                    both[side] = numbers.setdefault(copy, len(numbers))
                    kept.append(Pair(both[0], both[1], 0.0, pair.exact, 0.0))
                    break
    return list(numbers), kept
