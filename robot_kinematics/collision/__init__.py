"""Distances between the arm's links, its tool and obstacles. Importing this needs no coal."""

from .loading import load_collision_model
from .model import CollisionModel, Proximity

__all__ = ["CollisionModel", "Proximity", "load_collision_model"]
