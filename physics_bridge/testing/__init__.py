"""Unit tests for queries, drawn as text. It needs no window and no particular test runner."""

from physics_bridge.testing.scenes import Scene, scene

__all__ = ["Scene", "scene"]
