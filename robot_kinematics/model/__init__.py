"""The robot as immutable data: a `Description` of the whole tree, and the `Arm` chosen from it."""

from .arm import Arm
from .description import Description, Inertia, Joint, Link, Mimic, Shape

__all__ = ["Arm", "Description", "Inertia", "Joint", "Link", "Mimic", "Shape"]
