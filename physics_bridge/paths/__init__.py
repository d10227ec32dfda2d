"""Shortest walks, on a visibility graph that is built only where searches go."""

from physics_bridge.paths.finder import PymunkPaths

__all__ = ["PymunkPaths"]
